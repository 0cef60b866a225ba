"""Snapshots that are read from a folder. A symlink is never followed."""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from review_agent import limits
from review_agent.core.change import FileKind
from review_agent.errors import InputError, Unreadable
from review_agent.sources.decoding import SNIFFED_BYTES
from review_agent.sources.git import path_text
from review_agent.sources.objects import start_of_oversized
from review_agent.sources.snapshots import LazyPaths, search_by_reading

_NOT_PROJECT = frozenset({".git", ".hg", ".svn", "__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache"})
_CACHE_BYTES = 64_000_000


class DiskSnapshot:
    """The files of a folder that have these names, or else all of them."""

    def __init__(self, root: Path, names: Iterable[bytes] | None = None) -> None:
        self._root = root
        self._names = None if names is None else {path_text(name): os.fsdecode(name) for name in names}
        self._real_folders = {"": True}
        self._cache: dict[str, bytes] = {}
        self._cached_bytes = 0

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_cache": {}, "_cached_bytes": 0}

    def paths(self) -> Collection[str]:
        return LazyPaths(self._holds, self._files)

    def read(self, path: str) -> bytes | None:
        if path in self._cache:
            return self._cache[path]
        if self.kind(path) != "file":
            return None
        try:
            with (self._root / self._name(path)).open("rb") as file:
                if (size := os.fstat(file.fileno()).st_size) > limits.MAX_FILE_BYTES:
                    return start_of_oversized(path, file.read(SNIFFED_BYTES), size)
                data = file.read()
        except OSError as error:
            raise Unreadable(f"the file cannot be read: {error.strerror}") from error
        if self._cached_bytes < _CACHE_BYTES:
            self._cache[path] = data
            self._cached_bytes += len(data)
        return data

    def search(self, words: Collection[str], unwanted: Collection[str] = ()) -> Collection[str]:
        return search_by_reading(self, self._files(), words)

    @cached_property
    def entries(self) -> dict[str, FileKind]:
        """What stands at each path. A listed folder is a repository of its own."""
        if self._names is None:
            self._names = {path_text(os.fsencode(name)): name for name in self._walk()}
        return {path: kind for path in self._names if (kind := self.kind(path))}

    def _holds(self, path: str) -> bool:
        return self.kind(path) == "file"

    def _files(self) -> list[str]:
        return [path for path, kind in self.entries.items() if kind == "file"]

    def kind(self, path: str) -> FileKind | None:
        if "entries" in self.__dict__:
            return self.entries.get(path)
        name = self._name(path)
        if not name or not self._is_real_folder(name.rpartition("/")[0]):
            return None
        try:
            mode = (self._root / name).lstat().st_mode
        except PermissionError:
            return "file"  # Reading it names the gap.
        except (OSError, ValueError):
            return None
        if stat.S_ISDIR(mode):
            return "submodule" if os.path.lexists(self._root / name / ".git") else None
        return "file" if stat.S_ISREG(mode) else "symlink" if stat.S_ISLNK(mode) else None

    def _name(self, path: str) -> str:
        """The name on disk, or nothing if the path is not of this snapshot."""
        if self._names is not None:
            return self._names.get(path, "")
        return "" if Path(path).anchor or ".." in Path(path).parts else path

    def _is_real_folder(self, name: str) -> bool:
        if name not in self._real_folders:
            on_the_way = (Path(name), *Path(name).parents[:-1])
            self._real_folders[name] = not any(os.path.islink(self._root / folder) for folder in on_the_way)
        return self._real_folders[name]

    def _walk(self) -> Iterator[str]:
        count = 0
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                children = list(os.scandir(self._root / folder))
            except OSError as error:
                raise InputError(f"Cannot list {error.filename}: {error.strerror}. Make it readable.") from error
            for child in children:
                if child.name in _NOT_PROJECT:
                    continue
                if not child.is_dir(follow_symlinks=False):
                    limits.check_file_count(count := count + 1)
                    yield folder + child.name
                elif not os.path.lexists(os.path.join(child.path, "pyvenv.cfg")):
                    folders.append(f"{folder}{child.name}/")
