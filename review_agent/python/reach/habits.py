"""One more instance of what a function or its file already did is a hint: mending it alone would change nothing."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from posixpath import commonpath

from review_agent.core.detection import Detection
from review_agent.python.facts.entry_points import EntryPoints
from review_agent.python.facts.routes import Routes
from review_agent.python.flow.engine import Engine
from review_agent.python.syntax.module import Function, Module
from review_agent.python.syntax.uses import names_in

_MOST_NEIGHBOURS = 8
_MOST_SAMPLED = 16
_MOST_HANDLERS = 200
_NEARLY_ALL = 0.9
_A_STYLE = 4
"""How many of the sampled functions must have a habit."""
_SOME = 2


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
    is_news = _is_a_coroutine(unit) and any(it.habit and not it.doubt for it in head)
    if not is_news or _has_a_mend_of_its_own(engine, unit, before):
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
    """Where the project does a thing throughout, one more instance is no news. It takes a decision to mend."""
    for new in {(it.rule, it.habit): it for it in head if it.habit and not it.doubt}.values():
        peers, enough = _peers(base, unit, before, new)
        each = (it for peer in peers for it in [it for it in found_in(peer) if _is_like(it, new)][:1])
        if len(old := list(islice(each, enough))) == enough:
            doubt = f"The project's code, such as `{old[0].site.function}`, already {new.habit} before this change."
            head = [replace(it, doubt=it.doubt or doubt) if _is_like(it, new) else it for it in head]
    return head


def _is_like(one: Detection, other: Detection) -> bool:
    return (one.rule, one.habit) == (other.rule, other.habit)


def _peers(base: Engine, unit: Function, before: Module | None, new: Detection) -> tuple[list[Function], int]:
    """The functions at base that show what is usual, and how many of them must have the habit."""
    if not _is_a_coroutine(unit):
        return _users_of_its_library(base, unit, new), _A_STYLE
    if before and _was_plain(unit, before):
        return [], 1
    handlers = base.project.memo(("handlers near", unit.module.path), lambda: _handlers_near(base, unit.module.path))
    coroutines = list(filter(_is_a_coroutine, handlers))
    if _awaits(unit):
        return coroutines[:_MOST_SAMPLED], _SOME
    # It could be a plain function, unless the project has none.
    return coroutines[:_MOST_SAMPLED] * (len(coroutines) >= _NEARLY_ALL * len(handlers)), _A_STYLE


def _users_of_its_library(engine: Engine, unit: Function, new: Detection) -> list[Function]:
    """For `requests.get(url)`, the nearest functions that also mention `requests`."""
    libraries = sorted(set(engine.knowledge.modules).intersection(new.site.code.split()))
    functions = (it for module in _modules_near(engine, unit.module.path, libraries) for it in module.functions)
    users = (it for it in functions if not it.parent and not names_in(it.node).isdisjoint(libraries))
    return list(islice(users, _MOST_SAMPLED)) if libraries else []


def _modules_near(engine: Engine, path: str, words: Iterable[str]) -> Iterator[Module]:
    paths = (it for it in engine.project.holders(*words) if engine.project.role(it) == "source")
    nearest = sorted(paths, key=lambda it: (-len(commonpath([it, path])), it))
    return filter(None, map(engine.project.module, nearest))


def _handlers_near(engine: Engine, path: str) -> list[Function]:
    """From the files that declare routes, the nearest first."""
    routes, handlers = engine.fact(Routes), list[Function]()
    for module in _modules_near(engine, path, (word.rstrip("(") for word in routes.catalogue.router_words)):
        handlers += [it for it in module.functions if not it.parent and routes.sites.decorating(it)]
        if sum(map(_is_a_coroutine, handlers)) >= _MOST_SAMPLED or len(handlers) >= _MOST_HANDLERS:
            break
    return handlers


def _was_plain(unit: Function, before: Module) -> bool:
    return any(it.qualname == unit.qualname and not _is_a_coroutine(it) for it in before.functions)


def _has_a_mend_of_its_own(engine: Engine, unit: Function, before: Module) -> bool:
    """What was a plain function can be one again, and so can a handler that awaits nothing."""
    return _was_plain(unit, before) or (
        not _awaits(unit) and bool(unit.node.decorator_list or engine.fact(EntryPoints).of(unit))
    )


def _awaits(function: Function) -> bool:
    return any(isinstance(it, ast.Await | ast.AsyncFor | ast.AsyncWith) for it in ast.walk(function.node))


def _is_a_coroutine(function: Function) -> bool:
    return isinstance(function.node, ast.AsyncFunctionDef)
