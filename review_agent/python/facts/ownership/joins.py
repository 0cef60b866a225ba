"""Filters that look like a tie to a parent, and restrict nothing because its table is never joined."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from review_agent.python.facts.models import Models
from review_agent.python.facts.ownership.fetches import parents_of
from review_agent.python.facts.ownership.queries import Queries
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.origins import Place
from review_agent.python.syntax.module import Class
from review_agent.python.syntax.scope import last_name


class IdleFilter(NamedTuple):
    model: Class
    parent: Class
    place: Place


class Joins(Fact):
    def idle_filters(self, query: Place) -> Iterator[IdleFilter]:
        """As the second in `Bed.query.filter(Bed.id == pk).filter(Plot.id == plot.id).one()`.

        Only a query that is one chain of filters is judged, since any other step may join the table.
        """
        names = self.engine.fact(Queries).names
        node, tests = query.node, list[ast.expr]()
        while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            if node.func.attr in names("narrows"):
                tests += node.args
            elif node is not query.node:
                break
            node = node.func.value
        if not tests or last_name(node) != "query":
            return
        selected = node.args if isinstance(node, ast.Call) else [getattr(node, "value", node)]
        model = self._model(query, selected[0]) if len(selected) == 1 else None
        tables = [{self._model(query, it) for it in ast.walk(test)} - {None} for test in tests]
        if model is None or any(len(it) > 1 for it in tables):
            return
        for test in tests:
            column = test.left if isinstance(test, ast.Compare) else None
            parent = self._model(query, column.value) if isinstance(column, ast.Attribute) else None
            if parent and parent not in self.project.ancestors(model) and parent in parents_of(self.engine, model):
                yield IdleFilter(model, parent, Place(query.module, test))

    def _model(self, query: Place, node: ast.AST) -> Class | None:
        is_named = isinstance(node, ast.Name | ast.Attribute)
        found = (
            self.project.resolve(query.module, node, query.function)
            if isinstance(node, ast.expr) and is_named
            else None
        )
        return found if isinstance(found, Class) and self.engine.fact(Models).orm_of(found) else None
