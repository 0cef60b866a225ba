"""Calls that hand a function and its arguments to a thread, a pool or a later moment."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from review_agent.rule.tables import NOTHING, Call, Frame, Library, Modelled, Routine, Value, call_value, record

from .records import Partial


def elsewhere(frame: Frame, call: Call, function: Value, arguments: Sequence[Value]) -> Value | None:
    """Remote input still reaches what the function does, but its costs are not paid here."""
    if not isinstance(function.type, Routine | Partial) or not any(it.is_remote for it in (function, *arguments)):
        return None
    was_free, known, frame.is_free = frame.is_free, frame.state.known, True
    call_value(frame, call.node, function, arguments)
    frame.is_free, frame.state.known, frame.is_stopped = was_free, known, False
    return None


def _submit(frame: Frame, call: Call) -> Value | None:
    given = call.arguments[1:] if call.method == "run_in_executor" else call.arguments
    return elsewhere(frame, call, given[0], given[1:]) if given and not call.keywords else None


def _thread(frame: Frame, call: Call) -> Value | None:
    target, arguments = (call.keywords.get(name, NOTHING) for name in ("target", "args"))
    return None if "kwargs" in call.keywords else elsewhere(frame, call, target, arguments.contents())


@record
class Delay(Modelled):
    """A Celery task's `delay`."""

    task: Routine

    def method(self, frame: Frame, call: Call) -> Value | None:
        is_bound = "bind=True" in "".join(map(ast.unparse, getattr(self.task.node, "decorator_list", ())))
        arguments = [NOTHING, *call.arguments] if is_bound else call.arguments
        return None if call.keywords else elsewhere(frame, call, Value(type=self.task), arguments)


def _attribute(frame: Frame, value: Value, name: str, node: ast.expr) -> Value | None:
    return Value(type=Delay(value.type)) if name == "delay" and isinstance(value.type, Routine) else None


WORKERS = Library(
    modules="asyncio threading multiprocessing",
    calls={
        "asyncio.to_thread {starlette,fastapi}.concurrency.run_in_threadpool": _submit,
        "*.{submit,add_task,run_in_executor}": _submit,
        "threading.Thread multiprocessing.Process": _thread,
    },
    attribute=_attribute,
)
