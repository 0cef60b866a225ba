"""Walk statements forwards: branch, and join where paths meet."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, TypeVar

from review_agent.python.flow.caches import is_a_miss, paid_under
from review_agent.python.flow.definitions import annotated
from review_agent.python.flow.events import Condition
from review_agent.python.flow.expressions import binary, closure
from review_agent.python.flow.frame import Frame, Paid, Settled, State, join_states
from review_agent.python.flow.guards import tested
from review_agent.python.flow.operations import Shift
from review_agent.python.flow.origins import Known, both
from review_agent.python.flow.stores import assign, note_alias, note_binding
from review_agent.python.flow.values import NONE, Routine, Size, Unresolved, Value, join_all
from review_agent.python.syntax.module import Function, FunctionNode, statements
from review_agent.python.syntax.scope import dotted, imported_by, last_name

Runner = TypeVar("Runner", bound=Callable[..., bool | None])
_RUNNERS: dict[type[ast.stmt], Callable[[Frame, Any], bool | None]] = {}


def runs(*node_types: type[ast.stmt]) -> Callable[[Runner], Runner]:
    """A runner returns False if the statement's end cannot be reached."""

    def register(runner: Runner) -> Runner:
        _RUNNERS.update(dict.fromkeys(node_types, runner))
        return runner

    return register


def run_body(
    frame: Frame, node: FunctionNode | ast.Lambda, on_return: Callable[[Value, ast.stmt], None] | None = None
) -> None:
    if isinstance(node, ast.Lambda):
        frame.exits.append((frame.eval(node.body), frame.state, None))
        return
    if run_block(frame, node.body):
        frame.exits.append((NONE, frame.state, None))
    for value, state, statement in frame.exits if on_return else ():
        if on_return and statement:
            frame.state = state
            on_return(value, statement)


def run_block(frame: Frame, block: Sequence[ast.stmt]) -> bool:
    """Whether the end of the block can be reached. `frame.state` is then the state there."""
    loops, conditions, paid = frame.loops, frame.conditions, frame.paid
    leaving = _start_of_leaving(block) if loops else None
    try:
        for statement in block:
            if statement is leaving:
                frame.loops = loops[:-1] if isinstance(block[-1], ast.Break) else ()
            runner = _RUNNERS.get(type(statement))
            if (runner and runner(frame, statement) is False) or frame.is_stopped:
                frame.is_stopped = False
                return False
        return True
    finally:
        frame.loops, frame.conditions, frame.paid = loops, conditions, paid


def _start_of_leaving(block: Sequence[ast.stmt]) -> ast.stmt | None:
    """The statement from which the loop surely ends, so that what follows is not done on each pass."""
    if not block or not isinstance(block[-1], ast.Return | ast.Raise | ast.Break):
        return None
    return [*takewhile(lambda statement: not may_continue([statement]), reversed(block))][-1]


def may_continue(block: Sequence[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Continue) for node in statements(ast.Module(list(block), [])))


def branch(frame: Frame, state: State, block: Sequence[ast.stmt]) -> State | None:
    frame.state = state
    return frame.state if run_block(frame, block) else None


def meet(frame: Frame, *states: State | None) -> bool:
    joined = join_states(*states)
    if joined:
        frame.state = joined
    return joined is not None


@runs(ast.Expr)
def _expression(frame: Frame, node: ast.Expr) -> None:
    frame.statement_call = node.value.value if isinstance(node.value, ast.Await) else node.value
    frame.eval(node.value)


@runs(ast.Assign)
def _assign(frame: Frame, node: ast.Assign) -> None:
    value = frame.eval(node.value)
    for target in node.targets:
        assign(frame, target, value, node)
        note_alias(frame, target, node.value if target is node.targets[0] else node.targets[0], value)


@runs(ast.AnnAssign)
def _annotated_assign(frame: Frame, node: ast.AnnAssign) -> None:
    if node.value:
        value = annotated(frame, node.annotation, frame.eval(node.value))
        assign(frame, node.target, value, node)
        note_alias(frame, node.target, node.value, value)


@runs(ast.AugAssign)
def _augmented_assign(frame: Frame, node: ast.AugAssign) -> None:
    assign(frame, node.target, binary(frame, node, frame.eval(node.target), frame.eval(node.value)), node)


@runs(ast.Return)
def _return(frame: Frame, node: ast.Return) -> bool:
    value = frame.eval(node.value) if node.value else NONE
    if frame.function:
        note_binding(frame, node, frame.function.name, value)
    if not frame.is_stopped:
        frame.exits.append((value, frame.state.copy(), node))
    frame.is_stopped = False
    return False


@runs(ast.Raise)
def _raise(frame: Frame, node: ast.Raise) -> bool:
    if node.exc:
        frame.eval(node.exc)
    return False


@runs(ast.Assert)
def _assert(frame: Frame, node: ast.Assert) -> bool:
    value = tested(frame, node.test)
    frame.learn(value.when(True))
    return not (isinstance(node.test, ast.Constant) and not node.test.value)


@runs(ast.Break, ast.Continue)
def _jump(frame: Frame, node: ast.Break | ast.Continue) -> bool:
    (frame.breaks if isinstance(node, ast.Break) else frame.continues).append(frame.state)
    return False


@runs(ast.If)
def _if(frame: Frame, node: ast.If) -> bool:
    test = tested(frame, node.test)
    earlier = _shown_earlier(frame.state, node.test) if frame.state.settled else {}
    truth, start, paid = test.truth(), frame.state, frame.paid
    in_body, in_else, afterwards = paid_under(frame, node)
    truth = True if truth is None and _treats_any_text(node) else truth
    frame.is_stopped = False
    then = otherwise = None
    outer, place = frame.conditions, frame.place(node.test)
    if truth is not False:
        frame.conditions = (*outer, Condition(place, test, True))
        frame.paid = Paid.ELSEWHERE if _is_for_a_missing_argument(frame, node.test) else max(paid, in_body)
        then = branch(frame, start.copy(both(test.when(True), earlier)), node.body)
    if truth is not True:
        frame.conditions = (*outer, Condition(place, test, False))
        frame.paid = max(paid, in_else)
        otherwise = branch(frame, start.copy(test.when(False)), node.orelse)
    frame.paid = max(paid, afterwards)
    frame.conditions = outer if then and otherwise else (*outer, Condition(place, test, bool(then)))
    is_reached = meet(frame, then, otherwise)
    if then and _only_refuses(node.body):
        read = {it.id: frame.state.variables.get(it.id) for it in ast.walk(node.test) if isinstance(it, ast.Name)}
        frame.state.settled += (Settled(ast.dump(node.test), read, then.known),)
    return is_reached


def _shown_earlier(state: State, test: ast.expr) -> Known:
    condition = ast.dump(test)
    for earlier in reversed(state.settled):
        if earlier.condition == condition and all(state.variables.get(name) is it for name, it in earlier.read.items()):
            return earlier.known
    return {}


def _only_refuses(block: Sequence[ast.stmt]) -> bool:
    """Whether a block is a guard and nothing else, so that it changes nothing that its condition reads."""
    return all(
        isinstance(it, ast.If) and not it.orelse and isinstance(it.body[-1], ast.Return | ast.Raise) for it in block
    )


def _treats_any_text(node: ast.If) -> bool:
    """`if isinstance(x, str): x = escape(x)`. What is not text needs no such treatment."""
    only = node.body[0]
    if node.orelse or len(node.body) > 1 or not isinstance(only, ast.Assign) or not isinstance(only.value, ast.Call):
        return False
    name = dotted(only.targets[0])
    if not name or name not in map(dotted, only.value.args) or "escape" not in last_name(only.value):
        return False
    return ast.unparse(node.test).removeprefix(f"{name} and ") == f"isinstance({name}, str)"


def _is_for_a_missing_argument(frame: Frame, test: ast.expr) -> bool:
    """`if rows is None:` in a callee whose caller has passed something for `rows`."""
    if frame.is_root or not (isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Is) and frame.function):
        return False
    if getattr(test.comparators[0], "value", True) is not None:
        return False
    name = dotted(test.left)
    is_given = name in frame.function.parameters and name not in frame.rebound
    return is_given and not frame.state.variables[name].is_constant


@runs(ast.Try, ast.TryStar)
def _try(frame: Frame, node: ast.Try | ast.TryStar) -> bool:
    raised, alive, loops = [frame.state.copy()], True, frame.loops
    if loops and isinstance(node.body[-1], ast.Return | ast.Break) and not may_continue(node.body):
        frame.loops = loops[:-1]
    for statement in node.body:
        if not (alive := run_block(frame, [statement])):
            break
        if node.handlers and len(raised) < 4:
            raised.append(frame.state.copy())
    frame.loops = loops
    failed = join_states(*raised, frame.state) or frame.state
    ends = [branch(frame, frame.state.copy(), node.orelse) if alive else None]
    paid = frame.paid
    for handler in node.handlers:
        state = failed.copy()
        if handler.name:
            state.variables[handler.name] = frame.unknown(handler.type or node, handler.name)
        frame.paid = max(paid, Paid.ON_A_MISS) if is_a_miss(handler) else paid
        ends.append(branch(frame, state, handler.body))
    # What follows `try: return cache[key]` runs only on a cache miss.
    is_left_on_a_hit = not alive and not frame.is_root and any(map(is_a_miss, node.handlers))
    frame.paid = max(paid, Paid.ON_A_MISS) if is_left_on_a_hit else paid
    if not meet(frame, *ends):
        branch(frame, failed.copy(), node.finalbody)
        return False
    return run_block(frame, node.finalbody)


@runs(ast.With, ast.AsyncWith)
def _with(frame: Frame, node: ast.With | ast.AsyncWith) -> bool:
    for item in node.items:
        frame.awaited = item.context_expr if isinstance(node, ast.AsyncWith) else None
        value = frame.eval(item.context_expr)
        if item.optional_vars:
            assign(frame, item.optional_vars, value, node)
    start = frame.state.copy() if last_name(node.items[0].context_expr) in ("suppress", "raises") else None
    return meet(frame, branch(frame, frame.state, node.body), start)


@runs(ast.Import, ast.ImportFrom)
def _import(frame: Frame, node: ast.Import | ast.ImportFrom) -> None:
    for name, target in imported_by(node) if frame.function else ():
        frame.state.variables[name] = Value(type=Unresolved(frame.module, target))


@runs(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
def _define(frame: Frame, node: FunctionNode | ast.ClassDef) -> None:
    if frame.function:
        definition = frame.module.definitions[node]
        value = closure(frame, Routine.of(definition)) if isinstance(definition, Function) else Value(type=definition)
        frame.state.variables[node.name] = value


@runs(ast.Delete)
def _delete(frame: Frame, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            holder, key = frame.eval(target.value), frame.eval(target.slice)
            if holder.type == "list" and key.constant == 0:
                frame.emit(Shift(dotted(target.value)), node, holder)
            if holder.type == "list" and holder.items and isinstance(target.value, ast.Name):
                rest = Value(
                    holder.origins, "list", element=join_all(holder.contents()), size=max(holder.size, Size.FEW)
                )
                frame.state.variables[target.value.id] = rest
