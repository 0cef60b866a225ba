"""The route table: which code answers which requests."""

from review_agent.python.facts.routes.route import Layer, Route
from review_agent.python.facts.routes.table import Routes

__all__ = ["Layer", "Route", "Routes"]
