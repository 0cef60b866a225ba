"""A small sample of characters that tells a pattern's classes apart. A class is a bit mask over it."""

from __future__ import annotations

import re
import string
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .syntax import Item, walk

# Readable characters first, since examples take the lowest bit.
_ASCII = string.ascii_lowercase + string.digits + " !" + string.ascii_uppercase + string.punctuation + "\t\n\r\f\v\0"
_BEYOND_ASCII = "\xe9\xa0\xa7\u0663\u4e2d"
_CATEGORIES: dict[str, Callable[[str], bool]] = {
    "DIGIT": str.isdecimal,
    "SPACE": str.isspace,
    "WORD": lambda character: character.isalnum() or character == "_",
}


class Alphabet:
    def __init__(self, tree: Iterable[Item], binary: bool) -> None:
        highest = 0xFF if binary else sys.maxunicode
        codes = [*map(ord, _ASCII + _BEYOND_ASCII), *_mentioned(tree)]
        self.characters = [chr(code) for code in dict.fromkeys(codes) if 0 <= code <= highest]
        self.bits = {character: 1 << index for index, character in enumerate(self.characters)}
        self.everything = (1 << len(self.characters)) - 1
        self.newline = self.bits["\n"]
        self._binary = binary
        self._categories: dict[tuple[str, bool], int] = {}

    def first(self, mask: int) -> str:
        return self.characters[(mask & -mask).bit_length() - 1]

    def text(self, masks: Iterable[int], preferred: int = 0) -> str:
        return "".join(self.first(mask & preferred or mask) for mask in masks)

    def category(self, name: str, flags: int) -> int:
        narrow = self._binary or bool(flags & re.ASCII)
        if (name, narrow) not in self._categories:
            test = _CATEGORIES[name.rpartition("_")[2]]
            mask = self._where(lambda character: test(character) and (character.isascii() or not narrow))
            self._categories[name, narrow] = self.everything ^ mask if "NOT" in name else mask
        return self._categories[name, narrow]

    def mask(self, name: str, argument: Any, flags: int) -> int:
        match name:
            case "ANY":
                return self.everything if flags & re.DOTALL else self.everything ^ self.newline
            case "LITERAL":
                return sum(self.bits.get(case, 0) for case in _cases(chr(argument), flags))
            case "NOT_LITERAL":
                return self.everything ^ self.mask("LITERAL", argument, flags)
            case "RANGE":
                low, high = map(chr, argument)
                return self._where(lambda character: any(low <= case <= high for case in _cases(character, flags)))
            case "CATEGORY":
                return self.category(argument.name, flags)
            case "IN":
                mask = 0
                for operator, value in argument:
                    mask |= self.mask(operator.name, value, flags)
                return self.everything ^ mask if argument[0][0].name == "NEGATE" else mask
        return 0

    def _where(self, test: Callable[[str], bool]) -> int:
        return sum(bit for character, bit in self.bits.items() if test(character))


def _cases(character: str, flags: int) -> Iterable[str]:
    if not flags & re.IGNORECASE:
        return character
    return {case for case in (character, character.lower(), character.upper()) if len(case) == 1}


def _mentioned(tree: Iterable[Item]) -> Iterator[int]:
    for item in walk(tree):
        for operator, argument in item[1] if item[0].name == "IN" else [item]:
            if operator.name in ("LITERAL", "NOT_LITERAL"):
                yield argument
            elif operator.name == "RANGE":
                yield from (*argument, argument[0] - 1, argument[1] + 1)
