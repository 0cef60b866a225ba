"""Apply edits to the working tree: to every file or to none."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from review_agent.core.change import Snapshot
from review_agent.core.records import record
from review_agent.core.review import Edit
from review_agent.errors import InputError
from review_agent.fixes.edits import apply_edits, by_path

_UNTOUCHED = "Nothing was written."


@record
class _File:
    name: str
    path: Path
    old: bytes
    new: bytes


def write_edits(root: Path, reviewed: Snapshot, edits: Iterable[Edit]) -> None:
    """Raises `InputError` if a file is not the one that was reviewed, or cannot be written."""
    files = []
    for name, own in by_path(edits).items():
        path = root.resolve() / name
        old = _read(name, path)
        # git may have converted the line endings on checkout.
        if old.replace(b"\r\n", b"\n") != (reviewed.read(name) or b"").replace(b"\r\n", b"\n"):
            raise _changed(name)
        files.append(_File(name, path, old, apply_edits(name, old, own)))
    with ExitStack() as cleanup:
        drafts = [(file, _draft(file, file.new, cleanup), _draft(file, file.old, cleanup)) for file in files]
        for file in files:
            if _read(file.name, file.path) != file.old:
                raise _changed(file.name)
        _swap(drafts)


def _changed(name: str) -> InputError:
    return InputError(
        f"{name} in the working tree is not the version that was reviewed. {_UNTOUCHED} "
        "Run `review-agent fix` on the working tree as it is now, or check out what you reviewed."
    )


def _read(name: str, path: Path) -> bytes:
    if path.resolve() != path:
        raise InputError(f"{name} is behind a symbolic link. {_UNTOUCHED} Print the patch and apply it yourself.")
    if not path.is_file():
        raise _changed(name)
    try:
        return path.read_bytes()
    except OSError as error:
        raise _failed(name, error) from error


def _draft(file: _File, data: bytes, cleanup: ExitStack) -> Path:
    """Beside the file, since a rename is atomic only within one file system."""
    try:
        handle, name = tempfile.mkstemp(prefix=".review-agent-", suffix=".tmp", dir=file.path.parent)
        cleanup.callback(_remove, name)
        with open(handle, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(handle)
        if hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(name, file.path.stat().st_uid, file.path.stat().st_gid)
        shutil.copymode(file.path, name)
    except OSError as error:
        raise _failed(file.name, error) from error
    return Path(name)


def _remove(name: str) -> None:
    with suppress(OSError):
        os.unlink(name)


def _swap(drafts: list[tuple[_File, Path, Path]]) -> None:
    with ExitStack() as undo:
        for file, new, old in drafts:
            try:
                os.replace(new, file.path)
            except OSError as error:
                raise _failed(file.name, error) from error
            undo.callback(os.replace, old, file.path)
        undo.pop_all()


def _failed(name: str, error: OSError) -> InputError:
    return InputError(f"cannot write {name}: {error.strerror}. {_UNTOUCHED} Check the folder's permissions and space.")
