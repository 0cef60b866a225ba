"""A flag, an error message or a list of errors remembers the tests that had passed when it was set."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from review_agent.python.flow.origins import Known, both, either
from review_agent.python.flow.values import HOLE, Value

FILLED: tuple[Known, Known] = ({}, {})
"""The outcomes of a collection that has been added to. It is told from others by its identity."""

Case = tuple[Value, Known]
"""A value on one path, and what is known there."""


def settled_truth(value: Value) -> bool | None:
    if value.outcomes is FILLED or (value.type == "str" and value.outcomes is None and value.text.strip(HOLE)):
        return True
    return value.truth()


def outcomes_of(cases: Sequence[Case]) -> tuple[Known, Known] | None:
    """What each outcome of a later test shows: whatever holds on all the paths that can give it."""

    def shown_by(outcome: bool) -> Known:
        possible = [both(known, it.when(outcome)) for it, known in cases if settled_truth(it) is not (not outcome)]
        return reduce(either, possible) if possible else {}

    true, false = shown_by(True), shown_by(False)
    return (true, false) if true or false else None


def with_outcomes(joined: Value, cases: Sequence[Case]) -> Value:
    """The join of the cases, and of each part of a result such as `(is_valid, reason)` or `{"ok": False}`."""
    items = dict(joined.items or {})
    for key, item in items.items():
        parts = [(it.items[key], known) for it, known in cases if it.items and key in it.items]
        if len(parts) == len(cases) > 1:
            items[key] = item._replace(outcomes=outcomes_of(parts))
    return joined._replace(items=items or joined.items, outcomes=outcomes_of(cases))
