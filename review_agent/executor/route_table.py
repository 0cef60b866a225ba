"""A change's routes, or all of a tree's, without running any rule."""

from __future__ import annotations

from dataclasses import replace

from review_agent.analyzers.routes import route_rows
from review_agent.core.plan import FileNote
from review_agent.core.routes import RouteTable
from review_agent.errors import Unreadable
from review_agent.limits import deep_recursion
from review_agent.workspace import Workspace


def route_table(workspace: Workspace) -> RouteTable:
    is_whole = workspace.change.whole_tree
    entries = {path: entry for path, entry in sorted(workspace.scope.entries.items()) if entry.analysed}
    with deep_recursion():
        problems = {path: entry.file.problem or _problem(workspace, path) for path, entry in entries.items()}
        readable = [path for path, problem in problems.items() if not problem]
        rows = route_rows(workspace, workspace.flow.route_changes(readable).routes) if readable else []
    mask = workspace.head.masked.words
    gaps = tuple(FileNote(path, mask(problem, [path])) for path, problem in problems.items() if problem)
    return RouteTable(tuple(replace(row, change=None) if is_whole else row for row in rows), gaps, is_whole)


def _problem(workspace: Workspace, path: str) -> str:
    try:
        if workspace.scope.entries[path].file.status != "deleted":
            workspace.head_files.module(path)
    except Unreadable as error:
        return str(error)
    return ""
