"""The routes that a change adds, removes or guards differently, as rows for the report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from review_agent.analyzers.base import Analyzer, Detected
from review_agent.analyzers.retries import describe
from review_agent.core.routes import GuardRow, RouteRow
from review_agent.planner.scope import Entry
from review_agent.python.facts.guards import Access
from review_agent.python.facts.guards.changes import RouteChange, identity
from review_agent.workspace import Side, Workspace


class RouteAnalyzer(Analyzer):
    def analyse(self, entries: Sequence[Entry], found: Detected) -> None:
        """Nothing yet: a view that moves from one batch of files to another is still the same route."""

    def finish(self, found: Detected) -> None:
        if self.tool != "security_check" or not found.parsed:
            return
        try:
            found.routes += route_rows(self.workspace, self.workspace.flow.route_changes(found.parsed).routes)
        except Exception as error:
            # It decides nothing. The rules on routes fail with it, and name their own gaps.
            found.notices.add(f"The table of routes could not be made: {describe(error)}")


def route_rows(workspace: Workspace, changes: Sequence[RouteChange]) -> list[RouteRow]:
    served = {(it.after.route.pattern, it.after.route.methods, it.after.route.handler) for it in changes if it.after}
    rows = [row for change in changes if change.kind for row in _rows(workspace, change)]
    # A handler that gains a second address is paired twice, and has not lost the first.
    rows = [it for it in rows if it.change != "removed" or (it.pattern, it.methods, it.handler) not in served]
    return sorted(dict.fromkeys(rows), key=lambda it: (it.pattern, it.methods, it.handler, it.change or ""))


def _rows(workspace: Workspace, change: RouteChange) -> Iterator[RouteRow]:
    """A reader thinks in addresses, so a route with a new pattern or method shows as one added and one removed."""
    before, after = change
    old = before and replace(_row(workspace.base, before), change="removed")
    new = after and replace(_row(workspace.head, after), change="added")
    if not (before and after and old and new) or old.pattern != new.pattern or bool(old.methods) != bool(new.methods):
        yield from (row for row in (old, new) if row)
        return
    for row, other in ((old, new), (new, old)):
        if methods := tuple(it for it in row.methods if it not in other.methods):
            yield replace(row, methods=methods)
    common = tuple(it for it in new.methods if it in old.methods)
    # The check on forgery comes and goes with the methods that write.
    was, now = (
        {identity(it) for it in (side.guards if old.methods == new.methods else side.who)} for side in (before, after)
    )
    if was != now and (common or not new.methods):
        yield replace(new, methods=common, change="changed", guards_before=old.guards)


def _row(side: Side, access: Access) -> RouteRow:
    route = access.route
    definition = route.function if route.function and not route.view else route.view
    if route.function and route.view and route.function.owner is route.view:
        definition = route.function
    module, node = (definition.module, definition.node) if definition else (route.place.module, route.place.node)
    places = (route.place, *(layer.place for layer in route.layers))
    pattern = side.masked.words(route.pattern, {place.module.path for place in places})
    guards = tuple(dict.fromkeys(_guard_rows(side, access)))
    return RouteRow(pattern, route.methods, route.handler, module.path, node.lineno, guards, public=access.is_public)


def _guard_rows(side: Side, access: Access) -> Iterator[GuardRow]:
    for guard in access.guards:
        quoted = {place.module.path for place in (guard.place, guard.check) if place}
        demands = tuple(side.masked.words(demand, quoted) for demand in sorted(guard.demands))
        yield GuardRow(guard.kind, guard.name, demands, guard.is_conditional, guard.is_assumed)
