"""How much input is accepted. Past a limit the answer is a named gap or a refusal. See docs/limits.md."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from review_agent.errors import InputError, Unreadable

T = TypeVar("T")

MAX_FILE_BYTES = 20_000_000
MAX_PATCH_BYTES = 100_000_000
MAX_PATCH_LINES = 10_000_000
"""Lines up to the last hunk, summed over the files that a patch comes without."""
MAX_IMPORT_BYTES = 100_000_000
MAX_IMPORTED_RESULTS = 100_000
MAX_IMPORTED_ON_A_LINE = 20
"""Of one rule. A minified file has thousands on its only line."""
MAX_FILES = 100_000
MAX_PYTHON_CHARACTERS = 4_000_000
MAX_PYTHON_LINE = 200_000
MAX_TREE_DEPTH = 900

MAX_PROCESSES = 4
"""Each parses the code that its files call, so more would not fit in 1.5 GB."""
PARSED_CHARACTERS = 8_000_000
"""How much source all processes together keep parsed from one batch of files to the next."""
GC_THRESHOLDS = (500_000, 50, 100)
"""A review builds millions of tree nodes and frees almost none, so frequent collection only costs time."""

_FRAMES_PER_LEVEL = 8


def on_a_roomy_stack(work: Callable[[], T]) -> T:
    """Call `work` from a frame so large that CPython sets aside room for all the frames that follow it.

    Otherwise it maps 16 KB at a time, and unmaps it on each return: 27,000 times in one review of four files.
    """
    return work()


on_a_roomy_stack.__code__ = on_a_roomy_stack.__code__.replace(co_stacksize=2**17)


def too_large(size: int) -> Unreadable:
    return Unreadable(f"the file has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}")


def check_file_count(count: int) -> None:
    if count > MAX_FILES:
        raise InputError(
            f"There are over {MAX_FILES:,} files to review, which is the limit. "
            "Choose a nearer --base, or list build output and environments in .gitignore."
        )


class _RecursionRoom:
    """The interpreter has one recursion limit for all threads, so the last one out restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._usual = 0

    def enter(self) -> None:
        with self._lock:
            if not self._users:
                self._usual = sys.getrecursionlimit()
                sys.setrecursionlimit(self._usual + MAX_TREE_DEPTH * _FRAMES_PER_LEVEL)
            self._users += 1

    def leave(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setrecursionlimit(self._usual)


_ROOM = _RecursionRoom()


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Room for a recursive visitor to walk any tree that `parse` returns, at up to eight frames a level."""
    _ROOM.enter()
    try:
        yield
    finally:
        _ROOM.leave()
