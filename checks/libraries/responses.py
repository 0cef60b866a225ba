"""What the web frameworks' tables share."""

from __future__ import annotations

from collections.abc import Callable

from review_agent.rule.tables import NOTHING, Call, Library, Sink, Value, may_be_a_page

_TYPE_KEYWORDS = ("content_type", "mimetype", "media_type")


def html_body(position: int, *keywords: str, by_default: bool = True) -> Callable[[Call], Value | None]:
    """Picks a response's body, if it is sent as HTML."""

    def body(call: Call) -> Value | None:
        declared = call.argument(None, *_TYPE_KEYWORDS)
        value = call.argument(position, *keywords)
        if value and value.type == "tuple" and value.items:
            value = value.items.get(0)
        is_html = may_be_a_page(declared) if declared else by_default and "headers" not in call.keywords
        return value if is_html and value and value.type in (None, "str", "bytes") and not value.items else None

    return body


def _is_exposed_cookie(call: Call) -> bool:
    return call.constant(None, "secure", default=False) is False


def _allows_any_origin(call: Call) -> bool:
    origins = call.argument(None, "allow_origins", "origins")
    has_credentials = True in (call.constant(None, name) for name in ("allow_credentials", "supports_credentials"))
    if origins is None:
        is_any = (call.argument(None, "allow_origin_regex") or NOTHING).text == ".*"
        return has_credentials and (is_any or (call.name.startswith("flask_cors") and call.omits(1, "resources")))
    return has_credentials and any(origin.text == "*" for origin in (origins, *origins.contents()))


def _names_the_type(call: Call) -> bool:
    return call.first.text.lower() == "content-type"


_RESPONSES = "{flask.Response,django.http.HttpResponse,pyramid.response.Response,starlette.responses.HTMLResponse}"
_CURRENT = "{bottle,cherrypy}.response"
CONTENT_TYPES = Library(
    modules="",
    sinks=(
        Sink("content-type", f"{_RESPONSES}.{{mimetype,content_type}}="),
        Sink("content-type", f"{_RESPONSES}.{{headers.,}}[]=", "content-type"),
        Sink("content-type", f"{_RESPONSES}.headers.{{set,add}}", "1", _names_the_type),
        Sink("content-type", f"{_CURRENT}.content_type=", detail="current"),
        Sink("content-type", f"{_CURRENT}.headers.[]=", "content-type", detail="current"),
        Sink(
            "content-type",
            "{tornado.web.RequestHandler,bottle.response}.set_header http.server.BaseHTTPRequestHandler.send_header",
            "1 value",
            _names_the_type,
            detail="current",
        ),
    ),
)

ANY_FRAMEWORK = Library(
    modules="flask_cors",
    signs="request",
    conventions={"gets item": "getlist get_all getone getall getfirst getvalue", "property": "reify"},
    sources="web.Request.{GET,POST,FILES,COOKIES,query_params,path_params,match_info,matchdict,form}",
    sinks=(
        Sink("cookie", "*.{set_cookie,set_signed_cookie,set_secure_cookie}", "*", _is_exposed_cookie),
        Sink(
            "cors",
            "*.add_middleware flask_cors.{CORS,cross_origin} starlette.middleware.{Middleware,cors.CORSMiddleware}",
            "*",
            _allows_any_origin,
            detail="Any site may make requests with the user's credentials and read the replies",
        ),
    ),
)
