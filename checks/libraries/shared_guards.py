"""What may protect a view from outside its own definition: a base class, its blueprint, or its router."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from review_agent.rule.tables import NOTHING, Class, Frame, Function, Library, Surround, dotted, last_name

_MOUNTING_FILES = ("main.py", "app.py", "api.py", "router.py", "routes.py", "__init__.py")
_HOOKS = ("before_request", "before_app_request")


def _around(frame: Frame, definition: Function | Class) -> None:
    """Each is a `guard` event, whose detail is a definition or an expression for a rule to judge."""
    view = definition if isinstance(definition, Class) else definition.owner
    guards: list[ast.AST] = []
    if view and any(base.endswith(("View", "ViewSet", "Resource")) for base in frame.project.outside_bases(view)):
        guards += [base.node for base in frame.project.ancestors(view)[1:] if isinstance(base, Class)]
    for decorator in definition.node.decorator_list:
        if isinstance(decorator, ast.Call) and (router := dotted(decorator.func).rpartition(".")[0]):
            guards += _of_router(frame, router)
    for guard in guards:
        frame.emit(Surround(guard), definition.node, NOTHING)


def _of_router(frame: Frame, router: str) -> Iterator[ast.AST]:
    module = frame.module
    if "before_" in module.text:
        hooks = {f"{router}.{hook}" for hook in _HOOKS}
        yield from (it.node for it in module.functions if hooks.intersection(map(dotted, it.node.decorator_list)))
    if "APIRouter" not in module.text:
        return
    for statement in module.tree.body:
        if isinstance(statement, ast.Assign) and dotted(statement.targets[0]) == router:
            yield statement.value
    *folders, file = module.path.split("/")
    name = file.removesuffix(".py")
    for path in ("/".join([*folders[:depth], it]) for depth in range(len(folders) + 1) for it in _MOUNTING_FILES):
        text = frame.project.text(path)
        if "dependencies=" in text and re.search(rf"include_router\(\s*{re.escape(name)}", text):
            mounting = frame.project.module(path)
            calls = (it for it in ast.walk(mounting.tree) if isinstance(it, ast.Call) and it.args) if mounting else ()
            yield from (it for it in calls if last_name(it) == "include_router" and dotted(it.args[0]).startswith(name))


SHARED_GUARDS = Library(modules="", definition=_around)
