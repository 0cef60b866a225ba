"""Tornado."""

from review_agent.rule.routing import Declaration, Framework, Mount, Router, groups
from review_agent.rule.tables import Handler

_HANDLERS = "tornado.{RequestHandler,WebSocketHandler,StaticFileHandler,RedirectHandler}"

TORNADO = Framework(
    name="tornado",
    modules="tornado",
    signs="tornado add_handlers",
    syntax=groups,
    handler=Handler(parameters="route"),
    routers=(Router("tornado.Application", is_application=True),),
    declarations=(Declaration("tornado.{url,URLSpec}", "0 pattern", "1 handler", methods="", default=""),),
    mounts=(Mount("tornado.Application", "0 handlers"), Mount("add_handlers", "1 host_handlers")),
    pairs=_HANDLERS,
    inherited={
        "tornado.RequestHandler": "",
        "tornado.WebSocketHandler": "open",
        "tornado.StaticFileHandler": "get head",
        "tornado.RedirectHandler": "get",
    },
    actions={"open": "GET"},
)
