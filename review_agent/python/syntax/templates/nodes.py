"""What a template is lowered to: one Python function, with a few nodes for what Python has no syntax for."""

from __future__ import annotations

import ast
from functools import cached_property
from typing import Literal

from review_agent.core.records import mutable
from review_agent.python.syntax.module import Module
from review_agent.python.syntax.templates.tokens import Dialect

Position = Literal["text", "attribute", "script string", "script", "handler", "unquoted", "address", "no markup"]
"""Where in a page a value is printed. `address` is the start of a link, where the scheme stands."""


class Variable(ast.Name):
    """A name from the context."""


class Lookup(ast.Attribute):
    """`a.b`: a key, an attribute or an index. In Django, a method is called too."""


class Invocation(ast.Call):
    """A call in Jinja."""


class Filter(ast.Call):
    """`a|name(b)`, with `a` as the first argument."""


class Tag(ast.Call):
    """A tag that is no part of the language's own structure, such as `url` or one of the project's."""


@mutable
class Output(ast.stmt):
    _fields = ("value", "position", "escapes")
    value: ast.expr
    position: Position
    escapes: bool | None
    """Set inside an `autoescape` tag."""


@mutable
class Scope(ast.stmt):
    """Its assignments hold only inside it."""

    _fields = ("names", "body", "is_cached")
    names: list[str]
    body: list[ast.stmt]
    is_cached: bool = False


@mutable
class Block(ast.stmt):
    _fields = ("name", "body")
    name: str
    body: list[ast.stmt]


@mutable
class Include(ast.stmt):
    _fields = ("template", "keywords", "is_isolated", "escapes")
    template: ast.expr
    keywords: list[ast.keyword]
    is_isolated: bool
    escapes: bool | None


@mutable
class Macro(ast.stmt):
    _fields = ("name", "parameters", "body")
    name: str
    parameters: list[ast.keyword]
    """Each with its default."""
    body: list[ast.stmt]


@mutable
class MacroImport(ast.stmt):
    _fields = ("template", "name", "alias")
    template: ast.expr
    name: str
    """Empty for all of the template's macros, under the alias."""
    alias: str


class Template(Module):
    is_template = True

    def __init__(self, path: str, text: str, tree: ast.Module, dialect: Dialect, parent: ast.expr | None) -> None:
        super().__init__(path, text, tree)
        self.dialect = dialect
        self.parent = parent
        """What it extends."""
        self.body = self.functions[0].node.body

    @property
    def has_markup(self) -> bool:
        return self.parent is not None or "</" in self.text or "<input" in self.text or "<img" in self.text

    @cached_property
    def blocks(self) -> list[Block]:
        return [node for node in ast.walk(self.tree) if isinstance(node, Block)]

    @cached_property
    def definitions_of_macros(self) -> list[Macro | MacroImport]:
        return [node for node in ast.walk(self.tree) if isinstance(node, Macro | MacroImport)]

    def spelling(self, node: ast.expr | ast.stmt) -> str:
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        return "\n".join(lines)[node.col_offset :]
