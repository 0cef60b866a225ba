"""The packages that a project pins, and what is known against them."""

from __future__ import annotations

from typing import Literal

from review_agent.core.detection import Severity
from review_agent.core.records import record

Ecosystem = Literal["PyPI", "npm", "Go"]


@record
class Release:
    ecosystem: Ecosystem
    name: str
    """As OSV spells it."""
    version: str
    """Empty where a requirement allows several."""

    @property
    def package(self) -> tuple[Ecosystem, str]:
        return self.ecosystem, self.name


@record
class Pin:
    release: Release
    path: str
    line: int


@record
class Advisory:
    """One vulnerability, from all the records that describe it."""

    names: tuple[str, ...]
    """Its ids, the best known first."""
    summary: str
    severity: Severity | None
    is_malware: bool = False


@record
class Exposure:
    """The advisories that a change brings into a project with one package."""

    pins: tuple[Pin, ...]
    """The one to edit first."""
    advisories: tuple[Advisory, ...]
    """Worst first."""
    upgrade: str = ""
    """The first version that is past every advisory that has a fix."""
    unfixed: tuple[Advisory, ...] = ()
    """What still applies to that version."""
