"""What `--advisories` names."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from review_agent.errors import InputError

if TYPE_CHECKING:
    from review_agent.dependencies.database import Database

SERVICE = "osv"
_ADDRESS_VARIABLE = "REVIEW_AGENT_OSV_URL"
_PUBLIC_ADDRESS = "https://api.osv.dev"


def checked_source(given: str | os.PathLike[str]) -> str | Path:
    """The service's address, or a path. Raises `InputError`, so that a wrong one shows before any manifest changes."""
    import zipfile

    if given == SERVICE:
        address = os.environ.get(_ADDRESS_VARIABLE) or _PUBLIC_ADDRESS
        if not address.startswith(("https://", "http://")):
            raise InputError(f"{_ADDRESS_VARIABLE} must start with https:// or http://. Correct it, or unset it.")
        return address
    path = Path(given)
    if not given or not (os.path.isdir(path) or zipfile.is_zipfile(path)):
        problem = "is neither a folder nor a zip" if given and os.path.exists(path) else "does not exist"
        raise InputError(
            f"--advisories '{given}' {problem}. Give a folder or zip of OSV records, or {SERVICE} for the service."
        )
    return path


def open_database(source: str | Path) -> Database:
    if isinstance(source, Path):
        from review_agent.dependencies.folder import Folder

        return Folder(source)
    from review_agent.dependencies.service import Service

    return Service(source)
