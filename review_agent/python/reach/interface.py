"""What a function's callers could make a finding of, in a form that compares across versions."""

from __future__ import annotations

from collections.abc import Hashable

from review_agent.python.flow import facts
from review_agent.python.flow.engine import Analysis
from review_agent.python.flow.events import Event
from review_agent.python.flow.operations import Operation
from review_agent.python.flow.origins import REMOTE, Known, Origin, Source
from review_agent.python.flow.strings import looks_like_sql
from review_agent.python.flow.values import Instance, Modelled, Routine, Type, Value
from review_agent.python.syntax.module import Function
from review_agent.python.syntax.scope import last_name

_TELLING = REMOTE | {Source.PARAMETER, Source.MARK}


def interface(function: Function, analysis: Analysis) -> Hashable:
    summary = analysis.summary
    return (
        type(function.node).__name__,
        tuple(last_name(decorator) for decorator in function.node.decorator_list),
        _switched_on(function),
        frozenset(map(_event, summary.events)),
        _value(summary.result),
        _known(summary.known),
        summary.returns,
        _built_into_fields(analysis),
    )


def _switched_on(function: Function) -> frozenset[str]:
    """A default such as `shell=True` acts in each caller that leaves it out."""
    given = function.node.args
    defaults = [
        *zip(given.args[::-1], given.defaults[::-1], strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    return frozenset(argument.arg for argument, default in defaults if getattr(default, "value", None) is True)


def stored(analysis: Analysis) -> dict[str, Hashable]:
    """What a method leaves in the attributes of `self`."""
    receiver = analysis.summary.mutated.get("self")
    return {str(key)[1:]: _value(item) for key, item in ((receiver and receiver.items) or {}).items()}


def _built_into_fields(analysis: Analysis) -> Hashable:
    """The parameters that a builder's method splices into text that its object keeps."""
    receiver = analysis.summary.mutated.get("self")
    origins = receiver.all_origins() if receiver else ()
    return frozenset(it.root for it in origins if it.built and it.source is Source.PARAMETER and not it.path)


def _event(event: Event[Operation]) -> Hashable:
    passed = [origin for origin in event.value.all_origins() if origin.source is Source.PARAMETER]
    return event.operation.family, bool(passed) if event.is_cost else frozenset(map(_origin, passed))


def _origin(origin: Origin) -> Hashable:
    return origin.source, origin.root.label, () if origin.source is Source.PARAMETER else origin.path, origin.facts


def _value(value: Value) -> Hashable:
    origins = value.all_origins()
    telling = frozenset(
        _origin(origin)
        for origin in origins
        if origin.source in _TELLING and facts.INDIRECT not in origin.facts and not _is_plain(origin)
    )
    is_open = any(origin.is_data and not _is_plain(origin) for origin in origins)
    inner: frozenset[Hashable] = frozenset(
        _type(part.type) for part in value.contents() if isinstance(part.type, Modelled | Instance)
    )
    if "." in value.name:
        # The settings of a library's object, such as a parser.
        inner |= {(key, item.constant) for key, item in (value.items or {}).items() if item.is_constant}
    outcomes = value.outcomes and tuple(map(_known, value.outcomes))
    return telling, is_open, _type(value.type), inner, value.constant, looks_like_sql(value.text), outcomes or ((), ())


def _is_plain(origin: Origin) -> bool:
    return origin.is_data and origin.facts >= facts.SINK_KINDS


def _known(known: Known) -> Hashable:
    """Only deliberate checks of parameters, and not that something was empty or has been loaded."""
    checks = [(key, it) for key, it in known.items() if facts.EMPTY not in it and facts.LOADED not in it]
    named = (check for check in checks if not check[0][0].position and check[0][0].label != "self")
    return frozenset(named) or ()


def _type(type_: Type) -> Hashable:
    if isinstance(type_, Instance):
        return type_.class_.qualname, repr(type_.state)
    if isinstance(type_, Routine):
        return type_.name
    return repr(type_) if isinstance(type_, Modelled) else type_ if isinstance(type_, str) else None
