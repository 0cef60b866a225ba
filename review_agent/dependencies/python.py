"""Python's manifests and lock files."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from review_agent.dependencies.lines import LINE, LineIndex, json_with_lines

Found = Iterator[tuple[str, str, int]]
_UNREGISTERED = ("git", "path", "directory", "url", "file", "editable", "virtual", "vcs", "archive")


def requirements(text: str) -> Found:
    """A file that `-r` names is read only if it is a changed requirements file itself."""
    pending, first = "", 0
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()
        first = first if pending else number
        pending += line.removesuffix("\\")
        if pending and not line.endswith("\\"):
            yield from _requirement(re.split(r"(?:^|\s)-", pending, maxsplit=1)[0], first)
            pending = ""


def _requirement(written: str, line: int) -> Found:
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        requirement = Requirement(written.partition(";")[0])
    except InvalidRequirement:
        if re.match(r"[\w.\[\], -]+==", written):
            raise ValueError(f"line {line} is no valid requirement") from None
        return  # An option, a path or a URL.
    exact = [it.version for it in requirement.specifier if it.operator in ("==", "===") and "*" not in it.version]
    if not requirement.url:
        yield requirement.name, min(exact, default=""), line


def pyproject(text: str) -> Found:
    document, lines = tomllib.loads(text), LineIndex(text)
    project, tools = document.get("project", {}), document.get("tool", {})
    groups = [
        project.get("dependencies", ()),
        *project.get("optional-dependencies", {}).values(),
        *document.get("dependency-groups", {}).values(),
        document.get("build-system", {}).get("requires", ()),
        *(tools.get("uv", {}).get(f"{kind}-dependencies", ()) for kind in ("dev", "constraint", "override")),
        *tools.get("pdm", {}).get("dev-dependencies", {}).values(),
    ]
    for written in (each for group in groups for each in group if isinstance(each, str)):
        yield from _requirement(written, lines.first_with(written.partition(";")[0]) or 1)
    poetry = tools.get("poetry", {})
    tables = [poetry.get("dependencies", {}), poetry.get("dev-dependencies", {})]
    for table in (*tables, *(group.get("dependencies", {}) for group in poetry.get("group", {}).values())):
        yield from _poetry_dependencies(table, lines)


def _poetry_dependencies(table: dict[str, Any], lines: LineIndex) -> Found:
    for name, value in table.items():
        for choice in value if isinstance(value, list) else [value]:
            wanted = choice if isinstance(choice, str) else choice.get("version")
            if wanted and name != "python":
                exact = re.fullmatch(r"={0,2} ?([0-9][\w.!+-]*)", wanted.strip())
                # A list of choices, or a table of its own, has the version on another line than the name.
                line = lines.first_with(name, wanted) or lines.first_with(wanted) or 1
                yield name, exact[1] if exact else "", line


def toml_lock(text: str) -> Found:
    """uv, Poetry, PDM and pylock.toml all have one table for each package."""
    document = tomllib.loads(text)
    packages = document.get("package") or document.get("packages") or []
    lines: list[int] = []
    awaits_version = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(("[[package]]", "[[packages]]")):
            lines.append(number)
            awaits_version = True
        elif awaits_version and re.match(r"version *=", line):
            lines[-1], awaits_version = number, False
    for index, package in enumerate(packages):
        source = package.get("source", {})
        # Poetry gives the kind as `type`, beside a `url` that may be an index's.
        kinds = [source["type"]] if "type" in source else [*source, *package]
        if package.get("version") and not any(kind in _UNREGISTERED for kind in kinds):
            yield package["name"], package["version"], lines[index] if len(lines) == len(packages) else 1


def pipfile_lock(text: str) -> Found:
    for section, packages in json_with_lines(text).items():
        for name, package in packages.items() if section != "_meta" else ():
            if isinstance(package, dict) and "version" in package and package.keys().isdisjoint(_UNREGISTERED):
                yield name, package["version"].lstrip("="), package[LINE]
