"""A call with several possible callees: the entries of a table, one of two classes, or an override."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy

from review_agent.python.flow.events import Call
from review_agent.python.flow.frame import Frame, join_states
from review_agent.python.flow.values import MOST_RIVALS, NOTHING, Instance, Value, join_all, refined
from review_agent.python.syntax.module import Class, Function

_ALWAYS_FOLLOWED = 3
"""More callees than this are all followed only when the call carries remote input."""

Caller = Callable[[Frame, Call, Value], Value]


def call_each(frame: Frame, call: Call, subject: Value, caller: Caller) -> Value:
    """Make a call once for each type that its callee or receiver may have, and join the outcomes."""
    variants = subject.variants()
    if len(variants) > _ALWAYS_FOLLOWED and not carries_input(call):
        return caller(frame, call, variants[0])
    start, results, ends = frame.state, [], []
    for variant in variants:
        frame.state = start.copy()
        result = caller(frame, copy(call), variant)
        if not frame.is_stopped:
            results.append(refined(result, frame.state.known))
            ends.append(frame.state)
        frame.is_stopped = False
    frame.state, frame.is_stopped = join_states(*ends) or start, not ends
    return join_all(results)


def call_with_overrides(frame: Frame, call: Call, receiver: Value, caller: Caller) -> Value:
    """An instance whose making was not seen may be of a subclass. Remote input is followed into each override."""
    type_ = receiver.type
    is_open = isinstance(type_, Instance) and not type_.is_exact and frame.budget and frame.engine.depth == "project"
    if not is_open or not isinstance(type_, Instance) or not carries_input(call):
        return caller(frame, call, receiver)
    start, was_free, handed_back = frame.state, frame.is_free, []
    for subclass in _overriding(frame, type_.class_, call.method):
        # Whether this one ever runs here is not known, so its costs and its checks do not count.
        frame.state, frame.is_free = start.copy(), True
        result = caller(frame, copy(call), receiver._replace(type=Instance(subclass, type_.state, is_exact=True)))
        handed_back += [Value(result.all_origins())] if result.is_remote and not frame.is_stopped else []
        frame.is_stopped = False
    frame.state, frame.is_free = start, was_free
    return join_all([caller(frame, call, receiver), *handed_back])


def carries_input(call: Call) -> bool:
    return any(value.is_remote for value in (*call.inputs(), call.receiver or NOTHING))


def _overriding(frame: Frame, class_: Class, name: str) -> Sequence[Class]:
    """One subclass for each method that may run in place of the class's own."""
    project = frame.project
    own = project.class_member(class_, name)
    if own is None and project.outside_bases(class_):
        return ()  # It is a library's method, which the tables describe.
    by_method = {project.class_member(it, name): it for it in reversed(project.index.subclasses(class_))}
    return [it for method, it in by_method.items() if isinstance(method, Function) and method is not own][:MOST_RIVALS]
