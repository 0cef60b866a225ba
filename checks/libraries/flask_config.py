"""What goes into a Flask application's `config`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from posixpath import dirname, join, normpath

from review_agent.rule.tables import (
    Class,
    Configuration,
    Library,
    Module,
    Package,
    Place,
    Project,
    SettingsSource,
    Variable,
    doubt_from_name,
    last_name,
    library_name,
    lines_with,
    nodes_on,
)

_LOADERS = ("from_object", "from_pyfile")
_APPLICATIONS = ("flask.Flask", "quart.Quart", "flask.current_app")
_Step = tuple[Module | Class | tuple[str, ast.expr, Place], bool]


def _configurations(project: Project) -> Iterator[Configuration]:
    """One for each function or module that sets an application up, and each class that it may load."""
    paths = [path for path in project.holders("Flask", "Quart", *_LOADERS) if ".config" in project.text(path)]
    for module in filter(None, map(project.module, paths)):
        by_function: dict[str, list[list[_Step]]] = {}
        for node, *parents in nodes_on(module.tree, set(lines_with(module.text, ".config"))):
            if isinstance(node, ast.Attribute) and node.attr == "config" and _is_an_application(project, module, node):
                function = module.function_at(node.lineno)
                by_function.setdefault(function.name if function else "", []).extend(_steps(project, module, parents))
        for name, steps in by_function.items():
            yield from _combinations(steps, doubt_from_name(name) or doubt_from_name(module.path.rpartition("/")[2]))


def _is_an_application(project: Project, module: Module, config: ast.Attribute) -> bool:
    return library_name(project, module, config.value) in _APPLICATIONS or last_name(config.value) == "app"


def _combinations(steps: list[list[_Step]], doubt: str) -> Iterator[Configuration]:
    """Each step is a list of alternatives."""
    for choice in range(max(map(len, steps), default=0)):
        chosen = [options[min(choice, len(options) - 1)] for options in steps if options]
        loaded = [step for step, _ in chosen if isinstance(step, Module | Class)]
        names = [step.name if isinstance(step, Class) else step.path.rpartition("/")[2] for step in loaded]
        doubts = [doubt, *map(doubt_from_name, names)]
        if not doubt and any(doubts):
            yield Configuration([it for it in chosen if it[0] not in loaded or not doubts[1 + loaded.index(it[0])]])
        yield Configuration(chosen, next(filter(None, doubts), ""))


def _steps(project: Project, module: Module, parents: list[ast.AST]) -> Iterator[list[_Step]]:
    is_conditional = any(isinstance(it, ast.If) and "__name__" not in ast.dump(it.test) for it in parents)
    match parents:
        case [ast.Subscript(_, ast.Constant(str(name))) as target, ast.Assign(targets, value) as statement, *_]:
            if target in targets:
                yield [((name, value, Place(module, statement)), is_conditional)]
        case [ast.Attribute(_, "update" | "from_mapping"), ast.Call() as call, *_]:
            for name, value in _pairs(call):
                yield [((name, value, Place(module, call)), is_conditional)]
        case [ast.Attribute(_, "from_pyfile"), ast.Call(_, [ast.Constant(str(file)), *_]), *_]:
            if other := project.module(normpath(join(dirname(module.path), file))):
                yield [(other, is_conditional)]
        case [ast.Attribute(_, "from_object"), ast.Call(_, [given, *_]), *_]:
            yield [(block, is_conditional) for block in dict.fromkeys(_loaded(project, module, given))]


def _pairs(call: ast.Call) -> Iterator[tuple[str, ast.expr]]:
    for given in call.args:
        if isinstance(given, ast.Dict):
            pairs = zip(given.keys, given.values, strict=True)
            yield from ((str(key.value), value) for key, value in pairs if isinstance(key, ast.Constant))
        elif isinstance(given, ast.Call):
            yield from _pairs(given)
    yield from ((keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg)


def _loaded(project: Project, module: Module, given: ast.expr, depth: int = 3) -> Iterator[Module | Class]:
    """What an argument such as `"config.Production"`, `Config` or `configs[name]` may stand for."""
    for node in ast.walk(given) if depth else ():
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from _named(project, module, node.value.replace(":", "."))
        elif isinstance(node, ast.Name | ast.Attribute):
            function = module.function_at(node.lineno)
            symbol = project.resolve(module, node, function)
            if isinstance(symbol, Class):
                yield symbol
            elif isinstance(symbol, Package) and node is given:
                yield from filter(None, [project.module_of(symbol)])
            elif isinstance(symbol, Variable):
                for value in filter(None, (getattr(statement, "value", None) for statement in symbol.statements)):
                    yield from _loaded(project, symbol.module, value, depth - 1)
            elif function and last_name(node) in function.parameters:
                for default in function.node.args.defaults:
                    yield from _loaded(project, module, default, depth - 1)


def _named(project: Project, near: Module, label: str) -> Iterator[Module | Class]:
    for name, member in ((label, ""), label.rpartition(".")[::2]):
        location = project.layout.locate(near.path, name, 0) if name.replace(".", "").isidentifier() else None
        module = project.module(project.layout.file_of(location)) if location else None
        found = project.lookup(module, member) if module and member else module
        if isinstance(found, Module | Class):
            yield found
            return
        if isinstance(found, Variable) and (value := getattr(found.statements[-1], "value", None)):
            made = project.resolve(found.module, getattr(value, "func", value))
            yield from [made] if isinstance(made, Class) else []
            return


FLASK_CONFIG = Library(
    modules="",
    providers=(
        SettingsSource(
            _configurations, re.compile(r"(?:^|/)config(?:/\w{1,60})?\.py$|\.config\.from_|class \w{0,40}Config\b")
        ),
    ),
)
