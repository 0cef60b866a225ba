"""Cut a template into text and tags, as Django's lexer or Jinja's does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Dialect = Literal["django", "jinja"]
Kind = Literal["text", "output", "tag", "comment"]

_KINDS: dict[str, Kind] = {"{{": "output", "{%": "tag", "{#": "comment"}
_ENDS = {"{{": "}}", "{%": "%}", "{#": "#}"}
_OPENING = re.compile(r"\{[{%#]")
_INSIDE = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|%\}|[{}]""", re.DOTALL)
_END_OF_RAW = re.compile(r"\{%[-+]?\s*+endraw\s*+[-+]?%\}")
_DJANGO = re.compile(
    r"\{% *+(?:load|url|csrf_token|static|comment|blocktrans|blocktranslate|translate|empty|verbatim)\b"
    r"|\{[{%][^{}\n\"']{0,200}(?:\|\w{1,40}:|\bforloop\.|\bblock\.super)"
)
_JINJA = re.compile(r"\{[{%]-|\{%\s*+(?:set|macro|import|from|raw|call)\b|\{[{%][^{}\"']{0,200}\w\w[(\[]")


class Token(NamedTuple):
    kind: Kind
    start: int
    end: int
    """Offsets in the text, the braces included."""


class TemplateError(Exception):
    def __init__(self, problem: str, offset: int) -> None:
        super().__init__(problem)
        self.offset = offset


def likely_dialects(text: str) -> tuple[Dialect, Dialect]:
    """The likelier first. A template that shows neither means the same in both."""
    return ("jinja", "django") if _JINJA.search(text) and not _DJANGO.search(text) else ("django", "jinja")


def tokens(text: str, dialect: Dialect) -> Iterator[Token]:
    position = 0
    for tag in _django_tags(text) if dialect == "django" else _jinja_tags(text):
        if position < tag.start:
            yield Token("text", position, tag.start)
        yield tag
        position = tag.end
    if position < len(text):
        yield Token("text", position, len(text))


def _django_tags(text: str) -> Iterator[Token]:
    """A tag ends on its own line, or it is text."""
    position, awaited, line_end = 0, "", -1
    unclosed: set[str] = set()
    while opening := _OPENING.search(text, position):
        if opening.start() > line_end:
            line_end, unclosed = text.find("\n", opening.start()) % (len(text) + 1), set()
        end = -1 if opening[0] in unclosed else text.find(_ENDS[opening[0]], opening.end(), line_end)
        if end < 0:
            unclosed.add(opening[0])
            position = opening.start() + 1
            continue
        position, kind, content = end + 2, _KINDS[opening[0]], text[opening.end() : end].strip()
        if not awaited or (kind == "tag" and content == awaited):
            is_verbatim = not awaited and kind == "tag" and content.partition(" ")[0] == "verbatim"
            awaited = f"end{content}" if is_verbatim else ""
            yield Token(kind, opening.start(), position)


def _jinja_tags(text: str) -> Iterator[Token]:
    position = 0
    while opening := _OPENING.search(text, position):
        kind = _KINDS[opening[0]]
        end = text.find("#}", opening.end()) if kind == "comment" else _end_of_code(text, opening)
        if end < 0:
            raise TemplateError(f"`{opening[0]}` is never closed", opening.start())
        position = end + 2
        yield Token(kind, opening.start(), position)
        if kind == "tag" and text[opening.end() : end].strip("-+ \t\n") == "raw":
            closing = _END_OF_RAW.search(text, position)
            position = closing.start() if closing else len(text)


def _end_of_code(text: str, opening: re.Match[str]) -> int:
    """Braces inside a string or a dictionary close nothing."""
    depth = 0
    for found in _INSIDE.finditer(text, opening.end()):
        if not depth and text.startswith(_ENDS[opening[0]], found.start()):
            return found.start()
        depth += (found[0] == "{") - (found[0] in ("}", "%}"))
    return -1
