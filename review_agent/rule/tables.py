"""The whole API that a library table may use."""

from review_agent.core.records import record
from review_agent.python.facts.entry_points import Contract, EventLoops
from review_agent.python.facts.inputs import InputPart
from review_agent.python.facts.model_forms import FormKind
from review_agent.python.facts.models import FieldKind, ModelField, ModelRelation, Models, Orm
from review_agent.python.facts.ownership import GenericViews, QueryForms, Rows
from review_agent.python.facts.routes import Routes
from review_agent.python.facts.serialising import Writers
from review_agent.python.facts.settings import Configuration, Settings, SettingsSource
from review_agent.python.facts.settings.environments import doubt_from_name, is_named_for_production
from review_agent.python.facts.stored_text import Column, TextColumns
from review_agent.python.flow import facts
from review_agent.python.flow.alphabets import facts_for, facts_of_match, facts_without, read_pattern
from review_agent.python.flow.attributes import remote
from review_agent.python.flow.calls import call_method, call_value, dispatch, read_attribute
from review_agent.python.flow.containers import collected, cut_to, element_of, enter_loop, size_of, slice_length
from review_agent.python.flow.definitions import annotated, symbol_value
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.events import Call, Event
from review_agent.python.flow.expressions import path_joined
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.guards import OFF_SITE, about_hosts, verdict
from review_agent.python.flow.handlers import may_be_a_page
from review_agent.python.flow.library import Caches, Check, Destination, Handler, Library, Sink
from review_agent.python.flow.operations import (
    Concerns,
    Cost,
    Effect,
    LocalOperation,
    Operation,
    Rebuild,
    Shift,
    Sort,
)
from review_agent.python.flow.origins import (
    ELEMENT,
    Hop,
    Located,
    Origin,
    Origins,
    Place,
    Root,
    Source,
    about,
    both,
    derive,
    facts_about,
    is_within,
    knowing,
    merge,
    up_to,
    whole_of,
)
from review_agent.python.flow.outside import opaque_call
from review_agent.python.flow.principal import principal
from review_agent.python.flow.special_methods import as_text, special_call
from review_agent.python.flow.stores import mutate
from review_agent.python.flow.strings import concatenate, looks_like_sql, percent_format
from review_agent.python.flow.templates import Extension, ExtensionKind, TemplateLanguage, render, variables_in
from review_agent.python.flow.validators import Trial, doubted
from review_agent.python.flow.values import (
    HOLE,
    NO_CONSTANT,
    NOTHING,
    Instance,
    Modelled,
    Routine,
    Size,
    Value,
    constant,
    join_all,
    made_safe,
    origins_of,
    refined,
    sequence,
)
from review_agent.python.flow.walks import note_walk
from review_agent.python.index.naming import library_name
from review_agent.python.index.project import Package, Project, Variable
from review_agent.python.index.words import lines_with, nodes_on
from review_agent.python.syntax.module import Class, Function, Module
from review_agent.python.syntax.scope import dotted, last_name

__all__ = [
    "ELEMENT",
    "HOLE",
    "NOTHING",
    "NO_CONSTANT",
    "OFF_SITE",
    "Caches",
    "Call",
    "Check",
    "Class",
    "Column",
    "Concerns",
    "Configuration",
    "Contract",
    "Cost",
    "Destination",
    "Effect",
    "Engine",
    "Event",
    "EventLoops",
    "Extension",
    "ExtensionKind",
    "FieldKind",
    "FormKind",
    "Frame",
    "Function",
    "GenericViews",
    "Handler",
    "Hop",
    "InputPart",
    "Instance",
    "Library",
    "LocalOperation",
    "Located",
    "ModelField",
    "ModelRelation",
    "Modelled",
    "Models",
    "Module",
    "Operation",
    "Origin",
    "Origins",
    "Orm",
    "Package",
    "Place",
    "Project",
    "QueryForms",
    "Rebuild",
    "Root",
    "Routes",
    "Routine",
    "Rows",
    "Settings",
    "SettingsSource",
    "Shift",
    "Sink",
    "Size",
    "Sort",
    "Source",
    "TemplateLanguage",
    "TextColumns",
    "Trial",
    "Value",
    "Variable",
    "Writers",
    "about",
    "about_hosts",
    "annotated",
    "as_text",
    "both",
    "call_method",
    "call_value",
    "collected",
    "concatenate",
    "constant",
    "cut_to",
    "derive",
    "dispatch",
    "dotted",
    "doubt_from_name",
    "doubted",
    "element_of",
    "enter_loop",
    "facts",
    "facts_about",
    "facts_for",
    "facts_of_match",
    "facts_without",
    "is_named_for_production",
    "is_within",
    "join_all",
    "knowing",
    "last_name",
    "library_name",
    "lines_with",
    "looks_like_sql",
    "made_safe",
    "may_be_a_page",
    "merge",
    "mutate",
    "nodes_on",
    "note_walk",
    "opaque_call",
    "origins_of",
    "path_joined",
    "percent_format",
    "principal",
    "read_attribute",
    "read_pattern",
    "record",
    "refined",
    "remote",
    "render",
    "sequence",
    "size_of",
    "slice_length",
    "special_call",
    "symbol_value",
    "up_to",
    "variables_in",
    "verdict",
    "whole_of",
]
