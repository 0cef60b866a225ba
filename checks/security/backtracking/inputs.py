"""Turn a suspicion into texts that might bear it out."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator

from .ambiguity import Automaton, Suspicion, Word
from .cost import Input
from .program import Op, Program


def inputs(program: Program, automaton: Automaton, suspicion: Suspicion) -> Iterator[Input]:
    classes = sorted({step.mask for step in program.instructions if step.op is Op.CHARACTER})
    ahead = _demanded(program, behind=False)
    for opening, repeated in dict.fromkeys(_openings(program, suspicion, classes)):
        expected = automaton.expected_after(opening + repeated * 3)
        stopper = program.alphabet.first(_least_wanted(program.alphabet.everything, sorted(expected) + classes))
        # `$` forgives a final newline, so something has to follow one.
        for suffix in dict.fromkeys((stopper + "!" * (stopper == "\n"), "", "\n!", ahead and ahead + stopper + "!")):
            yield Input(opening, repeated, suffix)


def _openings(program: Program, suspicion: Suspicion, classes: list[int]) -> Iterator[tuple[str, str]]:
    """Prefixes and pumps. There are several, since the automaton does not know what an anchor or a lookaround wants."""
    alphabet, prefix, pump = program.alphabet, suspicion.prefix, suspicion.pump

    def unusual(word: Word) -> str:
        return "".join(alphabet.first(_least_wanted(mask, classes)) for mask in word)

    yield alphabet.text(prefix), alphabet.text(pump)
    yield unusual(prefix), unusual(pump)
    anchors = {step.anchor for step in program.instructions}
    if anchors & {"AT_BEGINNING_LINE", "AT_END_LINE"}:
        yield alphabet.text(prefix, alphabet.newline), alphabet.text(pump, alphabet.newline)
    if "AT_BOUNDARY" in anchors or any(step.op is Op.LOOK for step in program.instructions):
        yield alphabet.text(prefix), alphabet.text(pump) + alphabet.text(pump, alphabet.category("NOT_WORD", 0))
        yield _demanded(program, behind=True) + alphabet.text(prefix), alphabet.text(pump)


def _demanded(program: Program, behind: bool) -> str:
    """Text that meets each positive lookbehind, or each positive lookahead."""
    looks = [step for step in program.instructions if step.op is Op.LOOK and not step.negated]
    words = [_shortest_match(program, step.other) for step in looks if bool(step.behind) == behind]
    return "".join(map(program.alphabet.text, words))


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
