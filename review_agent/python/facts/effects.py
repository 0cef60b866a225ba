"""What one pass of a loop does, in its own statements and in the functions that they call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from review_agent.core.records import record
from review_agent.python.flow.events import Event, Loop
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.operations import Effect, Operation
from review_agent.python.flow.origins import Place
from review_agent.python.syntax.loop_syntax import follows_a_failure

_SLOW: dict[Effect, str] = {
    "http": "makes an HTTP request",
    "network": "waits for the network",
    "storage": "reads or writes a stored file",
    "process": "runs a process",
    "sleep": "sleeps",
    "key": "hashes a password or makes a key",
    "commit": "commits",
}
"""Each takes longer than a query by a key."""


@record
class PassEffects:
    places: Mapping[Effect, list[Place]]
    """For each effect, the operations and calls in the loop's own function that lead to it."""

    def at(self, *effects: Effect) -> set[Place]:
        return {place for effect in effects for place in self.places.get(effect, ())}

    @property
    def stores(self) -> bool:
        return bool(self.at("write", "staging", "commit"))

    def dwarfing(self, *apart_from: Effect) -> str:
        """A doubt, if the pass does something beside which one more query is lost."""
        for effect, verb in _SLOW.items():
            if effect in self.places and effect not in apart_from:
                return f"Each pass also {verb} in `{self.places[effect][0].code(40)}`, which takes longer."
        return ""


class Effects(Fact):
    def of(self, loop: Loop, seen: Iterable[Event[Operation]] = ()) -> PassEffects:
        """`seen` are a caller's events, which may know more of the types. What follows a failure is left out."""
        unit = loop.place.function
        while unit and unit.parent:
            unit = unit.parent
        own = self.engine.analyse(unit).events if unit else ()
        places: dict[Effect, list[Place]] = {}
        for event in (*own, *seen):
            if event.loops and (effect := event.operation.effect):
                at = next((it.at for it in event.loops if it.loop.node is loop.node), None)
                if at and not follows_a_failure(loop.node, at.node):
                    places.setdefault(effect, []).append(at)
        return PassEffects(places)
