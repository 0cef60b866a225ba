"""Tells the interpreter what the route table knows of a function's parameters."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from review_agent.python.facts.routes.catalogue import short
from review_agent.python.facts.routes.framework import Framework
from review_agent.python.facts.routes.route import Route
from review_agent.python.facts.routes.table import Routes
from review_agent.python.facts.routes.terms import UNREAD, Reader, Term
from review_agent.python.flow import facts
from review_agent.python.flow.facts import Facts
from review_agent.python.flow.handlers import Served, Serving
from review_agent.python.flow.library import expand
from review_agent.python.index.words import lines_with, nodes_on
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import last_name

_MOST_USERS = 3


class RouteServing(Serving):
    def served(self, definition: Function | Class) -> Served | None:
        table = self.engine.fact(Routes)
        routes = table.of(definition)
        if not routes and isinstance(definition, Class):
            # A mixin reads what the routes of the views that use it have matched.
            heirs = [it for it in definition.module.classes if definition in self.project.ancestors(it)[1:]]
            routes = [route for heir in heirs for route in table.of(heir)]
        if not routes:
            return self._as_dependency(table, definition) if isinstance(definition, Function) else None
        handler = table.framework(routes[0].framework).handler
        options = (it for route in routes for layer in route.layers for it in getattr(layer.node, "keywords", ()))
        if handler.html_option and (chosen := [it.value for it in options if it.arg in handler.html_option.split()]):
            handler = handler._replace(returns_html="HTML" in last_name(chosen[-1]))
        if isinstance(definition, Function) and table.catalogue.converting_decorators & {*table.decorators(definition)}:
            handler = handler._replace(converts=True)
        is_open = any(UNREAD in route.pattern for route in routes)
        return Served(handler, _matched(routes), is_open, all(route.is_fixed for route in routes))

    def may_hold_matches(self, attribute: str) -> bool:
        return attribute in self.engine.fact(Routes).catalogue.attributes

    def supplies_principal(self, function: Function, parameter: str) -> bool:
        from review_agent.python.facts.guards.principals import is_supplied_the_principal

        return is_supplied_the_principal(self.engine, function, parameter)

    def _as_dependency(self, table: Routes, function: Function) -> Served | None:
        """A function that a handler depends on has its parameters filled as the handler's are."""
        wanted = function.owner if function.name in ("__init__", "__call__") else function
        if wanted is None or not set(function.parameters) - {"self", "cls"}:
            return None
        for framework in table.catalogue.frameworks:
            if framework.injectors and (users := list(self._dependants(table, framework, wanted, function))):
                routes = [route for user in users[:_MOST_USERS] if user for route in table.of(user)]
                return Served(framework.handler, _matched(routes))
        return None

    def _dependants(
        self, table: Routes, framework: Framework, wanted: Function | Class, function: Function
    ) -> Iterator[Function | None]:
        injectors, reader, found = set(expand(framework.injectors)), Reader(self.project), 0
        words = [name.rpartition(".")[2] + "(" for name in injectors]
        # A factory's inner function is the dependency: `Depends(require("admin"))`.
        name = function.parent.name if function.parent else wanted.name
        for path, text in table.mounts.wiring_files().items():
            lines = set(lines_with(text, name)) if name in text and any(word in text for word in words) else set()
            rows = text.split("\n") if lines else []
            lines = {at for at in lines if any(word in "".join(rows[max(at - 2, 0) : at]) for word in words)}
            module = self.project.module(path) if lines and found < _MOST_USERS else None
            for node, *parents in nodes_on(module.tree, lines) if module else ():
                if module and isinstance(node, ast.Call) and f"{last_name(node)}(" in words:
                    user = module.function_at(node.lineno)
                    call = Term(module, node, user and user.parent)
                    callee = reader.resolve(call.at(node.func))
                    given = reader.argument(call, "0 dependency") or _annotation_of(call, parents)
                    is_injector = isinstance(callee, str) and short(callee) in injectors
                    if is_injector and given and function in self._called(reader, given):
                        found += 1
                        yield user

    def _called(self, reader: Reader, dependency: Term) -> list[object]:
        found = reader.resolve(dependency)
        if isinstance(found, Class):
            return [self.project.class_member(found, "__init__")]
        if isinstance(found, Term) and isinstance(found.node, ast.Call):
            made = reader.resolve(found.at(found.node.func))
            if isinstance(made, Class):
                return [self.project.class_member(made, "__call__")]
            return [reader.resolve(result) for result in reader.results(found)]
        return [found]


def _annotation_of(call: Term, parents: Sequence[ast.AST]) -> Term | None:
    """`Depends()` stands for the parameter's own type."""
    around = parents[0]
    if isinstance(around, ast.Tuple):
        return call.at(around.elts[0])
    if isinstance(around, ast.arguments):
        pairs = [*zip(around.args[::-1], around.defaults[::-1], strict=False)]
        pairs += [(it, default) for it, default in zip(around.kwonlyargs, around.kw_defaults, strict=True) if default]
        return next((call.at(it.annotation) for it, default in pairs if default is call.node and it.annotation), None)
    return None


def _matched(routes: Sequence[Route]) -> dict[str, Facts]:
    """What holds of each placeholder whichever route is taken."""
    found: dict[str, Facts] = {}
    for route in routes:
        for name, learnt in route.parameters.items():
            other = found.get(name, learnt)
            shared = facts.common(other, learnt)
            # A doubt stays unless the other route is known to let something through.
            is_unsure = all(facts.UNSURE in it or it >= facts.SINK_KINDS for it in (other, learnt))
            found[name] = shared | ({facts.UNSURE} & (other | learnt)) if is_unsure else shared
    return found
