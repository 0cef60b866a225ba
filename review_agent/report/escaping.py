"""Keeps text from a change, a model or a server as text in a terminal or a CI log."""

from __future__ import annotations

import json

_CONTROLS = (*range(0x20), *range(0x7F, 0xA0))
# Characters that reorder or break what is shown without being seen themselves.
_UNSEEN = (0x061C, 0x200E, 0x200F, *range(0x2028, 0x202F), *range(0x2066, 0x206A), 0xFEFF)
_SPELLED_OUT = {code: f"\\x{code:02x}" for code in _CONTROLS if chr(code) not in "\t\n"} | {
    code: f"\\u{code:04x}" for code in _UNSEEN
}


def visible(text: str) -> str:
    """The text with every control character but tab and newline spelled out, as in `\\x1b`."""
    text = text.replace("\r\n", "\n").translate(_SPELLED_OUT)
    return text.encode("utf-8", "backslashreplace").decode("utf-8")  # Spells out halves of surrogate pairs.


def one_line(text: str) -> str:
    """Like `visible`, for a name or a label, in which a line break is spelled out too."""
    return visible(text).replace("\n", "\\n").replace("\t", " ")


def terminal_text(text: str) -> str:
    """Text that neither a terminal nor a CI runner reading the log will obey. Newlines are kept.

    GitHub's runner obeys a line that starts with `::`, and `##[` anywhere; Azure's obeys `##vso[`.
    """
    lines = visible(text).replace("##[", "##\\[").replace("##vso[", "##vso\\[").split("\n")
    return "\n".join(line.replace("::", "\\::", 1) if line.lstrip().startswith("::") else line for line in lines)


def json_text(document: object) -> str:
    """JSON in ASCII, which survives any locale, with no sequence that a terminal or a CI runner obeys."""
    text = json.dumps(document, indent=2)
    return text.replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b") + "\n"
