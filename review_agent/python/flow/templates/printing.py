"""Printing a value is a sink for HTML wherever escaping is off, or is not enough."""

from __future__ import annotations

from review_agent.python.flow import facts
from review_agent.python.flow.events import Event
from review_agent.python.flow.library import Sink
from review_agent.python.flow.operations import Operation
from review_agent.python.flow.origins import Origin
from review_agent.python.flow.special_methods import special_call
from review_agent.python.flow.statements import runs
from review_agent.python.flow.templates import lookups  # noqa: F401 (it registers itself)
from review_agent.python.flow.templates.frames import TemplateFrame
from review_agent.python.flow.values import Modelled, Value, refined
from review_agent.python.syntax.templates.nodes import Output, Position

_ESCAPED = frozenset({"html", facts.CHECKED})
_ADVICE = {
    "raw": "Let the template escape it. If it is meant to hold markup, clean it first with `nh3.clean`.",
    "script": "Pass it as JSON: `json_script` in Django, `|tojson` in Jinja.",
    "handler": "Put it in a quoted `data-` attribute, and read that from the script.",
    "unquoted": "Put the attribute's value in quotes.",
    "address": "Allow only `http`, `https` and paths on this site, since `javascript:` survives escaping.",
}
_SINKS = {detail: Sink("html", "", advice=advice, detail=detail) for detail, advice in _ADVICE.items()}
_IN_PLAIN_TEXT = Sink(
    "html", "", detail="raw", doubt="The template holds no markup, and is not seen to be sent as a page."
)
_RAW_IN_A_SCRIPT = Sink("html", "", advice=_ADVICE["script"], detail="raw in a script")


@runs(Output)
def _output(frame: TemplateFrame, node: Output) -> None:
    frame.callee_owner = node.value
    value = frame.eval(node.value)
    value = refined(special_call(frame, node.value, "__str__", value) or value, frame.state.known)
    frame.is_stopped = False
    if node.position == "no markup" or isinstance(value.type, Modelled) or not (origins := value.itself().data()):
        return
    escapes = frame.escapes if node.escapes is None else node.escapes
    raw = [it for it in origins if not escapes or facts.MARKED_SAFE in it.facts]
    if raw:
        sink = _RAW_IN_A_SCRIPT if node.position.startswith("script") else _SINKS["raw"]
        frame.emit(sink, node.value, Value(tuple(raw), text=value.text))
    escaped = (it for it in origins if it not in raw or "html" in it.facts)
    if exposed := [it._replace(facts=it.facts - _ESCAPED) for it in escaped if _is_exposed(it, node.position)]:
        frame.emit(_SINKS[node.position], node.value, Value(tuple(exposed), text=value.text))


def as_plain_text(event: Event[Operation]) -> Event[Operation]:
    return event._replace(operation=_IN_PLAIN_TEXT) if event.operation is _SINKS["raw"] else event


def _is_exposed(origin: Origin, position: Position) -> bool:
    """Whether escaping for HTML leaves it able to do harm there. What is safe for `code` is a literal."""
    if position not in _SINKS or "code" in origin.facts:
        return False
    return position != "address" or not (facts.is_safe(origin.facts, "redirect") or facts.PREFIXED in origin.facts)
