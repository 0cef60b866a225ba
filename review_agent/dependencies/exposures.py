"""Hold the packages that a change brings in against the advisories."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from review_agent.core.packages import Advisory, Exposure, Pin, Release
from review_agent.dependencies.changes import PackageChange
from review_agent.dependencies.database import Database
from review_agent.dependencies.osv import Record, advisories_of, ordered

_MOST_UPGRADES = 30


class Exposures:
    """Every method may raise `LookupFailed`."""

    def __init__(self, database: Database, ignored: Collection[str]) -> None:
        self._database = database
        self._ignored = {name.upper() for name in ignored}
        self._records: dict[Release, list[Record]] = {}

    def compare(self, changes: Sequence[PackageChange]) -> tuple[list[Exposure], list[Exposure]]:
        """What the change introduces, and what it ends by moving to a safe version."""
        self._look_up(pin.release for change in changes for pin in (*change.added, *change.kept, *change.before))
        new = [it for change in changes if (it := self._exposure(change.added, change.before))]
        safe = (it for it in changes if not self._advisories((*it.added, *it.kept)))
        ended = [it for change in safe if (it := self._exposure(_replaced(change), ()))]
        return self._with_upgrades(new), self._with_upgrades(ended)

    def _look_up(self, releases: Iterable[Release]) -> None:
        if wanted := [it for it in dict.fromkeys(releases) if it.version and it not in self._records]:
            for release, records in self._database.affecting(wanted).items():
                twins = (it.names for it in advisories_of((release, record) for record in records))
                ignored = {name for it in twins if self._ignored & set(map(str.upper, it)) for name in it}
                self._records[release] = [record for record in records if record.id not in ignored]

    def _advisories(self, pins: Iterable[Pin]) -> list[Advisory]:
        return self._against({pin.release for pin in pins})

    def _against(self, releases: Iterable[Release]) -> list[Advisory]:
        return advisories_of((it, record) for it in releases for record in self._records.get(it, ()))

    def _exposure(self, pins: Sequence[Pin], before: Sequence[Pin]) -> Exposure | None:
        old = {name for advisory in self._advisories(before) for name in advisory.names}
        new = [advisory for advisory in self._advisories(pins) if old.isdisjoint(advisory.names)]
        names = {name for advisory in new for name in advisory.names}
        exposed = [pin for pin in pins if any(names.intersection(it.names) for it in self._advisories([pin]))]
        return Exposure(tuple(exposed), tuple(new)) if new else None

    def _with_upgrades(self, exposures: list[Exposure]) -> list[Exposure]:
        """The version that fixes one advisory may fall under another, so each is looked up in its turn."""
        starts = [_latest([pin.release for pin in exposure.pins]) for exposure in exposures]
        reached = starts
        for _ in range(_MOST_UPGRADES):
            following = list(map(self._next, reached))
            if following == reached:
                break
            self._look_up(reached := following)
        return [
            exposure if end == start else replace(exposure, upgrade=end.version, unfixed=tuple(self._against([end])))
            for exposure, start, end in zip(exposures, starts, reached, strict=True)
        ]

    def _next(self, release: Release) -> Release:
        fixes = (fix for record in self._records[release] for fix in record.fixes(release))
        return _latest([release, *(replace(release, version=fix) for fix in fixes)])


def _replaced(change: PackageChange) -> list[Pin]:
    """The earlier pins of the files that now have another."""
    return [pin for pin in change.before if any(pin.path == each.path for each in change.added)]


def _latest(releases: Sequence[Release]) -> Release:
    known = (it for it in releases if ordered(it.ecosystem, it.version) is not None)
    return max(known, key=lambda it: ordered(it.ecosystem, it.version), default=releases[0])
