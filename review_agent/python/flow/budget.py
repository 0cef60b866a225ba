"""How far calls are followed. Each one spends some of a budget, and the promising ones spend least."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from review_agent.python.flow.frame import Frame, Paid
from review_agent.python.flow.summaries import Binding, Summary, is_telling
from review_agent.python.flow.values import Routine, Value

ROOT_BUDGET = 12
_REMOTE_COST = 1
_NEAR_COST = 3
"""Of a call to a short function, or from a loop or coroutine."""
_FAR_COST = 9
_SHORT_FUNCTION = 8
"""In statements, so that neither comments nor layout count."""


def may_follow(frame: Frame, routine: Routine, inputs: Sequence[Value]) -> bool:
    depth, node = frame.engine.depth, routine.node
    is_recursive = frame.function is not None and node is frame.function.node and not frame.is_root
    if is_recursive or depth == "function" or (depth == "file" and routine.module is not frame.module):
        return False
    is_promising = _length(routine) <= _SHORT_FUNCTION or counts_costs(frame, node) or any(map(is_telling, inputs))
    least = 1 if is_promising or _may_matter(frame, routine) else _FAR_COST
    frame.spend(least)
    return frame.budget >= least


def _may_matter(frame: Frame, routine: Routine) -> bool:
    """Whether a long function uses what guards do, or what gives input or rows."""
    return routine.function is not None and routine.function.mentions(frame.knowledge.signs)


def summary_for(frame: Frame, routine: Routine, binding: Binding) -> Summary:
    engine, costs = frame.engine, counts_costs(frame, routine.node)
    cost = _REMOTE_COST if binding.is_hot else _NEAR_COST if costs or _length(routine) <= _SHORT_FUNCTION else _FAR_COST
    budget = max(0, frame.budget - cost)
    shape = routine, costs, binding.key
    # A summary that never ran short is the same for every budget that is large enough.
    needs, made_with = engine.complete.get(shape, (budget, budget))
    budget = made_with if budget >= needs else budget
    summary = frame.project.memo((shape, budget), lambda: engine.run(routine, budget, binding.parameters, costs))
    if summary.needs <= budget:
        engine.complete.setdefault(shape, (summary.needs, budget))
    frame.spend(summary.needs and summary.needs + cost)
    return summary


def counts_costs(frame: Frame, callee: ast.AST) -> bool:
    if frame.is_free or frame.paid is Paid.ELSEWHERE:
        return False
    is_coroutine = frame.function is not None and isinstance(frame.function.node, ast.AsyncFunctionDef)
    # A coroutine that blocks is reported where it stands, so its callers need not look.
    may_block = frame.is_root and is_coroutine and not isinstance(callee, ast.AsyncFunctionDef)
    return frame.counts_costs or may_block or any(loop.over and not loop.is_bounded for loop in frame.loops)


def longest_string(routine: Routine) -> int:
    """Each constant makes a summary of its own, so only small functions are told of them."""
    length = _length(routine)
    return 2000 if length <= 2 else 60 if length <= _SHORT_FUNCTION else -1


def _length(routine: Routine) -> int:
    return 1 if isinstance(routine.node, ast.Lambda) or routine.function is None else routine.function.length
