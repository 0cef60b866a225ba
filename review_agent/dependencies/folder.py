"""OSV records on disk: a zip, or a folder of JSON files, YAML files and zips."""

from __future__ import annotations

import json
import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

from review_agent.core.packages import Release
from review_agent.dependencies.database import Database, LookupFailed
from review_agent.dependencies.manifests import normalised
from review_agent.dependencies.osv import Record
from review_agent.limits import MAX_FILE_BYTES
from review_agent.sources.decoding import decode_leniently

_SUFFIXES = (".json", ".yaml", ".yml")
_YAML_NULLS = ("", "~", "null")


class Folder(Database):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._records: dict[str, list[Record]] = {}
        self._ecosystems: set[str] = set()

    def affecting(self, releases: Collection[Release]) -> dict[Release, list[Record]]:
        if names := {_loosely(release.name) for release in releases} - self._records.keys():
            try:
                found = self._search(names)
            except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise LookupFailed(f"{self._path} cannot be read: {error}") from error
            self._records |= {name: found[name] for name in names}
        return {it: [each for each in self._records[_loosely(it.name)] if each.affects(it)] for it in releases}

    def covers(self, ecosystem: str) -> bool:
        return ecosystem in self._ecosystems

    def _search(self, names: set[str]) -> dict[str, list[Record]]:
        """Parsing takes a hundred times as long as searching, so only what may name one of the packages is parsed."""
        found = defaultdict(list)
        for origin, text in _texts(self._path):
            self._ecosystems.update(_values("ecosystem", text))
            named = set(map(_loosely, _values("name", text)))
            for record in _records(origin, text) if not named or named & names else ():
                for name in () if record.withdrawn else named & names:
                    found[name].append(record)
        if not self._ecosystems:
            raise LookupFailed(f"{self._path} holds no OSV records")
        return found


def _loosely(name: str) -> str:
    return normalised("PyPI", name)


def _values(key: str, text: str) -> list[str]:
    values: list[str] = re.findall(rf"""{key}["']?\s{{0,9}}:\s{{0,99}}["']?([^\s"',}}]+)""", text)
    return [value.replace("\\/", "/") for value in values]


def _records(origin: str, text: str) -> list[Record]:
    """A file holds one record, a list of them, the service's answer with its `vulns`, or something else."""
    import yaml

    try:
        if origin.endswith(".json"):
            document = json.loads(text)
        else:
            # This loader builds nothing but text, lists and tables, so `1.10` stays a version.
            loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text)
            document = loader.get_single_data()
        listed = document.get("vulns", [document]) if isinstance(document, dict) else document
        return [
            Record.model_validate({key: value for key, value in each.items() if value not in _YAML_NULLS})
            for each in (listed if isinstance(listed, list) else ())
            if isinstance(each, dict) and "affected" in each
        ]
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise LookupFailed(f"{origin} is no valid OSV record") from error


def _texts(path: Path) -> Iterator[tuple[str, str]]:
    if not path.is_dir():
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                is_hidden = any(part.startswith(".") and part != "." for part in member.filename.split("/"))
                if member.filename.endswith(_SUFFIXES) and not is_hidden:
                    with archive.open(member) as file:
                        yield _text(member.filename, file)
        return
    for folder, folders, names in os.walk(path, onerror=_raise):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(name for name in names if not name.startswith(".")):
            if name.endswith(".zip"):
                yield from _texts(Path(folder, name))
            elif name.endswith(_SUFFIXES):
                with open(os.path.join(folder, name), "rb") as file:
                    yield _text(name, file)


def _raise(error: OSError) -> None:
    raise error


def _text(name: str, file: IO[bytes]) -> tuple[str, str]:
    data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise LookupFailed(f"{name} has over {MAX_FILE_BYTES:,} bytes, which is the limit")
    return name, decode_leniently(data)
