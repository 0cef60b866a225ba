"""Calls that write to a log or make a response."""

from __future__ import annotations

from review_agent.rule.tables import Call, Destination, Library, Value

_LEVELS = "{debug,info,warning,warn,error,exception,critical,fatal,log,trace,success}"
_LOGGERS = ("logging.", "loguru.", "structlog.", "flask.Flask.logger.")
_RESPONSES = """flask.{jsonify,Response,make_response,abort} flask_{restful,restx}.abort
    django.http.{JsonResponse,HttpResponse,HttpResponseBadRequest,HttpResponseServerError}
    rest_framework.response.Response {fastapi,starlette.exceptions}.HTTPException aiohttp.web.{json_response,Response}
    starlette.responses.{Response,JSONResponse,PlainTextResponse,HTMLResponse}
    tornado.web.RequestHandler.{write,finish}"""


def _each_input(call: Call) -> Value:
    """Kept apart, so that the origins of one do not crowd out another's."""
    return Value(items=dict(enumerate(call.inputs())))


def _is_to_a_logger(call: Call) -> bool:
    """An object of unknown type counts if it is given a message."""
    return call.name.startswith(_LOGGERS) if call.name else bool(call.first.text)


DISCLOSURES = Library(
    modules="loguru structlog",
    returns={"logging.getLogger celery.utils.log.get_task_logger structlog.get_logger": "logging.Logger"},
    reads="traceback.format_{exc,exception,tb,stack}",
    sinks=(
        Destination("logged", f"*.{_LEVELS} logging.{_LEVELS}", _each_input, _is_to_a_logger),
        Destination("answered", _RESPONSES, _each_input),
    ),
)
