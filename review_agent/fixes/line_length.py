"""The line length that a project states for its formatter, its linter or its editors."""

from __future__ import annotations

import configparser
import posixpath
import tomllib
from functools import reduce
from typing import Any

from review_agent.python.index.project import Project

_FLAKE8 = [(tool, key) for tool in ("flake8", "pycodestyle") for key in ("max-line-length", "max_line_length")]
_SETTINGS: dict[str, list[tuple[str, ...]]] = {
    ".ruff.toml": [("line-length",)],
    "ruff.toml": [("line-length",)],
    "pyproject.toml": [
        ("tool", "ruff", "line-length"),
        ("tool", "black", "line-length"),
        ("tool", "black", "line_length"),
        ("tool", "flake8", "max-line-length"),
        ("tool", "pylint", "format", "max-line-length"),
    ],
    ".flake8": [*_FLAKE8],
    "setup.cfg": [*_FLAKE8],
    "tox.ini": [*_FLAKE8],
    ".pylintrc": [("FORMAT", "max-line-length")],
    ".editorconfig": [("*.py", "max_line_length"), ("*", "max_line_length")],
}


def stated_line_length(project: Project, path: str) -> int | None:
    """The nearest folder that states one decides."""
    while path:
        path = posixpath.dirname(path)
        for name, settings in _SETTINGS.items():
            if posixpath.join(path, name) in project.files.snapshot.paths():
                document = _document(name, project.text(posixpath.join(path, name)))
                for keys in settings:
                    if (value := str(reduce(_entry, keys, document))).isdecimal():
                        return int(value)
    return None


def _entry(table: Any, key: str) -> Any:
    return table.get(key) if isinstance(table, dict) else None


def _document(name: str, text: str) -> dict[str, Any]:
    """A file that its own tool could not read states nothing."""
    try:
        if name.endswith(".toml"):
            return tomllib.loads(text)
        parser = configparser.RawConfigParser(strict=False, allow_no_value=True, inline_comment_prefixes=("#", ";"))
        parser.read_string(f"[preamble]\n{text}")
        return {section: dict(parser[section]) for section in parser.sections()}
    except (tomllib.TOMLDecodeError, configparser.Error):
        return {}
