"""What a handler reads and writes, which says whether it needs a guard."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from typing import NamedTuple, TypeGuard

from review_agent.python.facts.guards.demands import SAFE_METHODS
from review_agent.python.facts.guards.proofs import proof_in, proof_in_address
from review_agent.python.facts.guards.table import Access
from review_agent.python.facts.guards.vocabulary import words
from review_agent.python.facts.models import Models
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.origins import Place, Source
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import dotted, last_name

_DEPTH = 2
_MOST_HELPERS = 12
_WRITES = frozenset({"save", "asave", "commit", "bulk_create", "bulk_update", "update_or_create"})
_DELETES = frozenset({"delete", "adelete", "rmtree"})
_NO_DATA = frozenset({"cache", "redis", "requests", "client", "cookies"})
_OF_A_SUBMISSION = frozenset(
    {"method", "POST", "FILES", "form", "files", "body", "data", "json", "get_json", "validate_on_submit", "is_valid"}
)


class Activity(NamedTuple):
    writes: Place | None = None
    deletes: Place | None = None
    gives_rows: bool = False
    """Whether what it returns is seen to hold stored data."""
    does_work: bool = False
    """Whether it calls the project's code or a database at all, as a health check or a fixed page does not."""
    proof: str = ""
    """What it reads by which a stranger can prove who they are, such as `password` or `signature`."""
    needs_a_submission: bool = False
    """Whether it looks at the request's method or body."""
    leaves_sight: bool = False
    """Whether it calls into a package of which nothing is known, which may do anything."""
    commands: bool = False
    """Whether it calls a function of the project's and drops the result, which only makes sense for an effect."""
    may_act: bool = False
    """Whether it drops the result of any call that is not a library's, such as `ticket.close()`."""
    holds_no_data: bool = False
    """Whether every answer is a redirect, or a page that is given nothing to show."""
    models: frozenset[Class] = frozenset()
    """Those that it names, or else those that its helpers name."""

    @property
    def may_change_something(self) -> bool:
        return bool(self.writes) or self.may_act or self.leaves_sight


class Activities(Fact):
    def of(self, access: Access) -> Activity:
        route = access.route
        if route.function:
            function = route.function
            found = self.project.memo(("activity", function), lambda: self._of(function))
        else:
            found = self._inherited(access)
        return found._replace(proof=found.proof or proof_in_address(route.parameters))

    def _inherited(self, access: Access) -> Activity:
        """A generic view works on its `model` or `queryset`."""
        route, view = access.route, access.route.view
        has_rows = view and any(self.project.class_member(view, it) for it in ("model", "queryset", "get_queryset"))
        if not view and route.handler.endswith("RedirectView"):
            return Activity(holds_no_data=True)
        if not view or not has_rows:
            return Activity(
                proof="" if not view else proof_in(self.project, self._class_nodes(view)), needs_a_submission=True
            )
        writes = None if set(route.methods) <= SAFE_METHODS else Place(view.module, view.node)
        proof, models = (
            proof_in(self.project, self._class_nodes(view)),
            self._models_in(view, list(ast.walk(view.node))),
        )
        return Activity(writes, None, True, True, proof, needs_a_submission=True, models=models)

    def _class_nodes(self, view: Class) -> list[ast.AST]:
        """Its own code, and the classes that it names, such as its form."""
        nodes = list(ast.walk(view.node))
        return nodes + [node for it in self._named(view, nodes) if isinstance(it, Class) for node in _declared(it)]

    def _named(self, user: Function | Class, nodes: list[ast.AST]) -> Iterator[Function | Class]:
        inside = user if isinstance(user, Function) else None
        for node in nodes:
            if isinstance(node, ast.Attribute) and inside and inside.owner and last_name(node.value) == "self":
                found = self.project.class_member(inside.owner, node.attr)
            elif isinstance(node, ast.Call | ast.Assign):
                found = self.project.resolve(
                    user.module, node.func if isinstance(node, ast.Call) else node.value, inside
                )
            else:
                found = (
                    self.project.resolve(user.module, node.annotation)
                    if isinstance(node, ast.arg) and node.annotation
                    else None
                )
            if isinstance(found, Function | Class):
                yield found

    def _of(self, function: Function) -> Activity:
        own = _nodes(function)
        named = list(dict.fromkeys(self._named(function, own)))
        reached, frontier = {function: own}, [it for it in named if isinstance(it, Function)]
        for _ in range(_DEPTH):
            found = {it: _nodes(it) for it in frontier[:_MOST_HELPERS] if it not in reached}
            reached |= found
            frontier = [
                it for user, nodes in found.items() for it in self._named(user, nodes) if isinstance(it, Function)
            ]
        calls = [Place(it.module, node) for it, nodes in reached.items() for node in nodes if _is_on_data(node)]
        deletes = next((it for it in calls if last_name(it.node) in _DELETES), None)
        writes = deletes or next((it for it in calls if last_name(it.node) in _WRITES), None)
        outermost = function
        while outermost.parent:
            outermost = outermost.parent
        analysis = self.engine.analyse(outermost)
        lines = range(function.first_line, function.last_line + 1)
        events = [it for it in analysis.events if it.entry.node.lineno in lines]
        writes = writes or next((it.place for it in events if it.operation.effect in ("write", "commit")), None)
        is_queried = any(it.operation.effect == "query" for it in events)
        given = analysis.summary.result.all_origins() if outermost is function else ()
        gives_rows = any(it.source is Source.ROW for it in given) or (is_queried and outermost is not function)
        callees = [self.project.resolve(function.module, it.func, function) for it in own if isinstance(it, ast.Call)]
        leaves_sight = any(isinstance(it, str) and not self._is_familiar(it) for it in callees)
        does_work = bool(writes or is_queried or len(reached) > 1) or leaves_sight or any(map(_is_on_an_object, own))
        # A helper that is handed the request may be the one that tests its method.
        helpers = [nodes for it, nodes in reached.items() if writes and writes.function is it]
        read = {it.attr for nodes in (own, *helpers) for it in nodes if isinstance(it, ast.Attribute)}
        is_submitted = not read.isdisjoint(_OF_A_SUBMISSION) or any(
            dotted(it) in ("request.method", "request.POST")
            for nodes in reached.values()
            for it in nodes
            if isinstance(it, ast.Attribute)
        )
        models = next(filter(None, (self._models_in(*each) for each in reached.items())), frozenset[Class]())
        proof = self._proof(function, own, named)
        seen = Activity(writes, deletes, gives_rows, does_work, proof, is_submitted, leaves_sight, models=models)
        return self._with_its_statements(seen, function, own)

    def _proof(self, function: Function, own: list[ast.AST], named: list[Function | Class]) -> str:
        """A form, or the model of a request's body, says what is read."""
        hinted = (it for it in function.node.args.args if isinstance(it.annotation, ast.Name))
        bodies = set(self._named(function, [it for it in hinted if it.arg not in function.defaults]))
        forms = [it for it in named if isinstance(it, Class) and (it in bodies or not self._is_a_table(it))]
        return proof_in(self.project, [*own, *(node for it in forms for node in _declared(it))])

    def _with_its_statements(self, found: Activity, function: Function, own: list[ast.AST]) -> Activity:
        answers = [it.value for it in own if isinstance(it, ast.Return)]
        dropped: list[ast.AST] = [_awaited(it.value) for it in own if isinstance(it, ast.Expr)]
        callees = [
            self.project.resolve(function.module, it.func, function) for it in dropped if isinstance(it, ast.Call)
        ]
        return found._replace(
            commands=any(isinstance(it, Function) for it in callees),
            may_act=any(not isinstance(it, str) for it in callees),
            holds_no_data=bool(answers) and all(it and self._holds_no_data(function, it) for it in answers),
        )

    def _holds_no_data(self, function: Function, answer: ast.expr) -> bool:
        if not isinstance(answer, ast.Call):
            return False
        made = self.project.resolve(function.module, answer.func, function)
        kind = words(made.rpartition(".")[2]) if isinstance(made, str) else frozenset()
        is_fixed = not answer.keywords and all(
            isinstance(it, ast.Constant) or dotted(it) == "request" for it in answer.args
        )
        return "redirect" in kind or ("render" in kind and is_fixed)

    def _models_in(self, user: Function | Class, nodes: list[ast.AST]) -> frozenset[Class]:
        names = (it for it in nodes if isinstance(it, ast.Name | ast.Attribute) and last_name(it)[:1].isupper())
        found = (self.project.resolve(user.module, it, user if isinstance(user, Function) else None) for it in names)
        return frozenset(it for it in found if isinstance(it, Class) and self._is_a_table(it))

    def _is_a_table(self, class_: Class) -> bool:
        return self.engine.fact(Models).orm_of(class_) is not None

    def _is_familiar(self, name: str) -> bool:
        package = name.partition(".")[0]
        return package in self.knowledge.modules or package in sys.stdlib_module_names


def _is_on_an_object(node: ast.AST) -> bool:
    """`self.store.find(key)`"""
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and bool(node.args)


def _nodes(function: Function) -> list[ast.AST]:
    body = function.node.body[ast.get_docstring(function.node) is not None :]
    return [node for part in (function.node.args, *body) for node in ast.walk(part)]


def _declared(class_: Class) -> list[ast.AST]:
    """Its fields, and those that a nested `Meta` lists."""
    parts = [it for it in class_.node.body if isinstance(it, ast.Assign | ast.AnnAssign | ast.ClassDef)]
    return [node for it in (*class_.node.bases, *parts) for node in ast.walk(it)]


def _is_on_data(node: ast.AST) -> TypeGuard[ast.Call]:
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return False
    is_the_browsers = dotted(node.func.value).endswith("request.session")
    return not is_the_browsers and words(last_name(node.func.value)).isdisjoint(_NO_DATA)


def _awaited(node: ast.expr) -> ast.expr:
    return node.value if isinstance(node, ast.Await) else node
