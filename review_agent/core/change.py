"""A change: two snapshots of a repository and the files that differ between them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Literal, Protocol

from review_agent.core.records import record

FileStatus = Literal["added", "modified", "deleted", "renamed"]
FileKind = Literal["file", "symlink", "submodule"]
Role = Literal["source", "test", "migration", "vendored", "generated", "example"]
COMMON_TEST_FOLDERS = ("test", "tests")

WORKING_TREE = "working tree"


class Snapshot(Protocol):
    """One side of a change, read lazily. Paths use `/` and are relative to the repository root."""

    def paths(self) -> Collection[str]:
        """Every regular file, with fast membership tests. No symlink, no submodule."""

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is no such file. Raises `Unreadable` if it cannot be had."""

    def search(self, words: Collection[str], unwanted: Collection[str] = ()) -> Collection[str]:
        """The Python files in which any of these identifiers stands as a whole word.

        Folders with an `unwanted` name may be passed over.
        """


@record
class Hunk:
    """A run of changed lines without context. Lines count from 1.

    With a count of zero, the start is the line that follows the place of the insertion or deletion.
    """

    old_start: int
    old_count: int
    new_start: int
    new_count: int


@record
class ChangedFile:
    path: str
    """The path at head, or at base for a deleted file."""
    old_path: str | None
    """The path at base. None for an added file."""
    status: FileStatus
    hunks: tuple[Hunk, ...] = ()
    """Empty for an added or deleted file, all of whose lines are changed."""
    kind: FileKind = "file"
    problem: str = ""
    """Why the file could not be had whole, as when a patch comes without its surroundings. It makes a gap."""

    def adds(self, line: int) -> bool:
        """Whether the change wrote this line of the head side."""
        return self.status == "added" or any(0 <= line - hunk.new_start < hunk.new_count for hunk in self.hunks)

    def new_line(self, old_line: int) -> int | None:
        """Where a line of the base side stands at head. None if the change removed or rewrote it."""
        if self.status == "deleted":
            return None
        shift = 0
        for hunk in self.hunks:
            if old_line < hunk.old_start:
                break
            if old_line < hunk.old_start + hunk.old_count:
                return None
            shift += hunk.new_count - hunk.old_count
        return old_line + shift


@record
class PassingText:
    """Lines that one commit of the change added and that are gone again at head."""

    commit: str
    path: str
    text: str
    """The whole file as of that commit."""
    lines: frozenset[int]
    problem: str = ""
    """Why that commit's version could not be read. There is then no text."""


@record
class Change:
    base: Snapshot
    head: Snapshot
    files: tuple[ChangedFile, ...]
    title: str = ""
    description: str = ""
    base_label: str = ""
    """A commit id where there is one, otherwise a few words."""
    head_label: str = ""
    whole_tree: bool = False
    """Every file counts as added, and `base` is empty."""
    settings_side: Snapshot | None = None
    """Where settings are read when that is not `base`, as for a whole tree."""
    history: Callable[[], Iterable[PassingText]] = tuple
