"""Changes that can untie a row from its owner in a view that is itself untouched."""

from __future__ import annotations

from review_agent.python.facts.models import Models
from review_agent.python.facts.ownership.generic_views import generic_kind
from review_agent.python.flow.engine import Analysis, Engine
from review_agent.python.flow.operations import Comparison
from review_agent.python.flow.origins import Source
from review_agent.python.reach.units import Units
from review_agent.python.syntax.module import Function


def decides_by_less(engine: Engine, function: Function, before: Analysis, after: Analysis) -> bool:
    """Whether a helper that deals with rows no longer filters or compares by the principal, or by a parameter."""
    lost = _deciders(before) - _deciders(after)
    if not lost or engine.serving.served(function):
        return False
    has_rows = any(event.operation.family[0] == "Query" for event in before.events)
    is_a_models = function.owner is not None and engine.fact(Models).orm_of(function.owner) is not None
    return has_rows or is_a_models or (Source.PRINCIPAL, "user") in lost


def _deciders(analysis: Analysis) -> set[tuple[Source, str]]:
    events = (it for it in analysis.events if isinstance(it.operation, Comparison) or it.operation.family[0] == "Query")
    origins = (origin for event in events for origin in event.value.all_origins())
    return {(it.source, it.root.label) for it in origins if it.source in (Source.PRINCIPAL, Source.PARAMETER)}


def view_that_lost(engine: Engine, base: Units, head: Units, key: str) -> str | None:
    """The key of the generic view from which this method was deleted."""
    method = base.by_key.get(key)
    if key in head.by_key or not isinstance(method, Function) or not method.owner:
        return None
    return f"{method.owner.qualname}#1" if generic_kind(engine, method.owner) else None
