"""Turn a finding into a hint where its code is an example, is run by hand or runs once. No rule decides this."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from review_agent.core.detection import Category, Detection, Severity, Standing
from review_agent.python.facts.entry_points import HAND_RUN, EntryKind, EntryPoint, EntryPoints
from review_agent.python.flow.engine import Engine, Unit
from review_agent.python.syntax.module import Class, Function, Module
from review_agent.rule.base import Rule

_RUN_ONCE: frozenset[EntryKind] = HAND_RUN | {"start-up"}
"""A cost is paid once there. What start-up leaves unsafe, though, stays unsafe."""
_WORDS: dict[EntryKind, str] = {
    "command": "the command `{}`, which is run by hand",
    "script": "the script `{}`, which is run by hand",
    "migration": "the migration `{}`, which runs once",
    "start-up": "`{}`, which runs once at start-up",
}


def with_doubts(
    engine: Engine, unit: Unit, detections: list[Detection], rules: Sequence[Rule], guarded: Collection[str]
) -> list[Detection]:
    """`guarded` names the rules that saw a guard here at base. Other unguarded values are not worth a search."""
    categories = {rule.id: rule.category for rule in rules} if detections else {}

    def judged(found: Detection) -> Detection:
        category = categories.get(found.rule, "security")
        may_be_shown = found.standing is Standing.DEFECT or (
            found.standing is Standing.UNGUARDED and found.rule in guarded
        )
        if found.doubt or not may_be_shown or _is_traced_from_remote_input(found, category):
            return found
        return replace(found, doubt=_doubt(engine, unit, _line_in(unit, found), category))

    return list(map(judged, detections))


def _is_traced_from_remote_input(found: Detection, category: Category) -> bool:
    """A route with a source is at most medium unless that source is remote."""
    return category == "security" and found.source is not None and found.severity.rank >= Severity.HIGH.rank


def _line_in(unit: Unit, found: Detection) -> int:
    """Where the unit sets the defect off. The defect itself may be in a callee."""
    module, node = (unit, None) if isinstance(unit, Module) else (unit.module, unit.node)
    places = [(found.site.path, found.site.line), *((step.path, step.line) for step in found.trace)]
    lines = [line for path, line in places if path == module.path]
    if node is None:
        return next((line for line in lines if module.function_at(line) is None), 0)
    return next((line for line in lines if node.lineno <= line <= (node.end_lineno or 0)), node.lineno)


def _doubt(engine: Engine, unit: Unit, line: int, category: Category) -> str:
    entry_points = engine.fact(EntryPoints)
    module = unit if isinstance(unit, Module) else unit.module
    function = module.function_at(line) if isinstance(unit, Function) else None
    if engine.project.role(module.path) == "example" and not (function and entry_points.is_live(function)):
        return f"`{module.path}` is an example, and no route, consumer or task of the product is seen to reach it."
    if module.is_template:
        return ""
    # What a class body declares, such as a serializer's fields, costs whenever its framework uses it.
    kinds = HAND_RUN if category == "security" or isinstance(unit, Class) else _RUN_ONCE
    entries = entry_points.only(function, kinds) if function else (entry_points.at(module, line),)
    if not entries or any(entry.kind not in kinds for entry in entries):
        return ""
    if category == "security" and any(map(entry_points.is_installed, entries)):
        return ""  # The command is the product, and its users do not choose what it meets.
    return f"It is reached only from {_described(entries[0])}{', and from others like it' * (len(entries) > 1)}."


def _described(entry: EntryPoint) -> str:
    is_named_by_its_file = entry.kind == "migration" or (entry.function and entry.function.owner)
    return _WORDS[entry.kind].format(entry.module.path if is_named_by_its_file else entry.name)
