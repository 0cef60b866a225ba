"""What the server's tools do. Each call opens the change anew, and only parsed files are kept between calls."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from review_agent import pipeline
from review_agent.api import Request, open_workspace
from review_agent.errors import InputError
from review_agent.executor.route_table import route_table
from review_agent.executor.steps import execute
from review_agent.fixes.combining import combine
from review_agent.model.review import Finding
from review_agent.report.document import review_to_json
from review_agent.report.routes import table_to_json
from review_agent.semantic.module_cache import ModuleCache
from review_agent.workspace import Workspace

Json = dict[str, Any]
_NOT_FOR_AGENTS = ("plan", "usage", "common_causes", "maintainability", "themes", "coverage")
"""Long, and nothing to act on. `coverage_summary` and `gaps` still say what was checked."""


class Resident:
    def __init__(self) -> None:
        self._modules = ModuleCache()
        self._turn = threading.Lock()

    def review(self, request: Request) -> Json:
        with self._open(request) as workspace:
            review = replace(pipeline.review(workspace), lists_hints=request.hints)
        return {name: value for name, value in review_to_json(review).items() if name not in _NOT_FOR_AGENTS}

    def routes(self, request: Request, prefix: str = "") -> Json:
        with self._open(request) as workspace:
            table = route_table(workspace)
        return table_to_json(replace(table, routes=tuple(it for it in table.routes if it.pattern.startswith(prefix))))

    def fixes(self, request: Request) -> Json:
        with self._open(request) as workspace:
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
                _brief(it)
                | {"reason": reasons.get(it.fingerprint, "there is no checked fix for it"), "advice": it.advice}
                for it in review.findings
                if it not in combined.fixed
            ],
            "gaps": [{"path": gap.path, "reason": gap.reason} for gap in review.gaps],
        }

    @contextmanager
    def _open(self, request: Request) -> Iterator[Workspace]:
        """The SDK runs each call in a thread. Reviews take turns, since they share the parsed files."""
        with self._turn, self._modules.in_use(), open_workspace(request) as workspace:
            yield workspace


def _brief(finding: Finding) -> Json:
    return {"rule": finding.rule, "path": finding.path, "line": finding.line, "fingerprint": finding.fingerprint}
