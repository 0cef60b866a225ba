"""The standard library's parse tree of a pattern, and the way back from it to text."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

_parser = import_module("re._parser")
UNBOUNDED: int = _parser.MAXREPEAT
REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}
CHARACTERS = frozenset({"LITERAL", "NOT_LITERAL", "ANY", "IN"})

Item = tuple[Any, Any]
"""An operator and its argument, as `re._parser` gives them."""

_SPELLINGS = {
    "CATEGORY_DIGIT": r"\d",
    "CATEGORY_NOT_DIGIT": r"\D",
    "CATEGORY_SPACE": r"\s",
    "CATEGORY_NOT_SPACE": r"\S",
    "CATEGORY_WORD": r"\w",
    "CATEGORY_NOT_WORD": r"\W",
    "AT_BEGINNING": "^",
    "AT_BEGINNING_STRING": r"\A",
    "AT_END": "$",
    "AT_END_STRING": r"\Z",
    "AT_BOUNDARY": r"\b",
    "AT_NON_BOUNDARY": r"\B",
}


def parse(pattern: str | bytes, flags: int) -> Any:
    """The tree, or None for a pattern that `re` would refuse."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _parser.parse(pattern, flags & ~re.DEBUG)
    except (re.error, OverflowError, ValueError):
        return None


def walk(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        yield item
        name, argument = item[0].name, item[1]
        if name == "BRANCH":
            parts = argument[1]
        elif name == "ATOMIC_GROUP":
            parts = [argument]
        elif name == "GROUPREF_EXISTS":
            parts = [argument[1], argument[2] or ()]
        elif name in REPEATS or name in ("SUBPATTERN", "ASSERT", "ASSERT_NOT"):
            parts = [argument[-1]]
        else:
            continue
        for part in parts:
            yield from walk(part)


def spell(items: Iterable[Item]) -> str:
    """A pattern with the same meaning. The tree keeps no offsets into the original."""
    return "".join(_spell_item(operator.name, argument) for operator, argument in items)


def _spell_item(name: str, argument: Any) -> str:
    if name in REPEATS:
        return _spell_repeat(*argument) + REPEATS[name]
    match name:
        case "LITERAL":
            return _escaped(argument, r".^$*+?{}[]\|()")
        case "NOT_LITERAL":
            return f"[^{_spell_member('LITERAL', argument)}]"
        case "ANY":
            return "."
        case "AT" | "CATEGORY":
            return _SPELLINGS.get(argument.name, "")
        case "IN":
            return _spell_class(argument)
        case "BRANCH":
            return f"(?:{'|'.join(map(spell, argument[1]))})"
        case "SUBPATTERN":
            return _spell_group(argument[-1])
        case "ATOMIC_GROUP":
            return f"(?>{spell(argument)})"
        case "ASSERT" | "ASSERT_NOT":
            return f"(?{'<' * (argument[0] < 0)}{'=' if name == 'ASSERT' else '!'}{spell(argument[1])})"
        case "GROUPREF":
            return f"\\{argument}"
        case "GROUPREF_EXISTS":
            return f"(?({argument[0]}){spell(argument[1])}|{spell(argument[2] or ())})"
    return "(?!)"


def _spell_class(items: Any) -> str:
    members = "".join(_spell_member(operator.name, value) for operator, value in items)
    return members if len(items) == 1 and items[0][0].name == "CATEGORY" else f"[{members}]"


def _spell_group(body: Any) -> str:
    return f"({spell(body)[3:-1] if len(body) == 1 and body[0][0].name == 'BRANCH' else spell(body)})"


def _spell_repeat(least: int, most: int, body: Any) -> str:
    counts = f"{{{least}}}" if least == most else f"{{{least},{'' if most == UNBOUNDED else most}}}"
    atom = spell(body) if len(body) == 1 and body[0][0].name not in REPEATS else f"(?:{spell(body)})"
    return atom + {"{0,}": "*", "{1,}": "+", "{0,1}": "?"}.get(counts, counts)


def _spell_member(name: str, argument: Any) -> str:
    if name == "RANGE":
        return "-".join(_spell_member("LITERAL", end) for end in argument)
    if name == "LITERAL":
        return _escaped(argument, r"\]^-")
    return "^" if name == "NEGATE" else _SPELLINGS.get(argument.name, "")


def _escaped(code: int, special: str) -> str:
    character = chr(code)
    if character in special:
        return "\\" + character
    return character if character.isprintable() else ascii(character)[1:-1]
