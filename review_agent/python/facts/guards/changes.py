"""Routes on the two sides of a change, paired, each with its guards."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from review_agent.python.facts.guards.guard import Guard
from review_agent.python.facts.guards.table import Access
from review_agent.python.facts.routes import Route
from review_agent.python.facts.routes.terms import UNREAD
from review_agent.python.flow.engine import Engine
from review_agent.python.syntax.module import Class, Function, Module

Definition = Function | Class


class RouteChange(NamedTuple):
    before: Access | None
    after: Access | None

    @property
    def kind(self) -> Literal["added", "removed", "changed", ""]:
        """Empty if it has the same guards, pattern and methods."""
        if self.before is None or self.after is None:
            return "added" if self.after else "removed"
        old, new = ((it.route[1:3], {identity(guard) for guard in it.guards}) for it in (self.before, self.after))
        return "changed" if old != new else ""


class Sides(NamedTuple):
    base: Engine
    head: Engine
    new_paths: Mapping[str, str]
    """By path at base, for the files that were renamed."""

    def module_at_head(self, module: Module) -> Module | None:
        return self.head.project.module(self.new_paths.get(module.path, module.path))

    def at_head(self, definition: Definition) -> Definition | None:
        return namesake(self.module_at_head(definition.module), definition)

    def at_base(self, definition: Definition) -> Definition | None:
        path = definition.module.path
        old_path = next((old for old, new in self.new_paths.items() if new == path), path)
        return namesake(self.base.project.module(old_path), definition)


class RouteChanges(NamedTuple):
    """The routes that a change may affect. Those whose `kind` is empty kept their guards."""

    sides: Sides
    routes: Sequence[RouteChange]


def identity(guard: Guard) -> Hashable:
    """What stays the same when a guard is moved or renamed."""
    return guard.kind, guard.demands, guard.is_conditional


def namesake(module: Module | None, definition: Definition) -> Definition | None:
    def alike(where: Module) -> list[Definition]:
        every = where.definitions.values()
        return [it for it in every if it.qualname == definition.qualname and isinstance(it, type(definition))]

    if module is None or module is definition.module:
        return definition if module else None
    found, position = alike(module), alike(definition.module).index(definition)
    return found[min(position, len(found) - 1)] if found else None


def paired(base: Sequence[Route], head: Sequence[Route]) -> Iterator[tuple[Route | None, Route | None]]:
    """By pattern and handler, then by either alone, and last by the handler's code."""
    before, after = dict(enumerate(base)), dict(enumerate(head))
    for key in _KEYS:
        waiting: dict[Hashable, list[int]] = {}
        for position, route in before.items() if after else ():
            waiting.setdefault(key(route), []).append(position)
        waiting.pop(None, None)
        for position, route in list(after.items()) if waiting else ():
            if candidates := waiting.get(key(route)):
                yield before.pop(candidates.pop(0)), after.pop(position)
    # One more address for an old handler is judged against the old one.
    known = {route.handler: route for route in base}
    yield from ((route, None) for route in before.values())
    yield from ((None, route) for route in after.values() if route.handler not in known)
    yield from ((known[route.handler], route) for route in after.values() if route.handler in known)


def _address(route: Route) -> Hashable:
    """Without its mounts a pattern such as `/` may stand for many addresses, so its file counts too."""
    return None if UNREAD in route.pattern else (route.pattern, "" if route.is_mounted else route.place.module.path)


def _code(route: Route) -> Hashable:
    function = route.function
    return (function.name, function.site().code) if function and function.length > 1 else None


_KEYS: tuple[Callable[[Route], Hashable], ...] = (
    lambda it: (it.pattern, it.methods, it.handler),
    lambda it: (it.pattern, it.handler),
    lambda it: (it.methods, it.handler),
    lambda it: it.handler,
    lambda it: _address(it) and (_address(it), it.methods),
    lambda it: _address(it) and (_address(it), "GET" in it.methods or not it.methods),
    _code,
)
