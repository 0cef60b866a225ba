"""Read a call as a step of a query: of which model, and on what conditions."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from typing import NamedTuple

from review_agent.python.facts.models import Models
from review_agent.python.facts.ownership.fetch import GenericViews, QueryForms, Rows, Subject
from review_agent.python.facts.ownership.recording import Recording
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.library import expand
from review_agent.python.flow.values import Value
from review_agent.python.index.naming import library_name
from review_agent.python.index.project import Variable
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import dotted, last_name

PRIMARY_KEYS = frozenset({"id", "pk"})
_SAME_COLUMN = ("__in", "__exact", "__iexact")


class Condition(NamedTuple):
    column: str
    """As in `owner__id`. Empty if it cannot be read."""
    node: ast.expr
    table: Class | None = None
    """The model that is spelt before the column, as in `Ticket.id == pk`."""
    item: Value | None = None
    """Where the node is a dictionary that is spread, this column's entry."""


class Step(NamedTuple):
    subject: Subject
    source: ast.expr | None
    """The query so far."""
    conditions: list[Condition]
    takes_one: bool = False


class Queries(Fact):
    def names(self, role: str) -> frozenset[str]:
        """What the ORMs' and the generic views' tables list under one of their fields."""

        def collect() -> frozenset[str]:
            tables = [*self.knowledge.providers(QueryForms), *self.knowledge.providers(GenericViews)]
            return frozenset(name for table in tables for name in expand(getattr(table, role, "")))

        return self.project.memo(("query names", role), collect)

    def rows_of(self, value: Value) -> Rows | None:
        return next(filter(None, (forms.rows_of(value) for forms in self.knowledge.providers(QueryForms))), None)

    def step(self, run: Recording, call: ast.Call) -> Step | None:
        name, arguments = last_name(call), call.args
        takes_one = name in self.names("takes_one")
        source = call.func.value if isinstance(call.func, ast.Attribute) else None
        rows = self.rows_of(run[source]) if source else None
        if rows is None and takes_one and arguments and (subject := self._named_first(run, call)) is not None:
            query = arguments[0] if self._is_a_query(run, arguments[0]) else None
            return Step(subject, query, list(self._conditions(run, call, arguments[1:], True)), True)
        if source is None:
            return None
        if rows is None and not self._is_by_its_form(run, call, source):
            return self._of_a_store(run, call, source)
        subject = (rows and rows.model) or self._swappable(run, source)
        is_known = takes_one or name in self.names("narrows")
        is_own = rows and rows.manager and self.project.class_member(rows.manager, name)
        conditions = list(self._conditions(run, call, arguments, takes_one)) if is_known or is_own else []
        return Step(subject, source, conditions, takes_one or bool(is_own))

    def _is_a_query(self, run: Recording, node: ast.expr) -> bool:
        """As `user.tickets` may be, and not only a model, as `self.model` is."""
        return bool(self.rows_of(run[node])) or not (isinstance(run[node].type, Class) or self._swappable(run, node))

    def _named_first(self, run: Recording, call: ast.Call) -> Subject | None:
        """As in `get_object_or_404(Ticket, pk=pk)` and `session.get(Ticket, pk)`."""
        first = run[call.args[0]]
        if isinstance(first.type, Class):
            return first.type if self.engine.fact(Models).orm_of(first.type) else None
        if rows := self.rows_of(first):
            return rows.model or self._swappable(run, call.args[0])
        return self._swappable(run, call.args[0]) if last_name(call).endswith("404") else None

    def _is_by_its_form(self, run: Recording, call: ast.Call, source: ast.expr) -> bool:
        """Whether a method of something unknown, as in `user.tickets.get(pk=pk)`, is a query's."""
        name = last_name(call)
        if run[source].type is not None or run[source].is_remote:
            return False
        if name in self.names("narrows"):
            return bool(call.keywords) or any(isinstance(it, ast.Compare) for it in call.args)
        return name in self.names("takes_one") and not call.args and bool(call.keywords)

    def _swappable(self, run: Recording, node: ast.expr) -> Subject:
        """The function that gives the model at the start of a chain: `get_image_model().objects.all()`."""
        while True:
            callee = node.func if isinstance(node, ast.Call) and not node.args and not node.keywords else None
            if isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and dotted(node.value) == "self"):
                return next((self._swappable(run, it) for it in self._assigned(run, node)), "")
            if callee and isinstance(found := self.project.resolve(run.module, callee, run.function), Function | str):
                return found
            if not isinstance(node, ast.Call | ast.Attribute) or isinstance(getattr(node, "func", None), ast.Name):
                return ""
            node = node.func if isinstance(node, ast.Call) else node.value

    def _assigned(self, run: Recording, name: ast.Name | ast.Attribute) -> Iterator[ast.Call]:
        """The calls that a variable is set to, in the function, its class or its module."""
        if isinstance(name, ast.Attribute):
            symbol = run.owner and self.project.class_member(run.owner, name.attr)
        else:
            symbol = self.project.resolve(run.module, name, run.function)
        own = self.project.scope(run.function.node).bindings.get(dotted(name), ()) if run.function else ()
        for statement in symbol.statements if isinstance(symbol, Variable) else own:
            value = getattr(statement, "value", None)
            if isinstance(value, ast.Call) and isinstance(value.func, ast.Name) and not (value.args or value.keywords):
                yield value

    def _of_a_store(self, run: Recording, call: ast.Call, source: ast.expr) -> Step | None:
        """An object from out of sight that is asked by key, as in `reviews.update(key, text)`."""
        name = run[source].name if isinstance(source, ast.Name) and not run[source].origins else ""
        top = name.partition(".")[0]
        if "." not in name or top in self.knowledge.modules or top in sys.stdlib_module_names or not call.args:
            return None
        is_access = any(last_name(call) in self.names(role) for role in ("takes_one", "changes"))
        return Step(name, None, [Condition("id", call.args[0])], True) if is_access else None

    def _conditions(self, run: Recording, call: ast.Call, given: list[ast.expr], by_key: bool) -> Iterator[Condition]:
        for keyword in call.keywords:
            spread = {} if keyword.arg else run[keyword.value].items or {}
            for column, item in spread.items() or [(keyword.arg or "", None)]:
                yield Condition(_without_operator(str(column)), keyword.value, None, item)
        for node in given:
            parts = list(self._parts(run, node))
            is_key = by_key and len(given) == 1 and not call.keywords
            yield from parts or [Condition("id" if is_key else "", node)]

    def _parts(self, run: Recording, node: ast.expr) -> Iterator[Condition]:
        """The conditions inside `Q(a=1) | Q(b=2)`, `and_(Ticket.id == pk, ...)` and `Ticket.id.in_(ids)`."""
        if isinstance(node, ast.Compare):
            for column, other in ((node.left, node.comparators[0]), (node.comparators[0], node.left)):
                if isinstance(column, ast.Attribute) and isinstance(table := run[column.value].type, Class):
                    yield Condition(column.attr, other, table)
        elif isinstance(node, ast.BinOp):
            for side in (node.left, node.right):
                yield from list(self._parts(run, side)) or [Condition("", side)]
        elif isinstance(node, ast.Call):
            column = node.func.value if isinstance(node.func, ast.Attribute) else node.func
            if isinstance(column, ast.Attribute) and isinstance(table := run[column.value].type, Class):
                yield from (Condition(column.attr, it, table) for it in (*node.args, *(k.value for k in node.keywords)))
            elif last_name(node) in ("Q", "and_", "or_"):
                yield from self._conditions(run, node, node.args, False)

    def identifies(self, step: Step, condition: Condition) -> bool:
        """Whether a condition picks out a row, and not all those of one parent or one kind."""
        column, model = condition.column, step.subject
        if condition.table and isinstance(model, Class) and condition.table not in self.project.ancestors(model):
            return False
        if column in PRIMARY_KEYS:
            return True
        field = self.engine.fact(Models).field(model, column) if isinstance(model, Class) and column else None
        if field is None or field.refers_to:
            return False
        return field.is_unique or (step.takes_one and field.kind in ("text", "uuid"))

    def is_relation(self, subject: Subject, column: str, is_a_filter: bool = False) -> bool:
        """Whether a column can say whose a row is. One that cannot be read may."""
        first = column.partition("__")[0]
        if not isinstance(subject, Class) or not first or first.endswith("_id"):
            return first not in PRIMARY_KEYS
        relation = self.engine.fact(Models).relation(subject, first)
        return relation is not None and (not relation.is_many or is_a_filter)

    def is_scoped(self, model: Class) -> bool:
        """Whether a library's manager holds each query of the model to the current tenant."""
        manager = self.project.class_member(model, "objects")
        made = getattr(manager.statements[-1], "value", None) if isinstance(manager, Variable) else None
        if not (isinstance(manager, Variable) and made):
            return False
        return library_name(self.project, manager.module, made) in self.names("scoped_managers")


def _without_operator(column: str) -> str:
    return column.rpartition("__")[0] if column.endswith(_SAME_COLUMN) else column
