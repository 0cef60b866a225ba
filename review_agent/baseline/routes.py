"""Compare the routes into a sink that both sides have."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from review_agent.baseline.defects import Defect, weight, worst_first
from review_agent.baseline.moves import Moves
from review_agent.baseline.pairing import EDITED, IN_PLACE, MOVED, MOVED_AND_EDITED, RENAMED, LineMap, Pairing
from review_agent.core.detection import Detection, Site, Standing

_ANY_WAY = (*IN_PLACE, *RENAMED, *MOVED, *EDITED, *MOVED_AND_EDITED)


def pair_routes(
    base: Sequence[Detection], head: Sequence[Detection], lines: LineMap, moves: Moves | None = None
) -> dict[Site | None, Detection | None]:
    """For each source at head, the worst route from its partner at base. No source pairs with no source."""
    old, new = _by_source(base), _by_source(head)
    partners: dict[Site | None, Detection | None] = dict.fromkeys(new)
    if None in new:
        partners[None] = old.get(None)
    pairing: Pairing[Detection] = Pairing()
    pairing.run(
        [lines.base(route, source) for source, route in old.items() if source],
        [lines.head(route, source) for source, route in new.items() if source],
        _ANY_WAY,
        moves.is_same_route if moves else None,
    )
    partners.update({place.site: partner.item for place, partner in pairing.partner.items()})
    # A route gains or loses its source when the code that builds the text moves to another function.
    lost = [route for route in old.values() if route not in partners.values()]
    fresh = [source for source, partner in partners.items() if partner is None]
    if len(lost) == len(fresh) == 1 and None in (lost[0].source, fresh[0]):
        partners[fresh[0]] = lost[0]
    return partners


def _by_source(routes: Iterable[Detection]) -> dict[Site | None, Detection]:
    worst: dict[Site | None, Detection] = {}
    for route in routes:
        worst.setdefault(route.source, route)
    return worst


def new_routes(base: Defect, head: Defect, lines: LineMap, moves: Moves | None) -> list[Detection]:
    before, after = base.with_standing(Standing.DEFECT), head.with_standing(Standing.DEFECT)
    if before and after and weight(after[0]) < weight(before[0]):
        return []
    partners = pair_routes(before, after, lines, moves)
    worse = [
        route
        for route in after
        if (partner := partners[route.source]) is None or _is_worse(partner, route, bool(moves))
    ]
    if any(not route.doubt for route in worse):
        return worse
    return sorted([*worse, *_unguarded_routes(base, head, lines)], key=worst_first)


def _is_worse(old: Detection, new: Detection, is_security: bool) -> bool:
    """An unresolved check that is deleted leaves the severity alone, and takes the assumption away."""
    is_now_proven = (
        is_security and old.source is not None and bool(old.assumption) and not (new.assumption or new.doubt)
    )
    return weight(new) > weight(old) or (is_now_proven and weight(new) == weight(old))


def _unguarded_routes(base: Defect, head: Defect, lines: LineMap) -> list[Detection]:
    """The routes that had a guard at base. A further ordinary caller beside the guarded ones is none of them."""
    exposed, guarded = head.with_standing(Standing.UNGUARDED), base.with_standing(Standing.GUARDED)
    if not exposed or not guarded:
        return []
    known = pair_routes([route for route in base.routes if route.standing is not Standing.GUARDED], exposed, lines)
    exposed = [route for route in exposed if not known[route.source]]
    still_guarded = set(pair_routes(guarded, head.with_standing(Standing.GUARDED), lines).values())
    lost = [route for route in _by_source(guarded).values() if route not in still_guarded]
    partners = pair_routes(lost, exposed, lines)
    same_route = [route for route in exposed if partners[route.source]]
    is_ordinary = head.standing is Standing.UNGUARDED or head.is_doubted
    return same_route or (exposed if lost and is_ordinary and not any(still_guarded) else [])
