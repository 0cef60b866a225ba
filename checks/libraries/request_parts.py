"""Parts of a request that are not what the rest of it is."""

from review_agent.rule.tables import InputPart, Library, facts

_FROM_THE_CLIENT = ("HTTP", "PATH_", "QUERY_", "CONTENT_", "REQUEST_", "RAW_", "REMOTE_", "SERVER_", "SCRIPT_", "SSL_")
_REQUESTS = "{flask.Request,django.http.HttpRequest,starlette.requests.Request,aiohttp.web.Request,sanic.Request}"
_SMALL_REQUESTS = (
    "{pyramid.request.Request,falcon.Request,bottle.request,cherrypy.request,tornado.httputil.HTTPServerRequest}"
)
_BODIES = "{json,data,media,body,json_body,get_json,get_media,get_data}"


def _is_set_by_the_operator(path: tuple[str, ...]) -> bool:
    """A WSGI environment also holds the server's own variables, such as `SHOP_CONFIG`."""
    return bool(path) and path[0].isupper() and "_" in path[0] and not path[0].startswith(_FROM_THE_CLIENT)


def _is_the_referrer(path: tuple[str, ...]) -> bool:
    return bool(path) and path[0].lower() in ("referer", "referrer", "http_referer")


def _is_the_origin(path: tuple[str, ...]) -> bool:
    """A victim's browser puts only a scheme, a host and a port there."""
    return bool(path) and path[0].lower() in ("origin", "http_origin")


REQUEST_PARTS = Library(
    modules="",
    providers=(
        InputPart("wsgi.environ", " ".join(facts.SINK_KINDS), _is_set_by_the_operator),
        InputPart(f"{_REQUESTS}.{_BODIES} {_SMALL_REQUESTS}.{_BODIES} queue.body", facts.STRUCTURED),
        InputPart("flask.Request.referrer pyramid.request.Request.{referer,referrer}", facts.REFERRER),
        InputPart(
            f"{_REQUESTS}.{{headers,META}} {_SMALL_REQUESTS}.{{headers,get_header}} wsgi.environ",
            facts.REFERRER,
            _is_the_referrer,
        ),
        InputPart(f"{_REQUESTS}.{{headers,META}}", "html", _is_the_origin),
        # Django cuts an upload's name to its base, and the server chooses where the upload is kept.
        InputPart("{django.http.HttpRequest,web.Request}.FILES", "path", lambda path: "name" in path[1:]),
        InputPart("*", "path", lambda path: "temporary_file_path" in path),
        InputPart("{fastapi,starlette.datastructures}.UploadFile", "path", lambda path: path[-1:] == ("file",)),
    ),
)
