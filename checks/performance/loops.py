"""An operation that a loop repeats: how often, by way of which calls, and how to tell of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from review_agent.rule import (
    Event,
    Extent,
    Extents,
    Hop,
    Loop,
    Operation,
    Pass,
    Place,
    TraceStep,
    always_runs,
    follows_a_failure,
)


class Repeat(NamedTuple):
    event: Event[Operation]
    loop: Loop
    at: Place
    """The operation or call, in the loop's own function, that leads to the event."""
    extent: Extent
    longest: Loop | None = None
    """The loop that has the extent, if that is one further out."""

    @property
    def calls(self) -> Sequence[Hop]:
        """From the loop down to the operation."""
        places = [hop.place for hop in self.event.chain]
        return self.event.chain[places.index(self.at) :] if self.at in places else ()

    @property
    def item(self) -> str:
        """What each pass is for, such as `Book`."""
        rows = self.loop.over and self.loop.over.type
        model = getattr(getattr(rows, "state", None), "model", "row") if getattr(rows, "has_rows", True) else "row"
        return model if model != "row" else f"item of `{self.loop.place.code(40)}`"

    @property
    def is_unconditional(self) -> bool:
        """Whether each call of the helpers comes to the operation."""
        return all(always_runs(it.block, it.node) for it in (*(hop.place for hop in self.calls[1:]), self.event.place))

    @property
    def failure_doubt(self) -> str:
        places = [*(hop.place for hop in self.calls), self.event.place]
        blocks = [self.loop.node, *(place.block for place in places[1:])]
        is_rare = any(follows_a_failure(block, place.node) for block, place in zip(blocks, places, strict=True))
        return "It is reached only after a failure." if is_rare else ""

    def trace(self, cost: str) -> list[TraceStep]:
        """The loop, each call on the way, and the costly operation."""
        head = self.loop.place
        start = head.step(f"the loop runs over `{head.code(40)}`" if self.loop.over else "the loop repeats")
        return [start, *(place.step(note) for place, note in self.calls), self.event.place.step(cost)]


def innermost(run: Pass, event: Event[Operation]) -> Repeat | None:
    """The innermost loop whose number of passes the program's text does not bound."""
    loop, at = next((it for it in reversed(event.loops) if not it.loop.is_bounded), (None, None))
    return Repeat(event, loop, at, run.fact(Extents).of_loop(loop)) if loop and at else None


def per_item(run: Pass, event: Event[Operation]) -> Repeat | None:
    """The innermost loop on whose item the event depends. It repeats as often as the longest such loop."""
    loops = [it for it in event.loops if not it.loop.is_bounded and it.loop.varies(event.value)]
    if not loops:
        return None
    extents = [(run.fact(Extents).of_loop(it.loop), it.loop) for it in reversed(loops)]
    extent, longest = max(extents, key=lambda it: it[0].rank)
    return Repeat(event, *loops[-1], extent, None if longest is loops[-1].loop else longest)
