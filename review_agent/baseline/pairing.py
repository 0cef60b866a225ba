"""Pair places at base with places at head, one to one, strictest evidence first."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

from review_agent.core.change import ChangedFile
from review_agent.core.detection import Site
from review_agent.core.records import mutable, record

Item = TypeVar("Item")
_MOST_COMPARISONS = 2500
"""Past this many candidate pairs in one group, each place is compared only with the nearest in order."""
_WINDOW = 12


@mutable
class Place(Generic[Item]):
    """A site of either side, in the coordinates of the head side."""

    item: Item
    site: Site
    path: str
    line: int | None
    """Set if the change left this line alone."""
    hunk: int | None
    """Otherwise the number of the hunk that rewrote it, if the file is on both sides."""

    @property
    def name(self) -> str:
        return self.site.function.rpartition(".")[2]

    @cached_property
    def shingles(self) -> frozenset[tuple[str, ...]]:
        words = ["", *re.sub(r"\$\d+", "$", self.site.code).split(), ""]
        return frozenset(zip(words, words[1:], words[2:], strict=False))


class LineMap:
    """Turns sites into places. Each look-up takes logarithmic time."""

    def __init__(self, files: Iterable[ChangedFile]) -> None:
        self._by_path = {file.path: file for file in files}
        self._by_old_path = {file.old_path: file for file in self._by_path.values() if file.old_path}
        self._starts: dict[tuple[str, bool], list[int]] = {}

    def head_path(self, base_path: str) -> str:
        file = self._by_old_path.get(base_path)
        return file.path if file else base_path

    def added(self, path: str, line: int) -> bool:
        return self._at_head(path, line)[0] is None

    def base(self, item: Item, site: Site) -> Place[Item]:
        return Place(item, site, self.head_path(site.path), *self._at_base(site.path, site.line))

    def head(self, item: Item, site: Site) -> Place[Item]:
        return Place(item, site, site.path, *self._at_head(site.path, site.line))

    def _last_hunk(self, file: ChangedFile, line: int, old: bool) -> int:
        if (file.path, old) not in self._starts:
            self._starts[file.path, old] = [hunk.old_start if old else hunk.new_start for hunk in file.hunks]
        return bisect_right(self._starts[file.path, old], line) - 1

    def _at_base(self, path: str, line: int) -> tuple[int | None, int | None]:
        file = self._by_old_path.get(path)
        if file and file.status == "deleted":
            return None, None
        if not file or (index := self._last_hunk(file, line, old=True)) < 0:
            return line, None
        hunk = file.hunks[index]
        beyond = line - hunk.old_start - hunk.old_count
        return (None, index) if beyond < 0 else (hunk.new_start + hunk.new_count + beyond, None)

    def _at_head(self, path: str, line: int) -> tuple[int | None, int | None]:
        file = self._by_path.get(path)
        if file and file.status == "added":
            return None, None
        if not file or (index := self._last_hunk(file, line, old=False)) < 0:
            return line, None
        hunk = file.hunks[index]
        return (None, index) if line < hunk.new_start + hunk.new_count else (line, None)


@record
class Pass:
    """Places with the same key are candidates. A key of None takes no part."""

    key: Callable[[Place[Any]], Hashable]
    likeness: float | None = None
    """None if the key settles it. Otherwise the most alike pair first, down to this likeness from 0 to 1."""


IN_PLACE = (
    Pass(lambda place: place.line and (place.path, place.line, place.site.function, place.site.code)),
    Pass(lambda place: (place.path, place.site.function, place.site.code)),
)
RENAMED = (
    Pass(lambda place: place.line and (place.path, place.line, place.site.code)),
    Pass(lambda place: (place.name, place.site.code) if place.name else None),
)
MOVED = (
    Pass(lambda place: (place.path, place.site.code)),
    Pass(lambda place: place.site.code),
)
EDITED = (
    Pass(lambda place: place.line and (place.path, place.line), 0.0),
    Pass(lambda place: None if place.hunk is None else (place.path, place.hunk, place.site.function), 0.0),
    Pass(lambda place: (place.path, place.site.function) if place.name else None, 0.0),
)
MOVED_AND_EDITED = (
    Pass(lambda place: None if place.hunk is None else (place.path, place.hunk), 0.3),
    Pass(lambda place: place.name or None, 0.3),
    Pass(lambda place: place.path, 0.5),
    Pass(lambda place: (), 0.6),
)


def likeness(one: Place[Item], other: Place[Item]) -> float:
    return 2 * len(one.shingles & other.shingles) / (len(one.shingles) + len(other.shingles) or 1)


class Pairing(Generic[Item]):
    def __init__(self) -> None:
        self.partner: dict[Place[Item], Place[Item]] = {}
        """From head to base."""
        self._taken: set[Place[Item]] = set()

    def free(self, places: Iterable[Place[Item]]) -> list[Place[Item]]:
        return [place for place in places if place not in self._taken]

    def join(self, old: Place[Item], new: Place[Item]) -> None:
        if old not in self._taken and new not in self._taken:
            self.partner[new] = old
            self._taken |= {old, new}

    def run(
        self,
        base: Sequence[Place[Item]],
        head: Sequence[Place[Item]],
        passes: Iterable[Pass],
        may_pair: Callable[[Item, Item], bool] | None = None,
    ) -> None:
        for each in passes:
            base, head = self.free(base), self.free(head)
            if not base or not head:
                return
            groups: dict[Hashable, tuple[list[Place[Item]], list[Place[Item]]]] = defaultdict(lambda: ([], []))
            for side, places in enumerate((base, head)):
                for place in places:
                    if (key := each.key(place)) is not None:
                        groups[key][side].append(place)
            for old, new in groups.values():
                for pair in zip(old, new, strict=False) if each.likeness is None else _alike(old, new, each.likeness):
                    if self._taken.isdisjoint(pair) and (not may_pair or may_pair(pair[0].item, pair[1].item)):
                        self.join(*pair)


def _alike(old: list[Place[Item]], new: list[Place[Item]], least: float) -> list[tuple[Place[Item], Place[Item]]]:
    scored = [(likeness(*pair), pair) for pair in candidates(old, new)]
    return [pair for score, pair in sorted(scored, key=lambda entry: -entry[0]) if score >= least]


def candidates(old: Sequence[Place[Item]], new: Sequence[Place[Item]]) -> Iterable[tuple[Place[Item], Place[Item]]]:
    """Every pair while they are few, and otherwise a number that grows only with the places."""
    if len(old) * len(new) <= _MOST_COMPARISONS or min(len(old), len(new)) <= _WINDOW:
        return [(one, other) for one in old for other in new]
    pairs = []
    for index, other in enumerate(new):
        for centre in {index, index * len(old) // len(new)}:
            pairs += [(one, other) for one in old[max(0, centre - _WINDOW) : centre + _WINDOW]]
    return pairs
