"""What each file of a change is, and so which steps may read it."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from functools import cache, cached_property

from review_agent.core.change import Change, ChangedFile, Role
from review_agent.core.plan import FileNote, Tool
from review_agent.core.records import record
from review_agent.errors import Unreadable
from review_agent.planner.live_code import live_files, may_be_live
from review_agent.planner.roles import Roles
from review_agent.planner.templates import ProjectTemplates
from review_agent.settings import Settings
from review_agent.sources.decoding import is_binary, is_python

_ROLE_WORDS = {"test": "test code", "migration": "a migration", "generated": "generated", "vendored": "vendored"}
_ANALYSED = ("source", "example")
_BY_NAME = ("test", "example", "migration")
_EMPTY = "an empty file"


@record
class Entry:
    file: ChangedFile
    role: Role = "source"
    python: bool = False
    skipped: str = ""
    """Why no step reads it."""
    size: int = 0
    is_promoted: bool = False
    """It is source only because a route, a consumer or a task reaches it."""
    template: bool = False
    """A Django or Jinja template of the product, which gets the flow rules."""

    @property
    def analysed(self) -> bool:
        """Whether it gets more than the text rules."""
        return self.python and self.role in _ANALYSED and not self.skipped


class Scope:
    def __init__(self, change: Change, settings: Settings) -> None:
        self.change = change
        self._exclude = settings.exclude
        self._roles = Roles(change.settings_side or change.base, settings.roles)
        self._role = cache(self._roles.of)
        self._templates = ProjectTemplates(change)
        self.entries: dict[str, Entry] = {}
        for file in sorted(change.files, key=lambda file: file.path):
            self.entries[file.path] = self._entry(file)
        # Bundled code already ran, so moving it into the project's own folders introduces nothing.
        self._adopted = {
            old: entry.role
            for entry in self.entries.values()
            if (old := entry.file.old_path) and entry.file.status == "renamed" and self._role(old) == "vendored"
        }
        self._promote_live_code()

    def _promote_live_code(self) -> None:
        named = [path for path, entry in self.entries.items() if entry.python and entry.role in _BY_NAME]
        if paths := [path for path in named if may_be_live(path) and not self._roles.chosen(path)]:
            for path in live_files(self.change, paths, self.role):
                self.entries[path] = replace(self.entries[path], role="source", is_promoted=True)

    def _entry(self, file: ChangedFile) -> Entry:
        if file.kind != "file":
            return Entry(file, skipped="a symbolic link" if file.kind == "symlink" else "a submodule")
        if self.excluded(file.path):
            return Entry(file, skipped="excluded by the settings")
        try:
            data = (self.change.base if file.status == "deleted" else self.change.head).read(file.path) or b""
        except Unreadable:
            data = b"?"  # The step that reads it names the gap.
        if file.status == "added" and not data and not file.problem and not is_python(file.path, data):
            return Entry(file, skipped=_EMPTY)
        if is_binary(file.path, data):
            return Entry(file, skipped="a binary file")
        role = self._roles.of(file.path, (file.path if self.change.whole_tree else file.old_path, data))
        if role in ("generated", "vendored") and file.old_path and self._role(file.old_path) == "source":
            role = "source"  # A new name is a marker that the change itself adds.
        is_template = role in _ANALYSED and self._templates.holds(file, data)
        return Entry(file, role, is_python(file.path, data), size=len(data), template=is_template)

    def excluded(self, path: str) -> bool:
        return self._exclude.match(path)

    def role(self, path: str) -> Role:
        entry = self.entries.get(path)
        return entry.role if entry else self._adopted.get(path) or self._role(path)

    def reviewable(self, path: str) -> bool:
        """Whether a path of either side is source or an example, and is not excluded."""
        return not self.excluded(path) and self.role(path) in _ANALYSED

    def targets(self, tool: Tool) -> tuple[str, ...]:
        """Deleted files count: their code may have moved, and deleting fixes and breaks things."""
        if tool == "generate_report":
            return ()
        everything, flows = tool == "security_check", tool == "performance_check"
        return tuple(
            path
            for path, entry in self.entries.items()
            if entry.analysed or (everything and not entry.skipped) or (flows and entry.template)
        )

    def why_not_analysed(self, path: str) -> str:
        entry = self.entries[path]
        return entry.skipped or (_ROLE_WORDS[entry.role] if entry.python else "not Python")

    @property
    def roles(self) -> tuple[tuple[str, Role], ...]:
        return tuple((path, entry.role) for path, entry in self.entries.items() if not entry.skipped)

    @property
    def skipped(self) -> tuple[FileNote, ...]:
        return tuple(
            FileNote(path, entry.skipped or f"{self.why_not_analysed(path)}, so only the text rules apply")
            for path, entry in self.entries.items()
            if entry.skipped or (entry.python and not entry.analysed and entry.file.status != "deleted")
        )

    @cached_property
    def change_id(self) -> str:
        """Made from content, so that a plan stays good when the same change is committed or reworded."""
        digest = hashlib.sha256()
        for path, entry in self.entries.items():
            if entry.skipped == _EMPTY:
                continue  # A shell creates the file that `plan > FILE` writes to before the plan is made.
            digest.update(ascii((path, entry.file.old_path, entry.file.status)).encode("ascii"))
            for side, name in ((self.change.base, entry.file.old_path), (self.change.head, path)):
                try:
                    data = side.read(name) if name and entry.file.kind == "file" else None
                except Unreadable:
                    data = None
                digest.update(hashlib.sha256((data or b"").replace(b"\r\n", b"\n")).digest())
        return digest.hexdigest()[:24]
