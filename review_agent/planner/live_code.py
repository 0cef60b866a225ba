"""Find the files that are named like tests, examples or migrations, and that the running product uses."""

from __future__ import annotations

from collections.abc import Callable, Collection
from posixpath import basename

from review_agent.core.change import COMMON_TEST_FOLDERS, Change, ChangedFile, Role
from review_agent.core.team import TeamKnowledge
from review_agent.limits import deep_recursion
from review_agent.python.facts.entry_points import EntryPoints
from review_agent.python.facts.routes.served import RouteServing
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.knowledge import Knowledge
from review_agent.python.index.files import Files
from review_agent.python.index.project import Project
from review_agent.python.syntax.module import Function, Module
from review_agent.rule.discovery import discover_libraries

_MOST_FUNCTIONS = 30


def may_be_live(path: str) -> bool:
    """Not if it cannot be imported, or if its name and its folder both say that it is a test."""
    *folders, name = path.split("/")
    is_a_test = name.startswith("test_") and any(folder in COMMON_TEST_FOLDERS for folder in folders)
    return name.removesuffix(".py").isidentifier() and not is_a_test and name not in ("conftest.py", "__init__.py")


def live_files(change: Change, paths: Collection[str], role: Callable[[str], Role]) -> list[str]:
    knowledge = Knowledge(discover_libraries(), TeamKnowledge())
    project = Project(Files.of(change, role)[1], knowledge.modules)
    project.holders(*(basename(path).removesuffix(".py") for path in paths))  # One search for all of them.
    entry_points = Engine(project, knowledge, serving=RouteServing).fact(EntryPoints)

    files = {file.path: file for file in change.files}

    def is_live(path: str) -> bool:
        try:
            module = project.module(path) if entry_points.is_part_of_the_product(path) else None
            return module is not None and any(map(entry_points.is_live, _touched(module, files[path])))
        except Exception:
            return True  # Planning must not fail. The step that analyses the file names the gap.

    with deep_recursion():
        return [path for path in paths if is_live(path)]


def _touched(module: Module, file: ChangedFile) -> list[Function]:
    """The functions that the change edits. If it edits none of them, any may use what it does edit."""
    lines = (line for it in file.hunks for line in range(it.new_start - 1, it.new_start + it.new_count + 1))
    edited = [it for it in dict.fromkeys(map(module.function_at, lines)) if it] if file.status == "modified" else []
    return (edited or module.functions)[:_MOST_FUNCTIONS]
