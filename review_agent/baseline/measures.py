"""Compare a function's metrics, as numbers, with those that it had at base."""

from __future__ import annotations

from dataclasses import replace

from review_agent.baseline.defects import Comparison, Defect, Outcome
from review_agent.baseline.pairing import IN_PLACE, MOVED, Pairing, Pass, Place, candidates
from review_agent.core.detection import Measure

_SAME_FUNCTION = (
    *IN_PLACE,
    Pass(lambda place: (place.path, place.site.function), 0.0),
    *MOVED,
    Pass(lambda place: place.line and (place.path, place.line), 0.0),
    Pass(lambda place: place.name, 0.4),
    Pass(lambda place: place.path, 0.6),
    Pass(lambda place: (), 0.7),
)
_INHERITED = 0.6
"""The share of a function's code that must come from an old one for it to count as split from that."""


def compare_measures(base: list[Place[Defect]], head: list[Place[Defect]], result: Comparison) -> None:
    pairing: Pairing[Defect] = Pairing()
    pairing.run(base, head, _SAME_FUNCTION)
    successor = {old: new for new, old in pairing.partner.items()}
    past = [place for place in head if _past(place)]
    donors = [old for old in base if _past(old) and (old not in successor or _shrank(old, successor[old]))]
    ancestor = _ancestors(donors, [new for new in past if _worse(pairing.partner.get(new), new)], successor)
    for new in past:
        old = ancestor.get(new) or pairing.partner.get(new)
        if worse := _worse(old, new):
            result.new.append(_outcome(new, worse, old))
        else:
            result.old.append(_outcome(new, _past(new), old))
    inherited = set(ancestor.values())
    for old in base:
        if _past(old) and old not in inherited and not (old in successor and _past(successor[old])):
            result.fixed.append(_outcome(old, _past(old), None))


def _measures(place: Place[Defect] | None) -> dict[str, Measure]:
    return {measure.name: measure for measure in place.item.routes[0].measures} if place else {}


def _past(place: Place[Defect]) -> list[Measure]:
    return [measure for measure in _measures(place).values() if measure.value > measure.limit]


def _worse(old: Place[Defect] | None, new: Place[Defect]) -> list[Measure]:
    was_only_a_hint = old and old.item.is_doubted and not new.item.is_doubted
    before = {} if was_only_a_hint else _measures(old)
    return [now for now in _past(new) if now.name not in before or now.value - before[now.name].value >= now.material]


def _shrank(old: Place[Defect], new: Place[Defect]) -> bool:
    return len(new.site.code) < 0.8 * len(old.site.code)


def _ancestors(
    donors: list[Place[Defect]], heirs: list[Place[Defect]], successor: dict[Place[Defect], Place[Defect]]
) -> dict[Place[Defect], Place[Defect]]:
    """For a function that was split from an old one, that one. Code is handed on once, so a second copy is new."""
    left = {old: len(old.site.code) - (len(successor[old].site.code) if old in successor else 0) for old in donors}
    shares = [
        (len(old.shingles & new.shingles) / (len(new.shingles) or 1), old, new)
        for old, new in candidates(donors, heirs)
    ]
    found = {}
    for share, old, new in sorted(shares, key=lambda entry: -entry[0]):
        if share >= _INHERITED and new not in found and left[old] >= len(new.site.code) / 2:
            found[new] = old
            left[old] -= len(new.site.code)
    return found


def _outcome(place: Place[Defect], measures: list[Measure], old: Place[Defect] | None) -> Outcome:
    before = _measures(old)
    figures = "; ".join(
        f"{now.name} {before[now.name].value} → {now.value}, limit {now.limit}"
        if now.name in before
        else f"{now.name} {now.value}, limit {now.limit}"
        for now in measures
    )
    route = place.item.routes[0]
    described = replace(route, message=f"{route.message.rstrip('.')}: {figures}")
    return Outcome(place.item, [described], old.item if old else None)
