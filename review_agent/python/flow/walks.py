"""Note the expressions that read a whole collection, where a loop may repeat them."""

from __future__ import annotations

import ast

from review_agent.python.flow.containers import size_of
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.operations import Walk
from review_agent.python.flow.origins import Source
from review_agent.python.flow.values import Size, Value, origins_of
from review_agent.python.syntax.consulting import free_names, is_only_consulted, is_pure


def note_walk(frame: Frame, node: ast.expr, iterable: ast.expr, collection: Value, is_frozen: bool = False) -> None:
    """A result that is not frozen may be a copy that is made in order to be changed or kept."""
    if not (frame.loops if frame.is_root else frame.counts_costs) or collection.type in ("str", "bytes"):
        return
    size = size_of(frame, collection, iterable)
    is_given = frame.is_root or any(origin.source is Source.SLOT for origin in collection.all_origins())
    if size < Size.UNKNOWN or not is_given:
        return
    place = frame.place(node)
    if frame.project.memo(
        ("walk", node), lambda: is_pure(node) and (is_frozen or is_only_consulted(place.block, node))
    ):
        variables = frame.state.variables
        read = origins_of(variables[name] for name in sorted(free_names(node)) if name in variables)
        frame.emit(Walk(iterable), node, Value(items={0: collection._replace(size=size), 1: Value(read)}))
