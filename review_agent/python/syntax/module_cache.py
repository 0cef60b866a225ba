"""Parsed files that outlive a review, for a process that reviews the same repository again and again."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from review_agent.limits import PARSED_CHARACTERS
from review_agent.python.syntax.module import Module
from review_agent.python.syntax.parsing import parse

_IN_USE: ContextVar[ModuleCache | None] = ContextVar("module cache", default=None)


def parsed_module(path: str, text: str) -> Module:
    """Raises `Unreadable`."""
    cache = _IN_USE.get()
    return cache.module(path, text) if cache else Module(path, text, parse(text))


class ModuleCache:
    """Keyed by content, so it cannot be stale: a module knows nothing of any other file. For one thread at a time."""

    def __init__(self, room: int = PARSED_CHARACTERS) -> None:
        self._room = room
        self._modules: OrderedDict[tuple[str, str], Module] = OrderedDict()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Planning, checking and the trial of each fix all open files of their own, and all of them come here."""
        token = _IN_USE.set(self)
        try:
            yield
        finally:
            _IN_USE.reset(token)

    def module(self, path: str, text: str) -> Module:
        key = path, _blob_id(text)
        if key not in self._modules:
            self._modules[key] = Module(path, text, parse(text))
            self._room -= len(text)
        self._modules.move_to_end(key)
        module = self._modules[key]
        while self._room < 0:
            self._room += len(self._modules.popitem(last=False)[1].text)
        return module


def _blob_id(text: str) -> str:
    """As git computes it, with SHA-256. It is worked out here because an edited file is not yet in git."""
    import hashlib

    data = text.encode("utf-8", "surrogatepass")
    return hashlib.sha256(b"blob %d\0%b" % (len(data), data)).hexdigest()
