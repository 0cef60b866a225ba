"""Snapshots that are read from git's objects."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping

from review_agent.core.change import FileKind
from review_agent.errors import Unreadable
from review_agent.sources.decoding import is_python, may_be_python
from review_agent.sources.git import path_text
from review_agent.sources.objects import ObjectStore
from review_agent.sources.snapshots import LazyPaths, search_by_reading

_LIST = ("ls-tree", "-r", "-z", "--full-tree")
_GREP = ("grep", "-l", "-z", "-w", "--text", "--no-color", "--no-textconv", "--full-name", "-f", "-")
# A pattern cannot say "has no extension", but it can leave out every extension that ends unlike Python's.
_LIKELY_PYTHON = (".", ":(exclude,glob)**/*.*[!ywiYWI]")
_MOST_FIXED_STRINGS = 4
_WORDS_PER_PATTERN = 250
_UNREAD = re.compile(r"^error: '\w+:(.*)': unable to read", re.MULTILINE)


def kind_of(mode: str) -> FileKind:
    return "symlink" if mode == "120000" else "submodule" if mode == "160000" else "file"


def _patterns(words: Collection[str]) -> tuple[str, list[str]]:
    """Git makes one pass for each pattern, so many words go in as a few alternations."""
    if len(words) <= _MOST_FIXED_STRINGS:
        return "-F", sorted(words)
    escaped = sorted(map(re.escape, words))
    return "-E", ["|".join(escaped[at : at + _WORDS_PER_PATTERN]) for at in range(0, len(escaped), _WORDS_PER_PATTERN)]


class BlobSnapshot:
    """A few files whose object ids are known."""

    def __init__(self, objects: ObjectStore, blobs: Mapping[str, str]) -> None:
        self._objects = objects
        self._blobs = dict(blobs)

    def paths(self) -> Collection[str]:
        return self._blobs.keys()

    def read(self, path: str) -> bytes | None:
        return self._objects.read(self._blobs[path], path) if path in self._blobs else None

    def search(self, words: Collection[str], unwanted: Collection[str] = ()) -> Collection[str]:
        return search_by_reading(self, self._blobs, words)


class TreeSnapshot:
    """A commit. Only the folders on the way to a file are read, until something asks for the whole list."""

    def __init__(self, objects: ObjectStore, commit: str) -> None:
        self._objects = objects
        self._commit = commit
        self._entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(commit) // 2), re.DOTALL)
        self._folders: dict[str, dict[str, tuple[bytes, bytes]]] = {}
        self._listing: tuple[dict[str, str], dict[str, FileKind]] | None = None
        self._searches: dict[tuple[frozenset[str], frozenset[str]], tuple[str, ...]] = {}
        self._listed: Callable[[], bytes] | None = None

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_listed": None}

    def list_ahead(self) -> None:
        """Resolving imports will need the whole list, and git can make it while the rules are being loaded."""
        self._listed = self._objects.git.run_ahead(*_LIST, self._commit)

    def paths(self) -> Collection[str]:
        return LazyPaths(self._holds, self._blobs)

    def read(self, path: str) -> bytes | None:
        blob = self.blob(path)
        return self._objects.read(blob, path) if blob else None

    def search(self, words: Collection[str], unwanted: Collection[str] = ()) -> Collection[str]:
        key = frozenset(word for word in words if word), frozenset(unwanted)
        if key not in self._searches:
            self._searches[key] = tuple(self._grep(*key)) if key[0] else ()
        return self._searches[key]

    def blob(self, path: str) -> str | None:
        """The object id of a regular file."""
        if self._listing is not None:
            return self._listing[0].get(path)
        entries = self._folder(f"{self._commit}^{{tree}}")
        *folders, name = path.split("/")
        for folder in folders:
            mode, tree = entries.get(folder, (b"", b""))
            if mode.lstrip(b"0") != b"40000":
                return None
            entries = self._folder(tree.hex())
        mode, blob = entries.get(name, (b"", b""))
        return blob.hex() if mode.startswith(b"100") else None

    def listing(self) -> tuple[dict[str, str], dict[str, FileKind]]:
        """The object id of every regular file, and the kind of every other entry."""
        if self._listing is None:
            blobs: dict[str, str] = {}
            others: dict[str, FileKind] = {}
            output = self._listed() if self._listed else self._objects.git.run(*_LIST, self._commit)
            for entry in path_text(output).split("\0")[:-1]:
                details, _, path = entry.partition("\t")
                if details.startswith("100"):
                    blobs[path] = details[12:]
                else:
                    others[path] = kind_of(details[:6])
            self._listing = blobs, others
        return self._listing

    def _folder(self, tree: str) -> dict[str, tuple[bytes, bytes]]:
        if tree not in self._folders:
            entries = self._entry.findall(self._objects.read(tree))
            self._folders[tree] = {path_text(name): (mode, target) for mode, name, target in entries}
        return self._folders[tree]

    def _grep(self, words: frozenset[str], unwanted: frozenset[str]) -> list[str]:
        syntax, patterns = _patterns(words)
        where = *_LIKELY_PYTHON, *(f":(exclude,glob)**/{folder}/**" for folder in sorted(unwanted))
        lines = "".join(pattern + "\n" for pattern in patterns).encode("utf-8")
        done = self._objects.git.attempt(*_GREP, syntax, self._commit, "--", *where, stdin=lines)
        if done.returncode not in (0, 1):
            return search_by_reading(self, self.paths(), words)
        paths = [entry.partition(":")[2] for entry in path_text(done.stdout).split("\0")[:-1]]
        paths += _UNREAD.findall(path_text(done.stderr))  # A file that is missing from the clone may hold a word.
        return sorted(path for path in paths if may_be_python(path) and self._is_python(path))

    def _is_python(self, path: str) -> bool:
        try:
            return is_python(path, b"") or is_python(path, self.read(path) or b"")
        except Unreadable:
            return False

    def _holds(self, path: str) -> bool:
        try:
            return self.blob(path) is not None
        except Unreadable:
            return True  # Its folder is missing from the clone, which reading the file will say.

    def _blobs(self) -> Collection[str]:
        return self.listing()[0]
