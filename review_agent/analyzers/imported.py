"""Hand other tools' results to the executor. They were read before the plan was made, so that bad input stops it."""

from __future__ import annotations

from collections.abc import Sequence

from review_agent.analyzers.base import Analyzer, Check, Detected
from review_agent.planner.scope import Entry


class ImportAnalyzer(Analyzer):
    def analyse(self, entries: Sequence[Entry], found: Detected) -> None:
        """Nothing yet: a result may move from one batch of files to another."""

    def finish(self, found: Detected) -> None:
        """Results of any category go into the one step that reads files of every language."""
        imported = self.workspace.imported
        if imported is None or self.tool != "security_check":
            return
        found.base += imported.base
        found.head += imported.head
        found.introduced += imported.introduced
        found.gaps = imported.gaps | found.gaps
        found.notices.update(imported.notices)
        checked = ((path, tool) for path, tool in imported.checked if path not in imported.gaps)
        found.checks += (Check(path, tool, as_code=True, is_tool=True) for path, tool in checked)
