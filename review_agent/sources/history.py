"""The commits of a change: their messages, and the text that came and went within it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from review_agent.core.change import PassingText, Snapshot
from review_agent.core.records import record
from review_agent.errors import Unreadable
from review_agent.sources.git import Git, GitError
from review_agent.sources.git_diff import RAW, Entry, read_raw
from review_agent.sources.objects import ObjectStore
from review_agent.sources.snapshot_diff import text_lines

_MAX_DESCRIPTION = 20_000


@record
class Commit:
    id: str
    message: str
    is_merge: bool = False


def commits_between(git: Git, base: str, head: str) -> Callable[[], list[Commit]]:
    """Oldest first. Git looks for them while the caller goes on."""
    if base == head:
        return list
    layout = ("--reverse", "--topo-order", "--encoding=UTF-8", "--format=%x00%H %P%n%B%x00")
    output = git.run_ahead("rev-list", *layout, head, f"^{base}", "--")
    return lambda: _read_commits(output())


def _read_commits(output: bytes) -> list[Commit]:
    records = output.decode("utf-8", "replace").split("\0")[1::2]
    parts = (record.partition("\n") for record in records)
    return [Commit(ids.split()[0], message.strip(), len(ids.split()) > 2) for ids, _, message in parts]


def describe(commits: Sequence[Commit]) -> tuple[str, str]:
    """A title and a description: the first commit's subject, and the rest of the messages."""
    written = [commit for commit in commits if not commit.is_merge] or commits
    title, _, description = "\n\n".join(commit.message for commit in written).strip().partition("\n")
    return title.strip(), description.strip()[:_MAX_DESCRIPTION]


def passing_text(commit: str, path: str, data: bytes, elsewhere: Sequence[bytes]) -> Iterator[PassingText]:
    """The lines of this version of a file that none of the other versions has."""
    if data in elsewhere:
        return
    known = {"", *(line for other in elsewhere for line in text_lines(path, other))}
    lines = text_lines(path, data)
    if numbers := frozenset(number for number, line in enumerate(lines, 1) if line not in known):
        yield PassingText(commit, path, "\n".join(lines) + "\n", numbers)


@record
class GitHistory:
    """`Change.history` for commits that git holds."""

    objects: ObjectStore
    commits: Sequence[Commit]
    base: Snapshot
    head: Snapshot

    def __call__(self) -> Iterator[PassingText]:
        final_names: dict[str, str] = {}
        for commit, entries in self._entries_newest_first():
            for entry in entries:
                final_name = final_names.get(entry.path, entry.path)
                final_names[entry.old_path] = final_name
                if entry.is_file and entry.new_blob != entry.old_blob:
                    yield from self._passing(commit, entry, final_name)

    def _passing(self, commit: str, entry: Entry, final_name: str) -> Iterator[PassingText]:
        elsewhere = []
        try:
            elsewhere.append(self.head.read(final_name) or b"")
        except Unreadable:
            return  # The file is a gap already.
        try:
            data = self.objects.read(entry.new_blob, entry.path)
        except Unreadable as error:
            yield PassingText(commit, entry.path, "", frozenset(), str(error))
            return
        if data not in elsewhere:
            with suppress(Unreadable):
                elsewhere.append(self.base.read(entry.old_path) or b"")
                elsewhere.append(self.objects.read(entry.old_blob, entry.old_path) if entry.was_file else b"")
            yield from passing_text(commit, entry.path, data, elsewhere)

    def _entries_newest_first(self) -> Iterator[tuple[str, list[Entry]]]:
        ids = "".join(f"{commit.id}\n" for commit in reversed(self.commits) if not commit.is_merge).encode("ascii")
        if not ids:
            return
        command = ("diff-tree", "--stdin", "-r", "--root", *RAW)
        try:
            output = self.objects.git.run(*command, "--find-renames", stdin=ids)
        except GitError:  # Finding renames needs every blob.
            output = self.objects.git.run(*command, "--no-renames", stdin=ids)
        position = 0
        while (end := output.find(b"\0", position)) >= 0:
            commit = output[position:end].decode("ascii")
            entries, position = read_raw(output, end + 1)
            yield commit, entries
