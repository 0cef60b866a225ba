"""Walk statements forwards: branch, join, and repeat loops until they are stable."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from review_agent.flow import facts
from review_agent.flow.containers import element_of, enter_loop
from review_agent.flow.definitions import annotated
from review_agent.flow.events import Loop
from review_agent.flow.expressions import binary, closure
from review_agent.flow.frame import Frame, State, join_states
from review_agent.flow.guards import tested
from review_agent.flow.origins import Known, about, derive
from review_agent.flow.stores import assign, note_binding
from review_agent.flow.values import NO_CONSTANT, NONE, NOTHING, Routine, Size, Unresolved, Value, join_all
from review_agent.semantic.module import Function, FunctionNode, statements
from review_agent.semantic.scope import dotted, imported_by, last_name, targets_of

_MOST_PASSES = 5
_DEEPEST_REPEATED_LOOP = 2
_MOST_PASSES_IN_ALL = 40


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
    loops = frame.loops
    if loops and block and isinstance(block[-1], ast.Return | ast.Raise | ast.Break) and not _continues(block):
        # The loop ends with this block, so what the block does is not done on each pass.
        frame.loops = loops[:-1] if isinstance(block[-1], ast.Break) else ()
    try:
        for statement in block:
            runner = _RUNNERS.get(type(statement))
            if (runner and runner(frame, statement) is False) or frame.is_stopped:
                frame.is_stopped = False
                return False
        return True
    finally:
        frame.loops = loops


def _continues(block: Sequence[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Continue) for node in statements(ast.Module(list(block), [])))


def _branch(frame: Frame, state: State, block: Sequence[ast.stmt]) -> State | None:
    frame.state = state
    return frame.state if run_block(frame, block) else None


def _meet(frame: Frame, *states: State | None) -> bool:
    joined = join_states(*states)
    if joined:
        frame.state = joined
    return joined is not None


def _expression(frame: Frame, node: ast.Expr) -> None:
    frame.statement_call = node.value.value if isinstance(node.value, ast.Await) else node.value
    frame.eval(node.value)


def _assign(frame: Frame, node: ast.Assign) -> None:
    value = frame.eval(node.value)
    for target in node.targets:
        assign(frame, target, value, node)


def _annotated_assign(frame: Frame, node: ast.AnnAssign) -> None:
    if node.value:
        assign(frame, node.target, annotated(frame, node.annotation, frame.eval(node.value)), node)


def _augmented_assign(frame: Frame, node: ast.AugAssign) -> None:
    assign(frame, node.target, binary(frame, node, frame.eval(node.target), frame.eval(node.value)), node)


def _return(frame: Frame, node: ast.Return) -> bool:
    value = frame.eval(node.value) if node.value else NONE
    if frame.function:
        note_binding(frame, node, frame.function.name, value)
    if not frame.is_stopped:
        frame.exits.append((value, frame.state.copy(), node))
    frame.is_stopped = False
    return False


def _raise(frame: Frame, node: ast.Raise) -> bool:
    if node.exc:
        frame.eval(node.exc)
    return False


def _assert(frame: Frame, node: ast.Assert) -> bool:
    value = tested(frame, node.test)
    frame.learn(value.when(True))
    return not (isinstance(node.test, ast.Constant) and not node.test.value)


def _jump(frame: Frame, node: ast.Break | ast.Continue) -> bool:
    (frame.breaks if isinstance(node, ast.Break) else frame.continues).append(frame.state)
    return False


def _if(frame: Frame, node: ast.If) -> bool:
    test = tested(frame, node.test)
    truth, start, was_free = test.truth(), frame.state, frame.is_free
    frame.is_stopped = False
    then = otherwise = None
    if truth is not False:
        frame.is_free = was_free or _fills_cache(node.test, node.body)
        then = _branch(frame, start.copy(test.when(True)), node.body)
    if truth is not True:
        frame.is_free = was_free or _fills_cache(node.test, node.orelse)
        otherwise = _branch(frame, start.copy(test.when(False)), node.orelse)
    frame.is_free = was_free
    return _meet(frame, then, otherwise)


def _fills_cache(test: ast.expr, block: Sequence[ast.stmt]) -> bool:
    """Whether a block stores the very thing whose absence the test found."""
    stored = [target for statement in block for target in targets_of(statement)]
    if not stored:
        return False
    holders = {dotted(target.value) for target in stored if isinstance(target, ast.Subscript)}
    test = test.operand if isinstance(test, ast.UnaryOp) else test
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.In | ast.NotIn):
        return dotted(test.comparators[0]) in holders
    subject = test.left if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Is) else test
    if isinstance(subject, ast.Call) and last_name(subject) == "hasattr":
        return any(isinstance(target, ast.Attribute) for target in stored)
    if dotted(subject) not in map(dotted, stored):
        return False
    return isinstance(subject, ast.Attribute) or (isinstance(subject, ast.Name) and bool(holders))


def _for(frame: Frame, node: ast.For | ast.AsyncFor) -> bool:
    frame.awaited = node.iter if isinstance(node, ast.AsyncFor) else None
    loop = enter_loop(frame, node, node.iter, frame.eval(node.iter))
    entry = frame.state

    def one_pass() -> State | None:
        assign(frame, node.target, loop.element, node)
        return frame.state if run_block(frame, node.body) else None

    end, breaks = _repeat(frame, loop, one_pass)
    runs = loop.over is not None and loop.over.truth()
    after = end if runs else join_states(entry, end)
    if after and end and not breaks:
        after = after.copy(_about_every_element(loop, end.known))
    return _meet(frame, after and _branch(frame, after, node.orelse), *breaks)


def _about_every_element(loop: Loop, known: Known) -> Known:
    """What each pass has shown of its element holds for the whole collection."""
    names = [origin.name for origin in loop.element.origins if origin.name in known]
    return {name.removesuffix(".[]"): known[name] for name in names if facts.EMPTY not in known[name]}


def _while(frame: Frame, node: ast.While) -> bool:
    loop = Loop(frame.place(node.test), node, None, NOTHING, "")
    leaving: list[State] = []

    def one_pass() -> State | None:
        test = tested(frame, node.test)
        if test.truth() is not True or not isinstance(node.test, ast.Constant):
            leaving.append(frame.state.copy(test.when(False)))
        return _branch(frame, frame.state.copy(test.when(True)), node.body)

    end, breaks = _repeat(frame, loop, one_pass)
    after = join_states(leaving[-1], end and end.copy(leaving[-1].known)) if leaving else None
    return _meet(frame, after and _branch(frame, after, node.orelse), *breaks)


def _repeat(frame: Frame, loop: Loop, one_pass: Callable[[], State | None]) -> tuple[State | None, list[State]]:
    """The state at the end of a pass, and the states at each `break`."""
    outer = frame.loops, frame.breaks, frame.continues
    first_event, first_exit, start = len(frame.events), len(frame.exits), frame.state
    frame.loop_depth += 1
    if frame.loop_depth > _DEEPEST_REPEATED_LOOP or frame.passes > _MOST_PASSES_IN_ALL:
        start = _widened(start, loop)
    for number in range(1, _MOST_PASSES + 1):
        del frame.events[first_event:], frame.exits[first_exit:]
        frame.loops, frame.breaks, frame.continues = (*outer[0], loop), [], []
        frame.state = start.copy()
        end = join_states(one_pass(), *frame.continues)
        following = join_states(start, end) or start
        frame.passes += 1
        is_spent = frame.loop_depth > _DEEPEST_REPEATED_LOOP or frame.passes > _MOST_PASSES_IN_ALL
        if is_spent or not _moved(start, following, only_remote=number > 1):
            break
        start = following
    breaks = frame.breaks
    frame.loop_depth -= 1
    frame.loops, frame.breaks, frame.continues = outer
    return end, breaks


def _widened(state: State, loop: Loop) -> State:
    """For a loop that is walked only once: what it assigns is no constant when a pass begins."""
    state = state.copy()
    for name in (dotted(target) for statement in statements(loop.node) for target in targets_of(statement)):
        if name in state.variables:
            state.variables[name] = state.variables[name]._replace(constant=NO_CONSTANT)
    return state


def _moved(before: State, after: State, only_remote: bool) -> bool:
    for name, old in before.variables.items():
        new = after.variables[name]
        if new is not old and (new.is_remote and not old.is_remote if only_remote else new != old):
            return True
    return False


def _try(frame: Frame, node: ast.Try | ast.TryStar) -> bool:
    raised, alive, loops = [frame.state.copy()], True, frame.loops
    if loops and isinstance(node.body[-1], ast.Return | ast.Break) and not _continues(node.body):
        frame.loops = loops[:-1]
    for statement in node.body:
        if not (alive := run_block(frame, [statement])):
            break
        if node.handlers and len(raised) < 4:
            raised.append(frame.state.copy())
    frame.loops = loops
    failed = join_states(*raised, frame.state) or frame.state
    ends = [_branch(frame, frame.state.copy(), node.orelse) if alive else None]
    was_free = frame.is_free
    for handler in node.handlers:
        state = failed.copy()
        if handler.name:
            state.variables[handler.name] = frame.unknown(handler.type or node, handler.name)
        frame.is_free = was_free or (handler.type is not None and last_name(handler.type) == "KeyError")
        ends.append(_branch(frame, state, handler.body))
    frame.is_free = was_free
    if not _meet(frame, *ends):
        _branch(frame, failed.copy(), node.finalbody)
        return False
    return run_block(frame, node.finalbody)


def _with(frame: Frame, node: ast.With | ast.AsyncWith) -> bool:
    for item in node.items:
        frame.awaited = item.context_expr if isinstance(node, ast.AsyncWith) else None
        value = frame.eval(item.context_expr)
        if item.optional_vars:
            assign(frame, item.optional_vars, value, node)
    start = frame.state.copy() if last_name(node.items[0].context_expr) in ("suppress", "raises") else None
    return _meet(frame, _branch(frame, frame.state, node.body), start)


def _match(frame: Frame, node: ast.Match) -> bool:
    subject, start = frame.eval(node.subject), frame.state
    ends: list[State | None] = []
    for case in node.cases:
        frame.state = start.copy()
        matches = _pattern(frame, case.pattern, subject, node.subject)
        if matches is False:
            continue
        if case.guard:
            frame.learn(tested(frame, case.guard).when(True))
        ends.append(_branch(frame, frame.state, case.body))
        if matches and not case.guard:
            return _meet(frame, *ends)
    return _meet(frame, *ends, start)


def _pattern(frame: Frame, pattern: ast.pattern, subject: Value, node: ast.expr) -> bool | None:
    """Bind a pattern's names. True if it surely matches, False if it surely does not."""
    if isinstance(pattern, ast.MatchValue | ast.MatchSingleton):
        wanted = frame.eval(pattern.value).constant if isinstance(pattern, ast.MatchValue) else pattern.value
        frame.learn(about(subject.origins, facts.VALIDATED))
        return subject.constant == wanted if subject.is_constant and Value(constant=wanted).is_constant else None
    if isinstance(pattern, ast.MatchOr):
        found = [_pattern(frame, choice, subject, node) for choice in pattern.patterns]
        return True if any(found) else None if None in found else False
    if isinstance(pattern, ast.MatchAs):
        if pattern.name:
            frame.state.variables[pattern.name] = subject
        return _pattern(frame, pattern.pattern, subject, node) if pattern.pattern else True
    is_sequence = isinstance(pattern, ast.MatchSequence)
    whole = element_of(frame, subject, node) if is_sequence else subject
    for index, inner in enumerate(ast.iter_child_nodes(pattern)):
        if isinstance(inner, ast.pattern):
            part = (subject.items or {}).get(index) if is_sequence and subject.size == Size.EXACT else None
            _pattern(frame, inner, part or Value(derive(whole.all_origins(), str(index))), node)
    if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
        frame.state.variables[name] = subject
    return None


def _import(frame: Frame, node: ast.Import | ast.ImportFrom) -> None:
    for name, target in imported_by(node) if frame.function else ():
        frame.state.variables[name] = Value(type=Unresolved(frame.module, target))


def _define(frame: Frame, node: FunctionNode | ast.ClassDef) -> None:
    if frame.function:
        definition = frame.module.definitions[node]
        value = closure(frame, Routine.of(definition)) if isinstance(definition, Function) else Value(type=definition)
        frame.state.variables[node.name] = value


def _delete(frame: Frame, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            holder, key = frame.eval(target.value), frame.eval(target.slice)
            if holder.type == "list" and key.constant == 0:
                frame.emit("shift", node, holder, detail=dotted(target.value))
            if holder.type == "list" and holder.items and isinstance(target.value, ast.Name):
                rest = Value(
                    holder.origins, "list", element=join_all(holder.contents()), size=max(holder.size, Size.FEW)
                )
                frame.state.variables[target.value.id] = rest


_RUNNERS: dict[type[ast.stmt], Callable[[Frame, Any], bool | None]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated_assign,
    ast.AugAssign: _augmented_assign,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.Break: _jump,
    ast.Continue: _jump,
    ast.If: _if,
    ast.For: _for,
    ast.AsyncFor: _for,
    ast.While: _while,
    ast.Try: _try,
    ast.TryStar: _try,
    ast.With: _with,
    ast.AsyncWith: _with,
    ast.Match: _match,
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.FunctionDef: _define,
    ast.AsyncFunctionDef: _define,
    ast.ClassDef: _define,
    ast.Delete: _delete,
}
