"""Snapshots and changes that are held in memory."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from review_agent.core.change import Change, Snapshot
from review_agent.sources.snapshot_diff import compare
from review_agent.sources.snapshots import LayeredSnapshot, search_by_reading


class MemorySnapshot:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = dict(files)

    def paths(self) -> Collection[str]:
        return self._files.keys()

    def read(self, path: str) -> bytes | None:
        return self._files.get(path)

    def search(self, words: Collection[str], unwanted: Collection[str] = ()) -> Collection[str]:
        return search_by_reading(self, self._files, words)


class OverlaySnapshot(LayeredSnapshot):
    """`under` with some files replaced or added. None removes a file."""

    def __init__(self, under: Snapshot, files: Mapping[str, bytes | None]) -> None:
        present = {path: data for path, data in files.items() if data is not None}
        super().__init__(under, MemorySnapshot(present), files)


def change_between(base: Mapping[str, bytes], head: Mapping[str, bytes], title: str = "") -> Change:
    """The change that turns one set of files into another, renames included."""
    before, after = MemorySnapshot(base), MemorySnapshot(head)
    files = compare(before, after, base.keys() | head.keys())
    return Change(before, after, files, title=title, base_label="before", head_label="after")
