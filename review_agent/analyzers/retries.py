"""A rule that fails on a file costs only its own work on that file, which is tried again in smaller parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from review_agent.analyzers.base import Detected
from review_agent.core.detection import Detection
from review_agent.core.plan import Replan
from review_agent.errors import InputError, Unreadable
from review_agent.rule.base import Rule

Job = tuple[list[Detection], Callable[[], Iterable[Detection]]]
"""A piece of work, and the list that takes what it finds."""


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, Unreadable | InputError) else f"{type(error).__name__}: {error}"


def attempt(rule: Rule, path: str, whole: list[Job], simpler: str, parts: Iterable[Job], found: Detected) -> None:
    try:
        results = [(into, list(job())) for into, job in whole]
    except Exception as error:
        remaining = run_jobs(parts)
        found.replans.append(Replan(path, f"{rule.id} failed: {describe(error)}", simpler, not remaining))
        if remaining:
            found.give_up(path, f"{rule.id} failed: {remaining}")
        return
    for into, detections in results:
        into += detections


def run_jobs(jobs: Iterable[Job]) -> str:
    """Keeps what each job finds. Returns the first failure, or an empty string."""
    failure = ""
    for into, job in jobs:
        try:
            into += list(job())
        except Exception as error:
            failure = failure or describe(error)
    return failure
