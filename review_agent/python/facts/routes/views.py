"""What a registered expression comes down to, and which of a view class's methods answer requests."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from review_agent.python.facts.routes.catalogue import Catalogue, short
from review_agent.python.facts.routes.framework import VERBS, Action, Framework
from review_agent.python.facts.routes.route import Layer, LayerKind
from review_agent.python.facts.routes.terms import Reader, Term
from review_agent.python.index.project import Project
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import dotted, last_name

_AS_VIEW = "as_view"
_DEEPEST = 8


class View(NamedTuple):
    target: Function | Class | str
    """A string names one from outside the project."""
    layers: tuple[Layer, ...] = ()
    made: Term | None = None
    """The `as_view` call."""
    inherited: frozenset[str] = frozenset()
    """The handlers that a class has from its framework."""

    def has(self, project: Project, action: str) -> bool:
        return action in self.inherited or self.method(project, action) is not None

    def method(self, project: Project, action: str) -> Function | None:
        found = project.class_member(self.target, action) if isinstance(self.target, Class) else None
        if found and not isinstance(found, Function) and isinstance(self.target, Class):
            alias = Reader(project).setting(self.target, action)  # `put = post`
            found = project.class_member(self.target, dotted(alias.node)) if alias else None
        return found if isinstance(found, Function) else None


def view_of(reader: Reader, catalogue: Catalogue, term: Term, depth: int = 0) -> View | None:
    """None for what is no view, such as `include(...)`."""
    found = reader.resolve(term)
    if isinstance(found, Function | Class):
        return with_inherited(reader.project, catalogue, View(found))
    if isinstance(found, str):
        is_router = found.rpartition(".")[2] in catalogue.same
        return None if is_router else with_inherited(reader.project, catalogue, View(found))
    if not isinstance(found, Term) or depth > _DEEPEST:
        return None
    if isinstance(found.node, ast.Lambda):
        return View("<lambda>")
    if not isinstance(found.node, ast.Call):
        return None
    if isinstance(found.node.func, ast.Attribute) and found.node.func.attr == _AS_VIEW:
        owner = found.at(found.node.func.value)
        if isinstance(reader.resolve(owner), Term):
            return View(layer_of(reader, "view", found).name)  # An object, such as a registry, chooses the view.
        view = view_of(reader, catalogue, owner, depth + 1)
        return view and view._replace(layers=(layer_of(reader, "view", found),), made=found)
    callee = reader.resolve(found.at(found.node.func))
    if isinstance(callee, str) and short(callee) in catalogue.includes:
        return None
    inner = [view for it in reader.arguments(found)[:2] if (view := view_of(reader, catalogue, it, depth + 1))]
    # In `require(is_staff, view)` the view comes last.
    if (inner and not isinstance(callee, Class)) or (inner and not isinstance(inner[-1].target, str)):
        view = next((it for it in reversed(inner) if it.made), inner[-1])
        return view._replace(layers=(layer_of(reader, "wrapper", found), *view.layers))
    if isinstance(callee, Class):
        call = reader.project.class_member(callee, "__call__")
        return View(call) if isinstance(call, Function) else with_inherited(reader.project, catalogue, View(callee))
    return next(filter(None, (view_of(reader, catalogue, it, depth + 1) for it in reader.results(found))), None)


def with_inherited(project: Project, catalogue: Catalogue, view: View) -> View:
    target = view.target
    bases = project.outside_bases(target) if isinstance(target, Class) else [target] if isinstance(target, str) else []
    return view._replace(inherited=frozenset(it for base in bases for it in catalogue.inherited.get(short(base), ())))


def layer_of(reader: Reader, kind: LayerKind, call: Term) -> Layer:
    callee = call.node
    while isinstance(callee, ast.Call):
        callee = callee.func
    found = reader.resolve(call.at(callee))
    name = qualified(reader.project, found) if isinstance(found, Function | Class | str) else last_name(callee)
    return Layer(kind, name, call.module, call.node, call.inside)


def qualified(project: Project, definition: Function | Class | str) -> str:
    """As it is imported: from the outermost folder that is a package."""
    if isinstance(definition, str):
        return definition
    *folders, file = definition.module.path.removesuffix(".py").split("/")
    packages = [at for at in range(len(folders)) if project.layout.file_of("/".join(folders[: at + 1]))]
    start = packages[0] if packages else int(folders[:1] == ["src"])
    return ".".join(part for part in (*folders[start:], file, definition.qualname) if part != "__init__")


def actions_of(reader: Reader, framework: Framework, view: View) -> Iterator[Action]:
    project = reader.project
    table = reader.argument(view.made, "0 actions") if view.made else None
    if table and isinstance(given := reader.resolve(table), Term) and isinstance(given.node, ast.Dict):
        # `as_view({"get": "list"})`
        for key, value in zip(given.node.keys, given.node.values, strict=True):
            if key:
                yield Action(reader.text(given.at(value)), (reader.text(given.at(key)).upper(),))
        return
    methods = {**{verb: verb.upper() for verb in VERBS}, **framework.actions}
    found = [Action(name, tuple(verbs.split())) for name, verbs in methods.items() if view.has(project, name)]
    yield from found or [Action(framework.catch_all if view.has(project, framework.catch_all) else "", ())]


def allowed_methods(reader: Reader, view: View) -> set[str] | None:
    """Those to which the class limits itself."""
    limit = reader.argument(view.made, "http_method_names") if view.made else None
    limit = limit or (reader.setting(view.target, "http_method_names") if isinstance(view.target, Class) else None)
    names = {reader.text(it).upper() for it in reader.elements(limit)} if limit else set()
    return names if names and all(map(str.isalpha, names)) else None
