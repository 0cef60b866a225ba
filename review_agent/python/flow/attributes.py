"""Reading an attribute of a module, class, instance or library object."""

from __future__ import annotations

import ast
from collections.abc import Callable

from review_agent.python.flow import facts
from review_agent.python.flow.containers import part_of
from review_agent.python.flow.definitions import annotated, field_value, symbol_value
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.handlers import has_fixed_route, request_type, view_attribute
from review_agent.python.flow.origins import Field, Source, derive, named_origin
from review_agent.python.flow.principal import principal
from review_agent.python.flow.values import COLLECTIONS, NOTHING, Instance, Modelled, Routine, Value, constant
from review_agent.python.index.project import Package, Variable
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import last_name

BUILT_IN = COLLECTIONS | {"str", "bytes", "number"}
RECEIVER = ".self"
"""The item under which a bound method holds its receiver."""
_ON_THIS_SITE = frozenset({"redirect", "url"})

Invoke = Callable[[Frame, ast.expr, Value], Value]


def attribute(frame: Frame, value: Value, name: str, node: ast.expr, call_property: Invoke) -> Value:
    if value.items and (stored := value.items.get(f".{name}")):
        return stored
    type_, name, conventions = value.type, Field(name), frame.knowledge.conventions
    if isinstance(type_, str) and name not in conventions["manager"]:
        return _of_library(frame, value, type_, name, node)
    if isinstance(type_, Package):
        symbol = frame.project.member(type_, name)
        return NOTHING if symbol is None and name.startswith("__") else symbol_value(frame, symbol, node)
    if isinstance(type_, Modelled):
        return type_.attribute(frame, value, name, node) or Value(derive(value.origins, name))
    if type_ is None:
        frame.note_read(value, name)
    for model in frame.knowledge.attribute_models:
        if found := model(frame, value, name, node):
            return found
    if isinstance(type_, Instance | Class):
        found = member(frame, value, name, node, call_property)
        return found.with_origins(()) if name.isupper() and not found.is_remote else found
    if (name.isupper() or name in conventions["class attribute"]) and not value.is_remote:
        return NOTHING
    return Value(part_of(frame, value.origins, name, node))


def _of_library(frame: Frame, value: Value, type_: str, name: str, node: ast.expr) -> Value:
    knowledge = frame.knowledge
    qualified = knowledge.canonical(f"{type_}.{name}")
    if qualified in knowledge.sources:
        return remote(frame, qualified, node)
    if qualified in knowledge.principals:
        return principal(frame, node)
    if type_ in knowledge.holdings and (held := knowledge.holdings[type_](frame, value, name, node)):
        return held
    if qualified in knowledge.constants:
        return constant(knowledge.constants[qualified])
    if knowledge.gives.get(qualified) is Source.CONFIGURATION and frame.callee is not node:
        return Value((named_origin(frame.place(node), Source.CONFIGURATION, qualified, facts.HARMLESS),), qualified)
    if qualified in knowledge.sanitisers and value.origins:
        return Value(derive(value.origins, name, knowledge.sanitisers[qualified]))
    is_named = qualified in knowledge.owners or qualified in knowledge.names
    if type_ in BUILT_IN or (value.origins and not is_named) or qualified.count(".") > 7:
        return Value(derive(value.origins, name))
    return Value(derive(value.origins, name), qualified)


def remote(frame: Frame, source: str, node: ast.expr, key: str = "") -> Value:
    learnt = facts.NONE
    if source in frame.knowledge.routed:
        if has_fixed_route(frame):
            return NOTHING
        learnt = _ON_THIS_SITE
    origins = (named_origin(frame.place(node), frame.knowledge.remote_source(source), source, learnt),)
    return Value(derive(origins, key) if key else origins, source if source in frame.knowledge.owners else None)


def member(
    frame: Frame, value: Value, name: str, node: ast.expr, call_property: Invoke, after: Class | None = None
) -> Value:
    """An attribute of a project's class or of its instance. With `after`, as `super()` in that class finds it."""
    is_instance, conventions = isinstance(value.type, Instance), frame.knowledge.conventions
    class_ = value.type.class_ if isinstance(value.type, Instance) else value.type
    assert isinstance(class_, Class)
    if name == "__class__":
        return Value(type=class_)
    symbol = frame.project.class_member(class_, name, after)
    if isinstance(symbol, Function):
        decorators = [last_name(decorator) for decorator in symbol.node.decorator_list]
        if "staticmethod" in decorators or not (is_instance or "classmethod" in decorators):
            return Value(type=Routine.of(symbol))
        receiver = Value(value.origins, class_) if "classmethod" in decorators else value
        method = Value(type=Routine.of(symbol), items={RECEIVER: receiver})
        is_property = any(decorator.endswith(conventions["property"]) for decorator in decorators)
        return call_property(frame, node, method) if is_property else method
    if name in conventions["class attribute"]:
        return NOTHING
    declared = symbol_value(frame, symbol, node) if symbol else None
    if not is_instance:
        return declared or _inherited(frame, value, class_, name, node)
    if isinstance(symbol, Variable) and isinstance(last := symbol.statements[-1], ast.AnnAssign):
        # A declared field, as of a dataclass: its default says nothing about what an instance holds.
        if last.value is None or class_.node.decorator_list:
            declared = annotated(frame, last.annotation, Value(derive(value.origins, name)), symbol.module)
    elif (
        isinstance(symbol, Variable)
        and declared
        and "." in declared.name
        and declared.name not in frame.knowledge.owners
    ):
        # A descriptor from a library, such as a model's column, gives an instance's data.
        is_number = declared.name.endswith(conventions["number field"])
        return Value(derive(value.origins, name, facts.HARMLESS if is_number else facts.NONE))
    origins = value.origins or frame.unknown(node, "object").origins
    return field_value(frame, origins, class_, name, declared) or _inherited(
        frame, value.with_origins(origins), class_, name, node
    )


def _inherited(frame: Frame, value: Value, class_: Class, name: str, node: ast.expr) -> Value:
    knowledge = frame.knowledge
    for base in frame.project.outside_bases(class_):
        base = knowledge.canonical(base)
        qualified = knowledge.canonical(f"{base}.{name}")
        if qualified in knowledge.sources:
            return remote(frame, qualified, node)
        if qualified in knowledge.principals:
            return principal(frame, node)
        if qualified in knowledge.names or qualified in knowledge.owners:
            return Value(derive(value.origins, name), qualified)
    plain = Value(derive(value.origins, name), request_type(frame) if name == "request" else None)
    return view_attribute(frame, class_, name, node, plain)
