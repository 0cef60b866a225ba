"""The kinds of rule that listen to the interpreter."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

from review_agent.flow.events import Event
from review_agent.flow.operations import Operation
from review_agent.model.detection import Detection, Mend
from review_agent.rule.base import Rule
from review_agent.rule.passes import Pass


class FlowRule(Rule, ABC):
    """Is given the events of every function that the change reaches, on both sides."""

    @abstractmethod
    def check(self, run: Pass) -> None: ...


class EventRule(FlowRule):
    """TRANSITIONAL: derive from `FlowRule` and write `check(run)`."""

    events: ClassVar[tuple[str, ...]]
    """The kinds of event that it wants: the interpreter's own, or a library table's sink kinds."""

    @abstractmethod
    def check_event(self, event: Event[Operation]) -> Iterable[Detection]: ...

    def check_all(self, events: Sequence[Event[Operation]]) -> Iterable[Detection]:
        """All the events of one function. Override it where one event changes the meaning of another."""
        return [found for event in events for found in self.check_event(event)]

    def check(self, run: Pass) -> None:
        if events := [event for event in run._events.all if event.kind in self.events]:
            run.detections += self.check_all(events)

    def found(self, event: Event[Operation], message: str, mend: Mend | None = None) -> Detection:
        """A detection at the event itself, with its library's advice."""
        advice = event.sink.advice if event.sink else ""
        return Detection(self.id, self.severity, event.place.site(), message, advice, mend=mend)


class UnsafeCallRule(FlowRule):
    """Reports each event as it comes. The table decides when a call is unsafe, and its `detail` says how."""

    sink: ClassVar[str]
    """The kind of sink that it reports."""

    def check(self, run: Pass) -> None:
        for event in run.sinks(self.sink):
            run.report(event, event.operation.detail)
