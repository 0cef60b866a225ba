"""The kind of rule that holds a change's routes to the team's own policy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable

from review_agent.facts.guards.applied import Applied
from review_agent.facts.guards.changes import RouteChange, RouteChanges, identity
from review_agent.facts.guards.table import Access
from review_agent.facts.routes.views import qualified
from review_agent.model.detection import Detection
from review_agent.model.policy import AccessPolicy, Requirement, is_named
from review_agent.rule.base import Rule
from review_agent.semantic.module import Class
from review_agent.semantic.project import Project

__all__ = [
    "Access",
    "AccessPolicy",
    "PolicyRule",
    "Project",
    "Requirement",
    "RouteChange",
    "RouteChanges",
    "identity",
    "passes",
]


class PolicyRule(Rule, ABC):
    """Sees the routes that a change may affect, on both sides. Whatever it returns counts as new."""

    @abstractmethod
    def check(self, changes: RouteChanges, policy: AccessPolicy) -> Iterable[Detection]: ...


def passes(project: Project, access: Access, name: str) -> bool:
    """Whether the way to a route leads through this guard: by itself, inside another, or as another's base class."""
    guarding = {guard.name for guard in access.guards}
    is_exempt = any(it.lifts for it in access.applied)
    # Middleware is on the way to an exempt route too, and lets it through.
    way = [it for it in access.applied if it.name in guarding or not (is_exempt and it.level == "settings")]
    return any(is_named(each, name) for applied in way for each in _names(project, applied))


def _names(project: Project, applied: Applied) -> list[str]:
    bases = project.ancestors(applied.definition) if isinstance(applied.definition, Class) else ()
    return [applied.name, *applied.called, *(qualified(project, base) for base in bases)]
