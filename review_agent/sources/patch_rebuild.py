"""Rebuild every version of one patched file from whatever can be had of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from review_agent import limits
from review_agent.core.change import Hunk, Snapshot
from review_agent.errors import InputError, Unreadable
from review_agent.sources.decoding import is_binary, is_python
from review_agent.sources.objects import ObjectStore
from review_agent.sources.patch_apply import SparseFile, apply, is_blob, literal_content
from review_agent.sources.patch_text import FilePatch

_UNKNOWN_BINARY = b"\0"
_ONLY_HUNKS = "so only the lines in the patch could be checked; run this in a checkout that the patch applies to"


@dataclass(frozen=True)
class Surroundings:
    """The files around a patch. They may have it applied already, in whole or in part."""

    files: Snapshot
    root: Path
    subfolder: str = ""
    """Where the command runs, from the root."""
    objects: ObjectStore | None = None


@dataclass(frozen=True)
class Rebuilt:
    versions: list[bytes]
    """The content before the first step and after each. Empty where the file does not exist."""
    problem: str = ""
    hunks: tuple[Hunk, ...] = ()
    """Given only with a problem, where comparing the versions would mislead."""


class _Fit(NamedTuple):
    """One way in which the patch fits what is at hand. The greatest is the best."""

    confirmed_ids: int
    closeness: int
    matched_lines: int
    versions: list[bytes]


class Rebuilder:
    def __init__(self, around: Surroundings, context: int) -> None:
        self._around = around
        self._context = context
        self._sparse_lines = 0

    def rebuild(self, steps: Sequence[FilePatch]) -> Rebuilt:
        if steps[-1].only_named:
            return Rebuilt([b"", b""], "the patch names the file but leaves out its content; make it with `diff -ruN`")
        if any(step.binary for step in steps):
            return self._binary(steps)
        trouble = "the file is not here"
        fits: list[_Fit] = []
        for place in range(len(steps) + 1):
            try:
                data = self._version_at_hand(steps, place)
            except Unreadable as error:
                trouble = str(error)
                continue
            if data is not None:
                trouble = "the patch does not fit the file that is here"
                fits += _fit(steps, place, data)
        best = max(fits, default=None)
        # A fit that no id confirms may be to a later version of the file. Git may still hold the very one.
        if not (best and best.confirmed_ids) and (data := self._blob(steps[0].old_blob, steps[0].old)) is not None:
            best = max(_fit(steps, 0, data), default=best)
        return Rebuilt(best.versions) if best else self._sparse(steps, trouble)

    def _version_at_hand(self, steps: Sequence[FilePatch], place: int) -> bytes | None:
        """The file as it is here, taken for the version after so many steps."""
        if place == 0:
            return b"" if steps[0].created else self._around.files.read(steps[0].old)
        step = steps[place - 1]
        if step.deleted:
            return b"" if step.hunks or place == len(steps) else None
        return self._around.files.read(step.new)

    def _sparse(self, steps: Sequence[FilePatch], trouble: str) -> Rebuilt:
        self._sparse_lines += len(steps) * max((hunk.old_at for step in steps for hunk in step.hunks), default=0)
        if self._sparse_lines > limits.MAX_PATCH_LINES:
            raise InputError(
                f"The patch is for over {limits.MAX_PATCH_LINES:,} lines that are not here, which is the limit. "
                "Run this in a checkout that it applies to."
            )
        sparse = SparseFile(steps)
        only_modes = not any(step.hunks or step.moved for step in steps)
        if only_modes or sparse.is_whole(steps, self._context):
            return Rebuilt(sparse.versions())
        return Rebuilt(sparse.versions(), f"{trouble}, {_ONLY_HUNKS}", sparse.hunks())

    def _binary(self, steps: Sequence[FilePatch]) -> Rebuilt:
        """Git also calls UTF-16 text binary, and any file with a `-diff` attribute."""
        first, last = steps[0], steps[-1]
        versions = [b"" if first.created else self._by_id(first.old_blob, first.old)]
        for step in steps:
            applied = None if versions[-1] is None else apply(step, versions[-1])
            content = applied[0] if applied else literal_content(step)
            versions.append(
                b"" if step.deleted else self._by_id(step.new_blob, step.new) if content is None else content
            )
        unknown = None in (versions[0], versions[-1]) and not last.deleted
        known = [data for data in (*versions, self._here(last.new)) if data]
        if unknown and (is_python(last.new, b"") or any(not is_binary(last.new, data) for data in known)):
            problem = "the patch shows this text file as binary; make it with `git diff --text`"
            return Rebuilt([data or b"" for data in versions], problem)
        return Rebuilt([_UNKNOWN_BINARY if data is None else data for data in versions])

    def _by_id(self, blob: str, path: str) -> bytes | None:
        here = self._here(path)
        return here if here is not None and is_blob(here, blob) else self._blob(blob, path)

    def _here(self, path: str) -> bytes | None:
        with suppress(Unreadable):
            return self._around.files.read(path)
        return None

    def _blob(self, blob: str, path: str) -> bytes | None:
        if self._around.objects and blob.strip("0"):
            with suppress(Unreadable):
                data = self._around.objects.read(f"{blob}^{{blob}}", path)
                return data if is_blob(data, blob) else None
        return None


def _fit(steps: Sequence[FilePatch], place: int, data: bytes) -> Iterator[_Fit]:
    """How well `data` serves as the version after so many steps, and the versions that follow from it, if it does."""
    earlier, later, drift = [data], [data], 0
    for versions, run, backwards in ((earlier, steps[:place][::-1], True), (later, steps[place:], False)):
        for step in run:
            applied = apply(step, versions[-1], backwards=backwards)
            ends = step.created if backwards else step.deleted
            if applied is None or (ends and step.hunks and applied[0]):
                return
            versions.append(b"" if ends else applied[0])
            drift += applied[1]
    versions = earlier[::-1] + later[1:]
    sides = zip(steps, pairwise(versions), strict=True)
    confirmed = sum(is_blob(old, step.old_blob) + is_blob(new, step.new_blob) for step, (old, new) in sides)
    # Added lines fit a file that has them already. The reading that accounts for more of the file's lines is right.
    matched = sum(len(hunk.side(b"+" if at < place else b"-")) for at, step in enumerate(steps) for hunk in step.hunks)
    yield _Fit(confirmed, -drift, matched, versions)
