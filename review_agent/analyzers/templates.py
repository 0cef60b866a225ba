"""Run the flow rules on changed templates, and on the views that render them."""

from __future__ import annotations

from collections.abc import Sequence

from review_agent.analyzers.base import Analyzer, Check, Detected
from review_agent.analyzers.flows import detect_flows
from review_agent.core.plan import CATEGORY_OF
from review_agent.errors import Unreadable
from review_agent.planner.scope import Entry
from review_agent.rule import FlowRule


class TemplateAnalyzer(Analyzer):
    """What it finds is put together with the flows of the Python files, when those are finished."""

    def analyse(self, entries: Sequence[Entry], found: Detected) -> None:
        workspace, category = self.workspace, CATEGORY_OF[self.tool]
        rules = [rule for rule in workspace.active(category) if isinstance(rule, FlowRule)]
        paths = [entry.file.path for entry in entries if entry.template and rules and self._is_read(entry, found)]
        if paths:
            detect_flows(workspace, rules, paths, found)
        for path in paths:
            if path not in found.gaps and any(workspace.settings.level(rule, path) != "off" for rule in rules):
                found.checks.append(Check(path, category, as_code=True))

    def _is_read(self, entry: Entry, found: Detected) -> bool:
        try:
            if entry.file.status != "deleted":
                self.workspace.head_files.module(entry.file.path)
        except Unreadable as error:
            found.gaps.setdefault(entry.file.path, str(error))
            return False
        return True
