"""Find ambiguity in a pattern's automaton, and claim only what the count of steps on an input confirms."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import field
from functools import lru_cache
from itertools import chain
from typing import Literal

from review_agent.rule import record

from .alphabet import Alphabet
from .ambiguity import Automaton, Suspicion
from .budget import Budget, Exhausted
from .cost import EXPONENTIAL, Input, degree
from .inputs import inputs
from .program import Program
from .syntax import REPEATS, parse, spell, walk

Mode = Literal["match", "fullmatch", "search"]
_SEARCH_STEPS = 100_000
_COUNTING_STEPS = 150_000
_LONGEST_QUOTE = 60


@record
class Blowup:
    growth: Literal["exponential", "polynomial"]
    degree: int
    """The power of the input's length that was confirmed, 2 or more. It is 0 for exponential growth."""
    part: str
    """The piece of the pattern at fault. Two repeats that compete are joined by an ellipsis."""
    example: str
    from_search_only: bool
    """One attempt is linear, and the growth comes only from trying again at each start position."""
    witness: Input | None = field(default=None, compare=False, repr=False)
    """The input that `example` describes."""

    @property
    def description(self) -> str:
        growth = {0: "exponential", 2: "quadratic"}.get(self.degree, "cubic or worse")
        return f"Matching takes {growth} time in `{self.part}`, on {self.example}"

    @property
    def needs_crafting(self) -> bool:
        """Whether ordinary text would hardly set it off. A long run of one character is common, and markup is not."""
        return self.degree == 2 or (self.degree > 2 and not (self.witness and len(set(self.witness.pump)) == 1))


@lru_cache(maxsize=1024)
def analyse(pattern: str | bytes, flags: int, mode: Mode) -> Blowup | None:
    """The worst growth that could be confirmed within a fixed amount of work. None also for an invalid pattern."""
    try:
        tree = parse(pattern, flags)
        if tree is None or not any(operator.name in REPEATS and value[1] > 1 for operator, value in walk(tree)):
            return None
        alphabet = Alphabet(tree, binary=isinstance(pattern, bytes))
        program = Program(tree, alphabet, whole=mode == "fullmatch", loosen=True)
        blowup = _analyse(program, mode)
        if blowup and blowup.growth == "polynomial" and program.loosened:
            return _analyse(Program(tree, alphabet, whole=mode == "fullmatch", loosen=False), mode)
    except (Exhausted, RecursionError):
        return None
    return blowup


@record
class _Proof:
    degree: int
    suspicion: Suspicion
    witness: Input


def _analyse(program: Program, mode: Mode) -> Blowup | None:
    proof = one_attempt = _worst(program, program.start)
    if mode == "search" and not (proof and proof.degree == EXPONENTIAL):
        searching = _worst(program, program.search_start)
        if searching and (proof is None or searching.degree > proof.degree):
            proof = searching
    if proof is None:
        return None
    part, example = _part(program, (one_attempt or proof).suspicion), _describe(proof)
    if proof.degree == EXPONENTIAL:
        return Blowup("exponential", 0, part, example, False, proof.witness)
    retries_only = one_attempt is None and proof.degree == 2 and program.skip in proof.suspicion.states
    return Blowup("polynomial", proof.degree, part, example, retries_only, proof.witness)


def _worst(program: Program, start: int) -> _Proof | None:
    worst: _Proof | None = None
    with suppress(Exhausted):
        for proof in _proofs(program, start):
            if worst is None or proof.degree > worst.degree:
                worst = proof
            if proof.degree == EXPONENTIAL:
                break
    return worst


def _proofs(program: Program, start: int) -> Iterator[_Proof]:
    automaton = Automaton(program, start, Budget(_SEARCH_STEPS))
    budget = Budget(_COUNTING_STEPS)
    tried: set[Input] = set()
    confirmed: set[tuple[str, str]] = set()
    for suspicion in chain(automaton.exponential(), automaton.polynomial()):
        for sample in inputs(program, automaton, suspicion):
            if sample in tried or (sample.prefix, sample.pump) in confirmed:
                continue
            tried.add(sample)
            if (power := degree(program, start, sample, budget)) > 1:
                confirmed.add((sample.prefix, sample.pump))
                yield _Proof(power, suspicion, sample)


def _part(program: Program, suspicion: Suspicion) -> str:
    around = [loops for state in suspicion.states if (loops := program.instructions[state].loops)]
    repeats = {id(loops[0]): loops[0] for loops in around}
    return " … ".join(_shortened(spell([repeat])) for repeat in repeats.values())


def _describe(proof: _Proof) -> str:
    sample = proof.witness
    times = "a few dozen times" if proof.degree == EXPONENTIAL else "thousands of times"
    unit = sample.pump[: (sample.pump * 2).index(sample.pump, 1)]
    opening = f"{_shortened(sample.prefix)!r}, then " if sample.prefix.replace(unit, "") else ""
    ending = f", then {sample.suffix!r}" if sample.suffix else ""
    return f"{opening}{_shortened(unit)!r} repeated {times}{ending}"


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"
