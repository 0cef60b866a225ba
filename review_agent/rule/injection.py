"""The rules that report data which reaches a sink without being made safe for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from review_agent.core.detection import Detection, Mend, Severity, Site, Standing
from review_agent.python.facts.guards import Guards
from review_agent.python.facts.guards.losses import short_name
from review_agent.python.facts.inputs import Inputs
from review_agent.python.flow import facts
from review_agent.python.flow.origins import REMOTE, Source, spelt
from review_agent.python.flow.values import HOLE
from review_agent.rule.flow import FlowRule
from review_agent.rule.passes import Pass, without_repeats
from review_agent.rule.taint import Taint
from review_agent.rule.trust import doubt_about_remote, doubt_about_unknown, is_from_outside

_LONGEST_UNGUARDED_TRAIL = 6
"""Further than this, a guard that seems lost is more often an accident of the analysis."""
_NAMED_BY_ADMINISTRATORS = ("path", "shell", "argument", "sql")
_ASSUMPTIONS = {
    facts.PRESUMED: "A check that is out of sight is assumed to let harmful input through.",
    facts.UNSURE: "A route's pattern that is out of sight is assumed to let harmful input through.",
    facts.FOR_A_TOOL: "The tool is assumed to take input from others than its operator.",
    facts.UNTYPED: "The field's type is out of sight, and is assumed to be text.",
    facts.ANY_PEER: "The socket's address is out of sight, and is assumed to be open to the network.",
}


class InjectionRule(FlowRule):
    """Reports remote input, data of unknown origin where the rule asks for it, and any data that loses its guard."""

    category = "security"
    sink: ClassVar[str]
    """The kind of sink, as the library tables name it."""
    target: ClassVar[str]
    """What the data reaches, such as "an SQL query"."""
    action: ClassVar[str]
    """The last step of the trace, such as "the query runs"."""
    reports_lost_guards: ClassVar[bool] = True
    merges_uses: ClassVar[bool] = False
    """Whether a function that uses one remote value at several sinks has one defect."""

    def applies(self, taint: Taint) -> bool:
        """False where the sink can do no harm of this kind, whatever reaches it."""
        return True

    def is_safe(self, taint: Taint) -> bool:
        return facts.is_safe(taint.origin.facts, self.sink)

    def reports_remote(self, taint: Taint) -> bool:
        """If not, only the loss of a guard is reported."""
        return True

    def reports_unknown(self, taint: Taint) -> bool:
        """The same for a parameter, a field, a row, a file or a reply."""
        return False

    def doubt_if_remote(self, taint: Taint) -> str:
        """Evidence that this remote input does no harm here. It makes a hint."""
        return ""

    def doubt_if_unknown(self, taint: Taint) -> str:
        """The same for data of unknown origin."""
        return ""

    def doubt_from_privilege(self, taint: Taint) -> str:
        """Naming a host, a whole path or a whole command is the feature where only an administrator can do it."""
        is_whole = not taint.is_spliced and not taint.text.strip(HOLE)
        handler = taint.origin.place.function
        if not handler or not (self.sink == "url" or (is_whole and self.sink in _NAMED_BY_ADMINISTRATORS)):
            return ""
        guard = taint.run.fact(Guards).administrators_only(handler)
        return (
            f"Only an administrator gets past `{short_name(guard)}`, and choosing it seems to be the feature."
            if guard
            else ""
        )

    def assumption(self, taint: Taint) -> str:
        """The step of a remote flow that is assumed. It makes the finding `likely`."""
        return next((sentence for fact, sentence in _ASSUMPTIONS.items() if taint.has(fact)), "")

    def remote_severity(self, taint: Taint) -> Severity:
        return self.severity

    def mend(self, taint: Taint) -> Mend | None:
        return None

    def cause(self, taint: Taint) -> Site | None:
        """Where remote input should be checked, if that is not at each sink."""
        return None

    def subject(self, taint: Taint) -> object:
        """The uses of one subject in a function are one defect, unless it is remote."""
        return taint.subject

    def from_storage(self, taint: Taint) -> Detection | None:
        """For a rule to which what users have stored is input too. `route` makes the detection."""
        return None

    def check(self, run: Pass) -> None:
        first_uses: dict[object, Site] = {}
        detections = []
        for taint in filter(self.applies, self._taints(run)):
            for found in self._judge(taint):
                # One suspect value that a function uses several times is one defect, with a route for each use.
                # Text that is built at the sink has a mend of its own there.
                if found.standing is Standing.DEFECT and not taint.is_remote and (found.source or not found.mend):
                    use = found.site.path, found.site.function, self.subject(taint), found.doubt
                    first = first_uses.setdefault(use, found.site)
                    found = found if first == found.site else replace(found, site=first, source=found.site)
                detections.append(found)
        run.detections += _first_of_the_worst(detections) if self.merges_uses else detections

    def _taints(self, run: Pass) -> Iterator[Taint]:
        for event in run.sinks(self.sink):
            for origin in event.value.all_origins():
                if origin.is_data:
                    yield Taint(run, event, run.fact(Inputs).described(origin) if origin.source in REMOTE else origin)

    def _judge(self, taint: Taint) -> Iterator[Detection]:
        origin = taint.origin
        is_remote = taint.is_remote and origin.is_remote
        if self.is_safe(taint) or (taint.has(facts.PRESUMED, facts.CHECKED) and not is_remote):
            if self.reports_lost_guards and taint.has(facts.CHECKED) and not taint.has(facts.EMPTY):
                site = taint.event.place.site()
                yield Detection(self.id, Severity.LOW, site, "", source=_named(taint), standing=Standing.GUARDED)
            if self.is_safe(taint):
                return
        found = self._from_remote(taint) if taint.is_remote else self.from_storage(taint) or self._from_unknown(taint)
        if found:
            yield found
        is_open = not (found and not found.doubt) and not taint.has(facts.PRESUMED)
        if is_open and self.reports_lost_guards and len(origin.trail) <= _LONGEST_UNGUARDED_TRAIL:
            message = f"{taint.label} is no longer checked before it reaches {self.target}"
            yield replace(self.route(taint, Severity.MEDIUM, message, _named(taint)), standing=Standing.UNGUARDED)

    def _from_remote(self, taint: Taint) -> Detection | None:
        if not (taint.origin.is_remote or taint.is_through_unseen_call) or not self.reports_remote(taint):
            return None
        message = f"Remote input {taint.label} reaches {self.target}"
        return replace(
            self.route(taint, self.remote_severity(taint), message, taint.origin.place.site()),
            cause=self.cause(taint),
            assumption=self.assumption(taint),
            doubt=doubt_about_remote(taint) or self.doubt_if_remote(taint) or self.doubt_from_privilege(taint),
        )

    def _from_unknown(self, taint: Taint) -> Detection | None:
        if not is_from_outside(taint) or not self.reports_unknown(taint):
            return None
        origin = taint.origin
        message = f"{taint.label}, whose origin is not known, reaches {self.target}"
        return replace(
            self.route(taint, Severity.MEDIUM, message, _where_built(taint)),
            awaits_callers=origin.source is Source.PARAMETER and not origin.path and not taint.event.chain,
            doubt=self.doubt_if_unknown(taint) or doubt_about_unknown(taint),
        )

    def route(self, taint: Taint, severity: Severity, message: str, source: Site | None) -> Detection:
        origin, sink = taint.origin, taint.event.place
        verb = (
            "is read" if taint.is_remote else "is a parameter" if origin.source is Source.PARAMETER else "is not known"
        )
        start = origin.place.step(f"`{origin.place.code()}` {verb}")
        trace = without_repeats([start, *(place.step(note) for place, note in origin.trail), sink.step(self.action)])
        advice, mend = taint.event.operation.advice, self.mend(taint)
        return Detection(self.id, severity, sink.site(), message, advice, trace=trace, source=source, mend=mend)


def _first_of_the_worst(detections: list[Detection]) -> Iterator[Detection]:
    """A function that tests, opens and removes one path has one defect."""
    seen: set[tuple[object, ...]] = set()
    reported: set[Site | None] = set()
    for found in sorted(detections, key=lambda it: (bool(it.doubt), -it.severity.rank)):
        is_defect = found.standing is Standing.DEFECT
        key = found.source, found.site.path, found.site.function, found.standing
        if key not in seen and not (is_defect and found.severity is Severity.MEDIUM and found.source in reported):
            seen.add(key)
            reported |= {found.source} if is_defect else set()
            yield found


def _named(taint: Taint) -> Site:
    return replace(taint.origin.place.site(), code=spelt(taint.origin.key))


def _where_built(taint: Taint) -> Site | None:
    """Text built elsewhere is a route of its own. All else that is unknown is one route."""
    built, sink = taint.origin.built, taint.event.place
    return built.site() if built and (built.module, built.function) != (sink.module, sink.function) else None
