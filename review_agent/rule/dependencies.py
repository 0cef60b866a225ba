"""The kind of rule that judges the packages which a change brings in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable

from review_agent.core.change import Role
from review_agent.core.detection import Detection
from review_agent.core.packages import Advisory, Exposure
from review_agent.rule.base import Rule

__all__ = ["Advisory", "DependencyRule", "Exposure", "Role"]


class DependencyRule(Rule, ABC):
    """Runs only when a review is given advisories. In its examples, they are the files under `advisories/`."""

    @abstractmethod
    def check(self, exposure: Exposure, role: Role) -> Iterable[Detection]:
        """`role` is that of the file with the first pin."""
