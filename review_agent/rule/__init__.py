"""The whole API that a rule may use. Library tables use `review_agent.rule.tables`."""

from review_agent.core.detection import Detection, Measure, Mend, Severity, Site, Standing, TraceStep
from review_agent.core.policy import Requirement
from review_agent.core.records import mutable, record
from review_agent.core.thresholds import Thresholds
from review_agent.python.facts.challenges import Challenges
from review_agent.python.facts.concurrency import Concurrency
from review_agent.python.facts.effects import Effects, PassEffects
from review_agent.python.facts.entry_points import HAND_RUN, LIVE, EntryPoint, EntryPoints
from review_agent.python.facts.extents import Extent, Extents
from review_agent.python.facts.guards import Access, Guard, Guards
from review_agent.python.facts.guards.changes import identity
from review_agent.python.facts.guards.losses import Edit, Loss, short_name
from review_agent.python.facts.guards.siblings import Siblings, own_guards
from review_agent.python.facts.model_forms import ModelForm, ModelForms
from review_agent.python.facts.models import ModelField, ModelRelation, Models
from review_agent.python.facts.ownership import Fetch, Joins, Ownership
from review_agent.python.facts.requirements import Requirements
from review_agent.python.facts.routes import Route, Routes
from review_agent.python.facts.serialising import Serialising
from review_agent.python.facts.settings import UNKNOWN_VALUE, Setting, Settings
from review_agent.python.facts.settings.environments import doubt_from_name
from review_agent.python.facts.settings.table import CONDITIONAL, Use
from review_agent.python.facts.stored_text import Column, StoredText
from review_agent.python.flow import facts
from review_agent.python.flow.events import Call, Condition, Enclosing, Event, Loop
from review_agent.python.flow.library import Destination, Sink
from review_agent.python.flow.operations import (
    Bind,
    Comparison,
    Construct,
    Define,
    Invoke,
    ItemComparison,
    Lookup,
    Operation,
    Rebuild,
    Scan,
    Shift,
    Sort,
    Spread,
    Store,
    Walk,
)
from review_agent.python.flow.origins import ELEMENT, OPAQUE, Field, Hop, Origin, Place, Source
from review_agent.python.flow.strings import looks_like_sql
from review_agent.python.flow.values import HOLE, NO_CONSTANT, Modelled, Routine, Size, Value
from review_agent.python.index.naming import library_name
from review_agent.python.syntax import consulting, uses
from review_agent.python.syntax.labels import label_of, labels_in, words, words_in
from review_agent.python.syntax.loop_syntax import (
    always_runs,
    are_alternatives,
    attributes_filtered_on,
    branches_over,
    follows_a_failure,
    reads_only_keys,
)
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module, statements
from review_agent.python.syntax.normalise import normalised
from review_agent.python.syntax.scope import dotted, last_name, targets_of
from review_agent.rule.access import RoutePass, RouteRule, described, handler_site, site_at
from review_agent.rule.base import ChangeRule, ModulePair, ParsedFile, Rule, SyntaxRule, TextFile, TextRule
from review_agent.rule.flow import FlowRule, UnsafeCallRule
from review_agent.rule.injection import InjectionRule
from review_agent.rule.passes import Pass, without_repeats
from review_agent.rule.taint import Taint

__all__ = [
    "CONDITIONAL",
    "ELEMENT",
    "HAND_RUN",
    "HOLE",
    "LIVE",
    "NO_CONSTANT",
    "OPAQUE",
    "UNKNOWN_VALUE",
    "Access",
    "Bind",
    "Call",
    "Challenges",
    "ChangeRule",
    "Class",
    "Column",
    "Comparison",
    "Concurrency",
    "Condition",
    "Construct",
    "Define",
    "Destination",
    "Detection",
    "Edit",
    "Effects",
    "Enclosing",
    "EntryPoint",
    "EntryPoints",
    "Event",
    "Extent",
    "Extents",
    "Fetch",
    "Field",
    "FlowRule",
    "Function",
    "FunctionNode",
    "Guard",
    "Guards",
    "Hop",
    "InjectionRule",
    "Invoke",
    "ItemComparison",
    "Joins",
    "Lookup",
    "Loop",
    "Loss",
    "Measure",
    "Mend",
    "ModelField",
    "ModelForm",
    "ModelForms",
    "ModelRelation",
    "Modelled",
    "Models",
    "Module",
    "ModulePair",
    "Operation",
    "Origin",
    "Ownership",
    "ParsedFile",
    "Pass",
    "PassEffects",
    "Place",
    "Rebuild",
    "Requirement",
    "Requirements",
    "Route",
    "RoutePass",
    "RouteRule",
    "Routes",
    "Routine",
    "Rule",
    "Scan",
    "Serialising",
    "Setting",
    "Settings",
    "Severity",
    "Shift",
    "Siblings",
    "Sink",
    "Site",
    "Size",
    "Sort",
    "Source",
    "Spread",
    "Standing",
    "Store",
    "StoredText",
    "SyntaxRule",
    "Taint",
    "TextFile",
    "TextRule",
    "Thresholds",
    "TraceStep",
    "UnsafeCallRule",
    "Use",
    "Value",
    "Walk",
    "always_runs",
    "are_alternatives",
    "attributes_filtered_on",
    "branches_over",
    "consulting",
    "described",
    "dotted",
    "doubt_from_name",
    "facts",
    "follows_a_failure",
    "handler_site",
    "identity",
    "label_of",
    "labels_in",
    "last_name",
    "library_name",
    "looks_like_sql",
    "mutable",
    "normalised",
    "own_guards",
    "reads_only_keys",
    "record",
    "short_name",
    "site_at",
    "statements",
    "targets_of",
    "uses",
    "without_repeats",
    "words",
    "words_in",
]
