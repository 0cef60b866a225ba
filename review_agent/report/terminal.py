"""Writes the text report to a stream: wrapped and in colour on a terminal, plain anywhere else."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from review_agent.core.review import Review
from review_agent.report.escaping import terminal_text
from review_agent.report.lines import Line
from review_agent.report.text import render, report_lines

if TYPE_CHECKING:
    from rich.console import Console

_WIDEST_PROSE = 120


def print_review(review: Review, stream: TextIO, quiet: bool = False) -> None:
    if not is_terminal(stream):
        stream.write(writable(render(review, quiet), stream))
        return

    print_lines(report_lines(review, min(console_on(stream).width, _WIDEST_PROSE), quiet), stream)


def print_lines(lines: Iterable[Line], stream: TextIO) -> None:
    if not is_terminal(stream):
        plain = "".join("".join(span.text for span in line).rstrip() + "\n" for line in lines)
        stream.write(writable(terminal_text(plain), stream))
        return

    from rich.text import Text

    console = console_on(stream)
    report = Text()
    for line in lines:
        for span in line:
            report.append(writable(terminal_text(span.text), stream), span.style)
        report.append("\n")
    console.print(report, end="", soft_wrap=True)


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def console_on(stream: TextIO) -> Console:
    from rich.console import Console

    # rich would keep bold and dim under NO_COLOR; people who set it mostly want no escape sequence at all.
    return Console(file=stream, highlight=False, color_system=None if os.environ.get("NO_COLOR") else "auto")


def writable(text: str, stream: TextIO) -> str:
    """The text with whatever the stream's encoding lacks spelled out."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
