"""A change to a route reaches its view, although nothing calls the one from the other."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator

from review_agent.python.facts.routes import Routes
from review_agent.python.facts.routes.changes import rerouted
from review_agent.python.flow.engine import Engine, Unit
from review_agent.python.syntax.module import Class, Function, Module


def rerouted_lines(engines: tuple[Engine, Engine], old_path: str | None, path: str) -> Iterator[tuple[str, int, bool]]:
    """A path, a line and whether that is at base, for each unit of the views that this file routes differently."""
    base, head = (engine.fact(Routes) for engine in engines)
    for at_base, view in dict.fromkeys(rerouted(base, head, old_path, path)):
        definitions: list[Function | Class] = [view]
        if isinstance(view, Class):
            # Any of its methods may read what the route matched. A base in another file is not told of this route.
            bases = engines[not at_base].project.ancestors(view)
            definitions += [method for method in view.module.functions if method.owner in bases]
        yield from ((it.module.path, it.node.lineno, at_base) for it in definitions)


def routes_of(engine: Engine, unit: Unit) -> set[Hashable]:
    """In a form that compares across versions."""
    routes = () if isinstance(unit, Module) else engine.fact(Routes).of(unit)
    return {(it.pattern, it.methods, *(ast.dump(layer.node) for layer in it.layers)) for it in routes}
