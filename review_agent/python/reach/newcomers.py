"""Added files that untouched code already imports, such as an optional module or one that is put back.

Whoever uses a new function has usually changed too, and is analysed for that reason. These files' users have not.
"""

from __future__ import annotations

from collections.abc import Collection

from review_agent.core.change import Change
from review_agent.python.flow import facts
from review_agent.python.flow.engine import Analysis
from review_agent.python.flow.origins import Source
from review_agent.python.index.project import Project
from review_agent.python.index.words import lines_with

_MOST_FILES = 10


def already_imported(change: Change, head: Project, paths: Collection[str]) -> set[str]:
    added = {file.path for file in change.files if file.status == "added"}
    changed = {file.path for file in change.files}
    candidates = sorted(added.intersection(paths))
    edited = [head.text(path) for path in changed - added if path.endswith(".py")] if candidates else []
    unexplained = [it for it in candidates if not any(any(lines_with(text, _name_of(it))) for text in edited)]
    return {
        path
        for path in unexplained[:_MOST_FILES]
        if any(module.path not in changed for module in head.index.importers(path))
    }


def _name_of(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


def files_of_open_sinks(analysis: Analysis | None) -> set[str]:
    """Where the sinks stand that a function's arguments reach unguarded."""
    return {
        event.place.module.path
        for event in (analysis.summary.events if analysis else ())
        if (kind := event.operation.family[0]) in facts.SINK_KINDS
        and any(
            origin.source is Source.PARAMETER and facts.INDIRECT not in origin.facts
            for origin in event.value.all_origins()
            if not facts.is_safe(origin.facts, kind)
        )
    }
