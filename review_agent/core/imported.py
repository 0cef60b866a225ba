"""Other tools' results, placed in the change."""

from __future__ import annotations

from dataclasses import field

from review_agent.core.detection import Detection
from review_agent.core.records import mutable


@mutable
class Imported:
    base: list[Detection] = field(default_factory=list)
    head: list[Detection] = field(default_factory=list)
    introduced: list[Detection] = field(default_factory=list)
    """On changed lines, where there are no results of the base side."""
    checked: list[tuple[str, str]] = field(default_factory=list)
    """Each changed file with a tool that is known to have checked it."""
    gaps: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
