"""The base of every fact about a project, such as its routes or its models."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from review_agent.python.flow.engine import Engine


class Fact:
    """Answers questions about one side of a change. `engine.fact(Routes)` gives the one that all rules share.

    Work nothing out until it is asked for, and keep answers in `project.memo`, never on `self`: that is how the two
    sides share an answer that no changed file went into, and how a summary knows that it depends on one.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.project = engine.project
        self.knowledge = engine.knowledge
