"""FastAPI and Starlette."""

from review_agent.rule.tables import Library, Sink

from .responses import html_body

STARLETTE = Library(
    modules="fastapi starlette",
    aliases={
        "fastapi.{Request,requests.Request,WebSocket} starlette.websockets.WebSocket": "starlette.requests.Request",
        "fastapi.responses": "starlette.responses",
        "fastapi.Response": "starlette.responses.Response",
        "fastapi.{APIRouter,routing.APIRouter}": "fastapi.FastAPI",
        "fastapi.middleware": "starlette.middleware",
    },
    request="starlette.requests.Request",
    sources="""starlette.requests.Request.{query_params,path_params,headers,cookies,json,body,form,stream,
        receive_text,receive_bytes,receive_json,iter_text,iter_json}""",
    trusted="starlette.responses.Response.delete_cookie",
    sinks=(
        Sink("html", "starlette.responses.HTMLResponse", "0 content"),
        Sink("html", "starlette.responses.Response", html_body(0, "content", by_default=False)),
        Sink("redirect", "starlette.responses.RedirectResponse", "0 url"),
        Sink("path", "starlette.responses.FileResponse", "0 path"),
        Sink("session", "starlette.requests.Request.session.[]=", detail="key too"),
        Sink(
            "debug",
            "fastapi.FastAPI starlette.applications.Starlette",
            "*",
            lambda call: call.constant(None, "debug") is True,
            detail="Debug mode shows tracebacks and source code to visitors",
        ),
    ),
)
