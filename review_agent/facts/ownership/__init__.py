"""Which rows a route fetches by an id from the request, and what ties them to whoever asks."""

from review_agent.facts.ownership.fetch import Fetch, GenericViews, QueryForms, Rows, Tie
from review_agent.facts.ownership.table import Ownership, Precedent

__all__ = ["Fetch", "GenericViews", "Ownership", "Precedent", "QueryForms", "Rows", "Tie"]
