"""What the rest of the project says about the code that a fix rewrites."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from review_agent.errors import Unreadable
from review_agent.fixes.edits import Declined
from review_agent.python.index.files import Files
from review_agent.python.index.project import Project, Symbol
from review_agent.python.syntax.module import Function, FunctionNode, Module

_LIBRARIES = ("django", "sqlalchemy", "flask", "fastapi", "rest_framework", "yaml", "requests")
_MOST_FILES = 40
_REQUIREMENTS = r"(?:^|/)(?:pyproject\.toml|setup\.cfg|Pipfile|[\w-]{0,40}requirements[\w/-]{0,80}\.(?:txt|in))$"


class Code(NamedTuple):
    """A node, and the module that it stands in."""

    module: Module
    node: ast.AST

    def at(self, node: ast.AST) -> Code:
        return Code(self.module, node)


class Codebase:
    def __init__(self, files: Files) -> None:
        self.snapshot = files.snapshot
        self.project = Project(files, _LIBRARIES)
        self._parents: dict[Module, dict[ast.AST, ast.AST]] = {}
        self._naming: dict[tuple[str, ...], list[str]] = {}

    def ancestors(self, code: Code) -> Iterator[ast.AST]:
        """The innermost first."""
        if code.module not in self._parents:
            nodes = ast.walk(code.module.tree)
            self._parents[code.module] = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        parents, node = self._parents[code.module], code.node
        while node in parents:
            node = parents[node]
            yield node

    def parent(self, code: Code) -> ast.AST:
        return next(self.ancestors(code))

    def function_of(self, code: Code) -> Function | None:
        node = next((it for it in self.ancestors(code) if isinstance(it, FunctionNode)), None)
        found = code.module.definitions.get(node) if node else None
        return found if isinstance(found, Function) else None

    def resolve(self, code: Code) -> Symbol | None:
        """What a dotted name stands for. A parameter hides a global of its name."""
        root, function = code.node, self.function_of(code)
        while isinstance(root, ast.Attribute):
            root = root.value
        if not isinstance(root, ast.Name) or (function and root.id in function.local_names):
            return None
        assert isinstance(code.node, ast.expr)
        return self.project.resolve(code.module, code.node, function)

    def paths_naming(self, *words: str) -> list[str]:
        if words not in self._naming:
            self._naming[words] = sorted(self.snapshot.search(words))
        return self._naming[words]

    def paths_matching(self, pattern: str, *words: str) -> list[str]:
        """The Python files that hold one of the words, and match the pattern."""
        return [path for path in self.paths_naming(*words) if re.search(pattern, self.project.text(path))]

    def modules(self, paths: Collection[str]) -> list[Module]:
        """Raises `Declined` unless all of them can be read."""
        if len(paths) > _MOST_FILES:
            raise Declined("too many files may depend on the code")
        try:
            return [self.project.files.module(path) for path in paths]
        except Unreadable:
            raise Declined("a file that may depend on the code cannot be read") from None

    def functions_named(self, name: str) -> list[Function]:
        modules = self.modules(self.paths_matching(rf"\bdef {name}\b", name))
        return [function for module in modules for function in module.functions if function.name == name]

    def references(self, function: Function) -> list[Code]:
        """Wherever the function may be meant, outside tests. Raises `Declined` if some may be out of sight."""
        callers = self.project.index.callers(function)
        if not callers.is_whole:
            raise Declined("not every caller of the function can be found")
        return [Code(it.module, it.node) for it in callers.references]

    def call_of(self, reference: Code) -> ast.Call | None:
        parent = self.parent(reference)
        return parent if isinstance(parent, ast.Call) and parent.func is reference.node else None

    def uses_package(self, *names: str) -> bool:
        """Whether the code names one of them, or the project requires it."""
        listed = (self.project.text(path) for path in self.snapshot.paths() if re.search(_REQUIREMENTS, path))
        return bool(self.paths_naming(*names)) or any(re.search(rf"\b(?:{'|'.join(names)})\b", it) for it in listed)


def positional_parameters(function: Function) -> list[str]:
    """As a caller counts them, without `self`."""
    is_static = any(ast.unparse(it) == "staticmethod" for it in function.node.decorator_list)
    names = [it.arg for it in (*function.node.args.posonlyargs, *function.node.args.args)]
    return names[1:] if function.owner and not is_static else names


def bindings_in(scope: ast.AST) -> dict[str, list[ast.AST]]:
    """For each name that is bound in a scope or below it, the parameters and statements that bind it."""
    found: dict[str, list[ast.AST]] = {}
    for parent in ast.walk(scope):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.arg):
                found.setdefault(node.arg, []).append(node)
            elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                found.setdefault(node.id, []).append(parent)
            elif isinstance(node, ast.MatchAs | ast.ExceptHandler) and node.name:
                found.setdefault(node.name, []).append(node)
    return found
