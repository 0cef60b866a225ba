"""Split source into tokens as Python 3.12 and later do, on any interpreter.

Offsets count UTF-8 bytes, as the columns of a syntax tree do.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from review_agent.core.records import record

OPENERS = (b"(", b"[", b"{")
CLOSERS = (b")", b"]", b"}")
_MAX_STRING_NESTING = 30
_TOKEN = re.compile(
    rb"""(?:[ \t\f]++|\\\n|\#[^\n]*+)*+
    (?:(?P<prefix>(?i:[bft]r|r[bft]|[bftru])?)(?P<quote>'''|\"\"\"|'|")|(?P<text>[\w\x80-\xff]+|\*\*|[=!<>]=|.))""",
    re.VERBOSE | re.DOTALL,
)
_SPACE = rb"(?:\s|\#[^\n]*+)*+"
_FIELD_END = re.compile(rb"(=%b)?(?:!([rsa])%b)?([:}])" % (_SPACE, _SPACE))


class LexError(Exception):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


@record
class Text:
    """Literal text of an f-string or t-string, with its escapes as written."""

    content: bytes
    raw: bool


@record
class Field:
    """`{expression=!conversion:spec}`, from brace to brace."""

    start: int
    end: int
    expression_end: int
    echo: bytes
    """What `=` prints before the value."""
    conversion: bytes
    spec: list[Text | Field] | None


class Token(NamedTuple):
    text: bytes
    """Empty for a string."""
    start: int
    end: int
    depth: int
    """How many brackets enclose it. A bracket does not enclose itself."""
    prefix: bytes = b""
    parts: list[Text | Field] | None = None
    """The content of an f-string or t-string."""


def tokens(source: bytes, position: int = 0, nesting: int = 0) -> Iterator[Token]:
    """Every token but comments, and line ends inside brackets. Raises `LexError` on a malformed string."""
    depth = 0
    while found := _TOKEN.match(source, position):
        position = found.end()
        if text := found["text"]:
            depth -= text in CLOSERS
            if text != b"\n" or depth <= 0:
                yield Token(text, position - len(text), position, depth)
            depth += text in OPENERS
            continue
        prefix, quote, parts = found["prefix"].lower(), found["quote"], None
        if b"f" in prefix or b"t" in prefix:
            parts, position = _Interpolated(source, quote, b"r" in prefix, nesting).parts(position, quote)
        elif rest := _rest_of_string(quote).match(source, position):
            position = rest.end()
        else:
            raise LexError("unterminated string literal", position)
        yield Token(b"", found.start("prefix"), position, depth, prefix, parts)


@cache
def _rest_of_string(quote: bytes) -> re.Pattern[bytes]:
    if len(quote) == 1:
        return re.compile(rb"(?:[^\\\n%b]++|\\.)*+%b" % (quote, quote), re.DOTALL)
    return re.compile(rb"(?:[^\\%b]++|\\.|(?!%b).)*+%b" % (quote[:1], quote, quote), re.DOTALL)


@cache
def _literal_text(quote: bytes, raw: bool) -> re.Pattern[bytes]:
    """Text up to the next brace or the closing quote. A backslash does not escape a brace."""
    named = b"" if raw else rb"\\N\{[\w -]*+\}|"
    ordinary = (
        rb"[^\\{}\n%b]++" % quote if len(quote) == 1 else rb"[^\\{}%b]++|(?!%b)%b" % (quote[:1], quote, quote[:1])
    )
    return re.compile(rb"(?:%b\\[^{}]|\\|%b)*+" % (named, ordinary))


class _Interpolated:
    """Reads the inside of one f-string or t-string."""

    def __init__(self, source: bytes, quote: bytes, raw: bool, nesting: int) -> None:
        self._source = source
        self._raw = raw
        self._literal = _literal_text(quote, raw)
        self._nesting = nesting

    def parts(self, position: int, closer: bytes) -> tuple[list[Text | Field], int]:
        """The text and fields up to `closer`, and the offset after it."""
        parts: list[Text | Field] = []
        while literal := self._literal.match(self._source, position):
            parts.append(Text(literal[0], self._raw))
            position = literal.end()
            if self._source.startswith(closer, position):
                return parts, position + len(closer)
            if closer != b"}" and self._source.startswith((b"{{", b"}}"), position):
                parts.append(Text(self._source[position : position + 1], self._raw))
                position += 2
            elif self._source.startswith(b"{", position):
                parts.append(field := self._field(position))
                position = field.end
            else:
                break
        raise LexError("f-string: unterminated, or a single '}'", position)

    def _field(self, start: int) -> Field:
        self._nesting += 1
        if self._nesting > _MAX_STRING_NESTING:
            raise LexError(f"f-strings are nested more than {_MAX_STRING_NESTING} deep", start)
        inside = tokens(self._source, start + 1, self._nesting)
        stops = (token for token in inside if token.depth < 0 or (not token.depth and token.text in (b"=", b"!", b":")))
        stop = next(stops, None)
        ending = _FIELD_END.match(self._source, stop.start) if stop else None
        if ending is None:
            raise LexError("f-string: expecting '}'", start)
        spec, end = self.parts(ending.end(), b"}") if ending[3] == b":" else (None, ending.end())
        self._nesting -= 1
        echo = self._source[start + 1 : ending.end(1)] if ending[1] else b""
        return Field(start, end, ending.start(), echo, ending[2] or b"", spec)
