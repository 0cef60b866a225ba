"""Read git objects through one long-lived `git cat-file`."""

from __future__ import annotations

import os
import subprocess
import threading
import weakref
from collections import OrderedDict
from contextlib import suppress
from typing import IO, cast

from review_agent import limits
from review_agent.errors import NotInClone, Unreadable
from review_agent.sources.decoding import SNIFFED_BYTES, is_binary
from review_agent.sources.git import Git

_CACHE_BYTES = 64_000_000
MISSING = "its content is not in this clone; fetch it, or clone without --filter"


def start_of_oversized(path: str, start: bytes, size: int) -> bytes:
    """A large image has nothing to check and is no gap, so a binary file is read as its first bytes alone."""
    if is_binary(path, start):
        return start
    raise limits.too_large(size)


class ObjectStore:
    """Safe to share between threads. A pickled copy starts its own process when it first needs one."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._stop: weakref.finalize[..., ObjectStore] | None = None
        self._cache: OrderedDict[str, tuple[bytes, int]] = OrderedDict()
        self._cached_bytes = 0

    def __reduce__(self) -> tuple[type[ObjectStore], tuple[Git]]:
        return ObjectStore, (self.git,)

    def read(self, name: str, path: str = "") -> bytes:
        """The object with this id, which stands at `path`. Raises `Unreadable`."""
        with self._lock:
            if name not in self._cache:
                self._cache[name] = self._ask(name)
                self._cached_bytes += len(self._cache[name][0])
            self._cache.move_to_end(name)
            data, size = self._cache[name]
            while self._cached_bytes > _CACHE_BYTES:
                self._cached_bytes -= len(self._cache.popitem(last=False)[1][0])
        return data if len(data) == size else start_of_oversized(path, data, size)

    def close(self) -> None:
        if self._stop:
            self._stop()
        self._process = self._stop = None

    def _ask(self, name: str) -> tuple[bytes, int]:
        """The object, or only its start if it is too large, and its size."""
        if self._process is None:
            self._process = self.git.start("cat-file", "--batch")
            self._stop = weakref.finalize(self, _end, self._process, os.getpid())
        questions, answers = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        in_step = False
        try:
            questions.write(name.encode("ascii") + b"\n")
            questions.flush()
            header = answers.readline().split()
            if len(header) != 3:
                in_step = header[-1:] == [b"missing"]
                raise NotInClone(MISSING)
            size = int(header[2])
            if size > limits.MAX_FILE_BYTES and header[1] == b"blob":
                return answers.read(SNIFFED_BYTES), size
            data = answers.read(size)
            in_step = answers.read(1) == b"\n"
            if not in_step:
                raise Unreadable("git cannot read its content; `git fsck` shows the damage")
            return data, size
        except OSError as error:
            raise Unreadable(f"git stopped while reading it: {error.strerror}") from error
        finally:
            if not in_step:
                self.close()


def _end(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError), process:
            process.kill()
