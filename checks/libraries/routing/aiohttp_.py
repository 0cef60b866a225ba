"""aiohttp's server."""

from review_agent.rule.routing import Declaration, Framework, Mount, Router, braces
from review_agent.rule.tables import Handler

_VERBS = "{get,post,put,patch,delete,head,options,view}"

AIOHTTP = Framework(
    name="aiohttp",
    modules="aiohttp",
    signs="aiohttp add_routes add_subapp add_route add_get add_post add_put add_patch add_delete",
    syntax=braces({}),
    handler=Handler(request="aiohttp.web.Request"),
    routers=(Router("aiohttp.Application", is_application=True, nests=True), Router("aiohttp.RouteTableDef")),
    declarations=(
        Declaration(f"{_VERBS} add_{_VERBS} aiohttp.{_VERBS}", "0 path", "1 handler", default=""),
        Declaration("route add_route aiohttp.route", "1 path", "2 handler", "0 method", default=""),
    ),
    mounts=(Mount("add_routes", "0 routes"), Mount("add_subapp", "1 subapp", prefix="0 prefix")),
    same="router",
    inherited={"aiohttp.View": ""},
)
