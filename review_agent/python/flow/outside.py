"""Calls that leave the project: what the library tables say, and a cautious default for the rest."""

from __future__ import annotations

import re
import sys

from review_agent.python.flow import facts
from review_agent.python.flow.attributes import remote
from review_agent.python.flow.events import Call
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.guards import about_hosts, verdict
from review_agent.python.flow.library import select
from review_agent.python.flow.origins import OPAQUE, Origins, Source, about, both, derive, knowing, merge, origin_at
from review_agent.python.flow.pages import CONTENT_TYPE, as_served, set_content_type
from review_agent.python.flow.principal import from_session, principal
from review_agent.python.flow.values import NOTHING, Value, origins_of

_INDIRECT = frozenset({facts.INDIRECT})
_PRESUMED = frozenset({facts.PRESUMED})
_CLEANED = _INDIRECT | _PRESUMED | {facts.CHECKED}
_WORD = re.compile(r"[A-Z]?[a-z]+")
_CLEANS = frozenset({"sanitise", "sanitize", "escape", "quote", "secure"})
_CHECKS = frozenset({"valid", "validate", "safe", "allowed", "check", "verify", "ensure", "assert"})
"""A call that is out of sight and has one of these words in its name may be a guard. It is never taken for one."""


def emit_sinks(frame: Frame, call: Call, name: str) -> None:
    for sink in frame.knowledge.sinks.get(name, ()):
        if (sink.when is None or sink.when(call)) and (value := select(call, sink.argument)):
            if sink.kind == CONTENT_TYPE:
                set_content_type(frame, sink, call.receiver or NOTHING, value, call.node)
            else:
                frame.emit(
                    sink, call.node, as_served(frame, value) if sink.detail == "streamed" else value.itself(), call
                )


def library_call(frame: Frame, call: Call) -> Value:
    knowledge, name = frame.knowledge, call.name
    if name in knowledge.principals:
        return principal(frame, call.node)
    if found := from_session(frame, name.removesuffix(".get"), call.first, call.node):
        return found
    if name in knowledge.names:
        emit_sinks(frame, call, name)
    elif call.receiver and not name.startswith("builtins."):
        emit_sinks(frame, call, f"*.{call.method}")
        if (model := knowledge.calls.get(f"*.{call.method}")) and (result := model(frame, call)):
            return result
    if (model := knowledge.calls.get(name)) and (result := model(frame, call)):
        return result
    type_ = knowledge.returns.get(name) or (name if name.rpartition(".")[2][:1].isupper() else None)
    if type_ == "never":
        frame.is_stopped = True
        return NOTHING
    if name in knowledge.sources:
        return remote(frame, name, call.node, call.first.text or f"@{call.node.lineno}" * bool(call.arguments))
    result = _tabled(frame, call) or opaque_call(frame, call)
    if mark := knowledge.marks.get(name):
        origin = origin_at(frame.place(call.node), Source.MARK, mark)
        result = result.with_origins(merge((origin,), result.origins))
    return result._replace(type=type_) if type_ else result


def _tabled(frame: Frame, call: Call) -> Value | None:
    knowledge, name = frame.knowledge, call.name
    if learnt := knowledge.sanitisers.get(name):
        if name in knowledge.converters:
            frame.learn(about(call.first.origins, learnt))
        return Value(knowing(call.origins(), learnt))
    if check := knowledge.checks.get(name):
        origins = (select(call, check.argument) or NOTHING).all_origins()
        learnt = facts.safe_for(check.kinds)
        shown = both(about(origins, learnt), about_hosts(origins))
        return verdict(origins, *((shown, None) if check.outcome else (None, shown)))
    if name in knowledge.decodes:
        return Value(tuple(it._replace(facts=it.facts - facts.VALIDATED) for it in call.origins()))
    if name in knowledge.passes:
        given = call.first if call.arguments else next(iter(call.keywords.values()), NOTHING)
        return Value(origins_of([given, call.receiver or NOTHING]), text=given.text)
    if source := knowledge.gives.get(name):
        learnt = facts.HARMLESS if source is Source.CONFIGURATION else facts.NONE
        origin = origin_at(frame.place(call.node), source, name, learnt)
        return Value(merge((origin,), _carried(call.origins(), facts.HARMLESS | _INDIRECT)))
    if name in knowledge.trusted:
        return Value(_carried(call.origins(), facts.HARMLESS | _INDIRECT))
    return None


def opaque_call(frame: Frame, call: Call) -> Value:
    """A call that cannot be followed. Its receiver's data comes out; its arguments' data only may."""
    own = derive(call.receiver.itself().all_origins(), call.method) if call.receiver else ()
    given = origins_of(call.inputs())
    if call.method == "abort" and call.inputs():
        frame.is_stopped = True  # With a status, as in `api.abort(404)`. A transaction's `abort()` returns.
    top = call.name.partition(".")[0]
    if top in sys.stdlib_module_names and call.name not in frame.knowledge.reads:
        return Value(merge(own, _carried(given, _INDIRECT)))
    if call.receiver and call.receiver.name in frame.knowledge.trusted:
        return NOTHING
    fresh = () if any(origin.is_data for origin in own) else frame.unknown(call.node, call.method).origins
    words = {word.lower() for word in _WORD.findall(call.method)} if given else set()
    passed = derive(given, OPAQUE, _CLEANED if words & _CLEANS else _INDIRECT)
    result = Value(merge(own, fresh, [it for it in passed if it.source is not Source.MARK]))
    if not words & (_CHECKS | _CLEANS):
        return result
    if frame.statement_call is call.node:
        frame.learn(about(given, _PRESUMED))
    return result._replace(outcomes=(about(given, _PRESUMED), {})) if words & _CHECKS else result


def _carried(origins: Origins, learnt: facts.Facts) -> Origins:
    return derive(origins, "()", learnt)
