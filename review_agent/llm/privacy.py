"""What a prompt may hold of the change. A secret found in one place is masked in every other."""

from __future__ import annotations

import re
from collections.abc import Iterable

from review_agent.errors import InputError, Unreadable
from review_agent.llm.access import own_keys
from review_agent.workspace import Workspace
from review_agent.workspace.masking import MaskedFiles, redact, without

_SHORTEST_KEY = 8
_ORDINARY_WORD = re.compile(r"[A-Za-z_][a-z_]{0,10}")


class Privacy:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._secrets: set[str] = set()
        self._unusual: set[str] = set()
        self._add({key for key in own_keys() if len(key) >= _SHORTEST_KEY})
        files = [file for file in workspace.change.files if file.kind == "file"]
        self.learn(file.path for file in files)
        self._learn(workspace.base.masked, (file.old_path for file in files if file.old_path))
        self._learn_history()

    def learn(self, paths: Iterable[str]) -> None:
        """Take in the secrets of these files at head. Those of the changed files are known from the start."""
        self._learn(self._workspace.head.masked, paths)

    def _learn(self, files: MaskedFiles, paths: Iterable[str]) -> None:
        for path in paths:
            self._add(files.hidden_in(path))

    def _add(self, secrets: set[str]) -> None:
        self._secrets |= secrets
        self._unusual |= {word for word in secrets if not _ORDINARY_WORD.fullmatch(word)}

    def _learn_history(self) -> None:
        try:
            for passing in self._workspace.change.history():
                version = {passing.path: passing.text}
                self._learn(MaskedFiles(version.__getitem__, self._workspace.redactors), version)
        except (InputError, Unreadable):
            return  # The security step names this as a gap.

    def known(self, text: str, prose: bool = False) -> str:
        """Text that was masked in its own file, without the secrets of the others.

        A password such as `postgres` is left in code and paths, where the same word is a name.
        """
        return without(text, self._secrets if prose else self._unusual).encode("utf-8", "replace").decode("utf-8")

    def text(self, text: str, prose: bool = False) -> str:
        """Text from outside the files: a description, the team's guidance, a server's message."""
        return self.known(redact(self._workspace.redactors, text), prose)

    def code(self, text: str) -> str:
        """Python, in which `password = name` holds no secret."""
        return self.known(redact(self._workspace.redactors, text, "example.py"))

    def lines(self, path: str, *, base: bool = False) -> list[str]:
        """A file as a model may see it. Empty for one that the settings exclude."""
        if self._workspace.scope.excluded(path):
            return []
        side = self._workspace.base if base else self._workspace.head
        text = self.known(side.masked.text(path)).removesuffix("\n")
        return [line.removesuffix("\r") for line in text.split("\n")] if text else []
