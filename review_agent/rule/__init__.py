"""The whole API that a check may use."""

from review_agent.model.detection import Detection, Measure, Mend, Severity, Site, Standing, TraceStep
from review_agent.model.thresholds import Thresholds
from review_agent.rule.base import ChangeRule, ModulePair, ParsedFile, Rule, SyntaxRule, TextFile, TextRule
from review_agent.semantic.module import Function, FunctionNode, Module, statements
from review_agent.semantic.normalise import normalised

__all__ = [
    "ChangeRule",
    "Detection",
    "Function",
    "FunctionNode",
    "Measure",
    "Mend",
    "Module",
    "ModulePair",
    "ParsedFile",
    "Rule",
    "Severity",
    "Site",
    "Standing",
    "SyntaxRule",
    "TextFile",
    "TextRule",
    "Thresholds",
    "TraceStep",
    "normalised",
    "statements",
]
