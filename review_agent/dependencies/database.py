"""Where advisories come from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection

from review_agent.core.packages import Release
from review_agent.dependencies.osv import Record


class LookupFailed(Exception):
    """The message is the reason given for the gap."""


class Database(ABC):
    @abstractmethod
    def affecting(self, releases: Collection[Release]) -> dict[Release, list[Record]]:
        """For each release the records that apply to it and are not withdrawn. Raises `LookupFailed`."""

    def covers(self, ecosystem: str) -> bool:
        """Whether it has records of this ecosystem at all. Ask after a look-up."""
        return True
