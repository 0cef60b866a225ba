"""Count the steps that a backtracking matcher would take on a text, without taking them.

The cost from each instruction and position is worked out once, so a count of 2**100 takes a few thousand additions.
"""

from __future__ import annotations

import math
from collections.abc import Generator
from itertools import pairwise

from review_agent.rule import record

from .budget import Budget
from .program import Instruction, Op, Program

EXPONENTIAL = 1000
"""A degree above that of any polynomial."""
_FAILED = -1
_STRIDE = 6
"""Pumps between two samples: a multiple of the short periods with which a cost can wobble."""
_LONG_PUMP = 6
_SAMPLES = 8

_Place = tuple[int, int, int]
"""An instruction, a position, and how many of the open loop rounds have matched nothing yet."""
_Outcome = tuple[int, int]
"""The steps taken, and where the match ends."""


@record
class Input:
    prefix: str
    pump: str
    suffix: str

    def text(self, pumps: int) -> str:
        return self.prefix + self.pump * pumps + self.suffix


def degree(program: Program, start: int, sample: Input, budget: Budget) -> int:
    """The power by which the cost grows with the number of pumps."""
    first = 4 + program.longest_bound // len(sample.pump)
    stride = _STRIDE if len(sample.pump) < _LONG_PUMP else 2
    costs: list[int] = []
    for pumps in range(first, first + stride * _SAMPLES, stride):
        count = _Count(program, sample.text(pumps), budget)
        costs.append(count.steps(start))
        if not count.repeats_work:
            return 1
        differences = costs
        for order in range(len(costs) - 1):
            differences = [after - before for before, after in pairwise(differences)]
            if differences[-1] == 0:
                return order
        # Doubling with each pump, give or take, for longer than a polynomial keeps that up.
        if len(costs) >= (5 if stride == _STRIDE else _SAMPLES) and 4 * costs[-1] >= 3 * costs[-2] << stride:
            return EXPONENTIAL
    return round((math.log(costs[-1]) - math.log(costs[-2])) / math.log(pumps / (pumps - stride)))


class _Count:
    def __init__(self, program: Program, text: str, budget: Budget) -> None:
        self._instructions = program.instructions
        self._newline = program.alphabet.newline
        self._length = len(text)
        # The final zero stands for "no character" both after the end and, as index -1, before the start.
        self._bits = [*(program.alphabet.bits[character] for character in text), 0]
        self._budget = budget
        self.repeats_work = False

    def steps(self, start: int) -> int:
        known: dict[_Place, _Outcome] = {}
        stack = [((start, 0, 0), self._from(start, 0, 0))]
        outcome: _Outcome | None = None
        while stack:
            place, frame = stack[-1]
            try:
                wanted = next(frame) if outcome is None else frame.send(outcome)
            except StopIteration as stop:
                outcome = known[place] = stop.value
                stack.pop()
                continue
            outcome = known.get(wanted)
            if outcome is None:
                stack.append((wanted, self._from(*wanted)))
            else:
                self.repeats_work = True
        return known[start, 0, 0][0]

    def _from(self, index: int, position: int, rounds: int) -> Generator[_Place, _Outcome, _Outcome]:
        """Run on to the next choice. Every loop holds one, so only choices need to be remembered."""
        spent = 0
        while True:
            self._budget.spend()
            step = self._instructions[index]
            spent, index = spent + 1, step.next
            if step.op is Op.CHARACTER:
                position, rounds = position + 1 if step.mask & self._bits[position] else _FAILED, 0
            elif step.op is Op.CHOICE:
                cost, end = yield step.next, position, rounds
                spent, index = spent + cost, step.other
                if end != _FAILED:
                    return spent, end
            elif step.op is Op.ACCEPT:
                return spent, position
            elif step.op in (Op.ROUND, Op.ROUND_END):
                index, rounds = step.after_round(rounds)
            else:
                cost, end = yield from self._test(step, position)
                spent, position, rounds = spent + cost, end, rounds * (end == position)
            if position == _FAILED:
                return spent, _FAILED
            if self._instructions[index].op is Op.CHOICE:
                cost, end = yield index, position, rounds
                return spent + cost, end

    def _test(self, step: Instruction, position: int) -> Generator[_Place, _Outcome, _Outcome]:
        """An anchor, a lookaround or an atomic group: the matcher never comes back into one."""
        if step.op is Op.ANCHOR:
            return 0, position if self._holds(step, position) else _FAILED
        cost, end = (yield step.other, position - step.behind, 0) if position >= step.behind else (0, _FAILED)
        if step.op is Op.LOOK:
            end = position if (end == _FAILED) == step.negated else _FAILED
        return 0 if step.free else cost, end

    def _holds(self, step: Instruction, position: int) -> bool:
        before, after = self._bits[position - 1], self._bits[position]
        match step.anchor:
            case "AT_BEGINNING" | "AT_BEGINNING_STRING":
                return not before
            case "AT_BEGINNING_LINE":
                return before in (0, self._newline)
            case "AT_END_STRING":
                return not after
            case "AT_END":
                return not after or (after == self._newline and position == self._length - 1)
            case "AT_END_LINE":
                return after in (0, self._newline)
        return (bool(before & step.mask) != bool(after & step.mask)) == (step.anchor == "AT_BOUNDARY")
