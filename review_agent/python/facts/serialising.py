"""Which modules write data in a format that can run code when it is loaded."""

from __future__ import annotations

import ast
from typing import NamedTuple

from review_agent.python.flow.fact import Fact
from review_agent.python.flow.library import expand
from review_agent.python.index.naming import library_name
from review_agent.python.syntax.module import Module
from review_agent.python.syntax.scope import last_name


class Writers(NamedTuple):
    """What a library table provides: the calls that write such data."""

    names: str


class Serialising(Fact):
    def occurs_in(self, module: Module) -> bool:
        def search() -> bool:
            names = {name for table in self.knowledge.providers(Writers) for name in expand(table.names)}
            words = {name.rpartition(".")[2] for name in names}
            calls = (node for node in ast.walk(module.tree) if isinstance(node, ast.Call) and last_name(node) in words)
            return any(
                f"*.{last_name(call)}" in names
                or self.knowledge.canonical(library_name(self.project, module, call)) in names
                for call in calls
            )

        return self.project.memo(("serialises", module), search, False)
