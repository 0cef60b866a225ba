"""A view whose framework fetches the object: which rows it chooses from, and which hooks test the one chosen."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.python.facts.models import Models
from review_agent.python.facts.ownership.fetch import GenericViews, Subject
from review_agent.python.facts.ownership.influences import (
    Asker,
    Evidence,
    Influences,
    Itself,
    Link,
    Meeting,
    Row,
    meetings_in,
)
from review_agent.python.facts.ownership.queries import PRIMARY_KEYS, Queries
from review_agent.python.facts.ownership.recording import Recording
from review_agent.python.facts.ownership.walk import CONTEXT, Walk, influences_of
from review_agent.python.facts.settings import Settings
from review_agent.python.flow.definitions import symbol_value
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.library import expand
from review_agent.python.flow.origins import Place
from review_agent.python.flow.values import Instance, Value
from review_agent.python.index.project import Symbol, Variable
from review_agent.python.syntax.module import Class, Function


def generic_kind(engine: Engine, view: Class) -> tuple[GenericViews, bool] | None:
    """Its framework's table, and whether it changes the object."""
    bases = engine.project.outside_bases(view)
    for table in engine.knowledge.providers(GenericViews):
        names = {it.rpartition(".")[2] for it in bases if it.partition(".")[0] in table.modules.split()}
        changes = not names.isdisjoint(expand(table.changing))
        if changes or not names.isdisjoint(table.reading.split()):
            return table, changes
    return None


class GenericView:
    def __init__(self, engine: Engine, view: Class, table: GenericViews, changes: bool) -> None:
        self.engine, self.project, self.view, self.table = engine, engine.project, view, table
        self.evidence = Evidence()
        self.place = Place(view.module, ast.copy_location(ast.Name(view.name), view.node))
        self.place.node.end_lineno = view.node.lineno
        key = getattr(self._assigned(table.key_option), "value", "id")
        self.row = Row("", self.place, self.place, frozenset(), frozenset({"id" if key in PRIMARY_KEYS else str(key)}))
        self.row.is_changed = changes

    def read(self) -> Evidence:
        row, table = self.row, self.table
        self.evidence.rows.append(row)
        row.subject = self._declared_model()
        for method in self._methods():
            walk = self._walk(method, self.view)
            if method.name == table.source_method:
                self._choose_from(method, walk)
            elif method.name == table.fetch_method and Itself(row) not in walk.result:
                # It fetches in a way of its own, which is judged as any function is.
                row.is_loaded = False
                for own in (it.row for it in walk.result if isinstance(it, Itself)):
                    own.is_changed |= row.is_changed
                    own.place = self.place
                    self.row = own
            elif method.name in table.tests.split():
                self.evidence.links += [Link(it, True) for it in meetings_in(walk.result)]
        for policy in self._policies():
            self._apply(policy)
        known = (*self.engine.knowledge.modules, "typing", "abc", "object")
        if any(base.partition(".")[0] not in known for base in self.project.outside_bases(self.view)):
            self._tie(Asker.CONTEXT, self.place, False)
        if isinstance(row.subject, Class) and self.engine.fact(Queries).is_scoped(row.subject):
            self._tie(Asker.CONTEXT, self.place, False)
        return self.evidence

    def _assigned(self, name: str) -> ast.expr | None:
        member = self.project.class_member(self.view, name)
        return getattr(member.statements[-1], "value", None) if isinstance(member, Variable) else None

    def _declared_model(self) -> Subject:
        frame = Frame(self.engine, self.view.module, None, 0)
        for member in filter(None, (self.project.class_member(self.view, it) for it in self.table.source.split())):
            value = symbol_value(frame, member, ast.copy_location(ast.Name(""), self.view.node))
            if isinstance(value.type, Class) and self.engine.fact(Models).orm_of(value.type):
                return value.type
            if (rows := self.engine.fact(Queries).rows_of(value)) and rows.model:
                return rows.model
        return ""

    def _methods(self) -> list[Function]:
        """Those that the framework calls for each request, the one that fetches first."""
        names = expand(f"{self.table.fetch_method} {self.table.source_method} {self.table.tests} {self.table.hooks}")
        members = (self.project.class_member(self.view, name) for name in names)
        return [it for it in members if isinstance(it, Function)]

    def _walk(self, method: Function, owner: Class) -> Walk:
        run = Recording(self.engine, method, {name: Value(type=Instance(owner)) for name in method.parameters[:1]})
        variables = {name: influences_of(run, value) for name, value in run.parameters.items()}
        itself: Influences = frozenset({self.row, Itself(self.row)})
        variables |= {**dict.fromkeys(method.parameters[:1], CONTEXT), "self.object": itself}
        if method.name in self.table.given_the_row.split():
            variables[method.parameters[-1]] = itself
        return Walk(run, self.evidence, variables, (), self.row).through(method)

    def _choose_from(self, method: Function, walk: Walk) -> None:
        results = (self.engine.fact(Queries).rows_of(value) for value, _, _ in walk.run.exits)
        self.row.subject = self.row.subject or next((it.model for it in results if it and it.model), "")
        place = Place(method.module, method.node)
        if Asker.PRINCIPAL in walk.result:
            self._tie(Asker.PRINCIPAL, place, True)
        elif walk.result or walk.reads_principal:
            self._tie(Asker.CONTEXT, place, False)

    def _policies(self) -> Iterator[Symbol]:
        for name in self.table.policies.split():
            member = self.project.class_member(self.view, name)
            if isinstance(member, Function | Variable):
                tree = member.node if isinstance(member, Function) else member.statements[-1]
                named = (it for it in ast.walk(tree) if isinstance(it, ast.Name | ast.Attribute))
                yield from filter(None, (self.project.resolve(member.module, it) for it in named))
        for attribute, setting, entry in self.table.default_policies:
            options = None if self._assigned(attribute) else self.engine.fact(Settings).value(setting)
            listed = options.get(entry) if isinstance(options, dict) else None
            for name in (it for it in listed if isinstance(it, str)) if isinstance(listed, list | tuple) else ():
                own = self.project.index.classes_named(name.rpartition(".")[2])
                yield own[0] if own else name

    def _apply(self, policy: Symbol) -> None:
        names = self.project.ancestors(policy) if isinstance(policy, Class) else [policy]
        for name in (it for it in names if isinstance(it, str)):
            is_known = name.partition(".")[0] in self.engine.knowledge.modules or "." not in name
            if name.rpartition(".")[2] in self.table.checking.split() or not is_known:
                self._tie(Asker.CONTEXT, self.place, False)
        for name in self.table.policy_methods.split() if isinstance(policy, Class) else ():
            if isinstance(policy, Class) and isinstance(method := self.project.class_member(policy, name), Function):
                walk = self._walk(method, policy)
                is_sure = any(Asker.PRINCIPAL in it.others for it in meetings_in(walk.result)) and self.row.is_changed
                if walk.reads_principal or meetings_in(walk.result):
                    self._tie(Asker.PRINCIPAL, self.place, is_sure)

    def _tie(self, asker: Asker, place: Place, is_sure: bool) -> None:
        self.evidence.links.append(Link(Meeting(frozenset({self.row}), frozenset({asker}), place), is_sure))
