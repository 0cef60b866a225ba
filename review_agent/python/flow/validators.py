"""Validators that a framework calls on the project's behalf. Each is run on remote text, to see what it assures."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from functools import reduce

from review_agent.core.records import record
from review_agent.python.flow import facts
from review_agent.python.flow.events import Call
from review_agent.python.flow.facts import Facts
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.operations import Operation
from review_agent.python.flow.origins import Key, Source, facts_about, followed_by, is_within, named_origin
from review_agent.python.flow.values import NOTHING, Modelled, Routine, Value
from review_agent.python.syntax.module import Function, Module, statements
from review_agent.python.syntax.scope import last_name

_BUDGET = 4
_BLIND = frozenset({"len", "bool", "isinstance", "strip", "lstrip", "rstrip", "get"})
"""Calls that say nothing of which characters a text holds."""
_UNSURE = frozenset({facts.UNSURE})


class Trial:
    """Calls made aside with `text`, which stands for any remote input. Their events are not the caller's."""

    def __init__(self, user: Frame, module: Module, node: ast.expr | ast.stmt) -> None:
        self.frame = Frame(user.engine, module, None, _BUDGET)
        self._node = node
        self.text = Value((named_origin(self.frame.place(node), Source.REQUEST, "validated text"),))

    def call(self, callee: Value, arguments: Sequence[Value], keywords: Mapping[str, Value] | None = None) -> Value:
        def spelt(value: Value) -> ast.expr:
            name = f"<{len(self.frame.state.variables)}>"  # No code can have this name.
            self.frame.state.variables[name] = value
            return ast.copy_location(ast.Name(name, ast.Load()), self._node)

        named = [ast.keyword(name, spelt(value)) for name, value in (keywords or {}).items()]
        return self.frame.eval(ast.copy_location(ast.Call(spelt(callee), [*map(spelt, arguments)], named), self._node))

    def shown(self, *path: str) -> Facts:
        """What the calls' returning at all has shown of the text, or of a part of it."""
        return facts_about(self._key(path), self.frame.state.known)

    def kept_in(self, result: Value, *path: str) -> Facts:
        """What holds of the text as a result hands it on. A result without any of it is harmless."""
        found = [it.facts for it in result.all_origins() if is_within(it.key, self._key(path))]
        return (_common(found) if found else facts.VALIDATED) | self.shown(*path)

    def _key(self, path: tuple[str, ...]) -> Key:
        return followed_by(self.text.origins[0].key, path)


def _common(alternatives: Sequence[Facts]) -> Facts:
    return reduce(facts.common, alternatives)


def doubted(learnt: Facts, validator: Value, field: str = "") -> Facts:
    """A validator may also refuse text for reasons that the interpreter cannot follow.

    Give the `field` if it sees others too.
    """
    routine = validator.type
    function = routine.function if isinstance(routine, Routine) and routine.name != "lambda" else None
    return learnt | _UNSURE if function and _may_refuse_characters(function, field) else learnt


def _may_refuse_characters(validator: Function, field: str) -> bool:
    tests = [it.test for it in statements(validator.node) if isinstance(it, ast.If | ast.Assert)]
    calls = [it.value for it in statements(validator.node) if isinstance(it, ast.Expr)]
    nodes = [
        node for part in (*tests, *calls) if not field or _may_read(part, field, validator) for node in ast.walk(part)
    ]
    return any(
        last_name(node) not in _BLIND if isinstance(node, ast.Call) else isinstance(node, ast.In | ast.NotIn)
        for node in nodes
    )


def _may_read(part: ast.AST, field: str, validator: Function) -> bool:
    """Whether code in a validator of several fields names this one, or a variable that was set from it."""
    assignments = [it for it in statements(validator.node) if isinstance(it, ast.Assign) and _names(it.value, field)]
    return any(_names(part, name) for name in (field, *(last_name(it.targets[0]) for it in assignments)))


@record
class Forwarded(Operation):
    """A wrapper calls the function that it wraps."""


@record
class _Wrapped(Modelled):
    def method(self, frame: Frame, call: Call) -> Value | None:
        if call.method == "__call__":
            frame.emit(Forwarded(), call.node, Value(call.origins()))
        return NOTHING


def assured_by_decorators(frame: Frame, function: Function, parameter: str) -> Facts:
    """What the project's own decorators have made sure of, by the time an argument of this name gets through."""
    learnt = facts.NONE
    for node in function.node.decorator_list:
        decorator = frame.project.resolve(function.module, getattr(node, "func", node), function.parent)
        if isinstance(decorator, Function) and _names(decorator.node, parameter):
            trial = Trial(frame, function.module, node)
            wrapper = trial.call(trial.frame.eval(node), [Value(type=_Wrapped())])
            trial.call(wrapper, [], {parameter: trial.text})
            passed = [event.value for event in trial.frame.events if isinstance(event.operation, Forwarded)]
            kept = [trial.kept_in(value) for value in passed] or [facts.NONE]
            learnt = learnt.union(_common(kept))
    return learnt


def _names(code: ast.AST, name: str) -> bool:
    """As a variable, a parameter, an attribute or a key."""
    return any(getattr(node, part, None) == name for node in ast.walk(code) for part in ("id", "arg", "attr", "value"))
