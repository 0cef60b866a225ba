"""The API with which a library table says how its framework declares routes."""

from review_agent.python.facts.routes.framework import Action, Declaration, Framework, Mount, Router
from review_agent.python.facts.routes.placeholders import SEGMENT, braces, converter_first, groups, name_first
from review_agent.python.facts.routes.route import Layer
from review_agent.python.facts.routes.terms import Reader, Term
from review_agent.python.facts.routes.views import View

__all__ = [
    "SEGMENT",
    "Action",
    "Declaration",
    "Framework",
    "Layer",
    "Mount",
    "Reader",
    "Router",
    "Term",
    "View",
    "braces",
    "converter_first",
    "groups",
    "name_first",
]
