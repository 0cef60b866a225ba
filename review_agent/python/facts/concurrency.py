"""Whether anything else can be waiting for a coroutine's event loop."""

from __future__ import annotations

import ast

from review_agent.python.facts.entry_points import HAND_RUN, EntryPoints
from review_agent.python.facts.entry_points.contracts import Contracts
from review_agent.python.flow.fact import Fact
from review_agent.python.syntax.module import Function
from review_agent.python.syntax.scope import dotted, last_name
from review_agent.python.syntax.uses import around, holds

_TO_A_THREAD = ("to_thread", "run_in_executor", "run_in_threadpool", "run_sync", "add_executor_job")


class Concurrency(Fact):
    def is_alone(self, coroutine: Function, node: ast.expr | ast.stmt | ast.arg) -> bool:
        """Whether it has its loop to itself when it comes to a node: nothing serves yet, and no task has been made."""
        return self.project.memo(("alone", node), lambda: self._is_alone(coroutine, node), False)

    def handed_to_threads(self, block: ast.AST) -> list[ast.expr]:
        """`path.unlink` for `await to_thread(path.unlink)`, and for a lambda there that calls it."""

        def collect() -> list[ast.expr]:
            calls = (it.value for it in ast.walk(block) if isinstance(it, ast.Await) and isinstance(it.value, ast.Call))
            given = [it for call in calls if last_name(call).endswith(_TO_A_THREAD) for it in call.args[:2]]
            inner = (it.body.func for it in given if isinstance(it, ast.Lambda) and isinstance(it.body, ast.Call))
            return [it for it in (*given, *inner) if dotted(it)]

        return self.project.memo(("handed to threads", block), collect)

    def _is_alone(self, coroutine: Function, node: ast.expr | ast.stmt | ast.arg) -> bool:
        entry_points = self.engine.fact(EntryPoints)
        if self._has_made_tasks(coroutine, node):
            return False
        if entry := entry_points.of(coroutine):
            # A further decorator may run it again later, as `repeat_every` does.
            return entry.kind in (*HAND_RUN, "start-up") and (
                entry.kind in HAND_RUN or len(coroutine.node.decorator_list) < 2
            )
        if entry_points.loop_of(coroutine) != "own" and not entry_points.only(coroutine, (*HAND_RUN, "start-up")):
            return False
        for reference in self.project.index.callers(coroutine).references:
            calls = [it for it in reference.parents if isinstance(it, ast.Call)]
            if any(self.engine.fact(Contracts).spawns(reference.module, call) for call in calls):
                return False
            caller = reference.function
            if caller and caller is not coroutine and isinstance(caller.node, ast.AsyncFunctionDef):
                is_awaited = any(isinstance(it, ast.Await | ast.AsyncFor | ast.withitem) for it in reference.parents)
                if not is_awaited or not self.is_alone(caller, reference.node):
                    return False
        return True

    def _has_made_tasks(self, coroutine: Function, node: ast.expr | ast.stmt | ast.arg) -> bool:
        loops = [it for it in around(coroutine.node, node) if isinstance(it, ast.For | ast.AsyncFor | ast.While)]
        awaited = {it.value for it in ast.walk(coroutine.node) if isinstance(it, ast.Await)}
        contracts = self.engine.fact(Contracts)
        return any(
            contracts.spawns(coroutine.module, call)
            and not (call in awaited and contracts.joins(coroutine.module, call))
            for call in ast.walk(coroutine.node)
            if isinstance(call, ast.Call) and (call.lineno < node.lineno or (loops and holds(loops[0], call)))
        )
