"""An HTTP client's transport or adapter from the project itself, which may refuse private addresses."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Frame,
    Function,
    Instance,
    Library,
    Value,
    constant,
    facts,
    made_safe,
    mutate,
)

_JUDGES_HOSTS = ".judges-hosts"
_SENDS = ("handle_request", "handle_async_request", "send")


def url_at(position: int) -> Callable[[Call], Value | None]:
    """Picks a request's URL, which is guarded if the client's transport judges it."""

    def url(call: Call) -> Value | None:
        value = call.argument(position, "url") or call.more_arguments
        is_guarded = ((call.receiver or NOTHING).items or {}).get(_JUDGES_HOSTS, NOTHING).constant is True
        return made_safe(value, facts.safe_for("url")) if value and is_guarded else value

    return url


def _judges_hosts(frame: Frame, transport: Value) -> bool:
    """Whether no request gets through it without its host being checked."""

    def run(method: Function) -> bool:
        known = frame.engine.analyse(method).summary.known
        return any(key[0].label in method.parameters[1:2] and "url" in learnt for key, learnt in known.items())

    if not isinstance(transport.type, Instance):
        return False
    methods = [frame.project.class_member(transport.type.class_, name) for name in _SENDS]
    return any(
        frame.project.memo(("judges hosts", it), partial(run, it), False) for it in methods if isinstance(it, Function)
    )


def _client(frame: Frame, call: Call) -> Value | None:
    is_guarded = _judges_hosts(frame, call.keywords.get("transport", NOTHING))
    return Value(type=call.name).with_item(_JUDGES_HOSTS, constant(True)) if is_guarded else None


def _mount(frame: Frame, call: Call) -> None:
    is_guarded = _judges_hosts(frame, call.argument(1, "adapter") or NOTHING)
    if is_guarded and call.receiver and isinstance(call.node.func, ast.Attribute):
        mutate(frame, call.node.func.value, call.receiver.with_item(_JUDGES_HOSTS, constant(True)))


TRANSPORTS = Library(modules="", calls={"httpx.{Client,AsyncClient}": _client, "requests.Session.mount": _mount})
