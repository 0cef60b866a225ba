"""What the flow rules found, kept by unit so that the results for parts of a change can be put together."""

from __future__ import annotations

from collections import Counter

from review_agent.core.detection import Detection, Standing

Sides = tuple[list[Detection], list[Detection]]
"""At base and at head."""
Flows = dict[tuple[str, str, str], Sides]
"""By path, unit and depth of analysis."""


def united(flows: Flows) -> Sides:
    """The same in whatever order the units were analysed."""
    base = [detection for key in sorted(flows) for detection in flows[key][0]]
    head = [detection for key in sorted(flows) for detection in flows[key][1]]
    return base, _without_ordinary(base, head)


def _without_ordinary(base: list[Detection], head: list[Detection]) -> list[Detection]:
    """An unguarded value matters only if that very value had a guard against that rule's sinks."""

    def subject(detection: Detection) -> tuple[str, ...]:
        source = detection.source or detection.site
        return detection.rule, source.function.rpartition(".")[2], source.code

    def use(detection: Detection) -> tuple[str, ...]:
        return *subject(detection), detection.site.path, detection.site.function

    guarded = {subject(detection) for detection in base if detection.standing is Standing.GUARDED}
    before, after = (Counter(use(it) for it in set(side) if it.standing is Standing.GUARDED) for side in (base, head))
    # Where one branch checked a value and another did not, and it is still so, no guard was lost.
    as_before = {use(it) for it in base if it.standing is Standing.UNGUARDED and 0 < before[use(it)] <= after[use(it)]}
    return [
        it
        for it in head
        if it.standing is not Standing.UNGUARDED or (subject(it) in guarded and use(it) not in as_before)
    ]
