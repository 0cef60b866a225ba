"""Calls that hand a function and its arguments to a thread, a pool or a later moment."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Frame,
    Library,
    Modelled,
    Routine,
    Value,
    dispatch,
    element_of,
    record,
)

from .records import Partial

_FUNCTION = ".func"


def elsewhere(
    frame: Frame, call: Call, function: Value, arguments: Sequence[Value], keywords: Mapping[str, Value] | None = None
) -> Value | None:
    """Remote input still reaches what the function does, but its costs are not paid here."""
    inner = Call(call.node, function.name, function.name.rpartition(".")[2], None, arguments, keywords or {})
    is_known = isinstance(function.type, Routine | Partial) or function.name in frame.knowledge.sinks
    if not is_known or not any(it.is_remote for it in (function, *inner.inputs())):
        return None
    was_free, known, frame.is_free = frame.is_free, frame.state.known, True
    result = dispatch(frame, inner, function)
    frame.is_free, frame.is_stopped = was_free, False
    if call.awaited:
        return result  # Its checks have been passed, too.
    frame.state.known = known
    return None


def _submit(frame: Frame, call: Call) -> Value | None:
    given = call.arguments[1:] if call.method == "run_in_executor" else call.arguments
    return elsewhere(frame, call, given[0], given[1:], call.keywords) if given else None


def _packed(call: Call, position: int) -> tuple[list[Value], dict[str, Value]]:
    """What stands in `args` and `kwargs`."""
    named = (call.argument(position + 1, "kwargs", "kwds") or NOTHING).items or {}
    return (call.argument(position, "args") or NOTHING).contents(), {str(key): it for key, it in named.items()}


def _thread(frame: Frame, call: Call) -> Value | None:
    return elsewhere(frame, call, call.argument(1, "target") or NOTHING, *_packed(call, 3))


def _apply(frame: Frame, call: Call) -> Value | None:
    return elsewhere(frame, call, call.argument(0, "func") or NOTHING, *_packed(call, 1))


def _map(frame: Frame, call: Call) -> None:
    if len(call.arguments) == 2 and call.arguments[1].is_remote:
        elsewhere(frame, call, call.first, [element_of(frame, call.arguments[1], call.node)])


@record
class Deferred(Modelled):
    """A Celery task's `delay` or `apply_async`, or what `sync_to_async` gives. Its value holds the function."""

    is_packed: bool = False

    def method(self, frame: Frame, call: Call) -> Value | None:
        function = ((call.receiver or NOTHING).items or {}).get(_FUNCTION, NOTHING)
        decorators = getattr(function.type.node, "decorator_list", ()) if isinstance(function.type, Routine) else ()
        task = [NOTHING] * ("bind=True" in "".join(map(ast.unparse, decorators)))
        arguments, keywords = _packed(call, 0) if self.is_packed else (call.arguments, call.keywords)
        return elsewhere(frame, call, function, [*task, *arguments], keywords)


def _deferred(frame: Frame, call: Call) -> Value | None:
    return Value(type=Deferred(), items={_FUNCTION: call.first}) if isinstance(call.first.type, Routine) else None


def _attribute(frame: Frame, value: Value, name: str, node: ast.expr) -> Value | None:
    if name in ("delay", "apply_async") and isinstance(value.type, Routine):
        return Value(type=Deferred(name == "apply_async"), items={_FUNCTION: value})
    return None


WORKERS = Library(
    modules="asyncio threading multiprocessing",
    calls={
        """asyncio.to_thread {starlette,fastapi}.concurrency.run_in_threadpool {anyio,trio}.to_thread.run_sync
            twisted.internet.threads.deferToThread {gevent,eventlet}.spawn django_q.tasks.async_task""": _submit,
        "*.{submit,add_task,run_in_executor,async_add_executor_job,spawn_callback,enqueue}": _submit,
        "threading.Thread multiprocessing.Process": _thread,
        "*.apply_async": _apply,
        "*.{map,imap,imap_unordered,map_async}": _map,
        "asgiref.sync.sync_to_async channels.db.database_sync_to_async": _deferred,
    },
    attribute=_attribute,
)
