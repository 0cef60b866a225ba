"""What the name of a settings module or class says about where it is used. It gives a doubt and hides nothing."""

from __future__ import annotations

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_DEVELOPMENT = frozenset({"dev", "devel", "develop", "development", "local", "debug", "ci", "example", "sample"})
_DEVELOPMENT |= {"test", "tests", "testing", "unittest", "pytest", "e2e"}
_PRODUCTION = frozenset({"prod", "production", "live", "deploy", "deployment"})


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}


def is_named_for_production(name: str) -> bool:
    return not _PRODUCTION.isdisjoint(_words(name))


def doubt_from_name(name: str) -> str:
    """By whole words, so that `devices` is not `dev`."""
    return "" if _DEVELOPMENT.isdisjoint(_words(name)) else f"`{name}` is named for development."
