"""A body is a page only if its response's content type says so, and that may be set before or after the body."""

from __future__ import annotations

import ast

from review_agent.python.flow import facts
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.handlers import may_be_a_page
from review_agent.python.flow.library import Sink
from review_agent.python.flow.origins import Key, Located, Root, Source, knowing
from review_agent.python.flow.values import Value
from review_agent.python.syntax.module import statements

CONTENT_TYPE = "content-type"
"""The kind of sink that sets it. With the detail `current`, it does so for the response that is being served."""
_CURRENT: Key = (Root(Source.REQUEST, "response"),)
_NO_PAGE = frozenset({"html"})
_MAYBE_NO_PAGE = frozenset({facts.RETYPED})


def set_content_type(frame: Frame, sink: Sink, response: Value, content_type: Value, node: Located) -> None:
    is_current = sink.detail == "current"
    if may_be_a_page(content_type):
        if is_current:
            frame.state.known = {key: learnt for key, learnt in frame.state.known.items() if key != _CURRENT}
        return
    learnt = _NO_PAGE if content_type.is_constant else _MAYBE_NO_PAGE
    if is_current:
        frame.learn({_CURRENT: learnt})
    made_at = {origin.place.node for origin in response.origins}
    for index, event in enumerate(frame.events):
        body = event.operation
        if not isinstance(body, Sink) or body.kind != "html":
            continue
        if body.detail == "streamed" if is_current else event.place.node in made_at:
            is_sure = not _may_be_skipped(frame, node, after=event.entry.node)
            frame.events[index] = event._replace(value=_marked(event.value, learnt if is_sure else _MAYBE_NO_PAGE))


def as_served(frame: Frame, body: Value) -> Value:
    """A body of the current response, with what is known of that response's type."""
    return _marked(body, frame.state.known.get(_CURRENT, facts.NONE))


def _marked(body: Value, learnt: facts.Facts) -> Value:
    return body.with_origins(knowing(body.origins, learnt))


def _may_be_skipped(frame: Frame, node: Located, after: Located) -> bool:
    branches = (it for it in statements(frame.function.node) if isinstance(it, ast.If)) if frame.function else ()
    return any(after.lineno < branch.lineno <= node.lineno <= (branch.end_lineno or 0) for branch in branches)
