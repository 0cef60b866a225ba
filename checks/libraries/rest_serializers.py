"""What Django REST framework reads from each row when it serialises many."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule.tables import (
    Call,
    Class,
    Event,
    Frame,
    Function,
    Hop,
    Instance,
    Library,
    Operation,
    Routine,
    Value,
    Variable,
    call_method,
    call_value,
    dotted,
    element_of,
    enter_loop,
    last_name,
    read_attribute,
)

from .django_models import is_model, relation_of
from .django_querysets import QuerySet
from .rows import Fetched
from .validated_input import bound_form

_DEEPEST_NESTING = 3
_SERIALIZERS = "rest_framework.serializers.{,Model,HyperlinkedModel}Serializer"
_KEY_ONLY = ("PrimaryKeyRelatedField", "HyperlinkedRelatedField", "HyperlinkedIdentityField")


def _construct(frame: Frame, call: Call) -> Value | None:
    instance, rows = call.receiver and call.receiver.type, call.argument(0, "instance")
    # `super().__init__(...)` is a part of a construction that has been played at its own call.
    if isinstance(instance, Instance) and rows and not call.is_super:
        if call.constant(None, "many") is True:
            serialise_many(frame, instance.class_, rows, call.node)
        elif isinstance(rows.type, Instance) and rows.type.state:
            _serialise(frame, instance.class_, rows, call.node, 0)
    return bound_form(frame, call)


def serialise_many(frame: Frame, serializer: Class, rows: Value, node: ast.expr, depth: int = 0) -> None:
    if isinstance(rows.type, QuerySet | Fetched):
        loop, outer = enter_loop(frame, node, node, rows), frame.loops
        frame.loops = (*outer, loop)
        _serialise(frame, serializer, loop.element, node, depth)
        frame.loops = outer


def _serialise(frame: Frame, serializer: Class, row: Value, node: ast.expr, depth: int) -> None:
    if not isinstance(row.type, Instance) or not row.type.state or depth > _DEEPEST_NESTING:
        return
    hop = Hop(frame.place(node), f"{serializer.name} reads its fields")
    if isinstance(own := frame.project.class_member(serializer, "to_representation"), Function):
        owner_value = Value(frame.unknown(node).origins, Instance(serializer))
        call = Call(ast.copy_location(ast.Call(node, [], []), node), "", own.name, owner_value, [row], {})
        call_method(frame, call, Routine.of(own), owner_value)
        if "super(" not in ast.unparse(own.node):
            return
    for owner, name, field in _fields(frame, serializer, row.type.class_):
        inner = Frame(frame.engine, owner.module, None, frame.budget)
        inner.state.known = frame.state.known
        _read_field(inner, serializer, row, name, field, depth)
        frame.learn(inner.state.known)
        frame.spend(inner.needs)
        for event in inner.events:
            frame.record(event._replace(chain=(hop, *event.chain)))


def _fields(frame: Frame, serializer: Class, model: Class) -> Iterator[tuple[Class, str, ast.expr]]:
    """Each field with its declaration, or with its name in `Meta.fields`."""
    project = frame.project
    declared: dict[str, tuple[Class, ast.expr]] = {}
    for owner in (base for base in project.ancestors(serializer) if isinstance(base, Class)):
        for statement in owner.node.body:
            if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
                declared.setdefault(last_name(statement.targets[0]), (owner, statement.value))
    meta = project.class_member(serializer, "Meta")
    listed = project.class_member(meta, "fields") if isinstance(meta, Class) else None
    names = getattr(listed.statements[-1], "value", None) if isinstance(listed, Variable) else None
    if isinstance(names, ast.List | ast.Tuple) and isinstance(listed, Variable) and listed.owner:
        for entry in names.elts:
            if isinstance(entry, ast.Constant) and isinstance(entry.value, str):
                owner, field = declared.get(entry.value, (listed.owner, entry))
                yield owner, entry.value, field
    else:
        yield from ((owner, name, field) for name, (owner, field) in declared.items())
        if isinstance(names, ast.Constant) and isinstance(listed, Variable) and listed.owner:
            # `"__all__"` takes in the model's many-to-many fields.
            yield from ((listed.owner, name, names) for name in _many_to_many(frame, model) if name not in declared)


def _many_to_many(frame: Frame, model: Class) -> list[str]:
    owners = (base for base in frame.project.ancestors(model) if isinstance(base, Class))
    fields = (it for owner in owners for it in owner.node.body if isinstance(it, ast.Assign))
    return [last_name(it.targets[0]) for it in fields if last_name(it.value) == "ManyToManyField"]


def _read_field(frame: Frame, serializer: Class, row: Value, name: str, field: ast.expr, depth: int) -> None:
    options = {it.arg: getattr(it.value, "value", None) for it in getattr(field, "keywords", ())}
    nested = frame.project.resolve(frame.module, field.func) if isinstance(field, ast.Call) else None
    kind = last_name(field)
    if isinstance(nested, Class) and (bases := frame.project.outside_bases(nested)):
        kind = bases[0].rpartition(".")[2]
    if options.get("write_only") or options.get("source") == "*" or kind == "HyperlinkedIdentityField":
        return
    if kind == "SerializerMethodField" and isinstance(field, ast.Call):
        owner = Value(frame.unknown(field).origins, Instance(serializer))
        call_value(
            frame, field, read_attribute(frame, owner, options.get("method_name") or f"get_{name}", field), [row]
        )
        return
    source = options.get("source")
    path = (source if isinstance(source, str) else name).split(".")
    value = row
    for index, part in enumerate(path, 1):
        model = value.type.class_ if isinstance(value.type, Instance) else None
        relation = relation_of(frame.project, model, part) if model and is_model(frame.project, model) else None
        if relation and not relation.is_many and index == len(path) and (not kind or kind in _KEY_ONLY):
            return
        value = read_attribute(frame, value, part, field)
    if isinstance(nested, Class) and (nested.name.endswith("Serializer") or kind.endswith("Serializer")):
        if isinstance(value.type, QuerySet):
            serialise_many(frame, nested, value, field, depth + 1)
        else:
            _serialise(frame, nested, value, field, depth + 1)
    elif isinstance(value.type, QuerySet):
        element_of(frame, value, field)


REST_FRAMEWORK = Library(
    modules="rest_framework",
    calls={f"{_SERIALIZERS}.__init__": _construct},
    read_whole=_SERIALIZERS,
)


def saves_password_as_given(event: Event[Operation]) -> bool:
    """`User.objects.create(**validated_data)` in a serializer that lists a password and never takes it out."""
    function, call = event.function, event.call
    if event.chain or not (function and function.owner and call and call.more_keywords):
        return False
    spread = [dotted(keyword.value) for keyword in call.node.keywords if keyword.arg is None]
    if (
        function.name != "create"
        or spread != function.parameters[1:2]
        or dotted(call.node.func) != "User.objects.create"
    ):
        return False
    mentions = [
        it.lineno for it in ast.walk(function.owner.node) if isinstance(it, ast.Constant) and it.value == "password"
    ]
    is_validated = any(getattr(it, "name", "") == "validate_password" for it in function.owner.node.body)
    return bool(mentions) and not is_validated and not any(map(function.module.function_at, mentions))
