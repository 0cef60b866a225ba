"""Which releases a change brings into each project, and which ones that project had before."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from review_agent.core.change import ChangedFile
from review_agent.core.packages import Pin
from review_agent.core.records import record
from review_agent.dependencies.kinds import is_lock, kind_of, project_of
from review_agent.dependencies.manifests import read_pins
from review_agent.errors import Unreadable
from review_agent.python.index.files import Files

Package = tuple[str, str]


@record
class PackageChange:
    """One package in one project."""

    added: tuple[Pin, ...]
    """The pins of versions that the project did not have, those that people edit first."""
    kept: tuple[Pin, ...]
    """Its other pins in the changed files."""
    before: tuple[Pin, ...]


class ManifestChanges:
    def __init__(self, files: Sequence[ChangedFile], base: Files, head: Files) -> None:
        self._base_files, self._head_files = base, head
        self._at_base = cache(lambda path: _by_package(_pins_if_readable(base, path)))
        self._at_head = cache(lambda path: self._changed.get(path) or _by_package(_pins_if_readable(head, path)))
        self._changed: dict[str, dict[Package, list[Pin]]] = {}
        self.gaps: dict[str, str] = {}
        for file in files:
            try:
                pins = [] if file.status == "deleted" else read_pins(file.path, head.text(file.path))
                self._changed[file.path] = _by_package(pins)
            except Unreadable as error:
                self.gaps[file.path] = str(error)
        self._old_paths = {file.path: file.old_path for file in files if file.old_path}

    def edited(self, path: str) -> list[Pin]:
        """What a file asks for that it did not ask for at base."""
        old = self._at_base(self._old_paths[path]) if path in self._old_paths else {}
        had = {pin.release for pins in old.values() for pin in pins}
        return [pin for pins in self._changed.get(path, {}).values() for pin in pins if pin.release not in had]

    def packages(self) -> Iterator[PackageChange]:
        edited: dict[tuple[str, Package], list[Pin]] = defaultdict(list)
        for path in sorted(self._changed, key=lambda path: (is_lock(path), path)):
            for pin in self.edited(path):
                if pin.release.version:
                    edited[self._project(pin), pin.release.package].append(pin)
        for (project, package), pins in edited.items():
            before = list(self._before({project, *(project_of(pin.path) for pin in pins)}, package))
            had = {pin.release for pin in before}
            if added := dict.fromkeys(pin for pin in pins if pin.release not in had):
                now = (pin for it in self._changed.values() for pin in it.get(package, ()))
                yield PackageChange(tuple(added), tuple(it for it in now if it not in added), tuple(before))

    def _project(self, pin: Pin) -> str:
        """The members of a workspace share the lock file above them."""
        if kind_of(pin.path) in ("package", "pyproject"):
            for path in filter(is_lock, self._at_or_above(pin.path)):
                if locked := self._at_head(path).get(pin.release.package):
                    return project_of(path if any(it.release == pin.release for it in locked) else pin.path)
        return project_of(pin.path)

    def _at_or_above(self, path: str) -> Iterator[str]:
        """The manifests at head in its project's folder and in those above, the nearest first."""
        folders = list(filter(None, project_of(path).split("/")))
        for depth in range(len(folders), -1, -1):
            yield from self._head_manifests.get("/".join(folders[:depth]), ())

    def _before(self, projects: set[str], package: Package) -> Iterator[Pin]:
        """In any manifest of the project, or in one elsewhere that it moved out of."""
        paths = [path for project in sorted(projects) for path in self._base_manifests.get(project, ())]
        paths += [
            old
            for path, old in self._old_paths.items()
            if project_of(path) in projects or (path in self._changed and package not in self._changed[path])
        ]
        for path in dict.fromkeys(paths):
            yield from (pin for pin in self._at_base(path).get(package, ()) if pin.release.version)

    @cached_property
    def _base_manifests(self) -> dict[str, list[str]]:
        return _by_project(self._base_files)

    @cached_property
    def _head_manifests(self) -> dict[str, list[str]]:
        return _by_project(self._head_files)

    def unpinned(self) -> Iterator[Pin]:
        """New requirements that allow several versions, and that no file of their project or above it settles."""
        for pin in (pin for path in self._changed for pin in self.edited(path) if not pin.release.version):
            near = (
                it for path in self._at_or_above(pin.path) for it in self._at_head(path).get(pin.release.package, ())
            )
            if not any(it.release.version for it in near):
                yield pin


def _by_project(files: Files) -> dict[str, list[str]]:
    by_project = defaultdict(list)
    for path in sorted(filter(kind_of, files.snapshot.paths())):
        by_project[project_of(path)].append(path)
    return by_project


def _pins_if_readable(files: Files, path: str) -> list[Pin]:
    """A file that cannot be read vouches for nothing."""
    try:
        return read_pins(path, files.text(path)) if kind_of(path) else []
    except Unreadable:
        return []


def _by_package(pins: Iterable[Pin]) -> dict[Package, list[Pin]]:
    grouped = defaultdict(list)
    for pin in pins:
        grouped[str(pin.release.ecosystem), pin.release.name].append(pin)
    return dict(grouped)
