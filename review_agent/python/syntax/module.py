"""One parsed Python file and what it defines. Nothing here looks at another file."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

from review_agent.core.detection import Site
from review_agent.core.records import mutable
from review_agent.python.syntax.normalise import normalised

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_DEFINITIONS = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef})
_CLAUSES = frozenset({ast.ExceptHandler, ast.match_case})
_BLOCK_FIELDS = ("body", "handlers", "orelse", "finalbody", "cases")
_BLOCKS = {
    kind: names
    for kind in (ast.Module, *_CLAUSES, *ast.stmt.__subclasses__())
    if (names := [name for name in _BLOCK_FIELDS if name in vars(kind)["_fields"]])
}


@mutable
class Function:
    module: Module
    node: FunctionNode
    qualname: str
    owner: Class | None
    """The class of which it is a method."""
    parent: Function | None
    """The function in which it, or its class, is nested."""

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def first_line(self) -> int:
        return min([self.node.lineno, *(decorator.lineno for decorator in self.node.decorator_list)])

    @property
    def last_line(self) -> int:
        return self.node.end_lineno or self.node.lineno

    @property
    def parameters(self) -> list[str]:
        """The names of those that take one value each."""
        given = self.node.args
        return [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]

    @property
    def defaults(self) -> dict[str, ast.expr]:
        given = self.node.args
        pairs = [*zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1], strict=False)]
        return {it.arg: node for it, node in (*pairs, *zip(given.kwonlyargs, given.kw_defaults, strict=True)) if node}

    @cached_property
    def length(self) -> int:
        """Its statements, without the docstring but with those of the functions inside it."""
        inner = (self.module.definitions.get(it) for it in statements(self.node) if not _is_prose(it))
        return sum(1 + it.length if isinstance(it, Function) else 1 for it in inner)

    def mentions(self, words: frozenset[str]) -> bool:
        """Whether its code has a variable or an attribute of one of these names."""
        if words not in self._mentioned:
            text = "\n".join(self.module.lines[self.node.lineno - 1 : self.last_line])
            nodes = (it for each in self.node.body for it in ast.walk(each)) if any(it in text for it in words) else ()
            self._mentioned[words] = any((getattr(it, "attr", "") or getattr(it, "id", "")) in words for it in nodes)
        return self._mentioned[words]

    @cached_property
    def _mentioned(self) -> dict[frozenset[str], bool]:
        return {}

    @cached_property
    def local_names(self) -> frozenset[str]:
        """Parameters and assigned names, its own and those of the functions around and inside it."""
        if self.parent:
            return self.parent.local_names
        names = set()
        pending: list[Any] = [self.node]
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name:
                if type(node.ctx) is not ast.Load:
                    names.add(node.id)
            elif kind is list:
                pending += node
            elif kind is not ast.Constant and isinstance(node, ast.AST):
                pending += [getattr(node, name, None) for name in node._fields]
                if isinstance(node, ast.arg):
                    names.add(node.arg)
                elif isinstance(node, (ast.ExceptHandler, ast.MatchAs)) and node.name:
                    names.add(node.name)
        return frozenset(names)

    def site(self) -> Site:
        """The `def` line, identified by the function's body and not by its name."""
        code = "\n".join(normalised(statement, self.local_names) for statement in self.node.body)
        return Site(self.module.path, self.node.lineno, self.node.lineno, self.node.col_offset, 0, self.qualname, code)


@mutable
class Class:
    module: Module
    node: ast.ClassDef
    qualname: str
    parent: Function | None

    @property
    def name(self) -> str:
        return self.node.name


Definition = TypeVar("Definition", Function, Class)


class Module:
    is_template = False

    def __init__(self, path: str, text: str, tree: ast.Module) -> None:
        self.path = path
        self.text = text
        self.tree = tree
        self.functions: list[Function] = []
        """Every function and method, nested ones too, in the order of their first lines."""
        self.classes: list[Class] = []
        self.definitions: dict[ast.AST, Function | Class] = {}
        self._collect(tree, "", None, None)

    def _collect(self, block: ast.AST, prefix: str, owner: Class | None, parent: Function | None) -> None:
        for node in statements(block):
            if type(node) not in _DEFINITIONS:
                continue
            if isinstance(node, FunctionNode):
                function = self.definitions[node] = Function(self, node, prefix + node.name, owner, parent)
                self.functions.append(function)
                self._collect(node, function.qualname + ".", None, function)
            elif isinstance(node, ast.ClassDef):
                class_ = self.definitions[node] = Class(self, node, prefix + node.name, parent)
                self.classes.append(class_)
                self._collect(node, class_.qualname + ".", class_, parent)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _first_lines(self) -> list[int]:
        return [function.first_line for function in self.functions]

    def twins_of(self, definition: Definition) -> tuple[Definition, ...]:
        """What other branches of an `if` or a `try` define under the same name."""
        if definition.node.col_offset == 0 or "." in definition.qualname:
            return ()
        alike = (it for it in self.definitions.values() if it.qualname == definition.qualname and it is not definition)
        return tuple(it for it in alike if isinstance(it, type(definition)) and it.node.col_offset)

    def function_at(self, line: int) -> Function | None:
        """The innermost function that holds this line."""
        index = bisect_right(self._first_lines, line)
        function = self.functions[index - 1] if index else None
        while function and function.last_line < line:
            function = function.parent
        return function

    def spelling(self, node: ast.expr | ast.stmt) -> str:
        return ast.unparse(node)

    def site(self, node: ast.expr | ast.stmt | ast.arg) -> Site:
        function = self.function_at(node.lineno)
        return Site(
            self.path,
            node.lineno,
            node.end_lineno or node.lineno,
            node.col_offset,
            node.end_col_offset or 0,
            function.qualname if function else "",
            normalised(node, function.local_names if function else frozenset()),
        )


def statements(block: ast.AST) -> Iterator[ast.stmt]:
    """The statements of one scope in source order, through `if`, `try` and loops but not into definitions."""
    pending = _children(block)
    while pending:
        node = pending.pop()
        kind = type(node)
        if kind not in _CLAUSES:
            yield node
        if kind in _BLOCKS and kind not in _DEFINITIONS:
            pending += _children(node)


def _is_prose(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _children(node: ast.AST) -> list[Any]:
    """Last first."""
    children = []
    for name in _BLOCKS.get(type(node), ()):
        children += getattr(node, name)
    return children[::-1]
