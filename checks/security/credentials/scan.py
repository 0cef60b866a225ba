"""Gather a text's candidates, and decide which to report and which to mask."""

from __future__ import annotations

import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

from review_agent.rule import Severity, TextFile

from .bindings import bound_values
from .candidate import Candidate, Kind, occurrences
from .connections import connection_secrets
from .places import Place, docstring_bounds, doubt_about, is_code, place_of
from .private_keys import private_keys
from .providers import provider_tokens
from .values import Look, is_made_up, is_wordy, look

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_KNOWN_BY_FORMAT = (Kind.PROVIDER_TOKEN, Kind.PRIVATE_KEY)
_SHIPPED = (Place.PRODUCT, Place.DEVELOPMENT)
_BEYOND_GUESSING = 12
_SHORTEST_TOKEN = 16
_MOST_VALUES_SOUGHT_AGAIN = 200
_MANY_PROVIDERS = 4
_SPEAKS_OF_FINDINGS = r'(?i)"(?:(?:finding|rule|detector)_?(?:id|name)|offender)" ?:|secret pattern'
_IN_AN_EXAMPLE = "It is part of a value that is named as an example."
_KEY_ARGUMENT = (
    r"""(?:jwt\.(?:en|de)code\([^\n]{1,200}?, ?(?:key ?= ?)?|(?:hmac\.(?:new|digest)|Fernet|Serializer|Signer)\()"""
    r"""b?(["'])(?P<value>[^\n"']{1,200})\1(?:\.encode\(\))?[,)]"""
)
_BARE_KEY = r"""(?i)\bkey ?= ?b?["'](?P<value>[^\s"']{16,200})["']"""
_KEY_LINE = r"""(?m)^[ \t"'+-]{0,40}+([A-Za-z0-9+/]{64,76}+)(?:\\n)?["', \r]{0,4}$"""


def credentials(file: TextFile) -> list[tuple[Candidate, Severity, str]]:
    """Those worth reporting, in order, one for each stretch of text, with the doubt about each."""
    found = {
        candidate: (severity, _IN_AN_EXAMPLE if _is_in_an_example(file.text, candidate) else "")
        for candidate, severity in _judged(file, place_of(file))
    }
    if doubt := doubt_about(file):
        found = {candidate: (severity, doubt) for candidate, severity in _judged(file, Place.PRODUCT)} | found
    return [(candidate, *found[candidate]) for candidate in sorted(found, key=lambda item: item.start)]


def _judged(file: TextFile, place: Place) -> Iterator[tuple[Candidate, Severity]]:
    code = is_code(file.path)
    candidates = _candidates(file.text, code) if place in _SHIPPED else _by_format(file.text)
    if candidates and place not in _SHIPPED and _is_a_collection(file.text, candidates):
        return
    docstrings = docstring_bounds(file) if candidates else []
    covered = 0
    said: set[str] = set()
    for candidate in candidates:
        if candidate.end <= covered or _is_no_whole_secret(file.text, candidate):
            continue
        in_docstring = place is not Place.TEST and bisect_right(docstrings, candidate.start) % 2
        severity = _severity(candidate, Place.ILLUSTRATION if in_docstring else place, code)
        if severity is Severity.MEDIUM and _in_comment(file.text, candidate.start):
            continue
        if place is Place.DEVELOPMENT and candidate.kind is Kind.SIGNING_KEY and "compose" not in file.path:
            continue  # It signs only what a developer's own server or a test run makes.
        if severity or candidate.kind in _KNOWN_BY_FORMAT:
            covered = candidate.end
        # A recorded exchange repeats its one token in every request.
        if severity and (place in _SHIPPED or candidate.value not in said):
            said.add(candidate.value)
            yield candidate, severity


def masked(file: TextFile) -> str:
    """The text with a star for each character of what may be a credential, reported or not."""
    text = file.text
    spans = [item for item in _candidates(text, is_code(file.path)) if _may_be_real(item)]
    hidden = [(item.start, item.end) for item in spans]
    # A value may stand a second time where nothing gives it away, as in a comment.
    values = dict.fromkeys(text[item.start : item.end] for item in spans if _stands_out(item))
    for value in list(values)[:_MOST_VALUES_SOUGHT_AGAIN]:
        hidden += [(position, position + len(value)) for position in occurrences(text, value)]
    # A patch may show the middle of a key without its header.
    hidden += [match.span(1) for match in re.finditer(_KEY_LINE, text) if not match[1].islower()]
    # Only its use shows that these are keys, and `constant-signing-key` then quotes the line.
    hidden += [match.span("value") for match in re.finditer(_KEY_ARGUMENT, text)]
    hidden += [it.span("value") for it in re.finditer(_BARE_KEY, text) if look(it["value"]) is Look.RANDOM]
    pieces, done = [], 0
    for start, end in sorted(hidden):
        if end > done:
            start = max(start, done)
            pieces += [text[done:start], re.sub(r"[^\r\n]", "*", text[start:end])]
            done = end
    return "".join(pieces) + text[done:]


def _is_no_whole_secret(text: str, candidate: Candidate) -> bool:
    """A hash, a fingerprint, or a part that is repeated or joined to a variable. Each is still masked."""
    if candidate.kind in _KNOWN_BY_FORMAT:
        return False
    is_a_hash = re.fullmatch(r"[0-9a-f]{129,}", candidate.value) is not None
    is_a_gpg_key_id = candidate.kind is Kind.SIGNING_KEY and re.fullmatch(r"[0-9A-F]{40}", candidate.value) is not None
    is_a_prefix = candidate.value.endswith(("-", "_")) and text.startswith(('" +', "' +"), candidate.end)
    is_a_part = is_a_prefix or text.startswith(('"$', "'$", '" * ', "' * "), candidate.end)
    return is_a_hash or is_a_gpg_key_id or is_a_part


def _is_in_an_example(text: str, candidate: Candidate) -> bool:
    """Whether it is indented under a line such as `options_example = dict(`, or in a comment's `@example`."""
    before = text[max(0, candidate.start - 400) : candidate.start]
    if candidate.limited and _in_comment(text, candidate.start) and "@example" in before.rpartition("/*")[2]:
        return True
    if candidate.kind in _KNOWN_BY_FORMAT:
        return False
    *above, own = before.split("\n")
    opening = next((line for line in reversed(above[1:]) if line[:1].strip()), "")
    return own[:1].isspace() and re.match(r"(?i)\w{0,60}(?:example|sample)s? ?=", opening) is not None


def _is_a_collection(text: str, candidates: list[Candidate]) -> bool:
    """Whether a test or a manual holds specimens, as those of a secret scanner or of its reports do."""
    providers = {item.description for item in candidates if item.kind is Kind.PROVIDER_TOKEN}
    return len(providers) >= _MANY_PROVIDERS or bool(providers and re.search(_SPEAKS_OF_FINDINGS, text))


@lru_cache(maxsize=16)
def _by_format(text: str) -> list[Candidate]:
    return sorted([*private_keys(text), *provider_tokens(text)], key=lambda item: item.start)


@lru_cache(maxsize=16)
def _candidates(text: str, code: bool) -> list[Candidate]:
    lowered = text.lower()
    if len(lowered) != len(text):
        lowered = text.translate(_ASCII_LOWER)
    by_format = _by_format(text)
    starts = [item.start for item in by_format]
    found = list(by_format)
    for item in (*connection_secrets(text, lowered), *bound_values(text, lowered, code)):
        index = bisect_right(starts, item.end - 1)
        # A format says more than a name does.
        if not index or by_format[index - 1].end <= item.start:
            found.append(item)
    return sorted(found, key=lambda item: item.start)


def _severity(candidate: Candidate, place: Place, code: bool) -> Severity | None:
    if not candidate.value:
        return None
    if candidate.kind is Kind.PROVIDER_TOKEN:
        return _token_severity(candidate, place in _SHIPPED)
    if place not in _SHIPPED:
        return None
    in_use = place is Place.PRODUCT and not candidate.limited
    if candidate.kind is Kind.PRIVATE_KEY:
        is_filler = len(set(candidate.value)) < _SHORTEST_TOKEN
        return None if is_filler else Severity.CRITICAL if in_use else Severity.HIGH
    return _value_severity(candidate.value, candidate.kind, in_use, code)


def _token_severity(token: Candidate, shipped: bool) -> Severity | None:
    value = token.value
    if is_made_up(value) or _reads_as_a_name(value):
        return None
    if shipped:
        return Severity.HIGH if token.limited else Severity.CRITICAL
    # No generator writes hexadecimal digits in both cases. Manuals do, and tests copy from them.
    typed = set(value) <= set(string.hexdigits) and value not in (value.lower(), value.upper())
    return None if token.limited or typed else Severity.HIGH


def _value_severity(value: str, kind: Kind, in_use: bool, code: bool) -> Severity | None:
    looks = look(value)
    if kind is Kind.TOKEN:
        return Severity.HIGH if looks is Look.RANDOM and len(value) >= _SHORTEST_TOKEN else None
    if looks is Look.RANDOM:
        return Severity.CRITICAL if in_use and len(value) >= _BEYOND_GUESSING else Severity.HIGH
    # Plain words may be anything as a password, but as a signing key they let anyone forge a session.
    # In a configuration file they are there to be replaced.
    signs = code and kind is Kind.SIGNING_KEY and looks is Look.WORDS and re.fullmatch(r"[a-z][a-zA-Z_-]{7,}", value)
    if not in_use or not (signs or looks is Look.CHOSEN):
        return None
    return Severity.HIGH if code and kind is Kind.SIGNING_KEY else Severity.MEDIUM


def _in_comment(text: str, position: int) -> bool:
    line = text[max(0, position - 300) : position].rpartition("\n")[2]
    return line.lstrip().startswith(("#", "//", ";", "* ", "/*", "<!--"))


def _reads_as_a_name(value: str) -> bool:
    return len(set(value)) < 8 or (is_wordy(value) and not re.search(r"\d[A-Za-z]", value) and not value.isupper())


def _may_be_real(candidate: Candidate) -> bool:
    if candidate.kind in _KNOWN_BY_FORMAT or not candidate.value:
        return True
    if candidate.kind in (Kind.PASSWORD, Kind.SIGNING_KEY) and not re.search(r"[{$<%]", candidate.value):
        return True
    return look(candidate.value) >= (Look.CHOSEN if candidate.kind is Kind.TOKEN else Look.MADE_UP)


def _stands_out(candidate: Candidate) -> bool:
    return candidate.kind in _KNOWN_BY_FORMAT or look(candidate.value) >= Look.CHOSEN
