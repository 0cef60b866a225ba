"""A pattern as a graph of instructions, with choices in the order in which the matcher tries them."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import Any

from review_agent.rule import mutable

from .alphabet import Alphabet
from .budget import Budget
from .syntax import CHARACTERS, REPEATS, UNBOUNDED, Item, walk

_AS_GOOD_AS_UNBOUNDED = 5000
_ENOUGH_TO_EXPLODE = 25
"""A group that can repeat this often has millions of ways to match if each round has two."""
_MOST_OPTIONAL_COPIES = 40
_MOST_INSTRUCTIONS = 6000


class Op(Enum):
    CHARACTER = auto()
    CHOICE = auto()
    """Try `next`, then `other`."""
    ANCHOR = auto()
    LOOK = auto()
    """Go on to `next` if the graph at `other` matches, `behind` characters back. `negated` turns it round."""
    ATOMIC = auto()
    """Go on to `next` from the end of the first match of the graph at `other`."""
    ROUND = auto()
    """Start a round of a loop whose body can be empty."""
    ROUND_END = auto()
    """Loop again at `next`, or leave at `other` if the round matched nothing."""
    ACCEPT = auto()
    """A match. At the end of an atomic group, `next` is what follows the group."""


@mutable
class Instruction:
    op: Op
    next: int = -1
    other: int = -1
    mask: int = 0
    anchor: str = ""
    behind: int = 0
    negated: bool = False
    free: bool = False
    """Its steps are not counted, because they only stand in for a comparison with captured text."""
    loops: tuple[Item, ...] = ()
    """The unbounded repeats around a character, outermost first."""

    def after_round(self, empty_rounds: int) -> tuple[int, int]:
        """Where `ROUND` or `ROUND_END` leads, and how many open rounds have then matched nothing."""
        if self.op is Op.ROUND:
            return self.next, empty_rounds + 1
        return (self.other, empty_rounds - 1) if empty_rounds else (self.next, 0)


class Program:
    def __init__(self, tree: Any, alphabet: Alphabet, *, whole: bool, loosen: bool) -> None:
        """`whole` demands a match to the end. `loosen` reads a large bound as none."""
        self.alphabet = alphabet
        self.instructions: list[Instruction] = []
        self.loosened = False
        self.longest_bound = 0
        self._loosen = loosen
        self._loops: tuple[Item, ...] = ()
        self._size = Budget(_MOST_INSTRUCTIONS)
        self._groups = {value[0]: value[-1] for operator, value in walk(tree) if operator.name == "SUBPATTERN"}
        end = self._add(Instruction(Op.ACCEPT))
        if whole:
            end = self._add(Instruction(Op.ANCHOR, end, anchor="AT_END_STRING"))
        self.start = self._sequence(tree, tree.state.flags, end)
        self.skip = self._add(Instruction(Op.CHARACTER, mask=alphabet.everything))
        """The character that a search passes over before it tries again."""
        self.search_start = self._add(Instruction(Op.CHOICE, self.start, self.skip))
        self.instructions[self.skip].next = self.search_start

    def _add(self, instruction: Instruction) -> int:
        self._size.spend()
        self.instructions.append(instruction)
        return len(self.instructions) - 1

    def _sequence(self, items: Any, flags: int, then: int) -> int:
        for item in reversed(list(items)):
            then = self._item(item, flags, then)
        return then

    def _item(self, item: Item, flags: int, then: int) -> int:
        name, argument = item[0].name, item[1]
        if name in CHARACTERS or name == "CATEGORY":
            mask = self.alphabet.mask(name, argument, flags)
            return self._add(Instruction(Op.CHARACTER, then, mask=mask, loops=self._loops))
        if name == "POSSESSIVE_REPEAT":
            return self._atomic(self._repeat(item, flags, self._add(Instruction(Op.ACCEPT, then))), then)
        if name in REPEATS:
            return self._repeat(item, flags, then)
        match name:
            case "SUBPATTERN":
                return self._sequence(argument[3], (flags | argument[1]) & ~argument[2], then)
            case "BRANCH":
                return self._either(argument[1], flags, then)
            case "GROUPREF_EXISTS":
                return self._either([argument[1], argument[2] or ()], flags, then)
            case "ATOMIC_GROUP":
                return self._atomic(self._sequence(argument, flags, self._add(Instruction(Op.ACCEPT, then))), then)
            case "GROUPREF":
                # A back reference matches in one way at most, and only what its group could match.
                copy = self._sequence(self._groups[argument], flags, self._add(Instruction(Op.ACCEPT, then)))
                return self._add(Instruction(Op.ATOMIC, then, copy, free=True))
            case "ASSERT" | "ASSERT_NOT":
                look = self._sequence(argument[1], flags, self._add(Instruction(Op.ACCEPT)))
                behind = argument[1].getwidth()[0] if argument[0] < 0 else 0
                return self._add(Instruction(Op.LOOK, then, look, behind=behind, negated=name == "ASSERT_NOT"))
            case "AT":
                by_line = bool(flags & re.MULTILINE) and argument.name in ("AT_BEGINNING", "AT_END")
                word = self.alphabet.category("WORD", flags)
                return self._add(Instruction(Op.ANCHOR, then, mask=word, anchor=argument.name + "_LINE" * by_line))
        return self._add(Instruction(Op.CHARACTER, then))

    def _atomic(self, body: int, then: int) -> int:
        return self._add(Instruction(Op.ATOMIC, then, body))

    def _either(self, branches: Any, flags: int, then: int) -> int:
        *earlier, entry = (self._sequence(branch, flags, then) for branch in branches)
        for branch in reversed(earlier):
            entry = self._add(Instruction(Op.CHOICE, branch, entry))
        return entry

    def _repeat(self, item: Item, flags: int, then: int) -> int:
        least, most, body = item[1]
        lazy = item[0].name == "MIN_REPEAT"
        group = len(body) != 1 or body[0][0].name not in CHARACTERS
        large = most >= _ENOUGH_TO_EXPLODE if group else most - least > _MOST_OPTIONAL_COPIES
        if self._loosen and large and most < _AS_GOOD_AS_UNBOUNDED:
            self.loosened, least, most = True, min(least, 2) if group else least, UNBOUNDED
        if most >= _AS_GOOD_AS_UNBOUNDED:
            entry = self._loop(item, flags, then, lazy)
        else:
            entry = then
            copies = min(most - least, _MOST_OPTIONAL_COPIES)
            self.longest_bound = max(self.longest_bound, least + copies)
            for _ in range(copies):
                again = self._sequence(body, flags, entry)
                entry = self._add(Instruction(Op.CHOICE, *((then, again) if lazy else (again, then))))
        for _ in range(least):
            self._size.spend()
            entry = self._sequence(body, flags, entry)
        return entry

    def _loop(self, item: Item, flags: int, then: int, lazy: bool) -> int:
        body = item[1][2]
        choice = Instruction(Op.CHOICE)
        head = self._add(choice)
        self._loops += (item,)
        if body.getwidth()[0]:
            again = self._sequence(body, flags, head)
        else:
            end = self._add(Instruction(Op.ROUND_END, head, then))
            again = self._add(Instruction(Op.ROUND, self._sequence(body, flags, end)))
        self._loops = self._loops[:-1]
        choice.next, choice.other = (then, again) if lazy else (again, then)
        return head
