"""A stretch of text that may be a credential."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    PROVIDER_TOKEN = auto()
    """Its format alone says what it is."""
    PRIVATE_KEY = auto()
    PASSWORD = auto()
    """A person may have chosen it, so it need not look random."""
    SIGNING_KEY = auto()
    """The application's own secret. Any value that is written down is known to whoever reads the code."""
    SECRET = auto()
    TOKEN = auto()
    """An API key or the like. Some of these are meant to be handed out."""


class Candidate(NamedTuple):
    start: int
    end: int
    value: str
    """The credential without quotes, line breaks or a provider's prefix."""
    kind: Kind
    description: str
    limited: bool = False
    """It may be of no use to a stranger: it is encrypted, short-lived, meant for clients or for a local service."""


def occurrences(text: str, word: str) -> Iterator[int]:
    """Far faster than a pattern with many alternatives, which is why every scan starts from a literal."""
    position = text.find(word)
    while position >= 0:
        yield position
        position = text.find(word, position + len(word))
