"""What a function's callers can tell of it, in a form that compares across versions."""

from __future__ import annotations

import re
from collections.abc import Hashable

from review_agent.flow.engine import Analysis
from review_agent.flow.origins import LOOP, UNKNOWN, Known
from review_agent.flow.values import Instance, Modelled, Routine, Type, Value
from review_agent.semantic.module import Class, Function
from review_agent.semantic.scope import last_name

_POSITION = re.compile(r"@\d+(?::\d+)?")


def interface(function: Function, analysis: Analysis) -> Hashable:
    summary, signature = analysis.summary, function.node.args
    events = frozenset(
        (event.kind, event.place.site().code, _value(event.value), bool(event.loops)) for event in summary.events
    )
    return (
        type(function.node).__name__,
        tuple(last_name(decorator) for decorator in function.node.decorator_list),
        tuple(getattr(default, "value", None) is False for default in signature.defaults if default) * bool(events),
        _value(summary.result),
        _known(summary.known),
        summary.returns,
        events,
        analysis.reads,
    )


def stored(analysis: Analysis) -> dict[str, Hashable]:
    """What a method leaves in the attributes of `self`."""
    receiver = analysis.summary.mutated.get("self")
    return {str(key)[1:]: _value(item) for key, item in ((receiver and receiver.items) or {}).items()}


def _value(value: Value) -> Hashable:
    origins = frozenset(
        (
            origin.kind,
            "" if origin.kind == UNKNOWN else _POSITION.sub("", origin.name),
            origin.facts,
            bool(origin.built),
        )
        for origin in value.origins
        if origin.kind != LOOP
    )
    items = frozenset((key, _value(item)) for key, item in (value.items or {}).items())
    outcomes = value.outcomes and tuple(map(_known, value.outcomes))
    element = value.element and _value(value.element)
    return origins, _type(value.type), value.constant, value.text, items, element, value.size, outcomes


def _known(known: Known) -> Hashable:
    return frozenset((name, learnt) for name, learnt in known.items() if "@" not in name)


def _type(type_: Type) -> Hashable:
    if isinstance(type_, Class):
        return type_.qualname
    if isinstance(type_, Instance):
        return type_.class_.qualname, repr(type_.state)
    if isinstance(type_, Routine):
        return type_.name
    return repr(type_) if isinstance(type_, Modelled) else type_ if isinstance(type_, str) else None
