"""Set aside a flow that is new only because the head side is easier to read, as when it gains type hints."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from review_agent.baseline.defects import Outcome, worst_first
from review_agent.baseline.dependencies import Definition, Dependencies
from review_agent.baseline.pairing import LineMap
from review_agent.core.detection import Detection, Site, Standing, TraceStep
from review_agent.core.records import record

DOUBT = "It was probably there before: this change leaves its code, and what that code uses, as it was."


@record
class Blame:
    lines: LineMap
    dependencies: Dependencies
    found_from: Callable[[Detection], Iterable[Definition]]
    """The units whose analysis gave a route at head. None do unless its rule is a flow rule."""
    is_served_differently: Callable[[list[tuple[Definition, Definition]]], bool]
    """Whether the settings differ, or the routes of these units, each given at base and at head."""
    security_rules: Collection[str]

    def judged(self, new: Iterable[Outcome], base: Iterable[Detection]) -> list[Outcome]:
        verdicts: dict[tuple[str, str, int | None], list[Detection]] = defaultdict(list)
        for it in base:
            place = self.lines.base(it, it.site)
            verdicts[it.rule, place.path, place.line].append(it)
        judged = []
        for outcome in new:
            site = outcome.defect.site
            before = [*verdicts[outcome.defect.rule, site.path, site.line]]
            before += outcome.partner.routes if outcome.partner else []
            routes = [it if self._is_caused(it, before) else replace(it, doubt=DOUBT) for it in outcome.routes]
            judged.append(
                outcome if routes == outcome.routes else replace(outcome, routes=sorted(routes, key=worst_first))
            )
        return judged

    def _is_caused(self, route: Detection, before: list[Detection]) -> bool:
        if route.doubt or route.standing is not Standing.DEFECT:
            return True
        # The base side was understood, and had a guard, a doubt, or a caller that checks.
        if any(
            it.standing is Standing.GUARDED or it.doubt or (it.awaits_callers and route.awaits_callers) for it in before
        ):
            return True
        if route.awaits_callers and self.dependencies.is_only_renamed(
            self.dependencies.unit_at(route.site.path, route.site.line)
        ):
            return False  # `_run` was renamed `run`: being public is all that makes its parameter suspect.
        is_security = route.rule in self.security_rules
        if is_security and route.source and self.lines.added(route.source.path, route.source.line):
            return True  # A hint on a parameter may be what lets the input through.
        places: list[Site | TraceStep] = [route.site, *route.trace, *filter(None, [route.source])]
        starts = list(self.found_from(route))
        on_trace = [self.dependencies.unit_at(place.path, place.line) for place in places if starts]
        return not any(self._is_as_before([*on_trace, start], is_security) for start in starts)

    def _is_as_before(self, found: list[Definition | None], is_security: bool) -> bool:
        units = [unit for unit in dict.fromkeys(found) if unit]
        if None in found or not self.dependencies.are_untouched(units, with_built_bases=is_security):
            return False
        return not self.is_served_differently([(old, new) for new in units if (old := self.dependencies.at_base(new))])
