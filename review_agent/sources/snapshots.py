"""What the kinds of snapshot share: searching, and laying one over another."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from review_agent.core.change import Snapshot
from review_agent.errors import Unreadable
from review_agent.sources.decoding import is_python, may_be_python

_WORD = re.compile(rb"\w+")
_FEW_WORDS = 24


def search_by_reading(snapshot: Snapshot, paths: Iterable[str], words: Collection[str]) -> list[str]:
    """`Snapshot.search` over these paths. A Python file that cannot be read may hold a word, so it is listed."""
    if not words:
        return []
    wanted = {word.encode("utf-8") for word in words}
    found = []
    for path in filter(may_be_python, paths):
        try:
            data = snapshot.read(path) or b""
        except Unreadable:
            if is_python(path, b""):
                found.append(path)
            continue
        if is_python(path, data) and _holds_any(data, wanted):
            found.append(path)
    return sorted(found)


def _holds_any(data: bytes, words: set[bytes]) -> bool:
    if len(words) > _FEW_WORDS and all(map(bytes.isascii, words)):
        return not words.isdisjoint(_WORD.findall(data))
    # The literal comes before the look-behind so that the engine can skip ahead to it.
    return any(
        word in data and re.search(rb"%b(?<!\w%b)(?!\w)" % (re.escape(word), re.escape(word)), data) for word in words
    )


class LayeredSnapshot:
    """`under`, less the `hidden` paths, plus the files of `top`.

    The two sides of a change are mostly the same, so one is a thin layer on the other and they share all the work.
    """

    def __init__(self, under: Snapshot, top: Snapshot, hidden: Iterable[str] = ()) -> None:
        self._under = under
        self._top = top
        self._covered = frozenset(hidden).union(top.paths())

    def paths(self) -> Collection[str]:
        return LazyPaths(self._holds, self._listing)

    def read(self, path: str) -> bytes | None:
        return (self._top if path in self._covered else self._under).read(path)

    def search(self, words: Collection[str], unwanted: Collection[str] = ()) -> Collection[str]:
        showing = [path for path in self._under.search(words, unwanted) if path not in self._covered]
        return sorted([*showing, *self._top.search(words)])

    def _holds(self, path: str) -> bool:
        return path in (self._top if path in self._covered else self._under).paths()

    def _listing(self) -> list[str]:
        return [*(path for path in self._under.paths() if path not in self._covered), *self._top.paths()]


class LazyPaths(Collection[str]):
    """Paths that are listed only if someone goes through them. Asking for one path costs little."""

    def __init__(self, holds: Callable[[str], bool], listing: Callable[[], Collection[str]]) -> None:
        self._holds = holds
        self._listing = listing

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and self._holds(path)

    def __iter__(self) -> Iterator[str]:
        return iter(self._listing())

    def __len__(self) -> int:
        return len(self._listing())
