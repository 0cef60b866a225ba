"""Find regular expressions on which Python's matcher takes more than linear time."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .analysis import Blowup, Mode


def analyse(pattern: str | bytes, flags: int, mode: Mode) -> Blowup | None:
    """`analysis.analyse`, imported on first use: finding the rules imports this package in every review."""
    from . import analysis

    return analysis.analyse(pattern, flags, mode)
