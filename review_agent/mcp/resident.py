"""What the server's tools do. Each call opens the change anew, and what is kept between calls is found by content."""

from __future__ import annotations

import gc
import hashlib
import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from review_agent import pipeline
from review_agent.analyzers.python import NOT_IN_CLONE
from review_agent.api import Request, open_workspace
from review_agent.core.change import Snapshot
from review_agent.core.review import Finding
from review_agent.dependencies.kinds import kind_of
from review_agent.errors import InputError, Unreadable
from review_agent.executor.route_table import route_table
from review_agent.executor.steps import execute
from review_agent.fixes.combining import combine
from review_agent.limits import MAX_IMPORT_BYTES
from review_agent.python.syntax.module_cache import ModuleCache
from review_agent.report.document import review_to_json
from review_agent.report.routes import table_to_json
from review_agent.workspace import Workspace

Json = dict[str, Any]
_NOT_FOR_AGENTS = ("plan", "usage", "common_causes", "maintainability", "themes", "coverage")
"""Long, and nothing to act on. `coverage_summary` and `gaps` still say what was checked."""
_ANSWERS_KEPT = 8
_SECONDS_BEFORE_COLLECTING = 2


class Resident:
    def __init__(self) -> None:
        self._modules = ModuleCache()
        self._answers: deque[tuple[object, Json]] = deque(maxlen=_ANSWERS_KEPT)
        self._turn = threading.Lock()

    def review(self, request: Request) -> Json:
        report = self._answer(_review, request)
        return report if request.hints else report | {"hints": []}

    def routes(self, request: Request, prefix: str = "") -> Json:
        table = self._answer(_routes, replace(request, imports=(), base_imports=(), advisories=None))
        return table | {"routes": [row for row in table["routes"] if row["pattern"].startswith(prefix)]}

    def fixes(self, request: Request) -> Json:
        return self._answer(_fixes, request)

    def _answer(self, work: Callable[[Workspace], Json], request: Request) -> Json:
        """The SDK runs each call in a thread. They take turns, since they share the parsed files."""
        # Taken first: a report that is replaced meanwhile must not be known by its new content and its old results.
        reports = list(map(_report_digest, (*request.imports, *request.base_imports)))
        with self._turn, self._modules.in_use(), open_workspace(request) as workspace:
            question = work, _inputs(workspace), reports, _advisories(workspace)
            if answer := next((answer for asked, answer in self._answers if asked == question), None):
                return answer
            answer = work(workspace)
            # A fetch, or more memory, may close a gap without changing any input.
            lacks_files = any(NOT_IN_CLONE in notice for notice in answer.get("notices", ()))
            if not (answer["gaps"] or lacks_files or workspace.head_files.not_in_clone):
                self._answers.append((question, answer))
        _collect_later()
        return answer


def _inputs(workspace: Workspace) -> object:
    """All that an answer depends on. The base's commit stands for every file that the change leaves alone."""
    change = workspace.change
    contents = [_digest(change.head, file.path) for file in change.files]
    labels, outdated = (change.base_label, change.head_label), workspace.imported and workspace.imported.notices
    return labels, change.files, contents, tuple(change.history()), workspace.settings, outdated


def _report_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.sha256(file.read(MAX_IMPORT_BYTES)).hexdigest()
    except OSError:
        return ""  # Opening the workspace names the cause.


def _advisories(workspace: Workspace) -> object:
    """Equal for two calls that would get the same records. The service may have new ones at any time."""
    source = workspace.advisories
    if source is None or not any(map(kind_of, workspace.scope.entries)):
        return None
    if isinstance(source, Path):
        with suppress(OSError):
            files = [source, *(Path(folder, name) for folder, _, names in os.walk(source) for name in names)]
            return {path: (it.st_size, it.st_ctime_ns, it.st_mtime_ns) for path in files for it in [path.stat()]}
    return object()


def _digest(snapshot: Snapshot, path: str) -> str:
    try:
        return hashlib.sha256(snapshot.read(path) or b"").hexdigest()
    except Unreadable as error:
        return str(error)


def _collect_later() -> None:
    """An analysis is full of cycles, and the collector is tuned for a process that ends after one."""
    timer = threading.Timer(_SECONDS_BEFORE_COLLECTING, gc.collect)
    timer.daemon = True
    timer.start()


def _review(workspace: Workspace) -> Json:
    report = review_to_json(replace(pipeline.review(workspace), lists_hints=True))
    return {name: value for name, value in report.items() if name not in _NOT_FOR_AGENTS}


def _routes(workspace: Workspace) -> Json:
    return table_to_json(route_table(workspace))


def _fixes(workspace: Workspace) -> Json:
    review = execute(workspace, pipeline.plan_for(workspace), maintainability=False)
    combined = combine(workspace, review, for_printing=True)
    try:
        patch = combined.patch.decode("utf-8")
    except UnicodeDecodeError:
        raise InputError(
            "A file to be fixed is not in UTF-8, so its patch is not text. Run `review-agent fix`."
        ) from None
    reasons = {finding.fingerprint: reason for finding, reason in combined.declined}
    return {
        "patch": patch,
        "fixed": [_brief(finding) for finding in combined.fixed],
        "left": [
            _brief(it) | {"reason": reasons.get(it.fingerprint, "there is no checked fix for it"), "advice": it.advice}
            for it in review.findings
            if it not in combined.fixed
        ],
        "gaps": [{"path": gap.path, "reason": gap.reason} for gap in review.gaps],
    }


def _brief(finding: Finding) -> Json:
    return {"rule": finding.rule, "path": finding.path, "line": finding.line, "fingerprint": finding.fingerprint}
