"""The engines of a change in memory, for asking facts."""

from review_agent.python.facts.routes.served import RouteServing
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.knowledge import Knowledge
from review_agent.python.index.project import Project
from review_agent.rule.discovery import discover_libraries
from support.reviewing import workspace_of


def engines_of(base, head):
    workspace = workspace_of(base, head)
    knowledge = Knowledge(discover_libraries(), workspace.settings.team)
    before = Project(workspace.base_files, knowledge.modules)
    after = Project(workspace.head_files, knowledge.modules, before)
    return Engine(before, knowledge, serving=RouteServing), Engine(after, knowledge, serving=RouteServing)


def engine_of(files):
    return engines_of(files, files)[1]


def definition(engine, name):
    """`shop/a.py:Cart.total`, or a bare qualified name in `app.py`."""
    path, _, qualname = name.rpartition(":")
    definitions = engine.project.module(path or "app.py").definitions.values()
    return next(each for each in definitions if each.qualname == qualname)
