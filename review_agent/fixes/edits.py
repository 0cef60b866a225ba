"""Apply line edits to a file's bytes, keeping its encoding, byte order mark and line endings."""

from __future__ import annotations

import codecs
from collections import defaultdict
from collections.abc import Iterable, Sequence

from review_agent.core.review import Edit
from review_agent.errors import Unreadable
from review_agent.sources.decoding import is_binary, is_python, python_encoding, wide_encoding
from review_agent.sources.line_diff import diff_lines, split_lines


class Declined(Exception):
    """No fix is offered. The text says why, and never quotes the reviewed code."""


def by_path(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    """Each file's edits, from its top down."""
    files: dict[str, list[Edit]] = defaultdict(list)
    for edit in sorted(edits, key=lambda edit: (edit.path, edit.start, edit.end)):
        files[edit.path].append(edit)
    return dict(files)


def edits_between(path: str, old: str, new: str) -> list[Edit]:
    before, after = split_lines(old), split_lines(new)
    return [
        Edit(
            path,
            hunk.old_start,
            hunk.old_start + hunk.old_count - 1,
            "".join(f"{line}\n" for line in after[hunk.new_start - 1 : hunk.new_start - 1 + hunk.new_count]),
        )
        for hunk in diff_lines(before, after)
    ]


def byte_lines(data: bytes) -> list[bytes]:
    """Lines as git counts them, with their ends."""
    *whole, rest = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([rest] if rest else [])


def apply_edits(path: str, data: bytes, edits: Sequence[Edit]) -> bytes:
    """`edits` are in order. Lines that they leave alone keep their very bytes. Raises `Declined`."""
    encoding = _encoding(path, data)
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    lines = byte_lines(data.removeprefix(mark))
    is_open_ended = bool(lines) and not lines[-1].endswith(b"\n")
    if is_open_ended:
        lines[-1] += _ending(lines, len(lines) - 1)
    result: list[bytes] = []
    done = 0
    for edit in edits:
        if not done <= edit.start - 1 <= edit.end <= len(lines):
            raise Declined("its edits overlap or lie outside the file")
        result += lines[done : edit.start - 1]
        result += (line + _ending(lines, edit.start) for line in _encoded(edit.text, encoding))
        done = edit.end
    patched = b"".join(result + lines[done:])
    return mark + (patched.removesuffix(b"\n").removesuffix(b"\r") if is_open_ended else patched)


def _ending(lines: list[bytes], number: int) -> bytes:
    return b"\r\n" if lines and lines[max(1, min(number, len(lines))) - 1].endswith(b"\r\n") else b"\n"


def _encoded(text: str, encoding: str) -> list[bytes]:
    text = text.replace("\r\n", "\n")
    if "\r" in text or "\0" in text:
        raise Declined("it holds a lone carriage return or a NUL")
    try:
        return [line.encode(encoding) for line in split_lines(text)]
    except UnicodeEncodeError:
        raise Declined(f"it cannot be written in the file's encoding, {encoding}") from None


def _encoding(path: str, data: bytes) -> str:
    if wide_encoding(data) or is_binary(path, data):
        raise Declined("the file is not plain text")
    try:
        encoding = python_encoding(data).removesuffix("-sig") if is_python(path, data) else "utf-8"
        data.decode(encoding)
    except (Unreadable, UnicodeDecodeError):
        raise Declined("the file's encoding is not known") from None
    return encoding
