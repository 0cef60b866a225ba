"""What the routes beside a route have in common."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from review_agent.python.facts.guards.guard import Guard
from review_agent.python.facts.guards.table import Access, Guards
from review_agent.python.facts.routes import Route, Routes
from review_agent.python.flow.fact import Fact
from review_agent.python.syntax.module import Module

_MOST_ON_A_SIDE = 100
"""Comparing every route with every other would be quadratic in a generated file."""


class Siblings(Fact):
    def of(self, route: Route) -> list[Access]:
        """One route for each other handler in the same file that is reached through the same routers."""
        home = route.view or route.function
        handlers = self._behind(home.module, _way(route)) if home else []
        at = bisect_left(handlers, _line(route), key=_line)
        near = handlers[max(0, at - _MOST_ON_A_SIDE) : at + _MOST_ON_A_SIDE]
        others = (it for it in near if it.handler != route.handler and (it.function or it) is not route.function)
        return [self.engine.fact(Guards).access(it) for it in others]

    def _behind(self, module: Module, way: tuple[object, ...]) -> list[Route]:
        def find() -> list[Route]:
            handlers = {it.function or (it.view, it.action): it for it in self._in(module) if _way(it) == way}
            return sorted(handlers.values(), key=_line)

        return self.project.memo(("routes behind", module, way), find)

    def _in(self, module: Module) -> Sequence[Route]:
        def find() -> list[Route]:
            table = self.engine.fact(Routes)
            routes = [route for definition in module.definitions.values() for route in table.of(definition)]
            return [it for it in routes if (it.view or it.function or it.place).module is module]

        return self.project.memo(("routes in", module), find)


def own_guards(access: Access) -> list[Guard]:
    """Without the hooks and middleware that spare some routes, since which ones cannot be told."""
    return [
        it for it in access.who if it.implies_login or (it.is_conditional and it.level not in ("settings", "router"))
    ]


def _way(route: Route) -> tuple[object, ...]:
    return tuple(layer.node for layer in route.layers if layer.kind in ("router", "mount"))[-2:]


def _line(route: Route) -> int:
    return (route.view or route.function or route.place).node.lineno
