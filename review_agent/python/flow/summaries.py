"""A function's events and result in terms of its parameters, and their substitution at a call.

A summary is made for the *shape* of a call: the arguments' types, flags and contents, with their origins replaced by
slots. Calls of the same shape share it. It depends on nothing else but the remaining budget, so the order in which
functions are analysed does not change a result, and recursion ends when the budget does.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import field, replace
from functools import reduce

from review_agent.core.records import record
from review_agent.python.flow import facts
from review_agent.python.flow.aliases import ANY_KEY, Path, both_ways, spelling_of
from review_agent.python.flow.events import Event, Loop
from review_agent.python.flow.flags import with_outcomes
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.library import blocks
from review_agent.python.flow.operations import Concerns, Operation
from review_agent.python.flow.origins import (
    DEEPER,
    REMOTE,
    Hop,
    Key,
    Known,
    Origin,
    Origins,
    Place,
    Root,
    Source,
    both,
    either,
    followed_by,
    merge,
    shortened,
)
from review_agent.python.flow.strings import looks_like_sql
from review_agent.python.flow.values import (
    COLLECTIONS,
    HOLE,
    NO_CONSTANT,
    NOTHING,
    Instance,
    Modelled,
    Routine,
    Size,
    Value,
    bounded,
    join_all,
    narrowed,
    refined,
)

_MOST_EVENTS = 48
_MOST_PLAIN_COSTS = 2
_MOST_ITEMS = 12
_LONGEST_KEY = 9
_WORD = 8
"""Strings this short are always kept inside a collection, as the `sh` and `-c` of a command are."""
_SLOT_FACTS = frozenset({facts.RESOLVED})
_SHOWN = frozenset({facts.CHECKED})
_HOT = frozenset({facts.HOT})


@record
class Summary:
    result: Value = NOTHING
    events: Sequence[Event[Operation]] = ()
    known: Known = field(default_factory=dict)
    """What holds whenever it returns: the work of a validator that raises."""
    mutated: Mapping[str, Value] = field(default_factory=dict)
    returns: bool = True
    needs: int = 0
    hands_out: Path = ()
    """The parameter, or the part of one, that it always returns: `("self", ".clause")`."""
    is_generator: bool = False


def summarise(frame: Frame, routine: Routine, *, is_root: bool = False) -> Summary:
    given = Source.PARAMETER if is_root else Source.SLOT
    events = _for_callers(frame.events, given, not is_root and _is_given_a_request(frame))
    if not frame.exits and not frame.yields:
        return Summary(events=events, returns=False, needs=frame.needs)
    results, known_at_exits = [], []
    for value, state, statement in frame.exits:
        known = both(state.known, frame.vetted)
        known_at_exits.append(known)
        value = refined(value, known)
        if statement and value.origins:
            hop = Hop(frame.place(statement), f"{routine.name}() returns it")
            value = value.with_origins(tuple([it.via(hop) if it.is_remote else it for it in value.origins]))
        results.append(value)
    if frame.yields:
        result = Value(type="iterator", element=bounded(join_all(frame.yields)))
    else:
        result = with_outcomes(join_all(results), list(zip(results, known_at_exits, strict=True)))
    mutated = {
        name: join_all(refined(state.variables[name], state.known) for _, state, _ in frame.exits)
        for name in sorted(frame.mutated - frame.rebound)
        if frame.exits and all(name in state.variables for _, state, _ in frame.exits)
    }
    known = reduce(either, known_at_exits) if known_at_exits else {}
    return Summary(
        result, events, known, mutated, needs=frame.needs, hands_out=_handed_out(frame), is_generator=bool(frame.yields)
    )


def _handed_out(frame: Frame) -> Path:
    parameters = set(frame.function.parameters if frame.function else ()) - frame.rebound
    found = set()
    for value, state, statement in frame.exits:
        if value.constant is None:
            continue
        returned = spelling_of(statement.value) if isinstance(statement, ast.Return) and statement.value else None
        if returned is None:
            return ()
        paths = (returned.path, *(it.other.path for it in both_ways(state.aliases) if it.one.path == returned.path))
        found.add(next((path for path in paths if path[0] in parameters and ANY_KEY not in path), ()))
    return found.pop() if len(found) == 1 else ()


def _is_given_a_request(frame: Frame) -> bool:
    """Under a name by which the function's own analysis does not know it."""
    names = frame.function.parameters if frame.function else []
    return any(frame.state.variables.get(it, NOTHING).name.endswith("Request") for it in names if it != "request")


def _for_callers(events: Sequence[Event[Operation]], given: Source, keeps_remote: bool) -> list[Event[Operation]]:
    """The events that a caller can change the meaning of. The rest belong to the function's own analysis."""
    kept: dict[Hashable, Event[Operation]] = {}
    plain_costs: Counter[Hashable] = Counter()
    for event in events:
        if event.operation.concerns is Concerns.NO_CALLER or (event.coroutine and blocks(event.operation)):
            continue
        origins = event.value.all_origins()
        passed = [(it.key, it.facts, it.built) for it in origins if it.source is given]
        if event.is_cost:
            group = (event.operation.family, bool(passed), bool(event.loops))
            plain_costs[group] += 1
            if plain_costs[group] > _MOST_PLAIN_COSTS * (4 if passed else 1):
                continue
        elif not passed and not (keeps_remote and event.value.is_remote):
            continue
        kept.setdefault((event.operation, event.place, bool(event.loops), *passed), event)
    if len(kept) <= _MOST_EVENTS:
        return list(kept.values())
    return sorted(kept.values(), key=_expendability)[:_MOST_EVENTS]


def _expendability(event: Event[Operation]) -> tuple[bool, bool, int]:
    """When there are too many events, those whose values are all guarded go first."""
    kind, origins = event.operation.family[0], [it for it in event.value.all_origins() if it.is_data]
    is_guarded = kind in facts.SINK_KINDS and all(facts.is_safe(origin.facts, kind) for origin in origins)
    return is_guarded, not event.value.is_remote, len(event.chain)


class Binding:
    """The arguments of one call, as slots going in and as real origins coming out."""

    def __init__(self, routine: Routine, arguments: Mapping[str, Value], call: Place, longest_string: int) -> None:
        self._slots: dict[Root, Origins] = {}
        self._loops: dict[Loop, Loop] = {}
        self._shown: dict[Root, Known] = {}
        self._place = Place(routine.module, routine.node.body if isinstance(routine.node, ast.Lambda) else routine.node)
        self._hop = Hop(call, f"it is passed to {routine.name}()")
        self._call = Hop(call, f"{routine.name}() is called")
        self._longest_string = longest_string
        self._key: list[Hashable] = []
        self.is_hot = False
        self.parameters = {name: self._shape(name, value, 2) for name, value in arguments.items()}
        self.key = tuple(self._key)

    def _shape(self, label: Hashable, value: Value, depth: int) -> Value:
        if value.type == "dict":
            value = narrowed(value, _MOST_ITEMS)
        origins, items, element, size = value.origins, None, None, value.size
        if isinstance(value.type, Instance):
            items = {
                key: item
                for key, item in (value.items or {}).items()
                if depth and item.constant is not False and (value.type.state or is_telling(item))
            }
        elif depth and len(value.items or ()) <= _MOST_ITEMS:
            items, element = dict(value.items or {}), value.element
        else:
            origins, size = value.all_origins(), max(size, Size.FEW)
        constant, text = NO_CONSTANT if value.is_configured else value.constant, ""
        if isinstance(constant, str) and len(constant) <= max(self._longest_string, _WORD * (depth < 2)):
            text = constant
        elif constant is not None and not isinstance(constant, bool):
            constant, text = NO_CONSTANT, f"SELECT {HOLE}" if looks_like_sql(value.text) else ""
        slot = self._slot(origins) if origins or constant is False else ()
        outcomes = self._test(value) if depth == 2 else None
        self._key.append(
            (bool(outcomes), label, depth, value.type, value.rivals, constant, text, size, slot and slot[0].facts)
        )
        return Value(
            slot,
            value.type,
            constant,
            text,
            {key: self._shape(key, item, depth - 1) for key, item in items.items()} if items else None,
            element and self._shape(None, element, depth - 1),
            size,
            outcomes,
            rivals=value.rivals,
        )

    def _test(self, value: Value) -> tuple[Known, Known] | None:
        """Stand-ins for what an argument's truth shows, as in `require(name.isalnum())`."""
        if not value.outcomes or not any(value.outcomes) or value.type in COLLECTIONS:
            return None
        if_true, if_false = (Root(Source.SLOT, "test", (len(self._shown) + step,)) for step in (0, 1))
        self._shown[if_true], self._shown[if_false] = value.outcomes
        return {(if_true,): _SHOWN}, {(if_false,): _SHOWN}

    def _slot(self, origins: Origins) -> Origins:
        root = Root(Source.SLOT, "", (len(self._slots),))
        self._slots[root] = tuple([origin for origin in origins if origin.source is not Source.MARK])
        hot = [origin for origin in origins if origin.is_remote and not origin.facts >= facts.SINK_KINDS]
        self.is_hot |= bool(hot)
        shared = _SLOT_FACTS.intersection(*(it.facts for it in hot or origins)) if origins else facts.NONE
        return (Origin((root,), self._place, shared | _HOT if hot else shared),)

    def _origins(self, origins: Origins, keeps_loops: bool) -> Origins:
        found: list[Origin] = []
        for origin in origins:
            if origin.source is not Source.SLOT:
                if origin.source is not Source.LOOP or keeps_loops:
                    found.append(origin)
                continue
            learnt = origin.facts - _HOT
            for real in self._slots.get(origin.root, ()):
                if real.is_data:
                    key = _bounded(followed_by(real.key, origin.path))
                    real = Origin(key, real.place, real.facts | learnt, real.trail, real.built or origin.built)
                    real = real.via(self._hop, *origin.trail)
                found.append(real)
        return merge(found) if len(found) > 1 else tuple(found)

    def known(self, known: Known) -> Known:
        found: dict[Key, facts.Facts] = {}
        for key, learnt in known.items():
            for real in self._slots.get(key[0], ()):
                if real.is_data:
                    found[followed_by(real.key, key[1:])] = learnt
            if key[0].source in REMOTE or key[0].source is Source.PRINCIPAL:
                found[key] = learnt
        shown: list[Known] = [self._shown[key[0]] for key in known if key[0] in self._shown]
        return reduce(both, [found, *shown])

    def value(self, value: Value, keeps_loops: bool = False) -> Value:
        return Value(
            self._origins(value.origins, keeps_loops),
            value.type,
            value.constant,
            value.text,
            value.items and {key: self.value(item, keeps_loops) for key, item in value.items.items()},
            value.element and self.value(value.element, keeps_loops),
            value.size,
            value.outcomes and (self.known(value.outcomes[0]), self.known(value.outcomes[1])),
            value.rivals,
            value.pending and tuple(map(self.event, value.pending)),
        )

    def event(self, event: Event[Operation]) -> Event[Operation]:
        loops = event.loops and tuple([it._replace(loop=self._loop(it.loop)) for it in event.loops])
        value = self.value(event.value, keeps_loops=True)
        return event._replace(value=value, chain=(self._call, *event.chain), loops=loops)

    def _loop(self, loop: Loop) -> Loop:
        """A callee's loop, over what this call gives it."""
        if loop not in self._loops:
            self._loops[loop] = replace(loop, over=loop.over and self.value(loop.over, keeps_loops=True))
        return self._loops[loop]


def _bounded(key: Key) -> Key:
    return key if len(key) <= _LONGEST_KEY else (*shortened(key, _LONGEST_KEY - 1), DEEPER)


def is_telling(attribute: Value) -> bool:
    """Whether an attribute says more than its class does. Keeping only these lets methods share summaries."""
    if isinstance(attribute.type, Modelled) or (isinstance(attribute.type, Instance) and attribute.type.state):
        return True
    if isinstance(attribute.type, Instance) and any(map(is_telling, attribute.contents())):
        return True
    return attribute.constant is False or attribute.is_remote or looks_like_sql(attribute.text)
