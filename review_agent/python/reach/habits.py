"""One more instance of what a function or its file already did is a hint: mending it alone would change nothing."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from posixpath import commonpath

from review_agent.core.detection import Detection
from review_agent.python.facts.entry_points import EntryPoints
from review_agent.python.facts.routes import Routes
from review_agent.python.flow.engine import Engine
from review_agent.python.syntax.module import Function, Module

_MOST_NEIGHBOURS = 8
_MOST_SAMPLED = 16
_NEARLY_ALL = 0.9
_A_STYLE = 4
"""How many of the sampled handlers must have a habit."""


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


def beside_the_house_style(
    head: list[Detection],
    base: Engine,
    unit: Function,
    before: Module | None,
    found_in: Callable[[Function], list[Detection]],
) -> list[Detection]:
    """Where every handler is a coroutine and many block briefly, one more is no news. It takes a decision to mend."""
    if not any(it.habit and not it.doubt for it in head) or (before and _was_plain(unit, before)):
        return head

    def habits() -> list[Detection]:
        handlers = _handlers_near(base, unit.module.path)
        coroutines = list(filter(_is_a_coroutine, handlers))
        if len(coroutines) < _NEARLY_ALL * len(handlers):
            return []
        each = ([it for it in found_in(other) if it.habit] for other in coroutines[:_MOST_SAMPLED])
        return list(islice((found[0] for found in each if found), _A_STYLE))

    old = base.project.memo(("house style", unit.module.path), habits)
    if len(old) < _A_STYLE:
        return head
    doubt = f"The project's handlers, such as `{old[0].site.function}`, already {old[0].habit} before this change."
    style = old[0].rule, old[0].habit
    return [replace(it, doubt=it.doubt or doubt) if (it.rule, it.habit) == style else it for it in head]


def _handlers_near(engine: Engine, path: str) -> list[Function]:
    """From the files that declare routes, the nearest first."""
    routes, handlers = engine.fact(Routes), list[Function]()
    words = (word.rstrip("(") for word in routes.catalogue.router_words)
    paths = (it for it in engine.project.holders(*words) if engine.project.role(it) == "source")
    for other in sorted(paths, key=lambda it: (-len(commonpath([it, path])), it)):
        if len(handlers) >= _MOST_SAMPLED:
            break
        module = engine.project.module(other)
        handlers += [it for it in (module.functions if module else ()) if not it.parent and routes.sites.decorating(it)]
    return handlers


def _was_plain(unit: Function, before: Module) -> bool:
    return any(it.qualname == unit.qualname and not _is_a_coroutine(it) for it in before.functions)


def _has_a_mend_of_its_own(engine: Engine, unit: Function, before: Module) -> bool:
    """What was a plain function can be one again, and so can a handler that awaits nothing."""
    awaits = any(isinstance(it, ast.Await | ast.AsyncFor | ast.AsyncWith) for it in ast.walk(unit.node))
    return _was_plain(unit, before) or (
        not awaits and bool(unit.node.decorator_list or engine.fact(EntryPoints).of(unit))
    )


def _is_a_coroutine(function: Function) -> bool:
    return isinstance(function.node, ast.AsyncFunctionDef)
