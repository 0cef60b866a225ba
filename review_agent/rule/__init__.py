"""The whole API that a rule may use. Library tables use `review_agent.rule.tables`."""

from review_agent.flow import facts
from review_agent.flow.events import Call, Enclosing, Event, Loop
from review_agent.flow.origins import MARK, Origin, Place
from review_agent.flow.strings import looks_like_sql
from review_agent.flow.values import HOLE, NO_CONSTANT, Modelled, Routine, Size, Value
from review_agent.model.detection import Detection, Measure, Mend, Severity, Site, Standing, TraceStep
from review_agent.model.records import mutable, record
from review_agent.model.regex import regex
from review_agent.model.thresholds import Thresholds
from review_agent.rule.base import ChangeRule, ModulePair, ParsedFile, Rule, SyntaxRule, TextFile, TextRule
from review_agent.rule.flow import FlowRule, InjectionRule, UnsafeCallRule, without_repeats
from review_agent.semantic.module import Function, FunctionNode, Module, statements
from review_agent.semantic.normalise import normalised
from review_agent.semantic.scope import dotted, last_name, targets_of

__all__ = [
    "HOLE",
    "MARK",
    "NO_CONSTANT",
    "Call",
    "ChangeRule",
    "Detection",
    "Enclosing",
    "Event",
    "FlowRule",
    "Function",
    "FunctionNode",
    "InjectionRule",
    "Loop",
    "Measure",
    "Mend",
    "Modelled",
    "Module",
    "ModulePair",
    "Origin",
    "ParsedFile",
    "Place",
    "Routine",
    "Rule",
    "Severity",
    "Site",
    "Size",
    "Standing",
    "SyntaxRule",
    "TextFile",
    "TextRule",
    "Thresholds",
    "TraceStep",
    "UnsafeCallRule",
    "Value",
    "dotted",
    "facts",
    "last_name",
    "looks_like_sql",
    "mutable",
    "normalised",
    "record",
    "regex",
    "statements",
    "targets_of",
    "without_repeats",
]
