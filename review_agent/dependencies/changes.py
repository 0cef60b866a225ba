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
        self._files, self._base_files, self._head_files = files, base, head
        self._at_base = cache(lambda path: _by_package(_pins_if_readable(base, path)))
        self._at_head: dict[str, dict[Package, list[Pin]]] = {}
        self.gaps: dict[str, str] = {}
        for file in files:
            try:
                pins = [] if file.status == "deleted" else read_pins(file.path, head.text(file.path))
                self._at_head[file.path] = _by_package(pins)
            except Unreadable as error:
                self.gaps[file.path] = str(error)
        self._old_paths = {file.path: file.old_path for file in files if file.old_path}

    def edited(self, path: str) -> list[Pin]:
        """What a file asks for that it did not ask for at base."""
        old = self._at_base(self._old_paths[path]) if path in self._old_paths else {}
        return [
            pin
            for package, pins in self._at_head.get(path, {}).items()
            for pin in pins
            if all(pin.release != each.release for each in old.get(package, ()))
        ]

    def packages(self) -> Iterator[PackageChange]:
        edited: dict[tuple[str, Package], list[Pin]] = defaultdict(list)
        for path in sorted(self._at_head, key=lambda path: (is_lock(path), path)):
            for pin in self.edited(path):
                if pin.release.version:
                    edited[project_of(path), pin.release.package].append(pin)
        for (project, package), pins in edited.items():
            before = list(self._before(project, package))
            if added := [pin for pin in pins if all(pin.release != each.release for each in before)]:
                now = (pin for it in self._at_head.values() for pin in it.get(package, ()))
                yield PackageChange(tuple(added), tuple(it for it in now if it not in added), tuple(before))

    def _before(self, project: str, package: Package) -> Iterator[Pin]:
        """In any manifest of the project, or in one elsewhere that it moved out of."""
        paths = list(self._base_manifests.get(project, ()))
        paths += [
            old
            for path, old in self._old_paths.items()
            if project_of(path) == project or (path in self._at_head and package not in self._at_head[path])
        ]
        for path in dict.fromkeys(paths):
            yield from (pin for pin in self._at_base(path).get(package, ()) if pin.release.version)

    @cached_property
    def _base_manifests(self) -> dict[str, list[str]]:
        by_project = defaultdict(list)
        for path in sorted(filter(kind_of, self._base_files.snapshot.paths())):
            by_project[project_of(path)].append(path)
        return by_project

    def unpinned(self) -> Iterator[Pin]:
        """New requirements that allow several versions, and that no file of their project or above it settles."""
        loose = [pin for path in self._at_head for pin in self.edited(path) if not pin.release.version]
        manifests = list(filter(kind_of, self._head_files.snapshot.paths())) if loose else []
        pins_in = cache(lambda path: _pins_if_readable(self._head_files, path))
        for project in dict.fromkeys(project_of(pin.path) for pin in loose):
            near = (it for it in manifests if f"/{project}/".startswith(f"/{project_of(it)}/".replace("//", "/")))
            settled = {pin.release.package for path in near for pin in pins_in(path) if pin.release.version}
            yield from (it for it in loose if project_of(it.path) == project and it.release.package not in settled)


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
