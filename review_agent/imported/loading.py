"""Sort the tools' results into those to pair with the base side and those that are new for being on a changed line."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from posixpath import splitext

from review_agent.core.change import WORKING_TREE
from review_agent.core.detection import Detection
from review_agent.core.imported import Imported
from review_agent.core.words import counted
from review_agent.errors import InputError
from review_agent.imported.runs import Placed, ToolRun
from review_agent.imported.sarif import read_runs
from review_agent.workspace import Workspace

_LONGEST_STATEMENT = 10
"""A result of more lines speaks of a whole function or block, which one edited line does not make new."""
_NO_LINE = "It names no line, and there are no results of the base side to compare it with."
_UNTOUCHED = "The change does not touch this file, so the tool or its settings may be all that differs."


def load_imports(workspace: Workspace, head: Sequence[Path], base: Sequence[Path], checkout: Path) -> None:
    """Gives the workspace the results, and their rules, suppressions and secrets. Raises `InputError`."""
    head_runs, base_runs = (
        [ToolRun(run, path, workspace, checkout, at_base=at_base) for path in paths for run in read_runs(path)]
        for paths, at_base in ((dict.fromkeys(head), False), (dict.fromkeys(base), True))
    )
    tools = dict.fromkeys(run.dialect.name for run in head_runs)
    for run in base_runs:
        if run.dialect.name not in tools:
            raise InputError(
                f"{run.origin} has {run.dialect.name}'s results for the base side, and no --import has them for head. "
                "Pass both, or neither."
            )
    for run in (*base_runs, *head_runs):
        for placed in run.placed:
            workspace.rules[placed.rule.id] = placed.rule
            run.mask_secret(placed)
    imported = workspace.imported = Imported()
    for tool in tools:
        before, after = ([run for run in runs if run.dialect.name == tool] for runs in (base_runs, head_runs))
        _ToolResults(workspace, imported, before, after).sort()
    if workspace.change.head_label == WORKING_TREE:
        imported.notices += filter(None, (_outdated(run, workspace.scope.entries, checkout) for run in head_runs))


def _outdated(run: ToolRun, changed: Iterable[str], checkout: Path) -> str:
    """Only a notice, since `git stash` also renews a file's time."""
    suffixes = {splitext(path)[1] for path in run.seen}
    with suppress(OSError):
        written = run.origin.stat().st_mtime_ns if run.origin.is_file() else None
        for path in changed:
            file = checkout / path
            if written and splitext(path)[1] in suffixes and file.is_file() and file.stat().st_mtime_ns > written:
                return f"{run.origin.name} is older than {path}. If that was edited, run {run.dialect.name} again."
    return ""


class _ToolResults:
    def __init__(self, workspace: Workspace, imported: Imported, base: list[ToolRun], head: list[ToolRun]) -> None:
        self._workspace, self._imported, self._base, self._head = workspace, imported, base, head
        self._changed = {path: entry.file for path, entry in workspace.scope.entries.items()}
        self._old_paths = {file.old_path for file in self._changed.values()}

    def sort(self) -> None:
        # Most results stand in untouched files, where they were. Those files need not be read.
        before = {placed.identity for run in self._base for placed in run.placed}
        for run in self._head:
            self._account_for(run)
            for placed in run.placed:
                if placed.path in self._changed or placed.identity not in before:
                    self._add_head(run, placed)
        for run in self._base:
            for placed in run.placed:
                if placed.path in self._old_paths:
                    self._add_base(run, placed)

    def _account_for(self, run: ToolRun) -> None:
        imported, tool, entries = self._imported, run.dialect.name, self._workspace.scope.entries
        imported.checked += [(path, tool) for path in sorted(run.seen) if path in entries]
        for path, reason in run.failures.items():
            if not path:
                imported.gaps[f"({tool})"] = f"{tool} did not run in full: {run.one_line(reason, path)}"
            elif path in entries and not entries[path].skipped:
                imported.gaps[path] = f"{tool} could not check it: {run.one_line(reason, path)}"
        if run.unplaced:
            example = next((f", such as {run.one_line(it, '')}" for it in run.unplaced if it), "")
            where = f"in no file of the repository{example}"
            imported.notices.append(f"Left out: {counted(len(run.unplaced), 'result')} of {tool} {where}.")

    def _add_head(self, run: ToolRun, placed: Placed) -> None:
        workspace, imported, file = self._workspace, self._imported, self._changed.get(placed.path)
        is_paired = self._has_baseline(placed.path)
        if not (file or is_paired or placed.result.code_flows) or workspace.scope.excluded(placed.path):
            return
        if run.is_stale(placed):
            imported.gaps[placed.path] = (
                f"{run.dialect.name} reports its line {placed.line}, which it does not have, "
                "so the tool ran on another version of it"
            )
            return
        detection = run.detection(placed)
        is_touched = self._is_touched(detection)
        if is_paired:
            imported.head.append(detection if file or is_touched else replace(detection, doubt=_UNTOUCHED))
        elif file and not placed.region and file.status != "added":
            imported.introduced.append(replace(detection, doubt=_NO_LINE))
        elif is_touched:
            imported.introduced.append(detection)
        else:
            return
        # SARIF does not say where the comment is. It is on the result's line or on the one above.
        lines = (line for line in (placed.line, placed.line - 1) if workspace.lines.added(placed.path, line))
        run.register_suppression(placed, next(lines, placed.line))

    def _add_base(self, run: ToolRun, placed: Placed) -> None:
        """A result that the head side's run could not have repeated is not fixed."""
        path = self._workspace.lines.head_path(placed.path)
        file = self._changed.get(path)
        is_comparable = (file and file.status == "deleted") or any(it.may_have_checked(path) for it in self._head)
        if is_comparable and not self._workspace.scope.excluded(placed.path):
            self._imported.base.append(run.detection(placed))
            run.register_suppression(placed, placed.line)

    def _has_baseline(self, path: str) -> bool:
        old_path = self._changed[path].old_path if path in self._changed else path
        return any(old_path is None or run.may_have_checked(old_path) for run in self._base)

    def _is_touched(self, detection: Detection) -> bool:
        site, added = detection.site, self._workspace.lines.added
        last = site.end_line if site.end_line - site.line < _LONGEST_STATEMENT else site.line
        places = [(site.path, line) for line in range(site.line, last + 1)]
        return any(added(*place) for place in (*places, *((step.path, step.line) for step in detection.trace)))
