"""Write to the standard streams and to `--output`, whatever state they are in."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from review_agent.errors import InputError
from review_agent.report.escaping import terminal_text


def say(message: str) -> None:
    """One message on stderr."""
    try:
        if sys.stderr:
            print("\n".join(map(terminal_text, message.split("\n"))), file=sys.stderr, flush=True)
    except (OSError, ValueError):
        _abandon(sys.stderr)


def _abandon(stream: TextIO) -> None:
    """Python flushes once more on its way out, and would change the exit status if that failed too."""
    with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """A reader that stops early, as `head` does, is no error and does not change the exit status."""
    if sys.stdout is None:
        raise InputError("standard output is closed. Leave it open, or pass --output FILE.")
    try:
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        _abandon(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"cannot write to standard output: {error.strerror}. Try --output FILE.") from error


def check_destination(path: Path | None) -> None:
    """Refuse before the work is done, rather than after."""
    if path and os.path.isdir(path):
        raise InputError(f"--output {path} is a folder. Name a file.")
    if path and not os.path.isdir(path.parent):
        raise InputError(f"cannot write {path}: there is no folder {path.parent}. Create it, or name another file.")


def write(document: str, path: Path | None = None) -> None:
    """A document is UTF-8 wherever it goes. Only a terminal gets it in its own encoding."""
    data = document.encode("utf-8", "backslashreplace")
    if path:
        _write_file(data, path)
        return
    with standard_output() as stream:
        if not _pipe_bytes(stream, data):
            encoding = stream.encoding or "utf-8"
            stream.write(document.encode(encoding, "backslashreplace").decode(encoding))


def write_bytes(data: bytes, path: Path | None = None) -> None:
    """Exactly these bytes, as a patch needs. A terminal gets them as harmless text."""
    if path:
        _write_file(data, path)
        return
    with standard_output() as stream:
        if _pipe_bytes(stream, data):
            return
    write("\n".join(map(terminal_text, data.decode("utf-8", "replace").replace("\r\n", "\n").split("\n"))))


def _pipe_bytes(stream: TextIO, data: bytes) -> bool:
    """Whether the stream took them, as a pipe or a file does."""
    if not isinstance(stream, io.TextIOWrapper) or stream.isatty():
        return False
    stream.flush()
    stream.buffer.write(data)
    return True


def _write_file(data: bytes, path: Path) -> None:
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):
            path.write_bytes(data)  # Such as /dev/stdout or a named pipe, which must not be replaced.
            return
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        try:
            with draft.open("xb") as file:
                if path.exists():
                    draft.chmod(path.stat().st_mode)
                file.write(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Name another file with --output.") from error
