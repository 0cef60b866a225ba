"""Entries that a program keeps for a client to repeat, such as a code in the session."""

from __future__ import annotations

import ast

from review_agent.python.flow.fact import Fact
from review_agent.python.flow.operations import Comparison
from review_agent.python.flow.origins import Place


class Challenges(Fact):
    def is_kept_by(self, statement: Place) -> bool:
        """Whether it assigns an entry that its module compares with remote input."""
        entries = {_entry(target) for target in getattr(statement.node, "targets", ())} - {None}
        for node in ast.walk(statement.module.tree) if entries else ():
            if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
                for position, side in enumerate((node.left, node.comparators[0])):
                    if _entry(side) in entries and self._is_remote(Place(statement.module, node), 1 - position):
                        return True
        return False

    def _is_remote(self, comparison: Place, side: int) -> bool:
        function = comparison.function
        while function and function.parent:
            function = function.parent
        return any(
            event.place == comparison
            and isinstance(event.operation, Comparison)
            and event.value.contents()[side].is_remote
            for event in (self.engine.analyse(function).events if function else ())
        )


def _entry(node: ast.expr) -> tuple[str, str] | None:
    """The container and key of `store[key]`, `store.get(key)` and `store.pop(key)`."""
    match node:
        case ast.Subscript(holder, key) | ast.Call(ast.Attribute(holder, "get" | "pop"), [key, *_]):
            return ast.dump(holder), ast.dump(key)
    return None
