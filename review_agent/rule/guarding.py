"""The API with which a library table says where its framework lets a guard stand."""

from review_agent.python.facts.guards.demands import ALWAYS, SOMETIMES, Demand, Demands, all_of, any_of, only
from review_agent.python.facts.guards.guard import Level
from review_agent.python.facts.guards.hooks import Hook, hooks_named
from review_agent.python.facts.guards.meanings import INPUT, REQUEST, VIEW, Closure, Instance, Meaning
from review_agent.python.facts.guards.principals import kept_on
from review_agent.python.facts.guards.protections import Protection, Protections
from review_agent.python.facts.guards.survey import Survey
from review_agent.python.facts.routes.catalogue import short

__all__ = [
    "ALWAYS",
    "INPUT",
    "REQUEST",
    "SOMETIMES",
    "VIEW",
    "Closure",
    "Demand",
    "Demands",
    "Hook",
    "Instance",
    "Level",
    "Meaning",
    "Protection",
    "Protections",
    "Survey",
    "all_of",
    "any_of",
    "hooks_named",
    "kept_on",
    "only",
    "short",
]
