"""Which characters a pattern lets through, and so which sinks a matching string is safe for."""

from __future__ import annotations

import re
import string
import warnings
from collections.abc import Iterable
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from review_agent.python.flow import facts

_parser: Any = import_module("re._parser")
_EVERYTHING = frozenset(map(chr, range(128)))
_WORD = frozenset(string.ascii_letters + string.digits + "_")
_CATEGORIES = {"DIGIT": frozenset(string.digits), "WORD": _WORD, "SPACE": frozenset(string.whitespace)}
_DANGEROUS = {
    "sql": "'\"; ()\\",
    "nosql": "${",
    "shell": ";|&$`<>()'\"\\\n",
    "argument": "-",
    "code": "('\"[=",
    "template": "{$<",
    "ldap": "*()\\",
    "xpath": "'\"[|",
    "deserialise": "(!\n",
    "path": "/\\",
    "url": "/:.",
    "redirect": "/:\\",
    "html": '<>"',
    "xml": "<&",
    "session": "<'\"/",
    "regex": "*+{(",
}


class Pattern(NamedTuple):
    alphabet: frozenset[str]
    """Every character that a match may hold."""
    first: frozenset[str]
    starts: bool
    ends: bool
    is_class: bool
    """Whether it is one character class, repeated or not."""
    prefix: str
    is_local: bool
    """Whether a match starts with one slash and then something other than a slash."""


def facts_for(alphabet: Iterable[str]) -> facts.Facts:
    allowed = frozenset(alphabet)
    learnt = {kind for kind, dangerous in _DANGEROUS.items() if allowed.isdisjoint(dangerous)}
    learnt |= {fact for fact, char in ((facts.NO_QUOTE, "'"), (facts.NO_PARENT, ".")) if char not in allowed}
    return frozenset({*learnt, facts.CHECKED}) if learnt else facts.NONE


def facts_without(characters: Iterable[str]) -> facts.Facts:
    """What holds of a string from which these characters are gone."""
    gone = frozenset(characters)
    learnt = facts_for(_EVERYTHING - gone)
    enough = {"path": "/", "html": "<", "shell": ";|&$`"}
    more = {kind for kind, needed in enough.items() if gone.issuperset(needed)}
    return learnt | more | {facts.CHECKED} if more else learnt


def facts_of_match(pattern: Pattern, method: str) -> facts.Facts:
    """What holds of the whole of a string that `match`, `fullmatch` or `search` accepts."""
    starts, ends = pattern.starts or method != "search", pattern.ends or method == "fullmatch"
    learnt = facts_for(pattern.alphabet) if starts and ends else facts.NONE
    if starts and "-" not in pattern.first:
        learnt |= {"argument"}
    if starts and (pattern.is_local or re.match(r"https?:?//[^/\0]+/", pattern.prefix)):
        learnt |= facts.safe_for("url redirect")
    return learnt


@lru_cache(maxsize=512)
def read_pattern(text: str, flags: int) -> Pattern | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            items = list(_parser.parse(text, flags & (re.VERBOSE | re.IGNORECASE)))
    except (re.error, RecursionError, OverflowError, ValueError):
        return None
    solid = [item for item in items if item[0].name != "AT"]
    while len(solid) == 1 and solid[0][0].name in ("MAX_REPEAT", "SUBPATTERN"):
        solid = list(solid[0][1][-1])
    # Anchors and the optional `s` of `https?` are passed over.
    shown = [(op, value) for op, value in items if op.name != "AT" and not (op.name == "MAX_REPEAT" and value[1] == 1)]
    prefix = "".join(chr(value) if op.name == "LITERAL" else "\0" for op, value in shown)
    return Pattern(
        _alphabet(items),
        _alphabet([item for item in items if item[0].name != "AT"][:1]),
        _is_anchored(items, 0) and not flags & re.MULTILINE,
        _is_anchored(items, -1) and not flags & re.MULTILINE,
        len(solid) == 1 and solid[0][0].name in ("IN", "LITERAL", "NOT_LITERAL"),
        prefix,
        prefix[:1] == "/" and len(shown) > 1 and _is_required(shown[1]) and _alphabet(shown[1:2]).isdisjoint("/\\"),
    )


def _is_required(item: Any) -> bool:
    return not item[0].name.endswith("REPEAT") or item[1][0] > 0


def _is_anchored(items: Any, end: int) -> bool:
    if not len(items):
        return False
    op, value = items[end]
    if op.name == "BRANCH":
        return all(_is_anchored(choice, end) for choice in value[1])
    if op.name == "SUBPATTERN":
        return _is_anchored(value[-1], end)
    return bool(op.name == "AT" and value.name.startswith("AT_END" if end else "AT_BEGINNING"))


def _alphabet(items: Any) -> frozenset[str]:
    found: frozenset[str] = frozenset()
    for op, value in items:
        if op.name == "LITERAL":
            found |= {chr(value)}
        elif op.name == "NOT_LITERAL":
            found |= _EVERYTHING - {chr(value)}
        elif op.name == "RANGE":
            found |= {chr(code) for code in range(value[0], min(value[1], 127) + 1)}
        elif op.name == "CATEGORY":
            category = _CATEGORIES.get(value.name.rpartition("_")[2], _EVERYTHING)
            found |= _EVERYTHING - category if "_NOT_" in value.name else category
        elif op.name == "IN":
            found |= _EVERYTHING - _alphabet(value[1:]) if value[0][0].name == "NEGATE" else _alphabet(value)
        elif op.name == "BRANCH":
            found = found.union(*map(_alphabet, value[1]))
        elif op.name.endswith("REPEAT") or op.name == "SUBPATTERN":
            found |= _alphabet(value[-1])
        elif op.name == "ATOMIC_GROUP":
            found |= _alphabet(value)
        elif op.name == "ANY":
            found |= _EVERYTHING
    return found
