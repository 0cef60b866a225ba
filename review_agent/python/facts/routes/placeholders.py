"""What the text that a pattern's placeholders match may hold, in each of the common syntaxes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from review_agent.python.facts.routes.framework import Syntax
from review_agent.python.facts.routes.terms import UNREAD
from review_agent.python.flow import facts
from review_agent.python.flow.alphabets import facts_for, read_pattern
from review_agent.python.flow.facts import Facts
from review_agent.python.flow.handlers import UNSEEN

SEGMENT: Facts = frozenset({"path", facts.UNROOTED})
"""One part of a URL's path holds no slash."""
_ANGLED = re.compile(r"<([^<>]{1,300})>")
_BRACED = re.compile(r"\{(\w{1,80})(?::((?:[^{}]|\{[^{}]{0,20}\}){0,300}))?\}")
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\]){0,300}\]|\(\?P<(\w{1,80})>|\(\??|\)")


def matched_by(expression: str) -> Facts:
    pattern = None if UNREAD in expression else read_pattern(expression, 0)
    if pattern is None:
        return UNSEEN
    return facts_for(pattern.alphabet) | (facts.NONE if "/" in pattern.alphabet else SEGMENT)


def groups(pattern: str) -> Mapping[str, Facts]:
    """`(?P<name>...)`. Unnamed groups are passed, by position, only when there is no named one."""
    found = [(name, text) for _, name, text in sorted(_groups(pattern))]
    named = {name: matched_by(text) for name, text in found if name}
    return named or {str(position): matched_by(text) for position, (_, text) in enumerate(found)}


def _groups(pattern: str) -> Iterator[tuple[int, str, str]]:
    opened = []
    for token in _TOKEN.finditer(pattern):
        if token[0][0] == "(":
            opened.append(token)
        elif token[0] == ")" and opened and (start := opened.pop())[0] != "(?":
            yield start.start(), start[1] or "", pattern[start.end() : token.start()]


def converter_first(converters: Mapping[str, Facts]) -> Syntax:
    """`<int:id>`, and `<string(length=2):code>`."""

    def read(pattern: str) -> Mapping[str, Facts]:
        parts = (text.rpartition(":") for text in _ANGLED.findall(pattern))
        return {name: converters.get(kind.partition("(")[0], UNSEEN) if kind else SEGMENT for kind, _, name in parts}

    return read


def name_first(converters: Mapping[str, Facts]) -> Syntax:
    """`<id:int>`, `<id:re:[a-z]+>` and `<id:[a-z]+>`."""

    def read(pattern: str) -> Mapping[str, Facts]:
        parts = (text.partition(":") for text in _ANGLED.findall(pattern))
        return {name: _converted(kind.removeprefix("re:"), converters) for name, _, kind in parts}

    return read


def braces(converters: Mapping[str, Facts]) -> Syntax:
    """`{id:int}` and `{id:[0-9]+}`."""
    return lambda pattern: {name: _converted(kind, converters) for name, kind in _BRACED.findall(pattern)}


def _converted(kind: str, converters: Mapping[str, Facts]) -> Facts:
    if not kind:
        return SEGMENT
    name = kind.partition("(")[0]
    return converters.get(name, UNSEEN) if name.isidentifier() else matched_by(kind)
