"""One more instance of what a function already did is a hint: mending it alone would change nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from review_agent.core.detection import Detection


def beside_old_habits(base: Sequence[Detection], head: Sequence[Detection]) -> list[Detection]:
    """The detections of one unit at head, with a doubt on those that only add to a habit."""
    habits = {(it.rule, it.site.function, it.habit) for it in base if it.habit and not it.doubt}
    old = {(it.rule, it.site.function, it.site.code) for it in base}
    return [
        replace(it, doubt=it.doubt or f"`{it.site.function}` already {it.habit} before this change.")
        if (it.rule, it.site.function, it.habit) in habits and (it.rule, it.site.function, it.site.code) not in old
        else it
        for it in head
    ]
