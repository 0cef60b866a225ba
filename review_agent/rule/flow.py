"""The kinds of rule that listen to the interpreter."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from review_agent.flow import facts
from review_agent.flow.events import Event
from review_agent.flow.operations import Operation
from review_agent.flow.origins import REMOTE, Origin, Place, Source, spelt
from review_agent.model.detection import Detection, Mend, Severity, Site, Standing
from review_agent.rule.base import Rule
from review_agent.rule.passes import Pass, without_repeats
from review_agent.rule.trust import is_from_this_machine, is_worth_suspecting

_LONGEST_UNGUARDED_TRAIL = 6
"""Further than this, a guard that seems lost is more often an accident of the analysis."""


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


class InjectionRule(EventRule):
    """Reports data that reaches a sink without being made safe for it. Its one event kind is the sink kind."""

    target: ClassVar[str]
    """What the data reaches, such as "an SQL query"."""
    action: ClassVar[str]
    """The last step of the trace, such as "the query runs"."""

    def distrusts(self, event: Event[Operation], origin: Origin) -> bool:
        """Whether data of unknown origin is worth reporting here. Otherwise only the loss of a guard is."""
        return False

    def fears(self, origin: Origin) -> bool:
        """Whether this remote input is worth reporting here. Otherwise only the loss of a guard is."""
        return True

    def remote_severity(self, event: Event[Operation]) -> Severity:
        return self.severity

    def mend(self, event: Event[Operation]) -> Mend | None:
        return None

    def cause(self, event: Event[Operation], origin: Origin) -> Site | None:
        """Where remote input should be checked, if that is not at each sink."""
        return None

    def check_all(self, events: Sequence[Event[Operation]]) -> Iterator[Detection]:
        """One suspect value that a function uses several times is one defect, and each further use a route into it."""
        first_uses: dict[tuple[object, ...], Site] = {}
        for found in super().check_all(events):
            is_suspected = found.severity is Severity.MEDIUM and found.standing is Standing.DEFECT
            # Text that is built elsewhere has no mend at the sink.
            if is_suspected and (found.source or not found.mend):
                first = first_uses.setdefault((found.site.path, found.site.function, found.message), found.site)
                yield found if first == found.site else replace(found, site=first, source=found.site)
            else:
                yield found

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        for origin in event.value.all_origins():
            if not origin.is_data or is_from_this_machine(origin):
                continue
            if facts.is_safe(origin.facts, event.kind):
                if facts.CHECKED in origin.facts and facts.EMPTY not in origin.facts:
                    yield Detection(
                        self.id, Severity.LOW, event.place.site(), "", source=_named(origin), standing=Standing.GUARDED
                    )
            elif origin.source in REMOTE and origin.is_remote and self.fears(origin):
                severity = self.remote_severity(event)
                if facts.UNSURE in origin.facts and severity is Severity.CRITICAL:
                    severity = Severity.HIGH
                message = f"Remote input `{origin.place.code()}` reaches {self.target}"
                route = self._route(event, origin, severity, message, origin.place.site())
                yield replace(route, cause=self.cause(event, origin))
            elif self.distrusts(event, origin) and is_worth_suspecting(origin):
                message = f"{describe(origin)}, whose origin is not known, reaches {self.target}"
                route = self._route(event, origin, Severity.MEDIUM, message, _where_built(origin, event.place))
                is_its_own = origin.source is Source.PARAMETER and not origin.path and not event.chain
                yield replace(route, awaits_callers=is_its_own)
            elif len(origin.trail) <= _LONGEST_UNGUARDED_TRAIL:
                message = f"{describe(origin)} is no longer checked before it reaches {self.target}"
                route = self._route(event, origin, Severity.MEDIUM, message, _named(origin))
                yield replace(route, standing=Standing.UNGUARDED)

    def _route(
        self, event: Event[Operation], origin: Origin, severity: Severity, message: str, source: Site | None
    ) -> Detection:
        verb = (
            "is read"
            if origin.source in REMOTE
            else "is a parameter"
            if origin.source is Source.PARAMETER
            else "is not known"
        )
        steps = [
            origin.place.step(f"`{origin.place.code()}` {verb}"),
            *(place.step(note) for place, note in origin.trail),
        ]
        trace = without_repeats([*steps, event.place.step(self.action)])
        return replace(self.found(event, message, self.mend(event)), severity=severity, trace=trace, source=source)


def describe(origin: Origin) -> str:
    """A parameter with the attributes that were read from it, or else the code that the data came from."""
    if origin.source is not Source.PARAMETER:
        return f"`{origin.place.code()}`"
    parts = [origin.root.label, *origin.path]
    return f"`{'.'.join(parts[:2] if parts[0] in ('self', 'cls') and parts[1:2] != ['()'] else parts[:1])}`"


def _named(origin: Origin) -> Site:
    return replace(origin.place.site(), code=spelt(origin.key))


def _where_built(origin: Origin, sink: Place) -> Site | None:
    """Text built elsewhere is a route of its own. All else that is unknown is one route."""
    built = origin.built
    if built is None:
        return None
    same_function = built.module is sink.module and built.function is sink.function
    return None if same_function else built.site()
