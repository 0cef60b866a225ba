"""Turn the names in a patch's headers into paths in the repository."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from review_agent.errors import InputError
from review_agent.sources.git import path_text

if TYPE_CHECKING:
    from review_agent.sources.patch_text import FilePatch

_ESCAPE = re.compile(rb"\\([0-3][0-7][0-7]|.)")
_LETTERS = dict(zip(b"abtnvfr", b"\a\b\t\n\v\f\r", strict=True))
_GIT_PREFIX = re.compile(r"[abciow12]/")
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_MAX_NAME = 4096
_MAX_STRIPPED = 8


def unquote(name: bytes) -> str:
    """Git and diff write a name that holds unusual characters as a C string."""
    if len(name) > 1 and name.startswith(b'"') and name.endswith(b'"'):
        name = _ESCAPE.sub(lambda m: bytes([int(m[1], 8) if m[1][1:] else _LETTERS.get(m[1][0], m[1][0])]), name[1:-1])
    return path_text(name)


def split_pair(names: bytes, separator: bytes) -> tuple[str, str]:
    """Two names, which may hold the separator themselves. They are cut where they end most alike."""
    names = names[: 2 * _MAX_NAME]
    cuts = sorted(re.finditer(separator, names), key=lambda cut: abs(len(names) - cut.end() - cut.start()))
    pairs = [(unquote(names[: cut.start()]), unquote(names[cut.end() :])) for cut in cuts[:20]]
    return max(pairs, key=lambda pair: len(_shared_end(*pair)), default=(unquote(names), unquote(names)))


def settle_paths(files: list[FilePatch], existing: Collection[str], root: Path, subfolder: str) -> None:
    """Strip whatever prefixes the names have. Raises `InputError` for one that leads out of the repository."""
    for file in files:
        for name in (file.old, file.new):
            if ".." in re.split(r"[/\\]", name):
                raise _refusal(name)
    prefixes = [_prefixes(file) for file in files if not (file.moved or file.only_named)]
    old_prefix, new_prefix = next((pair for pair in prefixes if pair), (None, None))
    for file in files:
        if not file.moved:
            file.old = file.new = _without_prefix(file, old_prefix, new_prefix, existing)
        file.old, file.new = _relative(file.old, root), _relative(file.new, root)
    # A patch may have been made above the root, or in the subfolder where the command runs.
    depth = min(name.count("/") for file in files for name in (file.old, file.new))
    strippable = 0 if any(file.from_git for file in files) else min(depth, _MAX_STRIPPED)
    readings = [(0, ""), (0, subfolder), *((count + 1, "") for count in range(strippable))]
    stripped, added = max(readings, key=lambda reading: sum(_is_found(file, existing, *reading) for file in files))
    for file in files:
        file.old, file.new = _reread(file.old, stripped, added), _reread(file.new, stripped, added)


def _shared_end(old: str, new: str) -> str:
    shared = []
    for old_part, new_part in zip(reversed(old.split("/")), reversed(new.split("/")), strict=False):
        if old_part != new_part:
            break
        shared.append(old_part)
    return "/".join(reversed(shared))


def _prefixes(file: FilePatch) -> tuple[str, str] | None:
    shared = _shared_end(file.old, file.new)
    return (file.old.removesuffix(shared), file.new.removesuffix(shared)) if shared else None


def _without_prefix(file: FilePatch, old_prefix: str | None, new_prefix: str | None, existing: Collection[str]) -> str:
    if file.only_named:
        file.deleted = bool(old_prefix and file.old.startswith(old_prefix))
        file.created = not file.deleted
    elif shared := _shared_end(file.old, file.new):
        return shared
    # One name is /dev/null, or the two differ, as in `diff -u app.py.orig app.py`.
    names = [
        name[2:] if prefix is None and _GIT_PREFIX.match(name) else name.removeprefix(prefix or "")
        for name, prefix in ((file.new, new_prefix), (file.old, old_prefix))
        if name
    ]
    if file.deleted:
        names.reverse()
    if len(names) == 2 and names[0].startswith(names[1]):  # As in `diff -u app.py app.py.new`.
        return names[1]
    return next((name for name in names if name in existing), names[0] if names else "")


def _relative(name: str, root: Path) -> str:
    if _ABSOLUTE.match(name):
        if not Path(name).is_relative_to(root):
            raise _refusal(name)
        name = Path(name).relative_to(root).as_posix()
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if not parts or "\0" in name or len(name) > _MAX_NAME or ".git" in map(str.lower, parts):
        raise _refusal(name)
    return "/".join(parts)


def _is_found(file: FilePatch, existing: Collection[str], stripped: int, added: str) -> bool:
    return not file.created and any(_reread(name, stripped, added) in existing for name in {file.old, file.new})


def _reread(name: str, stripped: int, added: str) -> str:
    return f"{added}/{name}" if added else name.split("/", stripped)[-1]


def _refusal(name: str) -> InputError:
    return InputError(
        f"The patch names {name[:200]!r}, which is not a path inside the repository. "
        "Make it from the repository's root, with relative paths."
    )
