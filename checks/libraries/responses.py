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


def file_name(*keywords: str) -> Callable[[Call], Value | None]:
    """Picks what a response sends, unless that is a buffer or a file that is open already."""

    def name(call: Call) -> Value | None:
        given = call.argument(0, *keywords)
        return None if given and given.type in ("io.StringIO", "io.File") else given

    return name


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


def _location(call: Call) -> Value | None:
    headers = call.keywords.get("headers", NOTHING).items or {}
    is_created = 201 in (call.constant(1, "status"), call.constant(1, "status_code"))
    return None if is_created else next((it for name, it in headers.items() if str(name).lower() == "location"), None)


def _names_the_location(call: Call) -> bool:
    return call.first.text.lower() == "location"


_RESPONSES = "{flask.Response,django.http.HttpResponse,pyramid.response.Response,starlette.responses.HTMLResponse}"
_CURRENT = "{bottle,cherrypy}.response"
_SETS_A_HEADER = (
    "{tornado.web.RequestHandler,bottle.response}.set_header twisted.web.server.Request.setHeader web.header"
)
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
            f"{_SETS_A_HEADER} http.server.BaseHTTPRequestHandler.send_header",
            "1 value",
            _names_the_type,
            detail="current",
        ),
    ),
)

REDIRECTS = Library(
    modules="",
    sinks=(
        Sink("redirect", "{flask,starlette.responses,aiohttp.web}.Response django.http.HttpResponse", _location),
        Sink("redirect", "fastapi.HTTPException starlette.exceptions.HTTPException", _location),
        Sink(
            "redirect", "django.http.HttpResponse.{headers.,}[]= starlette.responses.Response.headers.[]=", "location"
        ),
        Sink("redirect", f"{_CURRENT}.headers.[]=", "location"),
        Sink("redirect", "{flask,falcon,pyramid.response}.Response.location="),
        Sink("redirect", _SETS_A_HEADER, "1 value", _names_the_location),
        Sink("redirect", "litestar.response.Redirect"),
        Sink("redirect", "webob.exc.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect}", "location"),
        Sink("redirect", "django_htmx.http.HttpResponseClientRedirect"),
    ),
)

SERVED_FILES = Library(
    modules="",
    sinks=(
        Sink("path", "werkzeug.utils.send_file", file_name("path_or_file")),
        Sink("path", "werkzeug.utils.send_from_directory webob.static.FileApp"),
        Sink("path", "django.views.generic.static.serve", "2 document_root"),
        Sink("path", "django.core.files.storage.FileSystemStorage", "0 location"),
        Sink("path", "{sendfile,django_sendfile}.sendfile", "1 filename"),
        Sink("path", "litestar.response.File", "0 path"),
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
