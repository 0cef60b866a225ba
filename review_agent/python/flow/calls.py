"""Work out what a call calls, and with what arguments."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import replace

from review_agent.python.flow.attributes import BUILT_IN, RECEIVER, attribute, member, remote
from review_agent.python.flow.construction import construct
from review_agent.python.flow.containers import element_of
from review_agent.python.flow.events import Call
from review_agent.python.flow.frame import Frame, evaluates
from review_agent.python.flow.invocation import invoke
from review_agent.python.flow.methods import builtin_method
from review_agent.python.flow.outside import emit_sinks, library_call, opaque_call
from review_agent.python.flow.principal import is_principal
from review_agent.python.flow.rivals import call_each, call_with_overrides, carries_input
from review_agent.python.flow.stores import note_binding
from review_agent.python.flow.values import (
    NOTHING,
    Instance,
    Modelled,
    Routine,
    Size,
    Value,
    join_all,
)
from review_agent.python.flow.wrappers import wrappers_of
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import dotted, last_name

_MOST_NAMESAKES = 3
_COMMON_METHODS = frozenset({*dir(dict), *dir(str), *dir(list), "filter", "write", "read", "save", "first", "all"})


@evaluates(ast.Attribute)
def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    callee_owner = frame.callee_owner
    holder = frame.eval(node.value)
    frame.callee_owner = callee_owner  # A call inside the holder has set its own.
    return attribute(frame, holder, node.attr, node, _call_property)


def read_attribute(frame: Frame, value: Value, name: str, node: ast.expr) -> Value:
    return attribute(frame, value, name, node, _call_property)


def _call_property(frame: Frame, node: ast.expr, getter: Value) -> Value:
    return call_value(frame, ast.copy_location(ast.Call(node, [], []), node), getter, [])


def call_value(frame: Frame, node: ast.Call, callee: Value, arguments: Sequence[Value]) -> Value:
    return dispatch(frame, Call(node, callee.name, last_name(node.func), None, arguments, {}), callee)


def call_method(frame: Frame, call: Call, method: Routine, receiver: Value) -> Value:
    return invoke(frame, call, method, Value(items={RECEIVER: receiver}))


@evaluates(ast.Call)
def _call(frame: Frame, node: ast.Call) -> Value:
    awaited, func = frame.awaited is node, node.func
    if not isinstance(func, ast.Attribute):
        callee = frame.eval(func)
        call = with_arguments(frame, Call(node, callee.name, last_name(func), None, (), {}, awaited=awaited))
        if call.name == "builtins.getattr" and len(call.arguments) > 1 and (name := call.arguments[1].string):
            found = attribute(frame, call.first, name, node, _call_property)
            return join_all([found, *call.arguments[2:]])
        return dispatch(frame, call, callee)
    is_super = isinstance(func.value, ast.Call) and dotted(func.value.func) == "super"
    frame.callee_owner = func.value
    receiver = _own_receiver(frame) if is_super else frame.eval(func.value)
    call = with_arguments(frame, Call(node, "", func.attr, receiver, (), {}, awaited=awaited, is_super=is_super))
    if is_super:
        return call_on(frame, call, receiver)
    return (
        call_each(frame, call, receiver, call_on)
        if receiver.rivals
        else call_with_overrides(frame, call, receiver, call_on)
    )


def call_on(frame: Frame, call: Call, receiver: Value) -> Value:
    func, type_ = call.node.func, receiver.type
    assert isinstance(func, ast.Attribute)
    frame.callee, call.receiver = func, receiver
    if call.is_super and isinstance(type_, Instance | Class):
        return dispatch(frame, call, member(frame, receiver, func.attr, func, _call_property, frame.owner))
    if isinstance(type_, Modelled):
        return type_.method(frame, call) or opaque_call(frame, call)
    if receiver.items and f".{func.attr}" in receiver.items:
        return dispatch(frame, call, receiver.items[f".{func.attr}"])
    if isinstance(type_, str) and type_ not in BUILT_IN:
        call.name = frame.knowledge.canonical(f"{type_}.{func.attr}")
        if call.name in frame.knowledge.names or not (
            receiver.origins or type_.rpartition(".")[0] in frame.knowledge.holders
        ):
            return library_call(frame, call)
        if not receiver.origins:
            call.name, call.receiver = "", frame.unknown(func.value)
    elif type_ is not None and not isinstance(type_, str):
        return dispatch(frame, call, attribute(frame, receiver, func.attr, func, _call_property))
    return _untyped_method(frame, call)


def _own_receiver(frame: Frame) -> Value:
    arguments = frame.function.node.args.args if frame.function else []
    return frame.state.variables.get(arguments[0].arg, NOTHING) if arguments else NOTHING


def with_arguments(frame: Frame, call: Call) -> Call:
    arguments: list[Value] = []
    keywords: dict[str, Value] = {}
    more: list[Value] = []
    for node in call.node.args:
        value = frame.eval(node.value if isinstance(node, ast.Starred) else node)
        if not isinstance(node, ast.Starred):
            (more or arguments).append(value)
        elif value.size == Size.EXACT and not more:
            arguments += (value.items or {}).values()
        else:
            more.append(element_of(frame, value, node.value))
    for keyword in call.node.keywords:
        value = frame.eval(keyword.value)
        if keyword.arg:
            keywords[keyword.arg] = value
            note_binding(frame, call.node, keyword.arg, value)
        else:
            keywords.update({key: item for key, item in (value.items or {}).items() if isinstance(key, str)})
            if value.size > Size.FEW or value.element:
                call.more_keywords = value.element or Value(value.origins)
    call.arguments, call.keywords, call.more_arguments = arguments, keywords, join_all(more) if more else None
    return call


def dispatch(frame: Frame, call: Call, callee: Value) -> Value:
    if callee.rivals:
        return call_each(frame, call, callee, dispatch)
    type_ = callee.type
    if isinstance(type_, Routine):
        function = type_.function if type_.function and type_.function.node is type_.node else None
        if function and function.node.decorator_list and not type_.is_unwrapped and carries_input(call):
            _run_wrappers(frame, call, function, callee)
        return invoke(frame, call, type_, callee)
    if isinstance(type_, Class):
        return construct(frame, call, type_)
    if isinstance(type_, Instance) and isinstance(frame.project.class_member(type_.class_, "__call__"), Function):
        return dispatch(frame, call, member(frame, callee, "__call__", call.node, _call_property))
    if isinstance(type_, Modelled):
        call.method, call.receiver = "__call__", callee
        return type_.method(frame, call) or opaque_call(frame, call)
    if callee.name.startswith("builtins.str.") and call.arguments:
        # `str.strip(text)`, as `map(str.strip, texts)` calls it.
        call.name, call.method = "", callee.name.rpartition(".")[2]
        call.receiver, call.arguments = call.first._replace(type="str"), call.arguments[1:]
        return _untyped_method(frame, call)
    if isinstance(type_, str) and type_ not in BUILT_IN:
        call.name, call.method = type_, type_.rpartition(".")[2]
        return library_call(frame, call)
    if callee.is_remote and callee.origins[:1] and callee.origins[0].place.node is call.node.func:
        # An inherited source such as `self.get_argument("name")`.
        call.method, call.receiver = "get", callee
    elif call.receiver is None and (callee.is_remote or is_principal(callee)):
        return Value(callee.origins)
    call.name = ""
    return _untyped_method(frame, call) if call.receiver else opaque_call(frame, call)


def _run_wrappers(frame: Frame, call: Call, function: Function, callee: Value) -> None:
    """Keep what a decorator's wrapper itself does with the input. The function is then called as if it had none."""
    receiver = (callee.items or {}).get(RECEIVER)
    for wrapper in wrappers_of(frame, function, call_value):
        start, count = frame.state, len(frame.events)
        frame.state = start.copy()
        dispatch(frame, replace(call, arguments=[*filter(None, [receiver]), *call.arguments]), wrapper)
        inside = wrapper.type.function if isinstance(wrapper.type, Routine) else None
        frame.events[count:] = [it for it in frame.events[count:] if it.function is inside and it.value.is_remote]
        frame.state, frame.is_stopped = start, False


def _untyped_method(frame: Frame, call: Call) -> Value:
    receiver = call.receiver or NOTHING
    wildcard = f"*.{call.method}"
    if receiver.name not in BUILT_IN:
        if wildcard in frame.knowledge.sources:
            return remote(frame, wildcard, call.node)
        emit_sinks(frame, call, wildcard)
        if (model := frame.knowledge.calls.get(wildcard)) and (result := model(frame, call)):
            return result
    if result := builtin_method(frame, call, receiver):
        return result
    is_hot = any(value.is_remote for value in call.inputs())
    if is_hot and receiver.type is None and not receiver.is_remote and (methods := _namesakes(frame, call.method)):
        return join_all(
            invoke(frame, call, Routine.of(method), Value(items={RECEIVER: receiver._replace(type=Instance(owner))}))
            for owner, method in methods
        )
    return opaque_call(frame, call)


def _namesakes(frame: Frame, name: str) -> list[tuple[Class, Function]]:
    """The few methods of that name in this module and in those that it imports."""

    def find() -> list[tuple[Class, Function]]:
        project, paths = frame.project, {frame.module.path: None}
        for target in project.imports_of(frame.module):
            for imported in (f"{target.module}.{target.name}".strip("."), target.module):
                location = project.layout.locate(frame.module.path, imported, target.level)
                if location is not None and (path := project.layout.file_of(location)):
                    paths[path] = None
        modules = [project.module(path) for path in paths if f"def {name}(" in project.text(path)]
        functions = [function for module in modules if module for function in module.functions]
        return [(function.owner, function) for function in functions if function.owner and function.name == name]

    found = [] if name in _COMMON_METHODS else frame.project.memo(("namesakes", frame.module, name), find)
    return found if len(found) <= _MOST_NAMESAKES else []
