"""A template's variables, dots, calls, filters and tags."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from review_agent.python.flow.calls import call_on, dispatch, read_attribute, with_arguments
from review_agent.python.flow.containers import item_of
from review_agent.python.flow.events import Call
from review_agent.python.flow.frame import evaluates
from review_agent.python.flow.origins import Source, named_origin
from review_agent.python.flow.outside import library_call, opaque_call
from review_agent.python.flow.principal import principal
from review_agent.python.flow.templates import ExtensionKind, may_matter, render, variables_in
from review_agent.python.flow.templates.frames import TemplateFrame
from review_agent.python.flow.values import NOTHING, Instance, Modelled, Routine, Size, Value, constant
from review_agent.python.syntax.templates.nodes import Filter, Invocation, Lookup, Tag, Variable

_VIEWS = ("items", "values", "keys")
_TEXT_METHODS = frozenset(name for name in dir(str) if not name.startswith("_"))


@evaluates(Variable)
def _variable(frame: TemplateFrame, node: Variable) -> Value:
    if value := frame.state.variables.get(node.id):
        return value
    if node.id == "request":
        return Value(type=frame.language.request)
    if node.id == frame.language.principal:
        return principal(frame, node)
    return Value((named_origin(frame.place(node), Source.UNKNOWN, node.id),))


@evaluates(Lookup)
def _lookup(frame: TemplateFrame, node: Lookup) -> Value:
    if node.attr == "super" and getattr(node.value, "id", "") == "block":
        return _inherited_block(frame, node)
    # What is read from next needs its type, as the receiver of a call does.
    wanted, frame.callee_owner = frame.callee_owner, node.value
    holder, name = frame.eval(node.value), node.attr
    frame.callee_owner = wanted
    is_a_mapping = holder.type == "dict" and name not in _VIEWS
    if name.isdecimal() or name in (holder.items or ()) or is_a_mapping:
        return item_of(frame, holder, constant(int(name) if name.isdecimal() and len(name) < 9 else name), node)
    if frame.template.dialect != "django":
        return read_attribute(frame, holder, name, node)
    call = Call(ast.copy_location(ast.Call(node, [], []), node), "", name, holder, (), {})
    if _is_a_method(frame, holder, node):
        return call_on(frame, call, holder)
    found = read_attribute(frame, holder, name, node)
    return dispatch(frame, call, found) if isinstance(found.type, Routine) else found


def _is_a_method(frame: TemplateFrame, holder: Value, node: Lookup) -> bool:
    """Of an object that is not the project's own."""
    if isinstance(holder.type, Instance) or f".{node.attr}" in (holder.items or ()):
        return False
    if isinstance(holder.type, Modelled):
        return holder.type.attribute(frame, holder, node.attr, node) is None
    return node.attr in (*_VIEWS, "urlencode") or (holder.type == "str" and node.attr in _TEXT_METHODS)


def _inherited_block(frame: TemplateFrame, node: ast.expr) -> Value:
    from review_agent.python.flow.templates.rendering import show_inherited

    show_inherited(frame, node)
    return NOTHING


@evaluates(Invocation)
def _invocation(frame: TemplateFrame, node: Invocation) -> Value:
    func = node.func
    if isinstance(func, Lookup):
        frame.callee_owner = func.value
        receiver = frame.eval(func.value)
        return call_on(frame, with_arguments(frame, Call(node, "", func.attr, receiver, (), {})), receiver)
    if not isinstance(func, Variable) or func.id in frame.state.variables:
        callee = frame.eval(func)
        return dispatch(frame, with_arguments(frame, Call(node, callee.name, "", None, (), {})), callee)
    return _inherited_block(frame, node) if func.id == "super" else _extension(frame, node, "tag")


@evaluates(Filter)
def _filter(frame: TemplateFrame, node: Filter) -> Value:
    return _extension(frame, node, "filter")


@evaluates(Tag)
def _tag(frame: TemplateFrame, node: Tag) -> Value:
    return _extension(frame, node, "tag")


def _extension(frame: TemplateFrame, node: ast.Call, kind: ExtensionKind) -> Value:
    """The library's filter or tag, or else the project's, or else one that is out of sight."""
    name = getattr(node.func, "id", "")
    frame.callee_owner = node.args[0] if node.args else None
    call = with_arguments(frame, Call(node, f"template.{kind}.{name}", name, None, (), {}))
    if call.name in frame.knowledge.names:
        return library_call(frame, call)
    call.name, variables = "", frame.state.variables
    is_given_data = any(map(may_matter, call.inputs()))
    is_worth_finding = is_given_data or (kind == "tag" and any(map(may_matter, variables.values())))
    extension = frame.language.extensions(frame.project).get((kind, name)) if name and is_worth_finding else None
    if extension is None or not (is_given_data or extension.takes_context):
        return opaque_call(frame, call)
    if extension.takes_context:
        call.arguments = [_context_for(frame, extension.function.module.text), *call.arguments]
    result = dispatch(frame, call, Value(type=Routine.of(extension.function)))
    frame.is_stopped = False
    if not extension.template:
        return result
    render(frame, node, constant(extension.template), variables_in(result), frame.escapes)
    return NOTHING


def _context_for(frame: TemplateFrame, code: str) -> Value:
    """Only the variables that the tag's file names, since each one makes for another summary."""
    names: Sequence[str] = [it for it in frame.state.variables if f'"{it}"' in code or f"'{it}'" in code]
    request = Value(type=frame.language.request)
    return Value(
        type="dict", items={"request": request, **{it: frame.state.variables[it] for it in names}}, size=Size.FEW
    )
