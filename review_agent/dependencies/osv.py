"""A record in the OSV format: which releases it affects, where that ends, and how bad it is."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from packaging.version import Version
from pydantic import BaseModel, ConfigDict, Field
from semver import Version as SemanticVersion

from review_agent.core.detection import Severity
from review_agent.core.packages import Advisory, Release
from review_agent.dependencies.manifests import normalised

_RATINGS = {**{str(each): each for each in Severity}, "moderate": Severity.MEDIUM}
_LONGEST_SUMMARY = 200
_BEGINNING = "0"
_NO_LIMIT = "*"


@lru_cache(maxsize=10_000)
def ordered(ecosystem: str, version: str) -> Any:
    """The version as its ecosystem compares it. None if it is no version there."""
    try:
        if ecosystem == "PyPI":
            return Version(Version(version).public)
        return SemanticVersion.parse(version.removeprefix("v"), optional_minor_and_patch=True)
    except ValueError:
        return None


class _Object(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Score(_Object):
    type: str
    score: str

    def severity(self) -> Severity | None:
        import cvss

        scorer = {"CVSS_V2": cvss.CVSS2, "CVSS_V3": cvss.CVSS3, "CVSS_V4": cvss.CVSS4}.get(self.type)
        try:
            return Severity.of_score(float(scorer(self.score).base_score)) if scorer else None
        except cvss.CVSSError:
            return None


class Range(_Object):
    type: str
    events: list[dict[str, str]]

    def end_after(self, release: Release) -> str | None:
        """None if the release is outside the range. Otherwise the version that fixes it, which may be empty."""
        version = ordered(release.ecosystem, release.version)
        events = [(kind, text) for event in self.events for kind, text in event.items() if text != _NO_LIMIT]
        is_inside = ("introduced", _BEGINNING) in events
        later = [(ordered(release.ecosystem, it[1]), *it) for it in events if it != ("introduced", _BEGINNING)]
        # A range with a bound that cannot be placed would never close. The record's list of versions still counts.
        if self.type not in ("SEMVER", "ECOSYSTEM") or version is None or any(it[0] is None for it in later):
            return None
        # At one version, a fix closes a span before the next opens, and `last_affected` closes it after.
        for bound, kind, text in sorted(later, key=lambda it: (it[0], it[1] == "last_affected", it[1] != "fixed")):
            if bound < version or (bound == version and kind != "last_affected"):
                is_inside = kind == "introduced"
            elif not is_inside:
                break
            elif kind == "fixed":
                return text
        return "" if is_inside else None


class Package(_Object):
    ecosystem: str = ""
    name: str = ""


class Affected(_Object):
    package: Package = Field(default_factory=Package)
    ranges: list[Range] | None = None
    versions: list[str] | None = None
    severity: list[Score] | None = None


class Record(_Object):
    id: str
    withdrawn: str | None = None
    aliases: list[str] | None = None
    summary: str | None = None
    details: str | None = None
    severity: list[Score] | None = None
    affected: list[Affected] | None = None
    database_specific: dict[str, Any] | None = None

    @property
    def names(self) -> set[str]:
        return {self.id, *(self.aliases or ())}

    def _entries(self, release: Release) -> Iterator[Affected]:
        for entry in self.affected or ():
            package = entry.package
            if (package.ecosystem, normalised(package.ecosystem, package.name)) == release.package:
                yield entry

    def _ends(self, release: Release) -> list[str]:
        ends = (each.end_after(release) for entry in self._entries(release) for each in entry.ranges or ())
        return [end for end in ends if end is not None]

    def affects(self, release: Release) -> bool:
        version = ordered(release.ecosystem, release.version)
        listed = (each for entry in self._entries(release) for each in entry.versions or ())
        return bool(self._ends(release)) or any(
            each == release.version or (version is not None and _is(version, ordered(release.ecosystem, each)))
            for each in listed
        )

    def fixes(self, release: Release) -> list[str]:
        if ends := self._ends(release):
            return list(filter(None, ends))
        # It is only listed, as when two ranges overlap. The next fix after it is its own.
        version = ordered(release.ecosystem, release.version)
        ranges = (it for entry in self._entries(release) for it in entry.ranges or () if it.type != "GIT")
        named = (event["fixed"] for each in ranges for event in each.events if "fixed" in event)
        later = [(fix, it) for it in named if version and (fix := ordered(release.ecosystem, it)) and fix > version]
        return [min(later)[1]] if later else []

    def severities(self, release: Release) -> list[Severity]:
        scores = [*(self.severity or ()), *(it for entry in self._entries(release) for it in entry.severity or ())]
        rating = _RATINGS.get(str((self.database_specific or {}).get("severity")).lower())
        return list(filter(None, map(Score.severity, scores))) or list(filter(None, [rating]))


def _is(version: Any, other: Any) -> bool:
    return other is not None and bool(version == other)


def advisories_of(hits: Iterable[tuple[Release, Record]]) -> list[Advisory]:
    """Records that share a name describe one vulnerability. Worst first."""
    groups: list[tuple[set[str], list[tuple[Release, Record]]]] = []
    for hit in sorted(hits, key=lambda hit: hit[1].id):
        twins = [group for group in groups if not group[0].isdisjoint(hit[1].names)]
        groups = [group for group in groups if group[0].isdisjoint(hit[1].names)]
        groups.append((hit[1].names.union(*(it[0] for it in twins)), [*(each for it in twins for each in it[1]), hit]))
    advisories = (_advisory(*group) for group in groups)
    return sorted(advisories, key=lambda it: (not it.is_malware, -(it.severity or Severity.MEDIUM).rank, it.names))


def _advisory(names: set[str], hits: list[tuple[Release, Record]]) -> Advisory:
    records = [record for _, record in hits]
    severities = [severity for release, record in hits for severity in record.severities(release)]
    words = next(filter(None, (*(it.summary for it in records), *(it.details for it in records))), "").split()
    summary = " ".join(words)
    if len(summary) > _LONGEST_SUMMARY:
        summary = summary[:_LONGEST_SUMMARY].rpartition(" ")[0] + "…"
    plain = (re.sub(r"[^\w.:-]", "-", name)[:60] for name in names)
    return Advisory(
        tuple(sorted(plain, key=lambda name: (not name.startswith("CVE-"), not name.startswith("GHSA-"), name))),
        summary,
        max(severities, key=lambda severity: severity.rank, default=None),
        any(record.id.startswith("MAL-") for record in records),
    )
