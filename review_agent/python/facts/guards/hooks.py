"""What is registered on an application or a router to run before its routes."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_agent.python.facts.routes import Route, Routes
from review_agent.python.facts.routes.sites import Site, is_application
from review_agent.python.facts.routes.terms import Term
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.origins import Place
from review_agent.python.index.words import lines_with, nodes_on
from review_agent.python.syntax.module import Function, Module


class Hook(NamedTuple):
    """`@app.before_request`, `app.before_request(check)` or `app.add_middleware(Check)`."""

    name: str
    place: Place
    router: Site | None
    """None if the receiver cannot be traced, as a function's parameter `app` cannot."""
    function: Function | None
    """What it decorates."""
    given: Term | None
    """Or else its first argument."""

    def applies_to(self, route: Route) -> bool:
        nodes = [layer.node for layer in route.layers]
        if self.router is None or self.router.term.node in nodes:
            return True
        return is_application(self.router) and not route.is_mounted


def hooks_named(engine: Engine, *names: str) -> Sequence[Hook]:
    project = engine.project

    def find() -> list[Hook]:
        paths = [path for path in project.holders(*names) if project.role(path) != "example"]
        return [hook for module in filter(None, map(project.module, paths)) for hook in _in(engine, module, names)]

    return project.memo(("hooks", *names), find, [])


def _in(engine: Engine, module: Module, names: Sequence[str]) -> Iterator[Hook]:
    lines = {line for name in names for line in lines_with(module.text, f".{name}")}
    for node, *parents in nodes_on(module.tree, lines):
        if not isinstance(node, ast.Attribute) or node.attr not in names:
            continue
        call = parents[0] if isinstance(parents[0], ast.Call) and parents[0].func is node else None
        decorated = module.definitions.get(parents[bool(call)])
        function = decorated if isinstance(decorated, Function) else None
        inside = function.parent if function else module.function_at(node.lineno)
        given = Term(module, call.args[0], inside) if call and call.args and not function else None
        if function or given:
            router = engine.fact(Routes).sites.router(Term(module, node.value, inside))
            yield Hook(node.attr, Place(module, call or node), router, function, given)
