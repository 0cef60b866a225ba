"""Look up the packages that a change brings in, or say that nobody did."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from review_agent.analyzers.base import Analyzer, Check, Detected
from review_agent.analyzers.retries import describe
from review_agent.core.change import ChangedFile
from review_agent.core.packages import Pin
from review_agent.dependencies.kinds import is_lock, kind_of
from review_agent.planner.scope import Entry
from review_agent.rule.dependencies import DependencyRule

if TYPE_CHECKING:
    from review_agent.dependencies.changes import ManifestChanges

_MOST_NAMED = 5


class DependencyAnalyzer(Analyzer):
    def analyse(self, entries: Sequence[Entry], found: Detected) -> None:
        """Nothing yet: all packages are looked up together."""

    def finish(self, found: Detected) -> None:
        workspace = self.workspace
        rules = [rule for rule in workspace.active("security") if isinstance(rule, DependencyRule)]
        files = [
            entry.file
            for path, entry in (workspace.scope.entries.items() if self.tool == "security_check" else ())
            if kind_of(path) and not (entry.skipped or entry.file.problem) and entry.role != "vendored"
            if any(workspace.settings.level(rule, path) != "off" for rule in rules)
        ]
        if not files:
            return
        try:
            if workspace.advisories is None:
                self._say_unchecked(files, found)
            else:
                self._check(files, rules, workspace.advisories, found)
        except Exception as error:
            for file in files:
                found.give_up(file.path, f"the dependency check failed: {describe(error)}")

    def _read(self, files: Sequence[ChangedFile]) -> ManifestChanges:
        from review_agent.dependencies.changes import ManifestChanges

        return ManifestChanges(files, self.workspace.base_files, self.workspace.head_files)

    def _say_unchecked(self, files: Sequence[ChangedFile], found: Detected) -> None:
        """A lock file holds nothing but dependencies, so it need not be read to know."""
        present = [file for file in files if file.status in ("added", "modified") or file.hunks]
        paths = [file.path for file in present if is_lock(file.path)]
        if manifests := [file for file in present if not is_lock(file.path)]:
            changes = self._read(manifests)
            paths += [it.path for it in manifests if it.path in changes.gaps or changes.edited(it.path)]
        if paths:
            found.notices.add(
                f"The changed dependencies in {_listed(paths)} were not checked for vulnerabilities. "
                "Pass --advisories to check them."
            )

    def _check(
        self, files: Sequence[ChangedFile], rules: Sequence[DependencyRule], source: str | Path, found: Detected
    ) -> None:
        from review_agent.dependencies.database import LookupFailed
        from review_agent.dependencies.exposures import Exposures
        from review_agent.dependencies.opening import open_database

        workspace, changes, database = self.workspace, self._read(files), open_database(source)
        packages = list(changes.packages())
        added = [pin for package in packages for pin in package.added]
        gaps, unknown = dict(changes.gaps), []
        try:
            new, ended = Exposures(database, workspace.settings.ignored_advisories).compare(packages)
        except LookupFailed as error:
            gaps |= {pin.path: f"its dependencies could not be looked up: {error}" for pin in added}
        else:
            for into, exposures in ((found.introduced, new), (found.base, ended)):
                for exposure in exposures:
                    role = workspace.scope.role(exposure.pins[0].path)
                    into += (detection for rule in rules for detection in rule.check(exposure, role))
            unknown = [pin for pin in added if not database.covers(pin.release.ecosystem)]
        found.gaps = gaps | found.gaps
        found.notices.update(_left_out(unknown, list(changes.unpinned())))
        unchecked = {*gaps, *(pin.path for pin in unknown)}
        found.checks += (Check(it.path, "advisories", as_code=False) for it in files if it.path not in unchecked)


def _left_out(unknown: Sequence[Pin], unpinned: Sequence[Pin]) -> Iterable[str]:
    if unknown:
        yield (
            f"The advisories have no records for {_listed(pin.release.ecosystem for pin in unknown)}, "
            f"so the changed dependencies in {_listed(pin.path for pin in unknown)} were not checked."
        )
    if unpinned:
        names = _listed(pin.release.name for pin in unpinned)
        yield f"Not checked for vulnerabilities, since no file gives an exact version: {names}."


def _listed(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    rest = f" and {len(distinct) - _MOST_NAMED} more" if len(distinct) > _MOST_NAMED else ""
    return ", ".join(distinct[:_MOST_NAMED]) + rest
