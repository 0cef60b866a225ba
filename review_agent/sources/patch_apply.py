"""Apply one file's patches in memory, forwards or backwards."""

from __future__ import annotations

import base64
import hashlib
import io
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, takewhile

from review_agent import limits
from review_agent.core.change import Hunk
from review_agent.sources.line_diff import diff_lines
from review_agent.sources.patch_text import FilePatch, PatchHunk


def apply(step: FilePatch, data: bytes, *, backwards: bool = False) -> tuple[bytes, int] | None:
    """The other side, and by how many lines the hunks were out of place. None if they do not fit."""
    if step.binary or step.only_named:
        return None
    present, wanted = (b"+", b"-") if backwards else (b"-", b"+")
    lines = io.BytesIO(data).readlines()
    finder = _Finder(lines)
    result: list[bytes] = []
    done = shift = drift = 0
    for hunk in step.hunks:
        expected = hunk.side(present)
        stated = hunk.new_at if backwards else hunk.old_at
        has_context = any(sign == b" " for sign, _ in hunk.lines)
        at = finder.find(expected, stated + shift, done, may_move=has_context)
        if at is None:
            return None
        shift = at - stated
        drift += abs(shift)
        result += lines[done:at]
        # With `core.autocrlf`, the file has CRLF where the patch has LF.
        to_crlf = b"\r\n" in b"".join(lines[:1]) and bool(expected) and not any(b"\r" in line for line in expected)
        for sign, line in hunk.lines:
            if sign == b" ":
                result.append(lines[at])
            elif sign == wanted:
                result.append(_with_crlf(line) if to_crlf and lines[at - 1].endswith(b"\r\n") else line)
            at += sign != wanted
        done = at
    result += lines[done:]
    return b"".join([*(line if line.endswith(b"\n") else line + b"\n" for line in result[:-1]), *result[-1:]]), drift


def _with_crlf(line: bytes) -> bytes:
    return line.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


class _Finder:
    """Finds a run of lines, whatever the white space at their ends, which mail and editors do not keep."""

    def __init__(self, lines: list[bytes]) -> None:
        keys = [line.rstrip() + b"\n" for line in lines]
        self._text = b"\n" + b"".join(keys)
        self._starts = [0, *accumulate(map(len, keys))]

    def find(self, lines: list[bytes], near: int, earliest: int, *, may_move: bool) -> int | None:
        run = b"\n" + b"".join(line.rstrip() + b"\n" for line in lines)
        if earliest <= near < len(self._starts) and self._text.startswith(run, self._starts[near]):
            return near
        if not may_move:
            return None
        middle = self._starts[min(max(near, earliest), len(self._starts) - 1)]
        after = self._text.find(run, middle)
        reach = max(self._starts[earliest], 2 * middle - after if after >= 0 else 0)
        before = self._text.rfind(run, reach, middle + len(run))
        found = before if before >= 0 else after
        return bisect_left(self._starts, found) if found >= 0 else None


def is_blob(data: bytes, blob: str) -> bool:
    """Whether an `index` line's id is that of this content."""
    stored = b"blob %d\0%b" % (len(data), data)
    digests = (hashlib.new(name, stored, usedforsecurity=False) for name in ("sha1", "sha256"))
    return bool(blob) and any(digest.hexdigest().startswith(blob) for digest in digests)


def literal_content(step: FilePatch) -> bytes | None:
    """The new side of a `git diff --binary` entry that holds it whole."""
    if not step.binary_lines or not step.binary_lines[0].startswith(b"literal "):
        return None
    unpacker = zlib.decompressobj()
    try:
        packed = b"".join(base64.b85decode(line[1:]) for line in step.binary_lines[1:])
        data = unpacker.decompress(packed, limits.MAX_FILE_BYTES)
    except (ValueError, zlib.error):
        return None
    return data if unpacker.eof else None


class SparseFile:
    """What patches alone reveal of a file: the lines of their hunks, with empty lines between."""

    def __init__(self, steps: Sequence[FilePatch]) -> None:
        self._texts: dict[int, bytes] = {}
        self._count = 0
        self._versions: list[list[int]] = [[]]
        for step in steps:
            self._versions.append(self._after(step.hunks))

    def versions(self) -> list[bytes]:
        return [b"".join(self._texts.get(line, b"\n") for line in version) for version in self._versions]

    def hunks(self) -> tuple[Hunk, ...]:
        return diff_lines(self._versions[0], self._versions[-1])

    def is_whole(self, steps: Sequence[FilePatch], context: int) -> bool:
        """Whether a short file is all there: its id says so, or its last hunk ran out of lines for context."""
        if not self._versions[0] or not all(line in self._texts for line in self._versions[0]):
            return False
        if steps[0].old_blob:
            return is_blob(self.versions()[0], steps[0].old_blob)
        return bool(steps[0].hunks) and context_size(steps[0].hunks[-1].lines[::-1]) < min(context, 3)

    def _after(self, hunks: list[PatchHunk]) -> list[int]:
        before, after, done = self._versions[-1], [], 0
        for hunk in hunks:
            at = max(hunk.old_at, done)
            unseen = self._fresh(at + len(hunk.side(b"-")) - len(before))
            for version in self._versions:
                version += unseen
            after += before[done:at]
            for sign, text in hunk.lines:
                line = self._fresh(1)[0] if sign == b"+" else before[at]
                self._texts[line] = text
                after += [] if sign == b"-" else [line]
                at += sign != b"+"
            done = at
        return after + before[done:]

    def _fresh(self, count: int) -> range:
        """Identities for lines, by which they are followed from version to version."""
        lines = range(self._count, self._count + count)
        self._count += len(lines)
        return lines


def context_size(lines: list[tuple[bytes, bytes]]) -> int:
    return sum(1 for _ in takewhile(lambda line: line[0] == b" ", lines))
