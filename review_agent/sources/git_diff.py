"""Ask git which files differ, and on which lines."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from review_agent import limits
from review_agent.core.change import ChangedFile, Hunk, Snapshot
from review_agent.core.records import record
from review_agent.sources.git import Git, GitError, path_text
from review_agent.sources.objects import ObjectStore
from review_agent.sources.snapshot_diff import compare, in_order, with_hunks
from review_agent.sources.snapshots import LayeredSnapshot
from review_agent.sources.trees import BlobSnapshot, kind_of

RAW = ("--raw", "-z", "--no-abbrev", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
_LINES = (
    *("--patch", "--unified=0", "--inter-hunk-context=0", "--full-index", "--irreversible-delete", "--no-color"),
    *("--diff-algorithm=myers", "--indent-heuristic", "--find-renames", "-l5000"),
)
_RAW_ENTRY = re.compile(rb":(\d+) (\d+) (\w+) (\w+) ([A-Z])\d*\0([^\0]+)\0")
_PATCH_MARK = re.compile(rb"\n(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)")


@record
class Entry:
    """One line of git's raw diff."""

    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str
    letter: str
    old_path: str
    raw_path: bytes

    @property
    def path(self) -> str:
        return path_text(self.raw_path)

    @property
    def was_file(self) -> bool:
        return self.old_mode.startswith("100")

    @property
    def is_file(self) -> bool:
        return self.new_mode.startswith("100")

    @property
    def changes_mode(self) -> bool:
        return self.was_file and self.is_file and self.old_mode != self.new_mode

    def changed_file(self) -> ChangedFile:
        if self.letter == "D":
            return ChangedFile(self.path, self.path, "deleted", kind=kind_of(self.old_mode))
        kind = kind_of(self.new_mode)
        if self.letter == "A" or (self.is_file and not self.was_file):
            return ChangedFile(self.path, None, "added", kind=kind)
        return ChangedFile(self.path, self.old_path, "renamed" if self.letter == "R" else "modified", kind=kind)


def read_raw(output: bytes, position: int = 0) -> tuple[list[Entry], int]:
    """The entries that start at `position`, and where they end."""
    entries = []
    while found := _RAW_ENTRY.match(output, position):
        old_mode, new_mode, old_blob, new_blob, letter = (part.decode("ascii") for part in found.groups()[:5])
        path, position = found[6], found.end()
        if letter in "RC":
            end = output.index(b"\0", position)
            path, position = output[position:end], end + 1
        entries.append(Entry(old_mode, new_mode, old_blob, new_blob, letter, path_text(found[6]), path))
    return entries, position


class GitDiff:
    """The answer of `git diff-tree` or `git diff-index --cached`."""

    def __init__(self, git: Git, command: str, *operands: str) -> None:
        self._complete = True
        try:
            output = git.run(command, *RAW, *_LINES, *operands, "--")
        except GitError:
            # One missing blob stops git's line diff. The names can still be had, and the other files compared here.
            output = git.run(command, *RAW, "--no-renames", *operands, "--")
            self._complete = False
        self.entries, end = read_raw(output)
        limits.check_file_count(len(self.entries))
        self._hunks = _hunks_by_blobs(output, end)

    def old_side(self, objects: ObjectStore, new_side: Snapshot) -> Snapshot:
        blobs = {entry.old_path: entry.old_blob for entry in self.entries if entry.was_file}
        return LayeredSnapshot(new_side, BlobSnapshot(objects, blobs), (entry.path for entry in self.entries))

    def new_side(self, objects: ObjectStore, old_side: Snapshot) -> Snapshot:
        blobs = {entry.path: entry.new_blob for entry in self.entries if entry.is_file}
        return LayeredSnapshot(old_side, BlobSnapshot(objects, blobs), (entry.old_path for entry in self.entries))

    def files(self, base: Snapshot, head: Snapshot) -> tuple[ChangedFile, ...]:
        if self._complete:
            return in_order(self._with_lines(entry, base, head) for entry in self.entries)
        return compare_entries(self.entries, base, head)

    def _with_lines(self, entry: Entry, base: Snapshot, head: Snapshot) -> ChangedFile:
        file = entry.changed_file()
        if not (entry.was_file and entry.is_file) or entry.old_blob == entry.new_blob:
            return file
        if hunks := self._hunks.get((entry.old_blob, entry.new_blob)):
            return replace(file, hunks=tuple(hunks))
        # Git took it for binary, as it does UTF-16 and any file with a `-diff` attribute.
        return with_hunks(file, base, head)


def compare_entries(
    entries: Sequence[Entry], base: Snapshot, head: Snapshot, untracked: Iterable[str] = ()
) -> tuple[ChangedFile, ...]:
    """The changed files, with lines and renames found without git."""
    named = [(entry, entry.changed_file()) for entry in entries]
    # Comparing content would miss a change of mode, and anything that is not a regular file.
    files = {file.path: file for entry, file in named if file.kind != "file" or entry.changes_mode}
    regular = {file.path for _, file in named if file.kind == "file"}.union(untracked)
    return in_order((files | {file.path: file for file in compare(base, head, regular)}).values())


def _hunks_by_blobs(output: bytes, start: int) -> dict[tuple[str, str], list[Hunk]]:
    """Keyed by object ids, which spares reading quoted paths."""
    by_blobs: dict[tuple[str, str], list[Hunk]] = {}
    hunks: list[Hunk] = []
    for mark in _PATCH_MARK.finditer(output, start):
        if mark[1]:
            hunks = []
            key = mark[1].decode("ascii"), mark[2].decode("ascii")
            by_blobs[key] = by_blobs.get(key) or hunks
        else:
            old_start, old_count, new_start, new_count = (int(number or 1) for number in mark.groups()[2:])
            hunks.append(Hunk(old_start + (not old_count), old_count, new_start + (not new_count), new_count))
    return by_blobs
