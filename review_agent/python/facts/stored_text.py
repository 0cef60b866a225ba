"""What a model's text column may hold, and who writes it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple, Self

from review_agent.python.facts.entry_points import EntryPoints
from review_agent.python.facts.guards import Guards
from review_agent.python.facts.models import ModelField, Models
from review_agent.python.facts.routes import Routes
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.library import expand
from review_agent.python.flow.origins import Origin
from review_agent.python.index.naming import library_name
from review_agent.python.index.references import Reference
from review_agent.python.index.words import lines_with, nodes_on
from review_agent.python.syntax.labels import words
from review_agent.python.syntax.module import Class, Function, Module
from review_agent.python.syntax.scope import last_name

_MAKES_A_ROW = ("create", "get_or_create", "update_or_create", "update", "acreate")
_MOST_WRITERS = 12
_FURTHEST_CALLER = 2


class Column(str):
    """A fact on an origin: the data was read from this text column."""

    model: Class
    field: ModelField

    def __new__(cls, model: Class, field: ModelField) -> Self:
        column = super().__new__(cls, f"{model.name}.{field.name}")
        column.model, column.field = model, field
        return column


class TextColumns(NamedTuple):
    """What a library table provides: the words in a column's declaration that say what it holds."""

    restricted: str
    """Types and options that keep free text out."""
    addresses: str
    """Types that let only web addresses in."""
    long: str
    editors: str
    """The endings of base classes that write the model which they name, as a form does."""
    administration: str
    """Base classes and calls that put a model into an interface for administrators."""


class StoredText(Fact):
    def column_of(self, origin: Origin) -> Column | None:
        return min((fact for fact in origin.facts if isinstance(fact, Column)), default=None)

    def columns_named(self, name: str) -> list[Column]:
        """For a row whose model is not known. Empty if any model has something else than text under that name."""
        models = self.engine.fact(Models)
        holders = [it for it in models.all() if self.project.class_member(it, name)]
        found = [Column(it, field) for it in holders if (field := models.field(it, name)) and field.kind == "text"]
        return found if len(found) == len(holders) else []

    def is_declared(self, column: Column, kind: str) -> bool:
        """`kind` is a field of `TextColumns`."""
        return not self._declared(column).isdisjoint(self._listed(kind))

    def is_rich(self, column: Column) -> bool:
        """Only its name, or its type's, can say that markup is meant."""
        names = (column.field.name, last_name(column.field.place.node))
        return any(
            word in ("html", "rich", "rendered", "svg", "markup", "css", "js") for it in names for word in words(it)
        )

    def _declared(self, column: Column) -> set[str]:
        module, node = column.field.place
        parts = (it.arg if isinstance(it, ast.keyword) else last_name(it) for it in ast.walk(node))
        return {
            *filter(None, parts),
            library_name(self.project, module, node).rpartition(".")[2] if isinstance(node, ast.expr) else "",
        }

    def _listed(self, kind: str) -> tuple[str, ...]:
        return tuple(name for it in self.knowledge.providers(TextColumns) for name in expand(getattr(it, kind)))

    def doubt_from_writers(self, column: Column) -> str:
        """Empty if a user may write it, or if nothing is seen to."""

        def decide() -> str:
            verdicts: list[str] = []
            for verdict in self._writers(column):
                if not verdict or len(verdicts) > _MOST_WRITERS:
                    return ""
                verdicts.append(verdict)
            return f"`{column}` is seen to be written only {' or '.join(sorted(set(verdicts)))}." if verdicts else ""

        return self.project.memo(("writers", column.model, column.field.name), decide, "")

    def _writers(self, column: Column) -> Iterator[str]:
        """For each place that writes it, why that is harmless. Empty if it is not."""
        name = column.field.name
        references = self.project.index.callers(column.model).references
        for reference in references:
            yield from self._written_at(reference, name)
        for module in dict.fromkeys((column.model.module, *(it.module for it in references))):
            for node, *parents in nodes_on(module.tree, set(lines_with(module.text, f".{name}"))):
                if isinstance(node, ast.Attribute) and node.attr == name and isinstance(node.ctx, ast.Store):
                    yield self._judged(module, node.lineno, getattr(parents[0], "value", None))

    def _written_at(self, reference: Reference, name: str) -> Iterator[str]:
        module, parents = reference.module, reference.parents
        classes = [it for node in parents if isinstance(it := module.definitions.get(node), Class)]
        bases = [base for it in classes for base in self.project.outside_bases(it)]
        calls = [it for it in parents if isinstance(it, ast.Call)]
        named = (*bases, *(library_name(self.project, module, it) for it in calls[:1]))
        is_the_model = isinstance(parents[0], ast.Assign) and last_name(parents[0].targets[0]) == "model"
        if any(it.endswith(self._listed("administration")) for it in named):
            yield "by administrators"
        elif (
            is_the_model
            and any(it.endswith(self._listed("editors")) for it in bases)
            and self._is_edited(classes[0], name)
        ):
            yield self._by_whom(classes[-1], 0)
        for call in calls:
            if call.func is reference.node or last_name(call) in _MAKES_A_ROW:
                values = (it.value for it in call.keywords if it.arg in (name, None, "defaults"))
                given = [*values, *call.args[:1]] if call.func is reference.node else list(values)
                yield from (self._judged(module, call.lineno, it) for it in given[:1])

    def _is_edited(self, options: Class, name: str) -> bool:
        statements = getattr(self.project.own_member(options, "fields"), "statements", ())
        listed = [getattr(it, "value", None) for it in statements]
        return not listed or any(
            not isinstance(it, ast.List | ast.Tuple) or repr(name) in ast.unparse(it) for it in listed
        )

    def _judged(self, module: Module, line: int, value: ast.expr | None) -> str:
        if isinstance(value, ast.Constant):
            return "with constants"
        function = module.function_at(line)
        if value and function and self._is_cleaned(function, value):
            return "after cleaning"
        return self._by_whom(function, 0) if function else "by the program"

    def _is_cleaned(self, function: Function, value: ast.expr) -> bool:
        """Whether the function's own analysis finds the stored value safe for a page."""
        events = self.engine.analyse(function).events if function.parent is None else ()
        stored = (it.value for it in events if getattr(it.place.node, "value", None) is value and not it.chain)
        if found := next(stored, None):
            return bool(found.data()) and all("html" in origin.facts for origin in found.data())
        name = self.knowledge.canonical(library_name(self.project, function.module, value))
        return "html" in self.knowledge.sanitisers.get(name, ())

    def _by_whom(self, writer: Function | Class, depth: int) -> str:
        if routes := self.engine.fact(Routes).of(writer):
            guards = self.engine.fact(Guards)
            is_closed = all(any(guard.is_for_administrators for guard in guards.of(route)) for route in routes)
            return "by administrators" * is_closed
        if isinstance(writer, Function) and self.engine.fact(EntryPoints).only(writer):
            return "by commands and migrations"
        references = self.project.index.callers(writer).references if depth < _FURTHEST_CALLER else ()
        users = dict.fromkeys(it.function or _class_around(it) for it in references)
        verdicts = [
            self._by_whom(it, depth + 1) if it else "" for it in list(users)[:_MOST_WRITERS] if it is not writer
        ]
        return verdicts[0] if verdicts and all(verdicts) else ""


def _class_around(reference: Reference) -> Class | None:
    found = (reference.module.definitions.get(node) for node in reference.parents)
    return next((it for it in found if isinstance(it, Class)), None)
