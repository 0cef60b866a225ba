"""The kind of rule that compares routes and their guards between the two sides of a change."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator

from review_agent.core.detection import Site
from review_agent.core.policy import Requirement
from review_agent.python.facts.guards import Access, Guards
from review_agent.python.facts.guards.activity import Activities, Activity
from review_agent.python.facts.guards.changes import RouteChanges
from review_agent.python.facts.guards.losses import Edit, Loss, edit_behind, losses
from review_agent.python.facts.guards.rewrites import why_not_removed
from review_agent.python.flow.origins import Place
from review_agent.rule.base import Rule
from review_agent.rule.passes import EventIndex, Pass


class RoutePass(Pass):
    """One rule's view of the routes that a change may affect. Facts are those at head."""

    def __init__(self, rule: Rule, changes: RouteChanges) -> None:
        super().__init__(rule, changes.sides.head, EventIndex(()))
        self._changes = changes

    def added(self) -> list[Access]:
        return [after for before, after in self.present() if before is None]

    def present(self) -> list[tuple[Access | None, Access]]:
        """Each route at head, with what it was at base. Those that the settings call public are left out."""
        return [(it.before, it.after) for it in self._changes.routes if it.after and not it.after.is_public]

    def losses(self) -> Iterator[tuple[Access, Loss, Edit]]:
        for before, after in self.present():
            for loss in losses(before, after) if before else ():
                assert before
                edit = edit_behind(loss.guard, before, after, self._changes.sides)
                doubt = loss.doubt or why_not_removed(loss.guard, after, edit, self._changes.sides)
                yield after, loss._replace(doubt=doubt), edit

    def requirements(self) -> tuple[Requirement, ...]:
        """The guards that the team's settings require."""
        return self._changes.sides.head.knowledge.access.required

    def passes(self, access: Access, guard: str, at_base: bool = False) -> bool:
        sides = self._changes.sides
        return (sides.base if at_base else sides.head).fact(Guards).passes(access, guard)

    def activity(self, access: Access, at_base: bool = False) -> Activity:
        sides = self._changes.sides
        return (sides.base if at_base else sides.head).fact(Activities).of(access)


class RouteRule(Rule, ABC):
    """Whatever it reports counts as new."""

    @abstractmethod
    def check(self, run: RoutePass) -> None: ...


def site_at(place: Place, name: str, subject: str) -> Site:
    """The first line of a definition, identified by a name and not by its code."""
    return Site(place.module.path, place.node.lineno, place.node.lineno, function=name, code=f"{subject} {name}")


def handler_site(access: Access, subject: str) -> Site:
    """The handler's `def`, or its class if the handler is inherited."""
    route = access.route
    is_own = route.function and (route.view is None or route.function.owner is route.view)
    home = route.function if is_own else route.view
    if home is None:
        return site_at(route.place, route.handler, subject)
    return site_at(Place(home.module, home.node), home.qualname, subject)


def described(access: Access) -> str:
    """`POST /orders`, or the handler's name where the pattern is not known."""
    route = access.route
    if not route.layers:
        return f"`{'.'.join(route.handler.split('.')[-1 - bool(route.action) :])}`"
    return f"`{' '.join(filter(None, ('|'.join(route.methods), route.pattern)))}`"
