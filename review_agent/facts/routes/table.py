"""The questions that the route table answers."""

from __future__ import annotations

from collections.abc import Sequence

from review_agent.facts.routes.route import Route
from review_agent.flow.fact import Fact
from review_agent.flow.frame import Frame
from review_agent.flow.handlers import _route_of
from review_agent.flow.origins import Place
from review_agent.semantic.module import Class, Function


class Routes(Fact):
    def all(self) -> Sequence[Route]:
        """The whole table. It parses every file that declares a route, and every view."""
        paths = self.project.files.snapshot.search(["route", "get", "post", "request"])
        modules = filter(None, map(self.project.module, paths))
        return [route for module in modules for function in module.functions for route in self.of(function)]

    def of(self, definition: Function | Class) -> Sequence[Route]:
        """The routes that a function answers, or all those of a view class."""
        if isinstance(definition, Class):
            return [
                it for method in definition.module.functions if method.owner is definition for it in self.of(method)
            ]
        found = _route_of(Frame(self.engine, definition.module, definition, 0), definition)
        name = f"{definition.module.path.removesuffix('.py').replace('/', '.')}.{definition.qualname}"
        place = Place(definition.module, definition.node)
        paths = (found.paths or ["/…"]) if found else []
        return [Route("", path, (), name, definition, definition.owner, {}, place, is_mounted=False) for path in paths]
