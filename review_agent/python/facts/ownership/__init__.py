"""Which rows a route fetches by an id from the request, and what ties them to whoever asks."""

from review_agent.python.facts.ownership.fetch import Fetch, GenericViews, QueryForms, Rows, Tie
from review_agent.python.facts.ownership.joins import Joins
from review_agent.python.facts.ownership.table import Ownership, Precedent

__all__ = ["Fetch", "GenericViews", "Joins", "Ownership", "Precedent", "QueryForms", "Rows", "Tie"]
