"""Tell source from tests, examples, migrations, generated and vendored files. Only the base side's markers count."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, cached_property

from review_agent.core.change import COMMON_TEST_FOLDERS, Role, Snapshot
from review_agent.errors import Unreadable
from review_agent.settings.globs import Globs

_VENDOR_FOLDERS = frozenset(
    {"vendor", "_vendor", "vendored", "third_party", "third-party", "thirdparty", "node_modules", "site-packages"}
)
_MAYBE_VENDOR_FOLDERS = frozenset({"lib", "libs", "lib3", "ext", "extern", "external", "deps", "bundled"})
_OFTEN_BUNDLED = ("requests", "urllib3", "certifi", "idna", "chardet", "six", "pytz", "dateutil", "yaml", "bs4", "attr")
_FEWEST_IN_A_BUNDLE = 3
_TEST_FOLDERS = frozenset(
    {*COMMON_TEST_FOLDERS, "__tests__", "testdata", "unittests", "unit_tests", "integration_tests"}
)
_TEST_FILES = ("conftest.py", "tests.py")
_TEST_ENDINGS = ("_test.py", "_tests.py", "_test.go", ".test.js", ".test.ts", ".test.tsx", ".spec.js", ".spec.ts")
_MIGRATION_WORDS = frozenset({"migrations", "migration", "migrate", "alembic"})
_EXAMPLE_FOLDERS = frozenset({"examples", "docs_src"})
_TOP_EXAMPLE_FOLDERS = frozenset(
    {"example", "sample", "samples", "demo", "demos", "doc", "docs", "tutorial", "tutorials", "notebooks", "benchmarks"}
)
"""Deeper down, these are as likely to be a part of the product."""
_APPLICATION_FILES = ("apps.py", "urls.py", "views.py", "routes.py", "models.py")
_GENERATED_ENDINGS = ("_pb2.py", "_pb2_grpc.py", ".min.js", ".min.css", ".lock", "package-lock.json", "pnpm-lock.yaml")
_ATTRIBUTES: dict[str, Role] = {"linguist-generated": "generated", "linguist-vendored": "vendored"}
_HEADER_LINES = 10
_GENERATED_HEADER = rb"""(?i)[#/*;"' \t-]+(?:this (?:file|module|code) (?:is|was|has been) |file |code )?"""
_GENERATED_HEADER += rb"(?:@generated|auto-?generated|automatically generated|generated (?:by|from|with|automatically))"


class Roles:
    def __init__(self, trusted: Snapshot, chosen: Sequence[tuple[Role, Globs]] = ()) -> None:
        self._chosen = chosen
        self._trusted = trusted
        self._is_bundle = cache(self._holds_requirements)

    def of(self, path: str, changed: tuple[str | None, bytes] | None = None) -> Role:
        """For a changed file, `changed` is its path at base and its content at head. A header must be in both."""
        if chosen := self.chosen(path):
            return chosen
        stated = {role: holds for pattern, role, holds in self._attributes if _matches(pattern, path)}
        for role, holds in stated.items():
            if holds:
                return role
        *folders, name = path.split("/")
        if "vendored" not in stated and (self._is_in_a_vendor_folder(folders) or self._is_bundle(*folders[:1])):
            return "vendored"
        if _is_test(folders, name):
            return "test"
        if _is_migration(folders, name):
            return "migration"
        if "generated" not in stated and (name.endswith(_GENERATED_ENDINGS) or self._is_stamped(path, changed)):
            return "generated"
        if not _EXAMPLE_FOLDERS.isdisjoint(folders) or not _TOP_EXAMPLE_FOLDERS.isdisjoint(folders[:1]):
            return "example"
        return "source"

    def chosen(self, path: str) -> Role | None:
        """By the team's settings, where the first role that matches wins."""
        return next((role for role, globs in self._chosen if globs.match(path)), None)

    def _is_in_a_vendor_folder(self, folders: list[str]) -> bool:
        """A shop's `vendor` application holds its views and models itself, and no libraries."""
        if "vendor" in folders:
            folder = "/".join(folders[: folders.index("vendor") + 1])
            if any(f"{folder}/{name}" in self._trusted.paths() for name in _APPLICATION_FILES):
                folders = [name for name in folders if name != "vendor"]
        return not _VENDOR_FOLDERS.isdisjoint(folders)

    def _holds_requirements(self, folder: str = "") -> bool:
        """A folder such as `lib` is other people's code if several requirements or common libraries stand in it."""
        if folder not in _MAYBE_VENDOR_FOLDERS:
            return False
        names = re.findall(r"(?m)^[a-z][\w-]*", self._read("requirements.txt").decode("utf-8-sig", "replace").lower())
        modules = {*_OFTEN_BUNDLED, *(name.replace("-", "_") for name in names)}
        files = (f"{folder}/{module}{end}" for module in modules for end in (".py", "/__init__.py"))
        paths = self._trusted.paths()
        installed = sum(path.startswith(f"{folder}/") and path.endswith(".dist-info/METADATA") for path in paths)
        return max(installed, sum(file in paths for file in files)) >= _FEWEST_IN_A_BUNDLE

    def _read(self, path: str) -> bytes:
        try:
            return self._trusted.read(path) or b""
        except Unreadable:
            return b""

    def _is_stamped(self, path: str, changed: tuple[str | None, bytes] | None) -> bool:
        old_path, now = changed or (path, self._read(path))
        return _has_generated_header(now) and old_path is not None and _has_generated_header(self._read(old_path))

    @cached_property
    def _attributes(self) -> list[tuple[str, Role, bool]]:
        found = []
        for line in self._read(".gitattributes").decode("utf-8-sig", "replace").split("\n"):
            pattern, *words = line.split() or [""]
            for word in words:
                name, _, value = word.lstrip("-!").partition("=")
                if name in _ATTRIBUTES and not pattern.startswith(("#", "!")):
                    found.append((pattern, _ATTRIBUTES[name], word[0] not in "-!" and value != "false"))
        return found


def _matches(pattern: str, path: str) -> bool:
    # The library that reads patterns is slow to import, and most paths lack even a pattern's plain parts.
    return all(part in path for part in _plain_parts(pattern)) and _globs(pattern).match(path)


@cache
def _plain_parts(pattern: str) -> list[str]:
    return re.split(r"[*?/]", re.split(r"[\[\\]", pattern)[0])


@cache
def _globs(pattern: str) -> Globs:
    try:
        return Globs([pattern])
    except (ValueError, re.error):
        return Globs()  # git passes over such a line too.


def _has_generated_header(data: bytes) -> bool:
    lines = data[:2000].split(b"\n")[:_HEADER_LINES]
    # Django stamps new settings this way, and people edit them from then on.
    return any(re.match(_GENERATED_HEADER, line) and b"django" not in line.lower() for line in lines)


def _is_test(folders: list[str], name: str) -> bool:
    return (
        not _TEST_FOLDERS.isdisjoint(folders)
        or folders[:1] == ["testing"]
        or name in _TEST_FILES
        or name.endswith(_TEST_ENDINGS)
        or (name.startswith("test_") and name.endswith(".py"))
    )


def _is_migration(folders: list[str], name: str) -> bool:
    """A migration is numbered or lies among `versions`. The code that runs migrations is source."""
    words = {word for folder in folders for word in re.split(r"[_.-]", folder)}
    if _MIGRATION_WORDS.isdisjoint(words) and "revisions" not in folders:
        return False
    if "revisions" in folders:
        return "versions" in folders
    return "versions" in folders or name.lstrip("_vVm")[:1].isdigit()
