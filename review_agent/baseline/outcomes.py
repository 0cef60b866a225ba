"""Decide which defects a change introduced, which it left and which it fixed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from review_agent.baseline.defects import Comparison, Defect, Outcome, group, weight
from review_agent.baseline.measures import compare_measures
from review_agent.baseline.moves import SAME_TEXT, Moves
from review_agent.baseline.pairing import (
    EDITED,
    IN_PLACE,
    MOVED,
    MOVED_AND_EDITED,
    RENAMED,
    LineMap,
    Pairing,
    Place,
)
from review_agent.baseline.routes import new_routes
from review_agent.core.detection import Detection, Site, Standing

Places = list[Place[Defect]]
_KINDS = ((Standing.DEFECT, False), (Standing.DEFECT, True), *((standing, None) for standing in Standing))
"""What counts as alike, in order: findings, hints, and then all of one standing, whatever their doubts."""


def compare(
    base: Sequence[Detection],
    head: Sequence[Detection],
    lines: LineMap,
    literal: Collection[str] = (),
    moves: Mapping[str, Moves] | None = None,
) -> Comparison:
    """`literal` names the rules for which edited code is another defect, as another secret is.

    `moves` has the rules whose defects pair across an edit or a move only on further evidence.
    """
    # Keep an unguarded use at base only if head has it too, or it could be paired with one that lost its guard.
    ordinary = {_subject(each) for each in head if each.standing is Standing.UNGUARDED}
    base = [each for each in base if each.standing is not Standing.UNGUARDED or _subject(each) in ordinary]
    by_rule: dict[tuple[str, bool], tuple[Places, Places]] = defaultdict(lambda: ([], []))
    for side, (detections, place) in enumerate(((base, lines.base), (head, lines.head))):
        for defect in group(_without_cleared(detections)):
            by_rule[defect.rule, bool(defect.routes[0].measures)][side].append(place(defect, defect.site))
    result = Comparison()
    for (rule, measured), (old, new) in by_rule.items():
        if measured:
            compare_measures(old, new, result)
        else:
            _compare_rule(old, new, lines, rule in literal, moves.get(rule) if moves else None, result)
    return result


def _without_cleared(detections: Sequence[Detection]) -> list[Detection]:
    """Where a caller checks what it passes, checking is the callers' job. One that does not is a route of its own."""
    checked: dict[tuple[str, Site], set[Site]] = defaultdict(set)
    suspected: dict[tuple[str, Site], set[str]] = defaultdict(set)
    for it in detections:
        if it.awaits_callers:
            suspected[it.rule, it.site].add(it.message)
        elif it.standing is Standing.GUARDED and it.source and _function(it.source) != _function(it.site):
            checked[it.rule, it.site].add(it.source)

    def is_cleared(sink: tuple[str, Site]) -> bool:
        by_caller = Counter(map(_function, checked[sink]))
        return max(by_caller.values(), default=0) >= len(suspected[sink])

    return [it for it in detections if not (it.awaits_callers and is_cleared((it.rule, it.site)))]


def _function(site: Site) -> tuple[str, str]:
    return site.path, site.function


def _subject(detection: Detection) -> tuple[str, str, str]:
    source = detection.source or detection.site
    return detection.rule, source.function.rpartition(".")[2], source.code


def _compare_rule(
    base: Places, head: Places, lines: LineMap, literal: bool, moves: Moves | None, result: Comparison
) -> None:
    pairing = _pair(base, head, literal, None if literal else moves)
    orphans = _Orphans([old for old in pairing.free(base) if old.item.standing is Standing.DEFECT], lines)
    for new in head:
        old = pairing.partner.get(new)
        defect, routes = new.item, new.item.with_standing(Standing.DEFECT)
        partner = old.item if old else None
        fresh = new_routes(partner, defect, lines, moves) if partner else routes
        fresh = [route for route in fresh if not orphans.claim(route)]
        if any(route not in fresh and not route.doubt for route in routes):
            # Extracting a helper from an old flow gives it parameters. They are not new sources.
            fresh = [route for route in fresh if not route.awaits_callers]
        if fresh:
            result.new.append(Outcome(defect, fresh, partner))
        elif routes:
            result.old.append(Outcome(defect, routes, partner))
    surviving = {old.item for new, old in pairing.partner.items() if new.item.standing is Standing.DEFECT}
    surviving |= orphans.claimed
    for old in base:
        if old.item.standing is Standing.DEFECT and old.item not in surviving:
            result.fixed.append(Outcome(old.item, old.item.with_standing(Standing.DEFECT)))


def _pair(base: Places, head: Places, literal: bool, moves: Moves | None) -> Pairing[Defect]:
    """Like pairs with like first. Unlike pairs only within one function, where it means that a guard came or went."""
    pairing: Pairing[Defect] = Pairing()
    edited, loose = ((), ()) if literal else (EDITED, MOVED_AND_EDITED)
    alike = [(_of_kind(base, *kind), _of_kind(head, *kind)) for kind in _KINDS]
    for old, new in alike:
        pairing.run(old, new, IN_PLACE)
    pairing.run(base, head, IN_PLACE)
    may_pair = moves.is_same_defect if moves else None
    for old, new in alike:
        pairing.run(old, new, RENAMED, may_pair)
    if moves:
        # The same text, now guarded, is a fixed defect. Pair it now, so that no new defect is taken for its move.
        for old, new in (*alike, (_of_kind(base, Standing.DEFECT, None), _of_kind(head, Standing.GUARDED, None))):
            pairing.run(old, new, (SAME_TEXT,))
    for passes in ((*MOVED, *edited), loose):
        for old, new in alike:
            pairing.run(old, new, passes, may_pair)
    pairing.run(base, head, (*RENAMED, *edited), may_pair)
    return pairing


def _of_kind(places: Places, standing: Standing, is_doubted: bool | None) -> Places:
    return [it for it in places if it.item.standing is standing and is_doubted in (None, it.item.is_doubted)]


class _Orphans:
    """The routes into sinks that are gone. One that now ends at another sink of the rule was only refactored."""

    def __init__(self, gone: Places, lines: LineMap) -> None:
        self.claimed: set[Defect] = set()
        self._heirs: set[tuple[Site, Site]] = set()
        self._routes: dict[tuple[str, str, str], list[tuple[Defect, Detection]]] = defaultdict(list)
        for place in gone:
            by_source = {route.source: route for route in reversed(place.item.with_standing(Standing.DEFECT))}
            for source, route in by_source.items():
                if source:
                    self._routes[lines.head_path(source.path), source.function, source.code].append((place.item, route))

    def claim(self, route: Detection) -> bool:
        source = route.source
        if not source or route.standing is not Standing.DEFECT:
            return False
        waiting = self._routes.get((source.path, source.function, source.code))
        if (route.site, source) not in self._heirs and waiting and weight(route) <= weight(waiting[-1][1]):
            self.claimed.add(waiting.pop()[0])
            self._heirs.add((route.site, source))
        return (route.site, source) in self._heirs
