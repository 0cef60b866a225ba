"""Where a value comes from, and what has been learnt about it on the way."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from review_agent.flow import facts
from review_agent.flow.facts import Facts
from review_agent.model.detection import Site, TraceStep
from review_agent.semantic.module import Function, Module

REMOTE = "remote"
PARAMETER = "parameter"
UNKNOWN = "unknown"
SLOT = "slot"
"""In a summary, whatever the caller passes."""
LOOP = "loop"
"""The value changes with each pass of the loop at this place."""
MARK = "mark"
"""The value was made by a call that a library table marks, such as a weak random generator."""

_MOST_ORIGINS = 8
_LONGEST_NAME = 6
_LONGEST_TRAIL = 14
_PRIORITY = {REMOTE: 0, LOOP: 1, MARK: 1, SLOT: 2, PARAMETER: 3, UNKNOWN: 3}

Located = ast.expr | ast.stmt | ast.arg


class Place(NamedTuple):
    module: Module
    node: Located

    @property
    def function(self) -> Function | None:
        return self.module.function_at(self.node.lineno)

    def site(self) -> Site:
        return self.module.site(self.node)

    def step(self, note: str) -> TraceStep:
        return TraceStep(self.module.path, self.node.lineno, note)

    def code(self, longest: int = 60) -> str:
        """The expression on one line, for a message."""
        node = self.node
        if isinstance(node, ast.Call) and node.func.end_col_offset == node.end_col_offset and not node.args:
            node = node.func  # Reading a property is modelled as a call.
        text = node.arg if isinstance(node, ast.arg) else " ".join(ast.unparse(node).split())
        return text if len(text) <= longest else text[: longest - 1] + "…"


class Hop(NamedTuple):
    place: Place
    note: str


class Origin(NamedTuple):
    kind: str
    name: str
    """A dotted path that grows as parts are taken, so that a test of `data.a` says nothing of `data.b`."""
    place: Place
    facts: Facts = facts.NONE
    trail: tuple[Hop, ...] = ()
    built: Place | None = None
    """Where it was first spliced into other text."""

    @property
    def is_data(self) -> bool:
        return self.kind != LOOP and self.kind != MARK

    @property
    def is_remote(self) -> bool:
        return (self.kind == REMOTE or facts.HOT in self.facts) and facts.INDIRECT not in self.facts

    def knowing(self, more: Facts) -> Origin:
        return self if more <= self.facts else Origin(*self[:3], self.facts | more, self.trail, self.built)

    def via(self, *hops: Hop) -> Origin:
        return Origin(*self[:4], (self.trail + hops)[:_LONGEST_TRAIL], self.built)


Origins = tuple[Origin, ...]
Known = Mapping[str, Facts]
"""What tests have shown, by origin name. An entry also covers the parts of what it names."""


def merge(*groups: Iterable[Origin]) -> Origins:
    """One origin per name, keeping only what holds for all of that name."""
    merged: dict[str, Origin] = {}
    for group in groups:
        for origin in group:
            other = merged.setdefault(origin.name, origin)
            if other is not origin and (other.facts != origin.facts or (origin.built and not other.built)):
                weaker = min(other, origin, key=lambda it: (len(it.facts & facts.SINK_KINDS), it.built is None))
                merged[origin.name] = weaker._replace(facts=facts.common(other.facts, origin.facts))
    if len(merged) <= _MOST_ORIGINS:
        return tuple(merged.values())
    return tuple(sorted(merged.values(), key=_importance)[:_MOST_ORIGINS])


def _importance(origin: Origin) -> tuple[bool, bool, int]:
    harmless = origin.is_data and origin.facts >= facts.SINK_KINDS
    return harmless, origin.is_data and not origin.is_remote, _PRIORITY[origin.kind]


def extended(name: str, part: str) -> str:
    if name.count(".") < _LONGEST_NAME:
        return f"{name}.{part}"
    return name if name.endswith("*") else name + ".*"


def derive(origins: Origins, part: str, more: Facts = facts.NONE) -> Origins:
    """The origins of a part of a value, or of something computed from it."""
    return tuple(
        [
            Origin(it[0], extended(it[1], part), it[2], it[3] | more if more else it[3], it[4], it[5])
            if it[0] != LOOP and it[0] != MARK
            else it
            for it in origins
        ]
    )


def knowing(origins: Origins, more: Facts) -> Origins:
    return tuple([origin.knowing(more) for origin in origins]) if more else origins


def facts_about(name: str, known: Known) -> Facts:
    found = facts.NONE
    for whole in _wholes(name):
        if whole in known:
            found = found | known[whole] if found else known[whole]
    return found


@lru_cache(maxsize=20_000)
def _wholes(name: str) -> tuple[str, ...]:
    """`a.b.c`, `a.b` and `a`."""
    return (name, *_wholes(name.rpartition(".")[0])) if name else ()


def refine(origins: Origins, known: Known) -> Origins:
    if not known or not origins:
        return origins
    names = known.keys()
    for origin in origins:
        if not names.isdisjoint(_wholes(origin.name)) and not facts_about(origin.name, known) <= origin.facts:
            return tuple([each.knowing(facts_about(each.name, known)) for each in origins])
    return origins


def about(origins: Iterable[Origin], learnt: Facts) -> Known:
    return {origin.name: learnt for origin in origins if origin.is_data} if learnt else {}


def both(first: Known, second: Known) -> Known:
    """What is known when both hold."""
    if not first or not second:
        return first or second
    return {**first, **{name: first.get(name, facts.NONE) | learnt for name, learnt in second.items()}}


def either(first: Known, second: Known) -> Known:
    """What is known when at least one holds."""
    if first is second:
        return first
    if not first or not second:
        return {}
    shared = ((name, facts.common(facts_about(name, first), facts_about(name, second))) for name in {**first, **second})
    return {name: learnt for name, learnt in shared if learnt}
