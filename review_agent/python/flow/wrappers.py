"""The wrappers that a project's own decorators put around a function."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence

from review_agent.python.flow.budget import ROOT_BUDGET
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.values import Routine, Value
from review_agent.python.syntax.module import Function
from review_agent.python.syntax.scope import dotted

CallValue = Callable[[Frame, ast.Call, Value, Sequence[Value]], Value]


def wrappers_of(frame: Frame, function: Function, call_value: CallValue) -> Sequence[Value]:
    """Each is a closure that holds the function. A wrapper that only hands on its arguments and result is left out."""

    def apply() -> Iterator[Value]:
        for node in function.node.decorator_list:
            decorator = frame.project.resolve(function.module, getattr(node, "func", node), function.parent)
            if not isinstance(decorator, Function) or frame.project.memo(
                ("is plain", decorator),
                lambda it=decorator: _only_hands_on(it),  # type: ignore[misc]
            ):
                continue
            aside = Frame(frame.engine, function.module, None, ROOT_BUDGET)
            use = ast.copy_location(ast.Call(node, [], []), node)
            bare = Routine(function.module, function.node, function, is_unwrapped=True)
            wrapper = call_value(aside, use, aside.eval(node), [Value(type=bare)])
            if isinstance(wrapper.type, Routine) and wrapper.type.function and wrapper.type.function.parent:
                yield wrapper

    return frame.project.memo(("wrappers", function), lambda: list(apply()), []) if function.node.decorator_list else ()


def _only_hands_on(decorator: Function) -> bool:
    """Whether the wrapped function gets the wrapper's own arguments untouched, and its result goes into no call."""
    inner = [it for it in decorator.module.functions if it.qualname.startswith(f"{decorator.qualname}.")]
    wrapped = {name for it in (decorator, *inner) if any(each.parent is it for each in inner) for name in it.parameters}
    for wrapper in inner:
        given = {it.arg for it in ast.walk(wrapper.node.args) if isinstance(it, ast.arg)}
        nodes = list(ast.walk(wrapper.node))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        forwards = [call for call in calls if dotted(call.func) in wrapped]
        if not forwards or any(it.parent is wrapper for it in inner):
            continue
        passed = [getattr(it, "value", it) for call in forwards for it in (*call.args, *call.keywords)]
        is_changed = any(_changes(node, given) for node in nodes)
        is_used = any(argument in forwards for call in calls for argument in call.args)
        if is_changed or is_used or not all(dotted(it) in given for it in passed):
            return False
    return True


def _changes(node: ast.AST, names: set[str]) -> bool:
    if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store):
        return dotted(getattr(node, "value", node)) in names
    return isinstance(node, ast.Attribute) and node.attr in ("update", "setdefault") and dotted(node.value) in names
