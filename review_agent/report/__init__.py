"""Renders a review. Nothing here decides anything, and each format is imported only when it is asked for."""

from __future__ import annotations

from importlib import import_module

from review_agent.core.review import Review
from review_agent.errors import InputError

_MODULES = {
    "text": "text",
    "json": "document",
    "markdown": "markdown",
    "html": "page",
    "sarif": "sarif",
    "gitlab": "gitlab",
}
FORMATS = tuple(_MODULES)


def render(review: Review, format: str) -> str:
    """The whole report in one of `FORMATS`, ending in a newline."""
    if format not in _MODULES:
        raise InputError(f"There is no report format {format!r}. Choose one of: {', '.join(FORMATS)}.")
    report: str = import_module(f"{__name__}.{_MODULES[format]}").render(review)
    return report
