"""What the libraries say of particular parts of remote input, such as an upload's name."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import NamedTuple

from review_agent.python.flow.fact import Fact
from review_agent.python.flow.facts import Facts
from review_agent.python.flow.library import expand
from review_agent.python.flow.origins import Origin
from review_agent.python.index.naming import library_name


class InputPart(NamedTuple):
    """What a library table provides."""

    roots: str
    """Sources, or the types of a handler's parameters. `*` is any input."""
    facts: str
    """The sink kinds that the part is safe for, or other facts."""
    path: Callable[[tuple[str, ...]], bool] = lambda path: True
    """Whether an access path from one of the roots leads to the part."""


class Inputs(Fact):
    def described(self, origin: Origin) -> Origin:
        """Remote input, with the facts that follow from which part of it this is."""
        roots = {"*", origin.root.label, *self._declared_types(origin)}
        parts = [it for it in self.knowledge.providers(InputPart) if not roots.isdisjoint(expand(it.roots))]
        learnt: Facts = frozenset(fact for part in parts if part.path(origin.path) for fact in part.facts.split())
        return origin.knowing(learnt)

    def _declared_types(self, origin: Origin) -> list[str]:
        module, node = origin.place
        hint = ast.walk(node.annotation) if isinstance(node, ast.arg) and node.annotation else ()
        return [library_name(self.project, module, it) for it in hint if isinstance(it, ast.Name | ast.Attribute)]
