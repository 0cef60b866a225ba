"""Both sides of every changed module, for the rules that see them all, without holding every tree at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, overload

from review_agent.python.index.files import Files
from review_agent.python.syntax.module import Module
from review_agent.rule.base import ModulePair
from review_agent.workspace import Workspace


class Pairs(Sequence[ModulePair]):
    """A tree is kept only while a rule holds its pair, or while there is room for it."""

    def __init__(self, workspace: Workspace, parsed: Mapping[str, bool]) -> None:
        self._workspace = workspace
        self._parsed = sorted(parsed.items())

    def __len__(self) -> int:
        return len(self._parsed)

    @overload
    def __getitem__(self, index: int) -> ModulePair: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[ModulePair]: ...
    def __getitem__(self, index: int | slice) -> ModulePair | Sequence[ModulePair]:
        workspace = self._workspace
        if isinstance(index, slice):
            return Pairs(workspace, dict(self._parsed[index]))
        path, has_base = self._parsed[index]
        workspace.make_room()
        file = workspace.scope.entries[path].file
        base = _Deferred(workspace.base_files, file.old_path) if has_base and file.old_path else None
        return ModulePair(file, base, None if file.status == "deleted" else _Deferred(workspace.head_files, path))


class _Deferred(Module):
    """A module that is known to parse. Reading only its text does not parse it."""

    def __init__(self, files: Files, path: str) -> None:
        self.path = path
        self.text = files.text(path)
        self._files = files

    @cached_property
    def _parsed(self) -> Module:
        return self._files.module(self.path)

    def __getattr__(self, name: str) -> Any:
        if name == "_parsed":
            raise AttributeError(name)
        return getattr(self._parsed, name)
