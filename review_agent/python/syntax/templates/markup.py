"""Follow a template's literal text as a browser would, to know where in the page each value lands."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from review_agent.python.syntax.templates.nodes import Position

_OPENING = re.compile(r"<!--|<([a-zA-Z][\w:-]*+)")
_IN_A_TAG = re.compile(r"""(>)|([^\s=>"'/]++)\s*+=\s*+(["']?)|[^\s=>]++""")
_END_OF_A_BARE_VALUE = re.compile(r"[\s>]")
_IN_A_SCRIPT = re.compile(r"""</script|\\.|//|/\*|\*/|["'`\n]""", re.IGNORECASE)
_CLOSERS = {"//": "\n", "/*": "*/", '"': '"', "'": "'", "`": "`"}
_SCRIPT_TYPES = ("", "module", "text/javascript", "application/javascript")
_FOLLOWED = {("a", "href"), ("area", "href"), ("iframe", "src"), ("form", "action"), ("button", "formaction")}
"""Where a `javascript:` address runs."""
_LOADED = {("script", "src"), ("embed", "src"), ("object", "data")}
_HANDLER = re.compile(r"on[a-z]{3,}$|(?:x-on:|v-on:|hx-on|@)|x-(?:data|init)$")


class Cursor(NamedTuple):
    """A place in a page. It is a value, so that each branch of an `if` can start from the same one."""

    mode: Literal["text", "comment", "tag", "value", "script"] = "text"
    element: str = ""
    attribute: str = ""
    quote: str = ""
    """What opened the attribute's value, or the script's string or comment."""
    value: str = ""
    """The start of the attribute's value so far."""
    is_data: bool = False
    """Whether a script element's type says that it holds no code."""

    @property
    def position(self) -> Position:
        if self.mode == "script":
            return "text" if self.is_data else "script" if self.quote in ("", "`") else "script string"
        if self.mode == "tag" or (self.mode == "value" and not self.quote):
            return "unquoted"
        if self.mode != "value":
            return "text"
        is_followed = (self.element, self.attribute) in _FOLLOWED
        if _HANDLER.match(self.attribute) or (is_followed and self.value.lower().startswith("javascript:")):
            return "handler"
        is_address = is_followed or (self.element, self.attribute) in _LOADED
        return "address" if is_address and not self.value else "attribute"

    def after(self, text: str) -> Cursor:
        cursor, at = self, 0
        while at < len(text):
            cursor, at = _STEPS[cursor.mode](cursor, text, at)
        return cursor


def _in_text(cursor: Cursor, text: str, at: int) -> tuple[Cursor, int]:
    found = _OPENING.search(text, at)
    if not found:
        return cursor, len(text)
    return Cursor("tag", found[1].lower()) if found[1] else Cursor("comment"), found.end()


def _in_a_comment(cursor: Cursor, text: str, at: int) -> tuple[Cursor, int]:
    end = text.find("-->", at)
    return (cursor, len(text)) if end < 0 else (Cursor(), end + 3)


def _in_a_tag(cursor: Cursor, text: str, at: int) -> tuple[Cursor, int]:
    for found in _IN_A_TAG.finditer(text, at):
        if found[1]:
            return Cursor("script", is_data=cursor.is_data) if cursor.element == "script" else Cursor(), found.end()
        if found[2]:
            return Cursor("value", cursor.element, found[2].lower(), found[3], "", cursor.is_data), found.end()
    return cursor, len(text)


def _in_a_value(cursor: Cursor, text: str, at: int) -> tuple[Cursor, int]:
    if cursor.quote:
        end = text.find(cursor.quote, at)
    else:
        end = found.start() if (found := _END_OF_A_BARE_VALUE.search(text, at)) else -1
    value = (cursor.value + text[at : end if end >= 0 else None]).strip()[:40]
    if end < 0:
        return cursor._replace(value=value), len(text)
    is_data = cursor.is_data or (cursor.attribute == "type" and value.lower() not in _SCRIPT_TYPES)
    return Cursor("tag", cursor.element, is_data=is_data), end + len(cursor.quote)


def _in_a_script(cursor: Cursor, text: str, at: int) -> tuple[Cursor, int]:
    quote = cursor.quote
    for found in _IN_A_SCRIPT.finditer(text, at):
        if found[0].startswith("<"):
            return Cursor(), found.end()
        if not quote:
            quote = found[0] if found[0] in _CLOSERS else ""
        elif found[0] == _CLOSERS[quote] or (found[0] == "\n" and quote in "\"'"):
            quote = ""  # No string outlasts its line, so a quote inside a regular expression misleads only that far.
    return cursor._replace(quote=quote), len(text)


_STEPS = {"text": _in_text, "comment": _in_a_comment, "tag": _in_a_tag, "value": _in_a_value, "script": _in_a_script}
