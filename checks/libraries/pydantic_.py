"""What pydantic reads from each row when it builds a model from it, by itself or as FastAPI's `response_model`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Class,
    Frame,
    Function,
    Hop,
    Instance,
    Library,
    Modelled,
    Module,
    Routine,
    Value,
    call_value,
    enter_loop,
    last_name,
    read_attribute,
    record,
)

from .rows import Loaded

_DEEPEST_NESTING = 3
_READERS = ("model_validate", "from_orm")
_LISTS = ("list", "List", "Sequence", "Iterable")


@record
class Reader(Modelled):
    """A model's `model_validate` or `from_orm`."""

    schema: Class

    def method(self, frame: Frame, call: Call) -> Value | None:
        _read_row(frame, self.schema, call.first, call.node, 0)
        return None


def _attribute(frame: Frame, value: Value, name: str, node: ast.expr) -> Value | None:
    schema = value.type
    if name not in _READERS or not isinstance(schema, Class) or frame.project.class_member(schema, name):
        return None
    return Value(type=Reader(schema))


def _read_rows(frame: Frame, schema: Class, rows: Value, node: ast.expr, depth: int) -> None:
    if isinstance(rows.type, Modelled):
        loop, outer = enter_loop(frame, node, node, rows), frame.loops
        frame.loops = (*outer, loop)
        _read_row(frame, schema, loop.element, node, depth)
        frame.loops = outer


def _read_row(frame: Frame, schema: Class, row: Value, node: ast.expr, depth: int) -> None:
    if not isinstance(row.type, Instance) or not isinstance(row.type.state, Loaded) or depth > _DEEPEST_NESTING:
        return
    hop = Hop(frame.place(node), f"{schema.name} reads its fields")
    for owner, field in _fields(frame, schema):
        inner = Frame(frame.engine, owner.module, None, frame.budget)
        inner.state.known = frame.state.known
        value = read_attribute(inner, row, last_name(field.target), field.target)
        if nested := _schema_in(frame, owner.module, field.annotation):
            read = _read_rows if isinstance(value.type, Modelled) else _read_row
            read(inner, nested, value, field.target, depth + 1)
        frame.learn(inner.state.known)
        frame.spend(inner.needs)
        for event in inner.events:
            frame.record(event._replace(chain=(hop, *event.chain)))


def _fields(frame: Frame, schema: Class) -> Iterator[tuple[Class, ast.AnnAssign]]:
    """Those that are read under their own names."""
    for owner in (base for base in frame.project.ancestors(schema) if isinstance(base, Class)):
        for statement in owner.node.body:
            if isinstance(statement, ast.AnnAssign) and "alias=" not in ast.unparse(statement):
                yield owner, statement


def _schema_in(frame: Frame, module: Module, annotation: ast.expr) -> Class | None:
    names = (node for node in ast.walk(annotation) if isinstance(node, ast.Name | ast.Attribute))
    return next((found for node in names if isinstance(found := frame.project.resolve(module, node), Class)), None)


def _respond(frame: Frame, definition: Function | Class) -> None:
    """FastAPI builds a list of the response model from the rows that a handler returns."""
    keywords = (it for decorator in definition.node.decorator_list for it in getattr(decorator, "keywords", ()))
    declared = next((it.value for it in keywords if it.arg == "response_model"), None)
    if not isinstance(definition, Function) or not isinstance(declared, ast.Subscript):
        return
    if last_name(declared.value) in _LISTS and (schema := _schema_in(frame, definition.module, declared.slice)):
        # The handler's own events come from its own analysis.
        aside = Frame(frame.engine, definition.module, None, frame.budget)
        given = [frame.state.variables.get(it.arg, NOTHING) for it in definition.node.args.args]
        call = ast.copy_location(ast.Call(declared, [], []), declared)
        rows = call_value(aside, call, Value(type=Routine.of(definition)), given)
        _read_rows(frame, schema, rows, declared, 0)


PYDANTIC = Library(modules="pydantic", read_whole="pydantic.BaseModel", attribute=_attribute, definition=_respond)
