"""Where a value comes from, and what has been learnt about it on the way."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple, cast

from review_agent.core.detection import Site, TraceStep
from review_agent.python.flow import facts
from review_agent.python.flow.facts import Facts
from review_agent.python.index.words import nodes_on
from review_agent.python.syntax.labels import words
from review_agent.python.syntax.module import Function, Module


class Source(StrEnum):
    REQUEST = "request"
    MESSAGE = "message"
    """From a socket or a queue."""
    PARAMETER = "parameter"
    """Whatever an unseen caller passes, `self` included."""
    ROW = "row"
    FILE = "file"
    REPLY = "reply"
    """What another service answers to the program's own request."""
    CONFIGURATION = "configuration"
    PRINCIPAL = "principal"
    """Whoever is signed in."""
    UNKNOWN = "unknown"
    SLOT = "slot"
    """In a summary, whatever the caller passes."""
    LOOP = "loop"
    """No data: the value changes with each pass of the loop at this place."""
    MARK = "mark"
    """No data: the value was made by a call that a library table marks, such as a weak random generator."""


REMOTE = frozenset({Source.REQUEST, Source.MESSAGE})
_NOT_DATA = frozenset({Source.LOOP, Source.MARK})
_MOST_ORIGINS = 8
_LONGEST_PATH = 6
_LONGEST_TRAIL = 14
_PRIORITY = {Source.REQUEST: 0, Source.MESSAGE: 0, Source.PRINCIPAL: 1, Source.SLOT: 2}
_SAFETY = facts.VALIDATED - {facts.PREFIXED}

ELEMENT = "[]"
"""In an access path, any element of a collection."""
OPAQUE = "(?)"
"""In an access path, the result of a call that could not be followed."""
DEEPER = "*"
"""Ends an access path that has grown too long."""

Located = ast.expr | ast.stmt | ast.arg


class Field(str):
    """In an access path, an attribute or a key that the code reads. Other parts are steps such as `split`."""

    __slots__ = ()


class Place(NamedTuple):
    module: Module
    node: Located

    @property
    def function(self) -> Function | None:
        return self.module.function_at(self.node.lineno)

    def parents(self) -> tuple[ast.AST, ...]:
        """The nodes around it, from the inside out."""
        chains = nodes_on(self.module.tree, [self.node.lineno])
        return next((chain[1:] for chain in chains if chain[0] is self.node), ())

    @property
    def block(self) -> ast.AST:
        """The function, or else the module, in which it stands."""
        function = self.function
        return function.node if function else self.module.tree

    def is_handed_on(self) -> bool:
        """Whether a comparison is an argument or an item, as a query's condition is, and so decides nothing here."""
        holder = next((it for it in self.parents() if not isinstance(it, ast.UnaryOp | ast.BinOp)), None)
        is_truth = isinstance(holder, ast.Call) and getattr(holder.func, "id", "") == "bool"
        return isinstance(holder, ast.Call | ast.keyword | ast.List) and not is_truth

    def site(self) -> Site:
        return self.module.site(self.node)

    def step(self, note: str) -> TraceStep:
        return TraceStep(self.module.path, self.node.lineno, note)

    def code(self, longest: int = 60) -> str:
        """The expression on one line, for a message."""
        node = self.node
        if isinstance(node, ast.Call) and node.func.end_col_offset == node.end_col_offset and not node.args:
            node = node.func  # Reading a property is modelled as a call.
        text = node.arg if isinstance(node, ast.arg) else " ".join(self.module.spelling(node).split())
        return text if len(text) <= longest else text[: longest - 1] + "…"


class Hop(NamedTuple):
    place: Place
    note: str


class Root(NamedTuple):
    """Where an access path starts."""

    source: Source
    label: str
    """A parameter's name, a qualified name such as `flask.Request.args`, a mark, or the call that gave the value."""
    position: tuple[int, ...] = ()
    """Tells apart the roots that share a label. It differs between the two sides of a change."""


Key = tuple[Root, *tuple[str, ...]]
"""A root and the parts taken from it, so that a test of `data.a` says nothing of `data.b`."""


class Origin(NamedTuple):
    """`request.args["id"]` has the source `REQUEST`, the root `flask.Request.args` and the path `("id",)`."""

    key: Key
    place: Place
    facts: Facts = facts.NONE
    trail: tuple[Hop, ...] = ()
    built: Place | None = None
    """Where it was first spliced into other text."""

    @property
    def source(self) -> Source:
        return self.key[0].source

    @property
    def root(self) -> Root:
        return self.key[0]

    @property
    def path(self) -> tuple[str, ...]:
        return self.key[1:]

    @property
    def is_data(self) -> bool:
        return self.key[0].source not in _NOT_DATA

    @property
    def is_remote(self) -> bool:
        """Whether a stranger chooses it. What went through a call that could not be followed no longer counts."""
        return (self.key[0].source in REMOTE or facts.HOT in self.facts) and facts.INDIRECT not in self.facts

    @property
    def words(self) -> list[str]:
        """Those of the parameter, field or key that it was last read from."""
        root = [self.root.label] if self.source in (Source.PARAMETER, Source.REQUEST) else []
        return next(filter(None, map(words, reversed([*root, *self.path]))), [])

    def steps(self, note: str) -> list[TraceStep]:
        """The start of a trace: where it comes from, with this note, and the way that it has taken."""
        return [self.place.step(note), *(place.step(text) for place, text in self.trail)]

    def knowing(self, more: Facts) -> Origin:
        return self if more <= self.facts else Origin(self.key, self.place, self.facts | more, self.trail, self.built)

    def via(self, *hops: Hop) -> Origin:
        return Origin(self.key, self.place, self.facts, (self.trail + hops)[:_LONGEST_TRAIL], self.built)


Origins = tuple[Origin, ...]
Known = Mapping[Key, Facts]
"""What tests have shown. An entry also covers the parts of what it names."""


def origin_at(place: Place, source: Source, label: str, learnt: Facts = facts.NONE) -> Origin:
    """An origin that differs from those made anywhere else, as the results of two calls do."""
    return Origin((Root(source, label, (place.node.lineno, place.node.col_offset)),), place, learnt)


def named_origin(place: Place, source: Source, label: str, learnt: Facts = facts.NONE) -> Origin:
    """An origin that is the same wherever it is read, as a parameter or `request.args` is."""
    return Origin((Root(source, label),), place, learnt)


def shortened(key: Key, length: int) -> Key:
    return cast(Key, key[:length])


def followed_by(key: Key, path: tuple[str, ...]) -> Key:
    return cast(Key, key + path)


def whole_of(key: Key, *parts: str) -> Key:
    """The key without its last step, if that is one of these parts."""
    return shortened(key, len(key) - 1) if key[-1] in parts else key


def up_to(key: Key, *parts: str) -> Key | None:
    """The key before the first of these parts: `url` for `url.netloc.lower` and `netloc`."""
    return next((shortened(key, index) for index, step in enumerate(key) if step in parts), None)


def is_within(key: Key, whole: Key) -> bool:
    return key[: len(whole)] == whole


def spelt(key: Key) -> str:
    """A key as text that compares between the two sides."""
    return ".".join((key[0].label, *key[1:]))


def merge(*groups: Iterable[Origin]) -> Origins:
    """One origin per key, keeping only what holds for all of that key."""
    merged: dict[Key, Origin] = {}
    for group in groups:
        for origin in group:
            other = merged.setdefault(origin.key, origin)
            if other is not origin and (other.facts != origin.facts or (origin.built and not other.built)):
                weaker = min(other, origin, key=lambda it: (len(it.facts & facts.SINK_KINDS), it.built is None))
                merged[origin.key] = weaker._replace(facts=facts.common(other.facts, origin.facts))
    if len(merged) <= _MOST_ORIGINS:
        return tuple(merged.values())
    return _most_important(merged.values())


def _most_important(origins: Iterable[Origin]) -> Origins:
    """One of each kind is kept first, so that no number of guarded values crowds out an unguarded one."""
    seen: set[tuple[bool, Facts]] = set()

    def rank(origin: Origin) -> tuple[bool, bool, bool, int]:
        if not origin.is_data:
            return False, False, False, 1
        kind = origin.is_remote, origin.facts & _SAFETY
        is_repeat = kind in seen
        seen.add(kind)
        return origin.facts >= facts.SINK_KINDS, is_repeat, not origin.is_remote, _PRIORITY.get(origin.source, 3)

    return tuple(sorted(origins, key=rank)[:_MOST_ORIGINS])


def extended(key: Key, part: str) -> Key:
    if len(key) <= _LONGEST_PATH:
        return (*key, part)
    return key if key[-1] == DEEPER else (*key, DEEPER)


def derive(origins: Origins, part: str, more: Facts = facts.NONE) -> Origins:
    """The origins of a part of a value, or of something computed from it."""
    return tuple(
        [
            Origin(extended(it.key, part), it.place, it.facts | more if more else it.facts, it.trail, it.built)
            if it.key[0].source not in _NOT_DATA
            else it
            for it in origins
        ]
    )


def knowing(origins: Origins, more: Facts) -> Origins:
    return tuple([origin.knowing(more) for origin in origins]) if more else origins


def facts_about(key: Key, known: Known) -> Facts:
    found = facts.NONE
    whole: Any = key
    while whole:
        if learnt := known.get(whole):
            found = found | learnt if found else learnt
        whole = whole[:-1]
    return found


def refine(origins: Origins, known: Known) -> Origins:
    if not known or not origins:
        return origins
    for origin in origins:
        if not facts_about(origin.key, known) <= origin.facts:
            return tuple([each.knowing(facts_about(each.key, known)) for each in origins])
    return origins


def about(origins: Iterable[Origin], learnt: Facts) -> Known:
    return {origin.key: learnt for origin in origins if origin.is_data} if learnt else {}


def both(first: Known, second: Known) -> Known:
    """What is known when both hold."""
    if not first or not second:
        return first or second
    return {**first, **{key: first.get(key, facts.NONE) | learnt for key, learnt in second.items()}}


def either(first: Known, second: Known) -> Known:
    """What is known when at least one holds."""
    if first is second:
        return first
    if not first or not second:
        return {}
    # Branches mostly agree, and then an entry can stand as it is.
    disputed = {key[0] for key, _ in first.items() ^ second.items()}
    agreed = {key: learnt for key, learnt in first.items() if key[0] not in disputed}
    keys = (key for key in {**first, **second} if key[0] in disputed)
    shared = ((key, facts.common(facts_about(key, first), facts_about(key, second))) for key in keys)
    return agreed | {key: learnt for key, learnt in shared if learnt}
