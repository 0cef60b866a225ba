"""The files of a snapshot as text and as parsed modules."""

from __future__ import annotations

from collections.abc import Callable, Collection
from posixpath import dirname

from review_agent.core.change import Change, Role, Snapshot
from review_agent.errors import NotInClone, Unreadable
from review_agent.python.index.words import WordSearch
from review_agent.python.syntax.module import Module
from review_agent.python.syntax.module_cache import parsed_module
from review_agent.python.syntax.templates.names import may_be_a_template
from review_agent.sources.decoding import decode


def _source(path: str) -> Role:
    return "source"


def _template(path: str, text: str) -> Module:
    from review_agent.python.syntax.templates.lowering import lower

    return lower(path, text)


class Files:
    """One side of a change. A file that the change leaves alone is read and parsed once for both sides."""

    def __init__(
        self,
        snapshot: Snapshot,
        changed: frozenset[str] = frozenset(),
        twin: Files | None = None,
        role: Callable[[str], Role] = _source,
    ) -> None:
        self.snapshot = snapshot
        self.changed = changed
        self.role = role
        self._twin = twin
        self._search: WordSearch = twin._search if twin else WordSearch(snapshot)
        self._search_of_changed = WordSearch(snapshot, changed)
        self._modules: dict[str, Module | Unreadable] = {}
        self._texts: dict[str, str] = {}
        self.parsed_characters = 0
        self.not_in_clone = self._search.not_in_clone
        """The files that were wanted and could not be had, each with the reason."""
        self._wanted_as_code: set[str] = set()

    def forget(self) -> None:
        """Let go of the trees. A module that is asked for again is a new object."""
        self._modules, self._texts = {}, {}
        self.parsed_characters = 0

    @classmethod
    def of(cls, change: Change, role: Callable[[str], Role] = _source) -> tuple[Files, Files]:
        """The base and head sides."""
        changed = frozenset(path for file in change.files for path in (file.path, file.old_path) if path)
        head = cls(change.head, changed, role=role)
        return cls(change.base, changed, None if change.whole_tree else head, role), head

    def holders(self, words: Collection[str]) -> set[str]:
        return (self._search.holders(words) - self.changed) | self.changed_holders(words)

    def changed_holders(self, words: Collection[str]) -> set[str]:
        return self._search_of_changed.holders(words)

    def is_stray(self, missing: str) -> bool:
        """Whether a file that the clone lacks was only searched, and lies beside code that the clone has.

        A clone with a limit on size lacks a few huge files, mostly data. A sparse one lacks whole folders of callers.
        """
        folder = dirname(missing)
        beside = (path for path in self.snapshot.paths() if path.endswith(".py") and dirname(path) == folder)
        return missing not in self._wanted_as_code and any(map(self._is_there, beside))

    def _is_there(self, path: str) -> bool:
        try:
            return path not in self.changed and bool(self.snapshot.read(path))
        except Unreadable:
            return False

    def text(self, path: str) -> str:
        """Raises `Unreadable`."""
        if path not in self._texts:
            self._texts[path] = self._read(path)
        return self._texts[path]

    def _read(self, path: str) -> str:
        try:
            data = self.snapshot.read(path)
        except NotInClone as error:
            self.not_in_clone[path] = str(error)
            raise
        if data is None:
            raise Unreadable("the file does not exist on this side of the change")
        return decode(path, data)

    def module(self, path: str) -> Module:
        """Raises `Unreadable`."""
        if self._twin and path not in self.changed:
            return self._twin.module(path)
        if path not in self._modules:
            self._wanted_as_code.add(path)
            try:
                text = self.text(path)
                self._modules[path] = _template(path, text) if may_be_a_template(path) else parsed_module(path, text)
                self.parsed_characters += len(text)
            except Unreadable as error:
                self._modules[path] = error
        module = self._modules[path]
        if isinstance(module, Unreadable):
            raise module
        return module
