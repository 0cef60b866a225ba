"""The kinds of rule that listen to the interpreter."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from review_agent.rule.base import Rule
from review_agent.rule.passes import Pass


class FlowRule(Rule, ABC):
    """Is given the events of every function that the change reaches, on both sides."""

    @abstractmethod
    def check(self, run: Pass) -> None: ...


class UnsafeCallRule(FlowRule):
    """Reports each event as it comes. The table decides when a call is unsafe, and its `detail` says how."""

    sink: ClassVar[str]
    """The kind of sink that it reports."""

    def check(self, run: Pass) -> None:
        for event in run.sinks(self.sink):
            run.report(event, event.operation.detail)
