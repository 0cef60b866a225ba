"""The guards and principals that a team's settings name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from review_agent.core.policy import AccessPolicy, is_named
from review_agent.python.facts.guards.demands import Demand, Refusal
from review_agent.python.facts.guards.meanings import Closure, Instance, Meaning
from review_agent.python.facts.guards.protections import Protection
from review_agent.python.facts.routes.views import qualified
from review_agent.python.syntax.module import Class

if TYPE_CHECKING:
    from review_agent.python.facts.guards.paths import Paths


def protection_named(policy: AccessPolicy, name: str) -> Protection | None:
    return next((Protection(it.name, it.kind) for it in policy.guards if is_named(name, it.name)), None)


def note_call(paths: Paths, callee: Meaning) -> bool:
    """For a call inside a handler or another guard. A team's guard refuses there. True if it gives the principal."""
    reading, target = paths.reading, callee.target
    policy = reading.knowledge.access
    if not (policy.guards or policy.principals or policy.required):
        return False
    made = target.class_ if isinstance(target, Instance) else target
    definition = target.function if isinstance(target, Closure) else made if isinstance(made, Class | str) else None
    name = qualified(reading.project, definition) if definition else ""
    reading.called.add(name)
    for guard in policy.guards:
        if is_named(name, guard.name) and guard.kind != "public" and guard.kind != "csrf-exempt":
            paths.refusals += paths.here([Refusal(frozenset({Demand(guard.kind, "")}))])
    return any(is_named(name, it) for it in policy.principals)
