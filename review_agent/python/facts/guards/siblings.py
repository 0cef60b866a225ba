"""What the routes beside a route have in common."""

from __future__ import annotations

from collections.abc import Sequence

from review_agent.python.facts.guards.guard import Guard
from review_agent.python.facts.guards.table import Access, Guards
from review_agent.python.facts.routes import Route, Routes
from review_agent.python.flow.fact import Fact
from review_agent.python.syntax.module import Module


class Siblings(Fact):
    def of(self, route: Route) -> list[Access]:
        """One route for each other handler in the same file that is reached through the same routers."""
        home = route.view or route.function
        routes = self._in(home.module) if home else ()
        near = [it for it in routes if it.handler != route.handler and _way(it) == _way(route)]
        handlers = {it.function or (it.view, it.action): it for it in near}
        handlers.pop(route.function, None)  # type: ignore[arg-type]
        return [self.engine.fact(Guards).access(it) for it in handlers.values()]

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


def _way(route: Route) -> Sequence[object]:
    return [layer.node for layer in route.layers if layer.kind in ("router", "mount")][-2:]
