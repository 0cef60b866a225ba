"""Run one function and keep the value of each of its expressions."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from review_agent.python.flow.definitions import annotated
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.handlers import entry_parameters
from review_agent.python.flow.statements import run_body
from review_agent.python.flow.values import NOTHING, Value
from review_agent.python.syntax.module import Function

_BUDGET = 2
"""Enough for the types of what short helpers return. The helpers that matter get a recording of their own."""


class Recording(Frame):
    def __init__(self, engine: Engine, function: Function, given: Mapping[str, Value] | None = None) -> None:
        super().__init__(engine, function.module, function, _BUDGET, is_root=True)
        self.is_free = True  # No call is followed for its costs.
        self._values: dict[ast.AST, Value] = {}
        self.stops: set[ast.AST] = set()
        """The calls that never return."""
        self.parameters = entry_parameters(self, function)
        hints = {it.arg: it.annotation for it in (*function.node.args.args, *function.node.args.kwonlyargs)}
        for name, value in (given or {}).items():
            hint = hints.get(name)
            self.parameters[name] = annotated(self, hint, value) if hint and value.type is None else value
        self.state.variables.update(self.parameters)
        run_body(self, function.node)

    def eval(self, node: ast.expr) -> Value:
        # One of the things that it may be is enough to tell its kind, and following all can take seconds.
        value = super().eval(node)
        value = self._values[node] = value._replace(rivals=()) if value.rivals else value
        if self.is_stopped:
            self.stops.add(node)
        return value

    def __getitem__(self, node: ast.AST) -> Value:
        return self._values.get(node, NOTHING)
