"""A call of one of the project's own functions, by way of its summary."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence

from review_agent.python.flow.aliases import spelt_at
from review_agent.python.flow.attributes import RECEIVER
from review_agent.python.flow.budget import longest_string, may_follow, summary_for
from review_agent.python.flow.caches import is_cached
from review_agent.python.flow.definitions import annotated, callable_default, field_value
from review_agent.python.flow.events import Call, Event
from review_agent.python.flow.expressions import closure
from review_agent.python.flow.facts import INDIRECT, VALIDATED
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.library import blocks
from review_agent.python.flow.operations import Invoke, Operation
from review_agent.python.flow.origins import Place, Source
from review_agent.python.flow.outside import library_call, opaque_call
from review_agent.python.flow.stores import mutate, note_binding
from review_agent.python.flow.summaries import Binding
from review_agent.python.flow.values import (
    NO_CONSTANT,
    NOTHING,
    Instance,
    Routine,
    Size,
    Value,
    constant,
    made_safe,
    refined,
    sequence,
)
from review_agent.python.syntax.scope import dotted, last_name

_DEFERRED = frozenset({"sync_to_async", "database_sync_to_async", "run_on_executor", "threaded"})


def invoke(frame: Frame, call: Call, routine: Routine, callee: Value, constructs: bool = False) -> Value:
    """With `constructs`, the routine is an `__init__` and the result is its receiver."""
    captured = dict(callee.items or {})
    receiver = captured.pop(RECEIVER, None)
    if routine.function and not routine.function.owner:
        receiver = None  # It belongs to a bound method that this callee may also be.
    if frame.knowledge.team_names and (name := _team_name(frame, routine)):
        call.name, call.keywords = name, _bind(frame, call, routine, receiver)
        call.arguments = list(call.keywords.values())[receiver is not None :]
        return library_call(frame, call)
    if _is_abstract(routine.node) or not may_follow(frame, routine, [*call.inputs(), *callee.contents()]):
        result = opaque_call(frame, call)
        return result._replace(type=receiver.type) if constructs and receiver else _as_declared(frame, routine, result)
    if routine.node in frame.closures:
        captured = dict(closure(frame, routine).items or {})
    given = _bind(frame, call, routine, receiver)
    arguments = {str(name): refined(value, frame.state.known) for name, value in (*captured.items(), *given.items())}
    arguments = {name: _without_known_fields(frame, routine, value) for name, value in arguments.items()}
    binding = Binding(routine, arguments, Place(frame.module, call.node), longest_string(routine))
    summary = summary_for(frame, routine, binding)
    decorators = [last_name(node) for node in getattr(routine.node, "decorator_list", ())]
    events = [binding.event(event) for event in _paid_here(frame, summary.events, routine, decorators, receiver)]
    is_lazy = summary.is_generator and not any(name.endswith("contextmanager") for name in decorators)
    for event in events:
        if not (is_lazy and blocks(event.operation)):
            frame.record(event)
    if frame.is_root:
        frame.events.append(
            Event(Invoke(routine.function), frame.place(call.node), Value(items=dict(given.items())), None)
        )
    frame.learn(binding.known(summary.known))
    frame.is_stopped |= not summary.returns and not decorators
    mutated = {name: binding.value(value) for name, value in summary.mutated.items() if name in arguments}
    if constructs and receiver:
        return mutated.get(next(iter(given), ""), receiver)
    for name, value in () if frame.is_repeating else mutated.items():
        _write_back(frame, call, routine, name, given.get(name), value, receiver is not None)
    if summary.hands_out and (
        holder := _argument_node(frame, call, routine, str(summary.hands_out[0]), receiver is not None)
    ):
        frame.handed_out = call.node, spelt_at(holder, summary.hands_out[1:])
    result = binding.value(summary.result)
    if is_lazy:
        result = result._replace(pending=tuple(event for event in events if blocks(event.operation)))
    if any(name.endswith("contextmanager") for name in decorators):
        result = result.element or NOTHING
    if receiver and not result.string:
        result = result._replace(constant=NO_CONSTANT)  # A subclass may answer differently.
    return _as_declared(frame, routine, result)


def _paid_here(
    frame: Frame, events: Sequence[Event[Operation]], routine: Routine, decorators: list[str], receiver: Value | None
) -> Sequence[Event[Operation]]:
    if not _DEFERRED.isdisjoint(decorators):
        return [event for event in events if not event.is_cost]
    is_one_of_many = any(origin.source in (Source.LOOP, Source.SLOT) for origin in (receiver or NOTHING).origins)
    if events and is_cached(frame, routine, is_one_of_many):
        return [event for event in events if not event.is_cost or event.stalls_on_a_miss]
    return events


def _as_declared(frame: Frame, routine: Routine, result: Value) -> Value:
    returns = getattr(routine.node, "returns", None)
    return annotated(frame, returns, result, routine.module) if returns and result.type is None else result


def _is_abstract(node: ast.AST) -> bool:
    if isinstance(node, ast.Lambda):
        return False
    body = [statement for statement in getattr(node, "body", ()) if not isinstance(statement, ast.Pass)]
    body = [it for it in body if not (isinstance(it, ast.Expr) and isinstance(it.value, ast.Constant))]
    if len(body) == 1 and isinstance(body[0], ast.Raise) and body[0].exc:
        return last_name(body[0].exc).startswith("NotImplemented")
    return not body


def _without_known_fields(frame: Frame, routine: Routine, value: Value) -> Value:
    """Leave out the remote fields that the class is known to fill anyway, and that the callee does not read itself.

    Otherwise each set of fields that a chain of methods may have filled would make a summary of its own.
    """
    if not isinstance(value.type, Instance) or not value.items or routine.function is None:
        return value
    items = dict(value.items)
    remote = [
        key for key, item in items.items() if item.is_remote and not any(it.facts & VALIDATED for it in item.origins)
    ]
    for key in remote:
        name = str(key)[1:]
        if not routine.function.mentions(frozenset({name})):
            stored = field_value(frame, (), value.type.class_, name, None)
            if stored and any(it.is_remote and not it.facts & VALIDATED for it in stored.all_origins()):
                del items[key]
    return value._replace(items=items)


def _team_name(frame: Frame, routine: Routine) -> str:
    if routine.function is None or isinstance(routine.node, ast.Lambda):
        return ""
    module = routine.module.path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    qualified = f".{module}.{routine.function.qualname}"
    return next((name for name in frame.knowledge.team_names if qualified.endswith(f".{name}")), "")


def _bind(frame: Frame, call: Call, routine: Routine, receiver: Value | None) -> dict[str, Value]:
    """Each parameter's value at this call."""
    signature = routine.node.args
    names = [argument.arg for argument in (*signature.posonlyargs, *signature.args)]
    positional = [receiver, *call.arguments] if receiver else list(call.arguments)
    keywords = dict(call.keywords)
    defaults: dict[str, ast.expr | None] = dict(zip(names[::-1], signature.defaults[::-1], strict=False))
    defaults |= {argument.arg: node for argument, node in zip(signature.kwonlyargs, signature.kw_defaults, strict=True)}
    bound = dict(zip(names, positional, strict=False))
    for name in (*names[len(positional) :], *(argument.arg for argument in signature.kwonlyargs)):
        spread = call.more_keywords or call.more_arguments
        if spread and defaults.get(name):
            # Of the many optional parameters that `**options` might fill, most keep their defaults.
            spread = made_safe(spread, frozenset({INDIRECT}))
        bound[name] = keywords.pop(name) if name in keywords else spread or _default(frame, routine, defaults.get(name))
    if frame.is_root:
        for name, value in bound.items():
            note_binding(frame, call.node, name, value)
    if signature.vararg:
        rest = sequence("tuple", positional[len(names) :])
        more = call.more_arguments
        bound[signature.vararg.arg] = rest._replace(element=more, size=Size.UNKNOWN) if more else rest
    if signature.kwarg:
        size = Size.UNKNOWN if call.more_keywords else Size.EXACT
        items: dict[Hashable, Value] = dict(keywords.items())
        bound[signature.kwarg.arg] = Value(type="dict", items=items, element=call.more_keywords, size=size)
    return bound


def _default(frame: Frame, routine: Routine, node: ast.expr | None) -> Value:
    if isinstance(node, ast.Constant) and node.value is not ...:
        return constant(node.value)
    return callable_default(frame, routine.module, node) or NOTHING


def _write_back(
    frame: Frame, call: Call, routine: Routine, name: str, before: Value | None, after: Value, is_bound: bool
) -> None:
    """Carry a callee's changes to an argument back to the caller's name for it."""
    if before is None:
        if routine.node in frame.closures:
            frame.state.variables[name] = after
    elif target := _argument_node(frame, call, routine, name, is_bound):
        if isinstance(before.type, Instance):
            after = before._replace(items={**(before.items or {}), **(after.items or {})})
        mutate(frame, target, after)


def _argument_node(frame: Frame, call: Call, routine: Routine, name: str, is_bound: bool) -> ast.expr | None:
    func = call.node.func
    own = func.value if isinstance(func, ast.Attribute) else None
    if isinstance(own, ast.Call) and frame.function and frame.function.node.args.args:
        own = ast.Name(frame.function.node.args.args[0].arg) if dotted(own.func) == "super" else None
    nodes = [own, *call.node.args] if is_bound else list(call.node.args)
    names = [argument.arg for argument in (*routine.node.args.posonlyargs, *routine.node.args.args)]
    targets = {**dict(zip(names, nodes, strict=False)), **{it.arg: it.value for it in call.node.keywords if it.arg}}
    return targets.get(name)
