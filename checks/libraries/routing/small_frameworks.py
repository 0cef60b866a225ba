"""Sanic, Bottle, Falcon, Pyramid and CherryPy, and decorators whose framework is out of sight."""

from review_agent.rule.routing import SEGMENT, Declaration, Framework, Mount, Router, braces, name_first
from review_agent.rule.tables import Handler, facts

from .flask_ import RULE

_DECORATORS = "{route,get,post,put,patch,delete}"
_TYPED = dict.fromkeys(("int", "float", "uuid", "slug", "alpha", "ymd", "dt"), facts.VALIDATED)
_CONVERTERS = {"str": SEGMENT, "string": SEGMENT, "path": facts.NONE, **_TYPED}
_BRACES = braces(_CONVERTERS)

SANIC = Framework(
    name="sanic",
    modules="sanic",
    signs="Sanic add_route",
    syntax=name_first(_CONVERTERS),
    handler=Handler(parameters="route", request="sanic.Request"),
    routers=(Router("sanic.Sanic", is_application=True), Router("sanic.Blueprint", prefix="1 url_prefix")),
    declarations=(Declaration(_DECORATORS, "0 uri"), Declaration("add_route", "1 uri", "0 handler", "2 methods")),
    mounts=(Mount("blueprint", "0 blueprint", prefix="url_prefix", replaces_prefix=True),),
    adds_slash=True,
    inherited={"sanic.HTTPMethodView": ""},
)

BOTTLE = Framework(
    name="bottle",
    modules="bottle",
    signs="Bottle",
    syntax=name_first(_CONVERTERS),
    handler=Handler(parameters="route", returns_html=True),
    routers=(Router("bottle.Bottle", is_application=True, nests=True),),
    declarations=(Declaration(f"{_DECORATORS} bottle.{_DECORATORS}", "0 path", "2 callback", "1 method"),),
    mounts=(Mount("mount", "1 app", prefix="0 prefix"),),
)

FALCON = Framework(
    name="falcon",
    modules="falcon",
    signs="add_route",
    syntax=_BRACES,
    handler=Handler(parameters="route", request="falcon.Request", types={"resp": "falcon.Response"}),
    routers=(Router("falcon.{App,API}", is_application=True),),
    declarations=(Declaration("add_route", "0 uri_template", "1 resource"),),
    actions={f"on_{verb}": verb.upper() for verb in ("get", "post", "put", "patch", "delete")},
)

PYRAMID = Framework(
    name="pyramid",
    modules="pyramid",
    signs="",
    syntax=_BRACES,
    handler=Handler(),
    view_decorators="pyramid.view_config",
)

CHERRYPY = Framework(
    name="cherrypy",
    modules="cherrypy",
    signs="",
    syntax=_BRACES,
    handler=Handler(parameters="all", returns_html=True),
    view_decorators="cherrypy.expose",
)

UNKNOWN = Framework(
    name="unknown",
    modules="",
    signs="",
    syntax=lambda pattern: {**RULE(pattern), **_BRACES(pattern)},
    # It may well be one that converts by type hints.
    handler=Handler(parameters="route", converts=True),
    declarations=(Declaration(f"{_DECORATORS} api_route websocket expose"),),
)
