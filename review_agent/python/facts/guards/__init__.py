"""What a request must satisfy before a route serves it."""

from review_agent.python.facts.guards.guard import Guard, GuardKind
from review_agent.python.facts.guards.table import Access, Guards

__all__ = ["Access", "Guard", "GuardKind", "Guards"]
