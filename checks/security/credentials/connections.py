"""Credentials known by where they stand: in a URL, an Authorization header or a login call."""

from __future__ import annotations

import re
from base64 import b64decode
from collections.abc import Iterator

from .candidate import Candidate, Kind, occurrences

_USER_INFO = r"""://(?P<user>[\w.%+~@${}-]{0,100}+):(?P<value>[^\s/"'`]{1,300})@(?P<host>[\w.$\[{%<-]{1,100})"""
_LOCAL_HOST = r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[|[\w-]+)$"
_SAMPLE_HOST = r"(?:^|\.)(?:example(?:\.\w+)?|invalid|test)$|^(?:host(?:name)?|server|domain\.\w+)$"
_USER = r"""\s{0,40}(?:["'][^"'\n]{0,100}["']|[\w.]{1,60}),\s{0,40}"""
_STRING = r"""(["'])(?P<value>[^\n]{1,200}?)\1"""
_PASSWORD_AFTER = (
    ("auth", rf"(?: ?= ?)?\({_USER}{_STRING}\s{{0,40}}\)"),
    (".login(", _USER + _STRING),
    ("identified by ", _STRING),
    ("curl ", r"""[^\n]{0,200}?(?:-u|--user) ["']?[\w.@-]{1,60}:(?P<value>[^\s"']{1,200})"""),
)


def connection_secrets(text: str, lowered: str) -> Iterator[Candidate]:
    yield from _in_urls(text)
    for anchor, pattern in _PASSWORD_AFTER:
        for found in _after(text, lowered, anchor, pattern):
            yield Candidate(*found.span("value"), found["value"], Kind.PASSWORD, "a login password")
    for anchor in ("bearer ", "token "):
        for found in _after(text, lowered, anchor, r"[\w.~+/=-]{16,2000}+"):
            if anchor == "bearer " or "authorization" in lowered[max(0, found.start() - 40) : found.start()]:
                yield Candidate(*found.span(), found[0], Kind.TOKEN, "the token in an Authorization header")
    for anchor in ("basic ", '"auth": "'):
        for found in _after(text, lowered, anchor, r"[A-Za-z0-9+/]{10,400}+={0,2}"):
            yield from _basic(found)


def _in_urls(text: str) -> Iterator[Candidate]:
    for match in re.finditer(_USER_INFO, text) if "@" in text and "://" in text else ():
        # The password that equals the user's name is an image's default, as in `guest:guest`.
        sample = match["value"] == match["user"] or re.search(_SAMPLE_HOST, match["host"])
        from urllib.parse import unquote  # Slow to import, and most changes hold no such address.

        value = "" if sample and len(match["value"]) < 12 else unquote(match["value"])
        local = bool(sample or re.match(_LOCAL_HOST, match["host"]))
        yield Candidate(*match.span("value"), value, Kind.PASSWORD, "the password in a URL", local)


def _after(text: str, lowered: str, anchor: str, pattern: str) -> Iterator[re.Match[str]]:
    for position in occurrences(lowered, anchor):
        if match := re.compile(pattern).match(text, position + len(anchor)):
            yield match


def _basic(match: re.Match[str]) -> Iterator[Candidate]:
    try:
        password = b64decode(match[0]).decode("ascii").partition(":")[2]
    except ValueError:
        return
    if password and password.isprintable():
        yield Candidate(*match.span(), password, Kind.PASSWORD, "the password in a Basic authorization")
