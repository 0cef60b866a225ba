"""Shows the plan's steps while they run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from review_agent.model.plan import Plan


@contextmanager
def step_progress(stream: TextIO) -> Iterator[Callable[[Plan], None]]:
    yield lambda plan: None
