"""The parts of a changed file that a rule must look at."""

from __future__ import annotations

from review_agent.core.change import ChangedFile
from review_agent.python.syntax.module import Function, Module

Ranges = list[tuple[int, int]]


def touched_ranges(file: ChangedFile, base: Module, head: Module) -> tuple[Ranges, Ranges]:
    """A function touched on one side counts as touched on both, or its old defects would seem new or fixed."""
    old = [(hunk.old_start - 1, hunk.old_start + hunk.old_count) for hunk in file.hunks]
    new = [(hunk.new_start - 1, hunk.new_start + hunk.new_count) for hunk in file.hunks]
    before, after = _outermost(base), _outermost(head)
    # By the plain name, so that it holds when the class is renamed too.
    names = _names_within(before, old) | _names_within(after, new)
    return old + _spans(before, names), new + _spans(after, names)


def _outermost(module: Module) -> list[Function]:
    return [function for function in module.functions if not function.parent]


def _names_within(functions: list[Function], ranges: Ranges) -> set[str]:
    lines = {line for first, last in ranges for line in range(first, last + 1)}
    return {each.name for each in functions if not lines.isdisjoint(range(each.first_line, each.last_line + 1))}


def _spans(functions: list[Function], names: set[str]) -> Ranges:
    return [(function.first_line, function.last_line) for function in functions if function.name in names]
