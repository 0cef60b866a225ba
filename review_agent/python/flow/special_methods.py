"""The methods that syntax calls without naming them."""

from __future__ import annotations

import ast

from review_agent.python.flow.frame import Frame
from review_agent.python.flow.values import Instance, Value
from review_agent.python.syntax.module import Function


def as_text(frame: Frame, value: Value, node: ast.expr) -> Value:
    """Making text of an object calls its `__str__`, which may cost a query or put remote input into markup."""
    matters = isinstance(value.type, Instance) and (value.type.state or any(it.is_remote for it in value.contents()))
    return (special_call(frame, node, "__str__", value) if matters else None) or value


def special_call(frame: Frame, node: ast.expr, name: str, *operands: Value) -> Value | None:
    """Call a method of the first operand with the others, if it is of a project's class that has one."""
    type_ = operands[0].type
    if not isinstance(type_, Instance) or not isinstance(frame.project.class_member(type_.class_, name), Function):
        return None
    # The operands have been evaluated already, so they are handed over under names that no code can have.
    hidden = {f"<{position}>": operand for position, operand in enumerate(operands)}
    frame.state.variables.update(hidden)
    receiver, *arguments = [ast.copy_location(ast.Name(each, ast.Load()), node) for each in hidden]
    method = ast.copy_location(ast.Attribute(receiver, name, ast.Load()), node)
    result = frame.eval(ast.copy_location(ast.Call(method, list(arguments), []), node))
    for each in hidden:
        frame.state.variables.pop(each, None)
    return result
