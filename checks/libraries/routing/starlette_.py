"""FastAPI and Starlette."""

from review_agent.rule.routing import SEGMENT, Declaration, Framework, Mount, Router, braces
from review_agent.rule.tables import Handler, facts

_PATH = braces({"str": SEGMENT, "path": facts.NONE, **dict.fromkeys(("int", "float", "uuid"), facts.VALIDATED)})
_MOUNT = Mount("mount", "1 app", prefix="0 path")
_ADD_ROUTE = Declaration("add_route add_websocket_route", "0 path", "1 route endpoint", "2 methods")

FASTAPI = Framework(
    name="fastapi",
    modules="fastapi",
    signs="include_router add_api_route add_api_websocket_route FastAPI Depends Security",
    syntax=_PATH,
    handler=Handler(
        parameters="typed",
        converts=True,
        injectors="Depends Security",
        html_option="response_class default_response_class",
    ),
    routers=(Router("fastapi.FastAPI", is_application=True, nests=True), Router("fastapi.APIRouter", prefix="prefix")),
    declarations=(
        Declaration("get post put patch delete head options trace api_route websocket route", "0 path"),
        Declaration("add_api_route add_api_websocket_route fastapi.APIRoute", "0 path", "1 endpoint"),
        _ADD_ROUTE,
    ),
    mounts=(
        Mount("include_router", "0 router", prefix="prefix"),
        Mount("fastapi.{FastAPI,APIRouter}", "routes"),
        _MOUNT,
    ),
    same="router routes",
    injectors="fastapi.{Depends,Security}",
)

STARLETTE = Framework(
    name="starlette",
    modules="starlette",
    signs="Starlette Route Mount WebSocketRoute add_route",
    syntax=_PATH,
    handler=Handler(parameters="route", request="starlette.requests.Request"),
    routers=(Router("starlette.Starlette", is_application=True, nests=True), Router("starlette.Router")),
    declarations=(
        Declaration("starlette.{Route,WebSocketRoute}", "0 path", "1 endpoint"),
        Declaration("route websocket_route", "0 path", methods="1 methods"),
        _ADD_ROUTE,
    ),
    mounts=(
        Mount("starlette.Starlette", "1 routes"),
        Mount("starlette.Router", "0 routes"),
        Mount("starlette.Mount", "1 app routes", prefix="0 path"),
        _MOUNT,
    ),
    inherited={"starlette.HTTPEndpoint": ""},
)
