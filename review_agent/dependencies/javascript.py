"""The manifests and lock files of npm, pnpm and Yarn."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from review_agent.dependencies.lines import LINE, LineIndex, json_with_lines

Found = Iterator[tuple[str, str, int]]
_EXACT = r"[=v]?([0-9]+\.[0-9]+\.[0-9]+(?:[-+][\w.+-]+)?)"


def _aliased(name: str, wanted: str) -> tuple[str, str]:
    """`"old": "npm:real@1.0.0"` installs `real`."""
    alias = re.fullmatch(r"npm:(@?[^@]+)@(.*)", wanted)
    return (alias[1], alias[2]) if alias else (name, wanted.removeprefix("npm:"))


def _is_registered(wanted: str) -> bool:
    return ":" not in wanted and "/" not in wanted


def package(text: str) -> Found:
    document, lines = json.loads(text), LineIndex(text)
    for section in ("dependencies", "devDependencies", "optionalDependencies"):
        for key, written in (document.get(section) or {}).items():
            name, wanted = _aliased(key, written)
            if _is_registered(wanted):
                exact = re.fullmatch(_EXACT, wanted.strip())
                yield name, exact[1] if exact else "", lines.first_with(key, written) or 1


def npm_lock(text: str) -> Found:
    document = json_with_lines(text)
    if "packages" not in document:
        yield from _nested(document)
    for place, entry in document.get("packages", {}).items():
        _, is_installed, name = place.rpartition("node_modules/")
        if is_installed and "version" in entry and not str(entry.get("resolved")).startswith(("git", "file:")):
            yield entry.get("name", name), entry["version"], entry[LINE]


def _nested(parent: dict[str, Any]) -> Found:
    """Version 1 of the lock file."""
    for key, entry in parent.get("dependencies", {}).items():
        if isinstance(entry, dict):
            name, version = _aliased(key, entry.get("version", ":"))
            if _is_registered(version):
                yield name, version, entry[LINE]
            yield from _nested(entry)


def pnpm_lock(text: str) -> Found:
    """Keys are `name@1.0.0` since version 9, `/name@1.0.0(peer)` in 6, and `/name/1.0.0_peer` before."""
    for key, line in _keys_under(text, "packages"):
        found = re.match(r"/?((?:@[^/@]+/)?[^/@]+)[@/]([0-9]+\.[0-9]+\.[0-9][A-Za-z0-9.+-]*)", key)
        if found:
            yield found[1], found[2], line


def _keys_under(text: str, section: str) -> Iterator[tuple[str, int]]:
    """In every document of a YAML stream. It is read as events, so that no alias is expanded."""
    import yaml

    counts: list[int] = []  # For each open collection, how many nodes it has had. Every other one is a key.
    current = ""
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.ScalarEvent) and counts and counts[-1] % 2 == 0:
                if len(counts) == 1:
                    current = event.value
                elif len(counts) == 2 and current == section and event.start_mark:
                    yield event.value, event.start_mark.line + 1
            if isinstance(event, yaml.NodeEvent) and counts:
                counts[-1] += 1
            if isinstance(event, yaml.CollectionStartEvent):
                counts.append(0)
            elif isinstance(event, yaml.CollectionEndEvent):
                counts.pop()
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error


def yarn_lock(text: str) -> Found:
    """Both formats give the ranges on a line of their own, and then the version, indented."""
    name = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line[:1] not in ("", " ", "#"):
            first = re.match(r'"?(@?[^@"]+)@([^",]*)', line.rstrip().removesuffix(":"))
            name, wanted = _aliased(first[1], first[2]) if first else ("", "")
            name = name if _is_registered(wanted) else ""
        elif name and (version := re.fullmatch(r'  version:? "?([^" ]+)"?', line.rstrip())):
            yield name, version[1], number
