"""Whether anything else can be waiting for a coroutine's event loop."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.python.facts.entry_points import HAND_RUN, EntryPoints
from review_agent.python.facts.entry_points.contracts import Contracts
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.origins import Place
from review_agent.python.syntax.module import Function
from review_agent.python.syntax.scope import dotted, last_name
from review_agent.python.syntax.uses import around, holds

_TO_A_THREAD = ("to_thread", "run_in_executor", "run_in_threadpool", "run_sync", "add_executor_job")


def _awaited_calls(block: ast.AST) -> Iterator[ast.Call]:
    return (it.value for it in ast.walk(block) if isinstance(it, ast.Await) and isinstance(it.value, ast.Call))


class Concurrency(Fact):
    def is_alone(self, coroutine: Function, node: ast.expr | ast.stmt | ast.arg) -> bool:
        """Whether it has its loop to itself when it comes to a node: nothing serves yet, and no task has been made."""
        return self.project.memo(("alone", node), lambda: self._is_alone(coroutine, node), False)

    def handed_to_threads(self, block: ast.AST) -> list[ast.expr]:
        """`path.unlink` for `await to_thread(path.unlink)`, and for a lambda there that calls it."""

        def collect() -> list[ast.expr]:
            calls = _awaited_calls(block)
            given = [it for call in calls if last_name(call).endswith(_TO_A_THREAD) for it in call.args[:2]]
            inner = (it.body.func for it in given if isinstance(it, ast.Lambda) and isinstance(it.body, ast.Call))
            return [it for it in (*given, *inner) if dotted(it)]

        return self.project.memo(("handed to threads", block), collect)

    def kept_off_the_loop(self, place: Place) -> list[ast.expr]:
        """Also `client.ping` for `await self.offload(client.ping)`, and the libraries' calls in a function so given."""
        coroutine = place.node
        handed, awaited = self.handed_to_threads(coroutine), _awaited_calls(coroutine)
        methods = [it for call in awaited for it in call.args[:1] if isinstance(it, ast.Attribute) and dotted(it)]
        names = set(map(dotted, handed))
        inner = [it for it in ast.walk(coroutine) if isinstance(it, ast.FunctionDef) and it.name in names]
        # Only calls whose result is used count, which leaves out `log.info(...)`.
        results = (it.value for each in inner for it in ast.walk(each) if isinstance(it, ast.Assign | ast.Return))
        callees = (it.func for it in results if isinstance(it, ast.Call))
        outside = (it for it in callees if isinstance(self.project.resolve(place.module, it, place.function), str))
        return list(dict.fromkeys([*handed, *methods, *outside]))

    def plain_calls(self, coroutine: ast.AST) -> Iterator[ast.Call]:
        """The calls such as `client.ping()` that a coroutine makes itself, and neither awaits nor hands on."""
        pending = list(ast.iter_child_nodes(coroutine))
        while pending:
            node = pending.pop()
            if isinstance(node, ast.Call):
                if isinstance(node.func, ast.Attribute) and dotted(node.func):
                    yield node
            elif isinstance(node, ast.AsyncFor | ast.AsyncWith):
                pending += node.body
            elif not isinstance(node, ast.Await | ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef):
                pending += ast.iter_child_nodes(node)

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
