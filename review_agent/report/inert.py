"""Turns any text into GitHub's Markdown that shows that text and does nothing else.

GitHub finds mentions, references and addresses after it has undone backslash escapes, but never inside code.
So a word that could be one is set as code, and everything else is escaped.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from review_agent.report.escaping import one_line, visible

_ESCAPES = {ord(character): "\\" + character for character in "\\`*_[]<>&~$!#"}
_ACTIVE = re.compile(r"@|://|www\.|#\d|gh-\d|:[a-z0-9_+-]{1,40}:", re.IGNORECASE)
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](?: |$))|(?=[-+=|:])")
_QUOTED = re.compile(r"`([^`]+)`")
_BACKTICKS = re.compile(r"`+")
_PUNCTUATION = ".,;:!?()\"'"


def prose(text: str) -> str:
    """One line of Markdown. What the text quotes in backticks stays code."""
    pieces = _pieces(" ".join(visible(text).split()))
    # Neighbouring pieces of code are joined, since their backticks would run together.
    runs = ((is_code, "".join(piece for _, piece in run)) for is_code, run in groupby(pieces, lambda pair: pair[0]))
    line = "".join(code(run) if is_code else _escaped(run) for is_code, run in runs)
    start = _BLOCK_START.match(line)
    return f"{line[: start.end()]}\\{line[start.end() :]}" if start else line


def quote(text: str) -> str:
    """A block quote, with the text's paragraphs kept."""
    paragraphs = (prose(paragraph) for paragraph in visible(text).split("\n\n"))
    return "\n>\n".join(f"> {paragraph}" for paragraph in paragraphs if paragraph)


def code(text: str) -> str:
    text = one_line(text)
    ticks = "`" * (_longest_run(text) + 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{text or ' '}{padding}{ticks}"


def fenced(text: str, language: str = "") -> str:
    """A code block of exactly this text, whose fence is longer than any run of backticks inside."""
    fence = "`" * max(3, _longest_run(text) + 1)
    ending = "\n" if text and not text.endswith("\n") else ""
    return f"{fence}{language}\n{text}{ending}{fence}"


def cell(markdown: str) -> str:
    """A line of Markdown, fit for a table. Parsers differ on a backslash before a bar, so the two are parted."""
    return markdown.replace("\\|", "\\ |").replace("|", "\\|")


def _pieces(line: str) -> Iterator[tuple[bool, str]]:
    for position, part in enumerate(_QUOTED.split(line)):
        if position % 2:
            yield True, part
            continue
        for word in filter(None, re.split("( )", part)):
            if not _ACTIVE.search(word):
                yield False, word
                continue
            core = word.strip(_PUNCTUATION)
            before, _, after = word.partition(core)
            yield from (piece for piece in ((False, before), (True, core), (False, after)) if piece[1])


def _escaped(text: str) -> str:
    # A backtick is written as an entity: even escaped, it would lengthen the delimiter of code beside it.
    return text.translate(_ESCAPES).replace("\\`", "&#96;")


def _longest_run(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)
