"""Repeat a loop's body until what is known is stable."""

from __future__ import annotations

import ast
from collections.abc import Callable

from review_agent.python.flow import facts
from review_agent.python.flow.containers import enter_loop
from review_agent.python.flow.events import Loop
from review_agent.python.flow.flags import FILLED
from review_agent.python.flow.frame import Frame, State, join_states
from review_agent.python.flow.guards import tested
from review_agent.python.flow.origins import ELEMENT, Known, is_within, whole_of
from review_agent.python.flow.statements import branch, meet, run_block, runs
from review_agent.python.flow.stores import assign
from review_agent.python.flow.values import NO_CONSTANT, NOTHING, Instance, Size, Value
from review_agent.python.syntax.module import statements
from review_agent.python.syntax.scope import dotted, targets_of

_MOST_PASSES = 5
_DEEPEST_REPEATED_LOOP = 2
_MOST_PASSES_IN_ALL = 40


@runs(ast.For, ast.AsyncFor)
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
    is_reached = meet(frame, after and branch(frame, after, node.orelse), *breaks)
    _forget_single_elements(frame.state, entry, loop)
    return is_reached


def _forget_single_elements(state: State, entry: State, loop: Loop) -> None:
    """A flag that keeps its first truth speaks of every element. One that has turned speaks of one alone."""
    elements = [origin.key for origin in loop.element.origins if origin.is_data]
    for name, flag in state.variables.items():
        if flag.outcomes and flag.outcomes is not FILLED and (first := entry.variables.get(name)) and first is not flag:
            turned = not first.truth()
            kept = {
                it: learnt
                for it, learnt in flag.when(turned).items()
                if not any(is_within(it, each) for each in elements)
            }
            outcomes = (kept, flag.when(False)) if turned else (flag.when(True), kept)
            state.variables[name] = flag._replace(outcomes=outcomes)


def _about_every_element(loop: Loop, known: Known) -> Known:
    """What each pass has shown of its element holds for the whole collection."""
    keys = [origin.key for origin in loop.element.origins if origin.key in known]
    return {whole_of(key, ELEMENT): known[key] for key in keys if facts.EMPTY not in known[key]}


@runs(ast.While)
def _while(frame: Frame, node: ast.While) -> bool:
    loop = Loop(frame.place(node.test), node, None, NOTHING, None)
    leaving: list[State] = []

    def one_pass() -> State | None:
        test = tested(frame, node.test)
        if test.truth() is not True or not isinstance(node.test, ast.Constant):
            leaving.append(frame.state.copy(test.when(False)))
        return branch(frame, frame.state.copy(test.when(True)), node.body)

    end, breaks = _repeat(frame, loop, one_pass)
    after = join_states(leaving[-1], end and end.copy(leaving[-1].known)) if leaving else None
    return meet(frame, after and branch(frame, after, node.orelse), *breaks)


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
        if new is old:
            continue
        if only_remote or isinstance(old.type, Instance):
            if len(_telling(new)) > len(_telling(old)):
                return True
        elif new != old:
            return True
    return False


def _telling(value: Value) -> list[Value]:
    """The parts of a value that hold remote input or have been seen to grow."""
    return [part for part in (value, *value.contents()) if part.is_remote or part.size == Size.GROWS]
