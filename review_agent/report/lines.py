"""Styled lines of text, which a terminal shows in colour and a pipe gets plain."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from review_agent.core.detection import Severity
from review_agent.report.escaping import terminal_text

SEVERITY_STYLES = {
    Severity.CRITICAL: "bold red",
    Severity.HIGH: "bold magenta",
    Severity.MEDIUM: "bold yellow",
    Severity.LOW: "bold cyan",
}
STATUS_STYLES = {"pending": "dim", "running": "cyan", "done": "green", "failed": "bold red"}
GUTTER = "bold blue"


class Span(NamedTuple):
    text: str
    style: str = ""
    """A style as rich spells it."""


Line = list[Span]


def paragraph(lead: Line, text: str, width: int | None, style: str = "") -> Iterator[Line]:
    """The text after its lead, with later lines indented to match. Without a width nothing is wrapped."""
    indent = sum(len(span.text) for span in lead)
    for row in terminal_text(text).strip("\n").split("\n"):
        pieces = [row]
        if width:
            pieces = textwrap.wrap(row, max(width - indent, 30), break_long_words=False, break_on_hyphens=False)
        for piece in pieces or [""]:
            yield [*lead, Span(piece, style)]
            lead = [Span(" " * indent)]


def cells(text: str) -> int:
    """How many columns of a terminal the text fills."""
    return sum(
        0 if unicodedata.combining(character) else 2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
    )
