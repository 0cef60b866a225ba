"""One more instance of what a function or its file already did is a hint: mending it alone would change nothing."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace

from review_agent.core.detection import Detection
from review_agent.python.facts.entry_points import EntryPoints
from review_agent.python.flow.engine import Engine
from review_agent.python.syntax.module import Function, Module

_MOST_NEIGHBOURS = 8


def beside_old_habits(base: Sequence[Detection], head: Sequence[Detection]) -> list[Detection]:
    """The detections of one unit at head, with a doubt on those that only add to a habit."""
    habits = {(it.rule, it.site.function, it.habit) for it in base if it.habit}
    old = {(it.rule, it.site.function, it.site.code) for it in base}
    return [
        replace(it, doubt=it.doubt or f"`{it.site.function}` already {it.habit} before this change.")
        if (it.rule, it.site.function, it.habit) in habits and (it.rule, it.site.function, it.site.code) not in old
        else it
        for it in head
    ]


def beside_old_neighbours(
    head: list[Detection],
    engine: Engine,
    unit: Function,
    before: Module,
    found_in: Callable[[Function], list[Detection]],
) -> list[Detection]:
    """`before` is the unit's file at base, and `found_in` gives the detections of one of its functions."""
    if not any(it.habit and not it.doubt for it in head) or _has_a_mend_of_its_own(engine, unit, before):
        return head
    others = [it for it in before.functions if _is_a_coroutine(it) and not it.parent and it.qualname != unit.qualname]
    others.sort(key=lambda it: abs(it.node.lineno - unit.node.lineno))
    habits = (it for other in others[:_MOST_NEIGHBOURS] for it in found_in(other) if it.habit and not it.doubt)
    if not (old := next(habits, None)):
        return head
    doubt = f"`{old.site.function}`, in the same file, already {old.habit} before this change."
    return [replace(it, doubt=it.doubt or doubt) if (it.rule, it.habit) == (old.rule, old.habit) else it for it in head]


def _has_a_mend_of_its_own(engine: Engine, unit: Function, before: Module) -> bool:
    """What was a plain function can be one again, and so can a handler that awaits nothing."""
    awaits = any(isinstance(it, ast.Await | ast.AsyncFor | ast.AsyncWith) for it in ast.walk(unit.node))
    was_plain = any(it.qualname == unit.qualname and not _is_a_coroutine(it) for it in before.functions)
    return was_plain or (not awaits and bool(unit.node.decorator_list or engine.fact(EntryPoints).of(unit)))


def _is_a_coroutine(function: Function) -> bool:
    return isinstance(function.node, ast.AsyncFunctionDef)
