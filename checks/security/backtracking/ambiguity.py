"""Where a pattern's automaton can read one text in many ways.

A state is the character instruction that was matched last. A state with two different cycles on one word makes the
number of ways exponential. Two states with a cycle each, and a path between them, all on one word, make it polynomial.
Lookarounds and atomic groups are read generously here, so each result is only a suspicion until its cost is counted.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import product
from typing import TypeVar

from review_agent.rule import record

from .budget import Budget
from .program import Op, Program

Word = tuple[int, ...]
"""For each character, the mask of those that would do."""
_Node = TypeVar("_Node", bound=Hashable)
_START = -1
_STATES_TRIED_PER_LOOP = 10
_ONLY_AT_START = ("AT_BEGINNING", "AT_BEGINNING_STRING")
_ONLY_AT_END = ("AT_END", "AT_END_STRING")


@record
class Suspicion:
    prefix: Word
    pump: Word
    states: tuple[int, ...]
    """One state for exponential ambiguity, two for polynomial."""


class Automaton:
    def __init__(self, program: Program, start: int, budget: Budget) -> None:
        self._program = program
        self._budget = budget
        self.masks = [instruction.mask for instruction in program.instructions]
        self.follow: dict[int, dict[int, int]] = {}
        """For each state, the next ones, and whether there is one way to each or more."""
        self._prefixes: dict[int, Word] = {_START: ()}
        self._closures: dict[tuple[int, int, bool], dict[int, int]] = {}
        pending = deque([_START])
        while pending:
            state = pending.popleft()
            entry = start if state == _START else program.instructions[state].next
            self.follow[state] = self._closure(entry, 0, state == _START)
            for target in self.follow[state]:
                if target not in self._prefixes:
                    self._prefixes[target] = (*self._prefixes[state], self.masks[target])
                    pending.append(target)
        cyclic = [state for state in self.follow if state == program.skip or self._in_loop(state)]
        self._reach = {state: self._reachable(state) for state in cyclic}
        self._loops = list(self._components(cyclic))
        self._ambiguous: list[list[int]] = []

    def _components(self, states: list[int]) -> Iterator[list[int]]:
        """The strongly connected components that hold a cycle."""
        placed: set[int] = set()
        for state in states:
            if state not in placed and state in self._reach[state]:
                loop = [other for other in states if other in self._reach[state] and state in self._reach[other]]
                placed.update(loop)
                yield loop

    def exponential(self) -> Iterator[Suspicion]:
        for loop in self._loops:
            for state in loop[:_STATES_TRIED_PER_LOOP]:
                pump = self._two_cycles(state, frozenset(loop))
                if pump is None:
                    break  # Every state of a component reaches every other, so none of them has two.
                self._ambiguous.append(loop)
                yield Suspicion(self._prefixes[state], pump, (state,))

    def polynomial(self) -> Iterator[Suspicion]:
        """Call after `exponential`: an ambiguous loop that does not explode may still be slow within itself."""
        for early, late in product(self._loops, repeat=2):
            if late[0] not in self._reach[early[0]] or (early is late and early not in self._ambiguous):
                continue
            for first, second in product(early[:_STATES_TRIED_PER_LOOP], late[:_STATES_TRIED_PER_LOOP]):
                if first == second or not self.masks[first] & self.masks[second]:
                    continue
                if pump := self._linked_cycles(first, second, frozenset(early), frozenset(late)):
                    prefix = () if first == self._program.skip else self._prefixes[first]
                    yield Suspicion(prefix, pump, (first, second))

    def expected_after(self, text: str) -> list[int]:
        """The masks of all the characters that the pattern could read next."""
        states = set(self.follow[_START])
        for character in text:
            bit = self._program.alphabet.bits[character]
            self._budget.spend(len(states))
            states = {target for state in states if self.masks[state] & bit for target in self.follow[state]}
        return [self.masks[state] for state in states]

    def _in_loop(self, state: int) -> bool:
        return state != _START and bool(self._program.instructions[state].loops)

    def _closure(self, start: int, empty_rounds: int, at_start: bool) -> dict[int, int]:
        goal = (start, empty_rounds, at_start)
        pending = [goal]
        while pending:
            key = index, rounds, _ = pending[-1]
            steps = [(target, count, at_start) for target, count in self._silent_steps(index, rounds, at_start)]
            if missing := [step for step in steps if step not in self._closures]:
                pending += missing
                continue
            instruction = self._program.instructions[index]
            found = {index: 1} if instruction.op is Op.CHARACTER and instruction.mask else {}
            for step in steps:
                for state, ways in self._closures[step].items():
                    found[state] = min(2, found.get(state, 0) + ways)
            self._budget.spend(1 + len(found) // 8)
            self._closures[key] = found
            pending.pop()
        return self._closures[goal]

    def _silent_steps(self, index: int, rounds: int, at_start: bool) -> list[tuple[int, int]]:
        step = self._program.instructions[index]
        match step.op:
            case Op.CHOICE:
                return [(step.next, rounds), (step.other, rounds)]
            case Op.LOOK:
                return [(step.next, rounds)] + ([] if step.behind else [(step.other, 0)])
            case Op.ATOMIC:
                return [(step.other, rounds)]
            case Op.ROUND | Op.ROUND_END:
                return [step.after_round(rounds)]
            case Op.ANCHOR if step.anchor in _ONLY_AT_END or (step.anchor in _ONLY_AT_START and not at_start):
                return []
            case Op.ANCHOR | Op.ACCEPT if step.next >= 0:
                return [(step.next, rounds)]
        return []

    def _reachable(self, state: int) -> set[int]:
        found: set[int] = set()
        pending = [state]
        while pending:
            new = self.follow[pending.pop()].keys() - found
            found |= new
            pending += new
        self._budget.spend(len(found) // 4)
        return found

    def _within(self, state: int, loop: frozenset[int]) -> list[int]:
        return [target for target in self.follow[state] if target in loop]

    def _two_cycles(self, state: int, loop: frozenset[int]) -> Word | None:
        def steps(node: tuple[int, int, bool]) -> Iterator[tuple[int, tuple[int, int, bool]]]:
            left, right, parted = node
            for one, other in product(self._within(left, loop), self._within(right, loop)):
                differ = parted or one != other or self.follow[left][one] > 1
                yield self.masks[one] & self.masks[other], (min(one, other), max(one, other), differ)

        return self._shortest((state, state, False), (state, state, True), steps)

    def _linked_cycles(self, first: int, second: int, early: frozenset[int], late: frozenset[int]) -> Word | None:
        def steps(node: tuple[int, int, int]) -> Iterator[tuple[int, tuple[int, int, int]]]:
            for stay, arrived in product(self._within(node[0], early), self._within(node[2], late)):
                self._budget.spend()
                if shared := self.masks[stay] & self.masks[arrived]:
                    for crossing in self.follow[node[1]]:
                        yield shared & self.masks[crossing], (stay, crossing, arrived)

        return self._shortest((first, first, second), (first, second, second), steps)

    def _shortest(
        self, start: _Node, goal: _Node, steps: Callable[[_Node], Iterable[tuple[int, _Node]]]
    ) -> Word | None:
        words: dict[_Node, Word] = {start: ()}
        pending = deque([start])
        while pending:
            node = pending.popleft()
            for mask, target in steps(node):
                self._budget.spend()
                if mask and target == goal:
                    return (*words[node], mask)
                if mask and target not in words:
                    words[target] = (*words[node], mask)
                    pending.append(target)
        return None
