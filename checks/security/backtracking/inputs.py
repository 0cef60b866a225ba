"""Turn a suspicion into texts that might bear it out."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator

from .ambiguity import Automaton, Suspicion, Word
from .cost import Input
from .program import Op, Program


def inputs(program: Program, automaton: Automaton, suspicion: Suspicion) -> Iterator[Input]:
    alphabet = program.alphabet
    classes = sorted({step.mask for step in program.instructions if step.op is Op.CHARACTER})

    def plain(word: Word, preferred: int = 0) -> str:
        return "".join(alphabet.first(mask & preferred or mask) for mask in word)

    def unusual(word: Word) -> str:
        return "".join(alphabet.first(_least_wanted(mask, classes)) for mask in word)

    prefix, pump = suspicion.prefix, suspicion.pump
    starts = [(plain(prefix), plain(pump)), (unusual(prefix), unusual(pump))]
    # The automaton does not know which characters an anchor or a lookaround wants.
    anchors = {step.anchor for step in program.instructions}
    if anchors & {"AT_BEGINNING_LINE", "AT_END_LINE"}:
        starts.append((plain(prefix, alphabet.newline), plain(pump, alphabet.newline)))
    if "AT_BOUNDARY" in anchors or any(step.op is Op.LOOK for step in program.instructions):
        starts.append((plain(prefix), plain(pump) + plain(pump, alphabet.category("NOT_WORD", 0))))

    demands = [step for step in program.instructions if step.op is Op.LOOK and not step.negated]
    behind = "".join(plain(_shortest_match(program, step.other)) for step in demands if step.behind)
    ahead = "".join(plain(_shortest_match(program, step.other)) for step in demands if not step.behind)
    starts.append((behind + plain(prefix), plain(pump)))

    for opening, repeated in dict.fromkeys(starts):
        expected = automaton.expected_after(opening + repeated * 3)
        stopper = alphabet.first(_least_wanted(alphabet.everything, sorted(expected) + classes))
        # `$` forgives a final newline, so something has to follow one.
        for suffix in dict.fromkeys((stopper + "!" * (stopper == "\n"), "", "\n!", ahead and ahead + stopper + "!")):
            yield Input(opening, repeated, suffix)


def _shortest_match(program: Program, start: int) -> Word:
    words: dict[int, Word] = {start: ()}
    pending = deque([start])
    while pending:
        index = pending.popleft()
        step = program.instructions[index]
        if step.next < 0:
            return words[index]
        for target in (step.next, step.other) if step.op in (Op.CHOICE, Op.ROUND_END) else (step.next,):
            if target not in words:
                words[target] = words[index] + (step.mask,) * (step.op is Op.CHARACTER and step.mask != 0)
                pending.append(target)
    return ()


def _least_wanted(choices: int, classes: Collection[int]) -> int:
    """Those of the choices that stay outside as many of the classes as can be, the earlier ones first."""
    for mask in classes:
        choices = choices & ~mask or choices
    return choices
