"""Find the settings. They come from the base side, so that a change cannot excuse itself."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from review_agent.core.change import Change, Snapshot
from review_agent.errors import InputError, Unreadable
from review_agent.settings.parsing import parse_settings
from review_agent.settings.table import Table, document_text, read_document
from review_agent.settings.values import Settings

OWN_FILE = ".review-agent.toml"
PYPROJECT = "pyproject.toml"
_NAME = "review-agent"
_NAME_LOOSELY = "(?i)review[-_]?agent"


def load_settings(change: Change, config: Path | None = None) -> Settings:
    """The settings in `config` if it is given, otherwise those of the base side. Raises `InputError`."""
    if config:
        table = _table(read_document(config, "settings file"), str(config), config.name == PYPROJECT)
        if table is None:
            raise InputError(f"{config} has no [tool.{_NAME}] table. Add one, or leave out --config.")
        return parse_settings(table)
    side = change.settings_side or change.base
    try:
        table = _find(side)
        settings = parse_settings(table) if table else Settings()
    except InputError as error:
        if change.whole_tree:
            raise
        hint = "Settings are read from the base side; until they are mended there, pass --config FILE."
        raise InputError(f"{error} {hint}") from error
    return replace(settings, notices=_notices(change, table))


def _find(side: Snapshot) -> Table | None:
    for name in (OWN_FILE, PYPROJECT):
        try:
            data = side.read(name)
        except Unreadable:
            continue  # As for a patch without its surroundings, where the file is a gap if it is changed.
        if data is not None and (name == OWN_FILE or re.search(_NAME_LOOSELY.encode(), data.replace(b"\0", b""))):
            return _table(document_text(data, name), name, name == PYPROJECT)
    return None


def _table(text: str, origin: str, is_pyproject: bool) -> Table | None:
    import tomllib

    try:
        document = Table(tomllib.loads(text), origin)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not valid TOML: {error}. Correct that line.") from error
    if not is_pyproject and "tool" not in document.values:
        return document
    tools = (document if is_pyproject else document.only("tool")).table("tool")
    for name in tools.values:
        if name != _NAME and (re.fullmatch(_NAME_LOOSELY, name) or not is_pyproject):
            tools.fail(name, f"is not read. Did you mean '{_NAME}'?")
    return tools.table(_NAME) if _NAME in tools.values else None


def _notices(change: Change, in_force: Table | None) -> tuple[str, ...]:
    touched = {path for file in change.files for path in (file.path, file.old_path)}
    if change.whole_tree or touched.isdisjoint((OWN_FILE, PYPROJECT)):
        return ()
    try:
        proposed = _find(change.head)
        if (proposed and proposed.values) == (in_force and in_force.values):
            return ()
        if proposed:
            parse_settings(proposed)
    except InputError as error:
        return (f"The change edits the settings, and they will be refused once it is merged: {error}",)
    origin = next(table.origin for table in (proposed, in_force) if table)
    return (f"The change edits the settings in {origin}. This review used those of the base side.",)
