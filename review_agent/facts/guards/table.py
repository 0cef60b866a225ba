"""The guards of a route."""

from __future__ import annotations

from collections.abc import Sequence

from review_agent.facts.guards.guard import Guard
from review_agent.facts.routes import Route
from review_agent.flow.fact import Fact


class Guards(Fact):
    def of(self, route: Route) -> Sequence[Guard]:
        """Outermost first."""
        return ()
