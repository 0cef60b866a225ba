"""The rows that one view fetches."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from review_agent.python.facts.guards.protections import catalogue_of
from review_agent.python.facts.models import Models
from review_agent.python.facts.ownership.fetch import Fetch, Tie
from review_agent.python.facts.ownership.generic_views import GenericView, generic_kind
from review_agent.python.facts.ownership.influences import (
    Asker,
    Evidence,
    Given,
    Influences,
    Link,
    Meeting,
    Row,
    united,
)
from review_agent.python.facts.ownership.queries import Queries
from review_agent.python.facts.ownership.recording import Recording
from review_agent.python.facts.ownership.walk import CONTEXT, Walk, influences_of
from review_agent.python.facts.routes import Route, Routes
from review_agent.python.facts.routes.catalogue import short
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.origins import Place
from review_agent.python.syntax.labels import labels_in
from review_agent.python.syntax.module import Class, Function, statements

_CHANGING_METHODS = frozenset({"PUT", "PATCH", "DELETE"})
_READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_FURTHEST_PARENT = 2
_CONVERSIONS = frozenset({"get", "getlist", "strip", "lower", "upper", "split", "data", "items", "values"})


class Fetches(Fact):
    def routes(self, view: Function | Class) -> Sequence[Route]:
        """With one made up for a decorated function that takes a request, and that nothing in sight calls."""
        routes = self.engine.fact(Routes).of(view)
        if routes or isinstance(view, Class) or view.owner or view.parent:
            return routes
        if not view.node.decorator_list or view.parameters[:1] != ["request"]:
            return ()
        if any(reference.call for reference in self.project.index.callers(view).references):
            return ()
        place = Place(view.module, view.node)
        return [Route("django", "/…", (), view.qualname, view, None, {}, place, is_mounted=False)]

    def of(self, view: Function | Class) -> Sequence[Fetch]:
        """Of a class, what its framework fetches for it. Each handler method is a view of its own."""
        return self.project.memo(("fetches", view), lambda: self._of(view), ())

    def deletion(self, function: Function) -> Place | None:
        """Where a handler deletes something that the request picks."""
        routes = self.routes(function)
        return next(iter(self._in_handler(function, routes).deletions), None) if routes else None

    def _of(self, view: Function | Class) -> list[Fetch]:
        if isinstance(view, Class):
            kind = generic_kind(self.engine, view)
            evidence = GenericView(self.engine, view, *kind).read() if kind else Evidence()
        else:
            evidence = self._in_handler(view, routes) if (routes := self.routes(view)) else Evidence()
        ties = evidence.ties()
        found: dict[object, Fetch] = {}
        for row in (it for it in evidence.rows if it.is_loaded):
            key = min((_spelt(it) for it in row.keys), default="pk")
            fetch = Fetch(
                row.subject, row.place, row.query, key, row.fields, ties.get(row), row.is_changed, row.relation
            )
            if any(
                (it.subject, it.place, bool(it.tie)) == (row.subject, row.place, row in ties) for it in found.values()
            ):
                continue
            first = found.setdefault(
                (row.subject, key), fetch._replace(parent=self._checked_parent(row, ties), is_shown=False)
            )
            found[row.subject, key] = first._replace(
                is_changed=first.is_changed or row.is_changed, is_shown=first.is_shown or row.is_shown
            )
        return list(found.values())

    def _in_handler(self, function: Function, routes: Sequence[Route]) -> Evidence:
        run, evidence = Recording(self.engine, function), Evidence()
        is_seen = bool(self.engine.fact(Routes).of(function))
        variables: dict[str, Influences] = {}
        for name, value in run.parameters.items():
            given = frozenset(Given(it.key) for part in (value, *value.contents()) for it in part.origins)
            is_given = value.is_remote or not (is_seen or name in function.defaults)
            variables[name] = influences_of(run, value) or (given if is_given and name != "self" else CONTEXT)
        walk = Walk(run, evidence, variables).through(function)
        answer = united(map(walk.of, self._answers(function)))
        evidence.links += _told_to_decorators(function, routes, evidence.rows)
        evidence.links += self._left_to_the_class(function, evidence.rows)
        only_reads = all(route.methods and set(route.methods) <= _READING_METHODS for route in routes)
        may_read = any("GET" in route.methods or not route.methods for route in routes)
        for row in evidence.rows:
            row.is_changed |= row.is_assigned_to and (evidence.saves or not only_reads)
            row.is_shown = may_read and row in answer
        if all(route.methods and set(route.methods) <= _CHANGING_METHODS for route in routes):
            last = {name for route in routes for name in list(route.parameters or function.parameters)[-1:]}
            for row in evidence.rows:
                row.is_changed |= not last.isdisjoint(map(_spelt, row.keys))
        return evidence

    def _answers(self, function: Function) -> Iterator[ast.expr]:
        """What it returns, apart from redirects and errors."""
        diversions = catalogue_of(self.knowledge).diversions
        for value in (it.value for it in statements(function.node) if isinstance(it, ast.Return) and it.value):
            callee = (
                self.project.resolve(function.module, value.func, function) if isinstance(value, ast.Call) else None
            )
            if not (isinstance(callee, str) and short(callee) in diversions):
                yield value

    def _left_to_the_class(self, method: Function, rows: Sequence[Row]) -> Iterator[Link]:
        """A handler that goes on to `super().destroy(...)` or `self.get_object()` gets its generic view's tie."""
        fetches_again = rows and method.mentions(self.engine.fact(Queries).names("fetch_method") | {"super"})
        for general in self.of(method.owner) if method.owner and fetches_again else ():
            alike = frozenset(row for row in rows if row.subject == general.subject)
            if general.tie and alike:
                yield Link(Meeting(alike, frozenset({Asker.CONTEXT}), general.tie.place), False)

    def _checked_parent(self, row: Row, ties: dict[Row, Tie]) -> Class | None:
        checked = [it.subject for it, tie in ties.items() if tie.is_sure and it is not row]
        if row in ties or not checked or not isinstance(row.subject, Class):
            return None
        return next((it for it in parents_of(self.engine, row.subject) if it in checked), None)


def _told_to_decorators(function: Function, routes: Sequence[Route], rows: Sequence[Row]) -> Iterator[Link]:
    """A decorator that is given the model or the key's name, as in `@owns(Ticket, "pk")`, can check the row itself."""
    declaring = {layer.node for route in routes for layer in route.layers}
    for node in function.node.decorator_list:
        given = getattr(node, "args", []) + [it.value for it in getattr(node, "keywords", ()) if node not in declaring]
        names = {label for it in given for label in labels_in(it)}
        for row in rows:
            if not names.isdisjoint({getattr(row.subject, "name", ""), *map(_spelt, row.keys)}):
                yield Link(Meeting(frozenset({row}), frozenset({Asker.CONTEXT}), Place(function.module, node)), False)


def parents_of(engine: Engine, model: Class) -> list[Class]:
    """The models that its foreign keys lead to, the nearest first."""
    models, found, level = engine.fact(Models), list[Class](), [model]
    for _ in range(_FURTHEST_PARENT):
        targets = [it.target for each in level for it in models.relations(each) if not it.is_many]
        targets += [it.refers_to for each in level for it in models.fields(each)]
        level = [it for it in dict.fromkeys(targets) if it and it not in found and it is not model]
        found += level
    return found


def _spelt(given: Given) -> str:
    label, path = given.key[0].label, given.key[1:]
    return next((it for it in reversed((label, *path)) if it.isidentifier() and it not in _CONVERSIONS), "id")
