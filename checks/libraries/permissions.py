"""File modes, and files that other users of the machine can get at."""

from __future__ import annotations

import stat
from collections.abc import Callable

from review_agent.rule.tables import NOTHING, Call, Destination, Library, Sink

from .files import OPEN, writes

_CHMOD = "os.{chmod,fchmod,lchmod} {pathlib.Path,*}.chmod"
_WRITABLE = "Every user of the machine may write to this file"


def _gives_everyone_writing(position: int) -> Callable[[Call], bool]:
    """`position` is that of the mode among a function's arguments. A path's methods take it first."""

    def test(call: Call) -> bool:
        mode = (call.argument(position if call.name.startswith("os.") else 0, "mode") or NOTHING).bits
        return bool(mode & stat.S_IWOTH) and not mode & stat.S_ISVTX

    return test


def _masks_too_little(call: Call) -> bool:
    return isinstance(mask := call.constant(0), int) and not mask & stat.S_IWOTH


def _writes_a_fixed_temporary_name(call: Call) -> bool:
    return writes(call) and (call.first.string or "").startswith(("/tmp/", "/var/tmp/", "/dev/shm/"))


PERMISSIONS = Library(
    modules="stat",
    constants={f"stat.{name}": bits for name, bits in vars(stat).items() if name[:3] == "S_I" and type(bits) is int},
    marks={"tempfile.{mkdtemp,mkstemp,TemporaryDirectory,TemporaryFile,NamedTemporaryFile}": "private"},
    sinks=(
        Sink("permission", _CHMOD, "*", _gives_everyone_writing(1), detail=_WRITABLE),
        Sink("creation-mode", "os.open", "*", _gives_everyone_writing(2), detail=_WRITABLE),
        Sink(
            "creation-mode",
            "os.{mkdir,makedirs,mkfifo,mknod} {pathlib.Path,*}.{mkdir,touch}",
            "*",
            _gives_everyone_writing(1),
            detail=_WRITABLE,
        ),
        Destination("umask opened", "os.umask", "*", _masks_too_little),
        Destination("umask set", "os.umask", "*", lambda call: not _masks_too_little(call)),
        Destination("mode set", _CHMOD, "*"),
        Destination("detached", "os.setsid", "*"),
        Sink(
            "temp-file", "tempfile.mktemp os.{tempnam,tmpnam}", "*", detail="The name is chosen before the file is made"
        ),
        Sink(
            "temp-file",
            OPEN,
            "*",
            _writes_a_fixed_temporary_name,
            detail="The file has a fixed name in a folder that every user can write to",
            doubt="It matters only on a machine that is shared with other users.",
        ),
    ),
)
