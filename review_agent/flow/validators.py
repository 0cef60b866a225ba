"""Validators that a framework calls on the project's behalf, judged by their text."""

from __future__ import annotations

import ast
import re

from review_agent.flow.frame import Frame
from review_agent.semantic.module import Class, Function
from review_agent.semantic.scope import dotted, last_name

_OF_TEXT = frozenset(dir(str))
_BLIND = frozenset({"len", "bool", "isinstance", "strip", "lstrip", "rstrip"})
"""Calls that say nothing of which characters a text holds."""


def restricts_text(node: ast.AST) -> bool:
    """Whether part of a field's declaration can refuse text. FastAPI's `enum=` only documents."""
    if isinstance(node, ast.Call):
        return last_name(node) == "AfterValidator" and not any(map(only_reshapes_text, node.args))
    return isinstance(node, ast.keyword) and node.arg in ("pattern", "regex")


def only_reshapes_text(converter: ast.expr) -> bool:
    """`str.strip`, or a lambda that calls nothing but such methods."""
    if isinstance(converter, ast.Lambda):
        return all(last_name(it) in _OF_TEXT for it in ast.walk(converter.body) if isinstance(it, ast.Call))
    return dotted(converter).startswith("str.")


def has_validator(model: Class, name: str, field: ast.AnnAssign) -> bool:
    """Whether a request model restricts a field by a pattern, or by a validator of its own that can refuse it."""
    if any(map(restricts_text, ast.walk(field))):
        return True
    for method in (it for it in model.module.functions if it.owner is model):
        for decorator in method.node.decorator_list:
            is_for_the_field = last_name(decorator).endswith("validator") and repr(name) in ast.unparse(decorator)
            is_for_all = last_name(decorator) == "model_validator" and f"self.{name}" in ast.unparse(method.node)
            if (is_for_the_field or is_for_all) and _refuses_some_text(method, "" if is_for_the_field else name):
                return True
    return False


def _refuses_some_text(validator: Function, field: str) -> bool:
    """Whether it can raise, and asks more of the field than that it is there and how long it is."""
    nodes = [node for statement in validator.node.body for node in ast.walk(statement)]
    if not any(isinstance(node, ast.Raise) for node in nodes):
        return False
    told = {part for node in nodes if isinstance(node, ast.Raise) for part in ast.walk(node)}
    questions = (node for node in nodes if node not in told and _looks_at_characters(node))
    return any(not field or f"self.{field}" in map(dotted, ast.walk(node)) for node in questions)


def _looks_at_characters(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node) not in _BLIND
    if isinstance(node, ast.Compare):
        is_of_absence = all(isinstance(it, ast.Constant) and not it.value for it in node.comparators)
        return not is_of_absence and "len" not in map(last_name, (node.left, *node.comparators))
    return isinstance(node, ast.For | ast.comprehension | ast.Assign | ast.Match)


def is_checked_by_a_decorator(frame: Frame, name: str) -> bool:
    """Whether one of the project's decorators tests the argument of this name, and can refuse the request."""
    tested = rf"match\(.{{0,200}}\b{name}\b|\b{name} not in (?!request\b|kwargs\b)"
    for node in frame.function.node.decorator_list if frame.function else ():
        decorator = frame.project.resolve(frame.module, getattr(node, "func", node))
        parts = list(ast.walk(decorator.node)) if isinstance(decorator, Function) else []
        if any(isinstance(it, ast.For) and dotted(it.target) == name for it in parts):
            continue  # The name is the decorator's own.
        for test in parts:
            if isinstance(test, ast.If) and isinstance(test.test, ast.UnaryOp | ast.Compare):
                refuses = isinstance(test.body[-1], ast.Raise) or "abort(" in ast.unparse(test.body[-1])
                if refuses and re.search(tested, ast.unparse(test.test)):
                    return True
    return False
