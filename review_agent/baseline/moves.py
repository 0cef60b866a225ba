"""Tell code that was moved and edited from a new defect that only looks like a fixed one."""

from __future__ import annotations

import ast

from review_agent.baseline.defects import Defect
from review_agent.baseline.pairing import LineMap
from review_agent.errors import Unreadable
from review_agent.model.detection import Severity
from review_agent.semantic.files import Files


def may_have_moved(head: Files, lines: LineMap, old: Defect, new: Defect) -> bool:
    """A grave flow leaves a function that is still there only for a function which that one now uses."""
    route, path = new.routes[0], lines.head_path(old.site.path)
    is_grave_flow = route.source is not None and route.severity.rank >= Severity.HIGH.rank
    if not is_grave_flow or (path, old.site.function) == (new.site.path, new.site.function):
        return True
    try:
        functions = [each for each in head.module(path).functions if each.qualname == old.site.function]
    except Unreadable:
        return True
    nodes = [node for function in functions for node in ast.walk(function.node)]
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    used |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    homes = {name for site in (new.site, route.source) if site for name in site.function.split(".")}
    return not functions or not used.isdisjoint(homes)
