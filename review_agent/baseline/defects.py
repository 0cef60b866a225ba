"""One rule at one site, with every route into it."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import field

from review_agent.core.detection import Detection, Severity, Site, Standing
from review_agent.core.records import mutable, record


@mutable
class Defect:
    rule: str
    site: Site
    routes: list[Detection]
    """Worst first, and those with a doubt last."""
    occurrence: int = 0
    """How many defects of this rule with the same code stand before it in the same function."""

    @property
    def standing(self) -> Standing:
        """The worst of its routes'."""
        found = {route.standing for route in self.routes}
        return next(each for each in (Standing.DEFECT, Standing.UNGUARDED, Standing.GUARDED) if each in found)

    @property
    def is_doubted(self) -> bool:
        """Whether it is a defect only by routes that have a doubt."""
        routes = self.with_standing(Standing.DEFECT)
        return bool(routes) and all(route.doubt for route in routes)

    def with_standing(self, standing: Standing) -> list[Detection]:
        return [route for route in self.routes if route.standing is standing]

    def fingerprint(self, secret: bool) -> str:
        """An identity that survives shifted lines, reformatting and rebasing."""
        code = "" if self.routes[0].measures else self.site.code
        if secret:
            # Sixteen bits tell one secret from the next, and are too few to confirm a guess at it.
            code = _digest(code)[:4]
        return _digest(ascii((self.rule, self.site.path, self.site.function, code, self.occurrence)))[:32]


@record
class Outcome:
    """A defect, and the routes into it that are worth telling."""

    defect: Defect
    routes: list[Detection]
    partner: Defect | None = None

    @property
    def is_hint(self) -> bool:
        return bool(self.routes[0].doubt)


@mutable
class Comparison:
    new: list[Outcome] = field(default_factory=list)
    old: list[Outcome] = field(default_factory=list)
    """At head, and no worse than at base."""
    fixed: list[Outcome] = field(default_factory=list)


def group(detections: Iterable[Detection]) -> list[Defect]:
    """In the order of the source, whatever order the rules gave."""
    found: dict[tuple[str, Site], list[Detection]] = {}
    for detection in dict.fromkeys(detections):
        found.setdefault((detection.rule, detection.site), []).append(detection)
    defects = [Defect(rule, site, sorted(routes, key=worst_first)) for (rule, site), routes in found.items()]
    defects.sort(key=lambda each: (each.site.path, each.site.line, each.site.column, each.rule, each.site.code))
    seen: Counter[tuple[str, ...]] = Counter()
    # Hints are numbered last, so that none of them changes a finding's fingerprint.
    for defect in sorted(defects, key=lambda each: each.is_doubted):
        code = "" if defect.routes[0].measures else defect.site.code
        key = (defect.rule, defect.site.path, defect.site.function, code)
        defect.occurrence = seen[key]
        seen[key] += 1
    return defects


def weight(route: Detection) -> int:
    """Higher is worse. Any finding outweighs any hint."""
    return route.severity.rank - (len(Severity) if route.doubt else 0)


def worst_first(route: Detection) -> tuple[int, bool, int, list[tuple[str, int]]]:
    return -weight(route), bool(route.assumption), len(route.trace), [(step.path, step.line) for step in route.trace]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()
