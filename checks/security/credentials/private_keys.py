"""Private keys: PEM and PGP armour however it is quoted, the same encoded once more, and PuTTY's format."""

from __future__ import annotations

import re
from base64 import b64decode
from collections.abc import Iterator

from .candidate import Candidate, Kind, occurrences

_HEADER = r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_RUN = r"\\{1,4}[nr]|((?:[A-Za-z0-9+/=]|\\/)++)"
_LONGEST_KEY = 20_000
_FULL_LINE = 40
_SHORTEST_KEY = 60
_LONGEST_PREAMBLE = 200
_LONGEST_GAP = 60


def private_keys(text: str) -> Iterator[Candidate]:
    if "PRIVATE KEY" in text:
        for header in re.finditer(_HEADER, text):
            footer = text.find("----", header.end(), header.end() + _LONGEST_KEY)
            closed = footer >= 0 and "END" in text[footer : footer + 10]
            yield from _key(text, header.start(), header.end(), footer, closed)
    if "PuTTY-User-Key-File" in text:
        for match in re.finditer(r"Private-Lines: \d+(\s[A-Za-z0-9+/=\s]+?)Private-MAC", text):
            yield Candidate(*match.span(1), "".join(match[1].split()), Kind.PRIVATE_KEY, "a private key")
    end = 0
    for position in occurrences(text, "LS0tLS1CRUdJTi"):
        if position >= end and (encoded := re.compile(r"[A-Za-z0-9+/]{100,}=*").match(text, position)):
            end = encoded.end()
            if b"PRIVATE KEY" in b64decode(encoded[0][:64]):
                yield Candidate(position, end, encoded[0], Kind.PRIVATE_KEY, "a base64-encoded private key")


def _key(text: str, header: int, start: int, footer: int, closed: bool) -> Iterator[Candidate]:
    """The key after a header. Code that only mentions the header has no long run of base64 next to it."""
    runs: list[str] = []
    end = start
    for run in re.compile(_RUN).finditer(text, start, footer if footer >= 0 else start + _LONGEST_KEY):
        if run.start() - end > (_LONGEST_GAP if runs else _LONGEST_PREAMBLE):
            break
        if run[1] and len(run[1]) >= _FULL_LINE:
            runs.append(run[1].replace("\\", ""))
            end = run.end()
    if not runs:
        return
    # A short last line belongs to the key as well.
    end = footer if closed and footer - end < _LONGEST_PREAMBLE else end
    value = "".join(runs)
    abridged = len(value) < _SHORTEST_KEY or "..." in text[start : end + 5]
    encrypted = "ENCRYPTED" in text[header : start + _LONGEST_GAP]
    description = "an encrypted private key" if encrypted else "a private key"
    yield Candidate(
        start, end, "" if abridged else value[: _SHORTEST_KEY * 4], Kind.PRIVATE_KEY, description, encrypted
    )
