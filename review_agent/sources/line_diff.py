"""A line diff for text that git does not hold."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence

from review_agent.core.change import Hunk

# Work is bounded so that no input takes quadratic time. Past a bound, a region counts as rewritten whole.
_MAX_ROUNDS = 16
_MAX_PAIRS = 250_000


def split_lines(text: str) -> list[str]:
    """Lines as git counts them, without their ends."""
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def diff_lines(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[Hunk, ...]:
    """Patience diff: lines that occur once on each side are anchors, and the regions between are diffed alike."""
    hunks = []
    regions = [(0, len(old), 0, len(new), 0)]
    while regions:
        old_at, old_end, new_at, new_end, rounds = regions.pop()
        while old_at < old_end and new_at < new_end and old[old_at] == new[new_at]:
            old_at, new_at = old_at + 1, new_at + 1
        while old_at < old_end and new_at < new_end and old[old_end - 1] == new[new_end - 1]:
            old_end, new_end = old_end - 1, new_end - 1
        if old_at == old_end and new_at == new_end:
            continue
        anchors = _anchors(old[old_at:old_end], new[new_at:new_end]) if rounds < _MAX_ROUNDS else []
        if not anchors:
            hunks.append(Hunk(old_at + 1, old_end - old_at, new_at + 1, new_end - new_at))
            continue
        old_from, new_from = old_at, new_at
        for old_index, new_index in anchors:
            regions.append((old_from, old_at + old_index, new_from, new_at + new_index, rounds + 1))
            old_from, new_from = old_at + old_index + 1, new_at + new_index + 1
        regions.append((old_from, old_end, new_from, new_end, rounds + 1))
    return tuple(sorted(hunks, key=lambda hunk: (hunk.old_start, hunk.new_start)))


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Pairs of equal lines, rising on both sides."""
    if not old or not new:
        return []
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: index for index, line in enumerate(new) if new_counts[line] == 1 == old_counts[line]}
    if places:
        return _longest_rising([(index, places[line]) for index, line in enumerate(old) if line in places])
    if len(old) * len(new) > _MAX_PAIRS:
        return []
    from difflib import SequenceMatcher

    match = SequenceMatcher(None, old, new, autojunk=False).find_longest_match()
    return [(match.a + step, match.b + step) for step in range(match.size)]


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    tops: list[int] = []
    top_indexes: list[int] = []
    before: list[int] = []
    for index, (_, value) in enumerate(pairs):
        pile = bisect_left(tops, value)
        before.append(top_indexes[pile - 1] if pile else -1)
        tops[pile : pile + 1] = [value]
        top_indexes[pile : pile + 1] = [index]
    chain = []
    index = top_indexes[-1]
    while index >= 0:
        chain.append(pairs[index])
        index = before[index]
    return chain[::-1]
