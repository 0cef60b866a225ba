"""Which file an import means, in flat and `src/` layouts, monorepos and namespace packages."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from functools import cached_property
from posixpath import basename, dirname, join


class Layout:
    """A module's location is its path without `.py` or `/__init__.py`."""

    def __init__(self, paths: Collection[str], libraries: Collection[str]) -> None:
        self._paths = paths
        self._libraries = libraries
        self._files: dict[str, str | None] = {}
        self._found: dict[tuple[str, str, int], str | None] = {}

    def file_of(self, location: str) -> str | None:
        if location not in self._files:
            paths = (join(location, "__init__.py"), location + ".py")
            self._files[location] = next((path for path in paths if path in self._paths), None)
        return self._files[location]

    def exists(self, location: str) -> bool:
        # Listing every folder takes time, and is needed only for a package without `__init__.py`.
        return self.file_of(location) is not None or location in self._folders

    def locate(self, importer: str, module: str, level: int) -> str | None:
        """The location of a module of the project, or None for one from outside it."""
        key = importer, module, level
        if key not in self._found:
            self._found[key] = self._locate(*key)
        return self._found[key]

    def _locate(self, importer: str, module: str, level: int) -> str | None:
        tail = module.replace(".", "/")
        if level:
            folder = importer
            for _ in range(level):
                folder = dirname(folder)
            location = join(folder, tail) if tail else folder
            return location if self.exists(location) else None
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names:
            return None
        for root in self._roots(importer, top):
            location, package = join(root, tail), join(root, top)
            # A folder that is merely named like a library, such as `docs/django/`, does not hide it.
            is_real = top not in self._libraries or self.file_of(package)
            if is_real and self.exists(location) and package + ".py" != importer:
                return location
        return None

    def _roots(self, importer: str, top: str) -> Iterator[str]:
        folder = importer
        packages = []
        while folder:
            folder = dirname(folder)
            if folder and self._is_package(folder):
                packages.append(folder)
            else:
                yield folder
        if top not in self._libraries:
            yield from self._distant_roots(top)
            yield from packages

    def _is_package(self, folder: str) -> bool:
        return join(folder, "__init__.py") in self._paths

    @cached_property
    def _folders(self) -> set[str]:
        folders = {""}
        for folder in {path.rpartition("/")[0] for path in self._paths if path.endswith(".py")}:
            while folder not in folders:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        return folders

    def _distant_roots(self, top: str) -> list[str]:
        """The folders, anywhere in the tree, that hold a top-level package of this name."""
        ending = f"/{top}"
        parents = [folder.removesuffix(ending) for folder in self._folders if folder.endswith(ending)]
        return [
            parent
            for parent in sorted(parents, key=lambda parent: (parent.count("/"), parent))
            if not self._is_package(parent) and (self._is_package(parent + ending) or basename(parent) == "src")
        ]
