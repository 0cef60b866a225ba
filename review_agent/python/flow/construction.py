"""Calling one of the project's classes."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from review_agent.python.flow.attributes import RECEIVER
from review_agent.python.flow.budget import counts_costs
from review_agent.python.flow.definitions import declared_fields, is_enum
from review_agent.python.flow.events import Call
from review_agent.python.flow.facts import VALIDATED
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.invocation import invoke
from review_agent.python.flow.operations import Construct, Spread
from review_agent.python.flow.origins import about, derive
from review_agent.python.flow.outside import emit_sinks, opaque_call
from review_agent.python.flow.summaries import is_telling
from review_agent.python.flow.values import Instance, Routine, Value, bounded, made_safe, origins_of
from review_agent.python.syntax.module import Class, Function


def construct(frame: Frame, call: Call, class_: Class) -> Value:
    if is_enum(frame, class_):
        frame.learn(about(call.first.origins, VALIDATED))
        return made_safe(call.first, VALIDATED)
    instance = Value(type=Instance(class_, is_exact=True))
    bases = [frame.knowledge.canonical(base) for base in frame.project.outside_bases(class_)]
    for base in bases:
        call.name, call.receiver = base, instance
        if (model := frame.knowledge.calls.get(f"{base}.__init__")) and (result := model(frame, call)):
            return result
    call.receiver = None
    if any(base.endswith(("Error", "Exception", "Warning")) for base in bases):
        return instance
    initialiser = frame.project.class_member(class_, "__init__")
    if not isinstance(initialiser, Function):
        if call.more_keywords and call.more_keywords.is_remote:
            frame.emit(Spread(class_), call.node, call.more_keywords, call)
        return _with_fields(frame, call, class_, bases)
    # Fields are known from the class, so `__init__` is run only for an argument that could change a finding.
    if not (counts_costs(frame, initialiser.node) or any(map(is_telling, call.inputs()))):
        return Value(opaque_call(frame, call).origins, instance.type)
    return invoke(frame, call, Routine.of(initialiser), Value(items={RECEIVER: instance}), constructs=True)


def _with_fields(frame: Frame, call: Call, class_: Class, bases: list[str]) -> Value:
    """An instance of a class without an `__init__` of its own, such as a dataclass or a model."""
    for base in bases:
        emit_sinks(frame, call, base)
    declared, spread = declared_fields(frame, class_), call.more_keywords
    fields = {**dict(zip(declared, call.arguments, strict=False)), **call.keywords}
    if spread and spread.is_remote and set(bases) <= {"typing.NamedTuple"}:
        # No library stands behind it that would convert the fields to their annotations.
        fields = {**{name: Value(derive(spread.origins, name)) for name in declared}, **fields}
    if any(value.origins for name, value in call.keywords.items() if "pass" in name):
        frame.emit(Construct(class_), call.node, Value(origins_of(call.keywords.values())), call)
    items: dict[Hashable, Value] = {f".{name}": bounded(value) for name, value in fields.items()}
    if "typing.NamedTuple" in bases:
        items.update({position: items[f".{name}"] for position, name in enumerate(declared) if name in fields})
    origins = spread.origins if spread else opaque_call(frame, call).origins
    instance = Value(origins, Instance(class_, is_exact=True), items=items)
    finisher = (
        frame.project.class_member(class_, "__post_init__")
        if instance.is_remote or any(map(is_telling, items.values()))
        else None
    )
    if not isinstance(finisher, Function):
        return instance
    bare = Call(ast.copy_location(ast.Call(call.node.func, [], []), call.node), "", finisher.name, None, (), {})
    finished = invoke(frame, bare, Routine.of(finisher), Value(items={RECEIVER: instance}), constructs=True)
    return instance._replace(items={**items, **(finished.items or {})})
