"""Flask and Quart, with Flask-RESTful and Flask-RESTX."""

from review_agent.rule.routing import SEGMENT, Declaration, Framework, Mount, Router, converter_first
from review_agent.rule.tables import Handler, facts

_TYPED = dict.fromkeys(("int", "float", "uuid", "any"), facts.VALIDATED)
RULE = converter_first({"string": SEGMENT, "default": SEGMENT, "path": facts.NONE, **_TYPED})

FLASK = Framework(
    name="flask",
    modules="flask quart flask_appbuilder",
    signs="register_blueprint add_url_rule",
    syntax=RULE,
    handler=Handler(parameters="route", returns_html=True),
    routers=(
        Router("flask.Flask quart.Quart", is_application=True),
        Router("{flask,quart}.Blueprint", prefix="5 url_prefix"),
    ),
    declarations=(
        Declaration("route get post put patch delete websocket", "0 rule"),
        Declaration("add_url_rule", "0 rule", "2 view_func"),
        Declaration("flask_appbuilder.expose", "0 url", methods="1 methods"),
    ),
    mounts=(Mount("register_blueprint", "0 blueprint", prefix="url_prefix", replaces_prefix=True),),
    adds_slash=True,
    inherited={"{flask,quart}.{View,MethodView}": ""},
    catch_all="dispatch_request",
    converting_decorators="flask_pydantic.validate pydantic.{validate_call,validate_arguments}",
)

_RESOURCE = Handler(parameters="route")
_ADD_RESOURCE = Declaration("add_resource", "1", "0 resource", more_paths=True)
_INIT_APP = Mount("init_app", child="self", parent="0 app")

FLASK_RESTFUL = Framework(
    name="flask_restful",
    modules="flask_restful",
    signs="add_resource flask_restful",
    syntax=RULE,
    handler=_RESOURCE,
    routers=(Router("flask_restful.Api", prefix="1 prefix"),),
    declarations=(_ADD_RESOURCE, Declaration("resource", more_paths=True)),
    mounts=(Mount("flask_restful.Api", child="self", parent="0 app"), _INIT_APP),
    inherited={"flask_restful.Resource": ""},
)

FLASK_RESTX = Framework(
    name="flask_restx",
    modules="flask_restx flask_restplus",
    signs="add_resource add_namespace Api",
    syntax=RULE,
    handler=_RESOURCE,
    routers=(
        Router("flask_{restx,restplus}.Api", prefix="prefix"),
        Router("flask_{restx,restplus}.Namespace namespace", prefix="2 path", named="0 name"),
    ),
    declarations=(_ADD_RESOURCE, Declaration("route", more_paths=True)),
    mounts=(
        Mount("flask_{restx,restplus}.Api", child="self", parent="0 app"),
        Mount("add_namespace", "0 ns", prefix="1 path", replaces_prefix=True),
        Mount("namespace", child="result"),
        _INIT_APP,
    ),
    inherited={"flask_{restx,restplus}.Resource": ""},
)
