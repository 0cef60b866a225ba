"""Split a patch into its commits, however it was saved."""

from __future__ import annotations

import codecs
import re
from itertools import takewhile

from review_agent import limits
from review_agent.errors import InputError
from review_agent.sources.decoding import wide_encoding
from review_agent.sources.history import Commit
from review_agent.sources.patch_text import FilePatch, PatchReader

Series = list[tuple[Commit, list[FilePatch]]]

_COMMIT = re.compile(rb"From ([0-9a-f]{40,64}) Mon Sep 17 00:00:00 2001|commit ([0-9a-f]{7,64})(?: \(|\r?$)")
_COLOUR = re.compile(rb"\x1b\[[\d;]*+m")
_COLOURED_HEADER = re.compile(rb"^\x1b\[[\d;]*+m(?:diff |--- )", re.MULTILINE)
_ENCODED_MAIL = re.compile(rb"(?i)content-transfer-encoding: *+(?:quoted-printable|base64)")


def read_series(data: bytes) -> Series:
    """Oldest first. A plain diff is one commit without a message. Raises `InputError`."""
    lines = _lines(data)
    starts = sorted({0, *(index for index in range(len(lines)) if _starts_commit(lines, index))})
    series = [_commit(lines, start, end) for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)]
    series = [(commit, files) for commit, files in series if files]
    if not series:
        cause = "holds no changes in unified format" if data.strip() else "is empty"
        raise InputError(f"The patch {cause}. Make it with `git diff`, `git format-patch` or `diff -u`.")
    limits.check_file_count(sum(len(files) for _, files in series))
    if lines[starts[-1]].startswith(b"commit "):  # `git log` prints the newest first, unless it was told otherwise.
        return max(series[::-1], series, key=_links)
    return series


def _lines(data: bytes) -> list[bytes]:
    if len(data) > limits.MAX_PATCH_BYTES:
        raise InputError(
            f"The patch is larger than {limits.MAX_PATCH_BYTES:,} bytes, which is the limit. "
            "Review the commits with --base and --head instead."
        )
    if encoding := wide_encoding(data):
        data = data.decode(encoding, "replace").encode("utf-8")
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    if b"\x1b" in data and _COLOURED_HEADER.search(data):
        data = _COLOUR.sub(b"", data)
    return data.removesuffix(b"\n").split(b"\n")


def _starts_commit(lines: list[bytes], index: int) -> bool:
    following = lines[index + 1] if index + 1 < len(lines) else b""
    return following.startswith((b"From: ", b"Author:", b"Merge: ")) and bool(_COMMIT.match(lines[index]))


def _commit(lines: list[bytes], start: int, end: int) -> tuple[Commit, list[FilePatch]]:
    header = _COMMIT.match(lines[start])
    commit_id = (header[1] or header[2]).decode("ascii") if header else "patch"
    if lines[start].startswith((b"From ", b"From: ")):
        subject, body = _mail(lines[start:end])
        if any(map(_ENCODED_MAIL.match, takewhile(bytes.strip, lines[start:end]))):
            lines, start, end = body, 0, len(body)
        told = [subject, "", *_message(body)]
    else:
        told = [line[4:] for line in _message(lines[start:end]) if header and (line[:4] == "    " or not line)]
    return Commit(commit_id, "\n".join(told).strip()), PatchReader(lines, start, end).files()


def _mail(lines: list[bytes]) -> tuple[str, list[bytes]]:
    """The subject without its `[PATCH]`, and the lines of the body."""
    from email import message_from_bytes, policy

    mail = message_from_bytes(b"\n".join(lines), policy=policy.default)
    subject = re.sub(r"^\[[^\]]*+\] ", "", str(mail["subject"] or "").strip())
    body = mail.get_payload(decode=True)
    return subject.encode("utf-8", "replace").decode(), body.split(b"\n") if isinstance(body, bytes) else []


def _message(lines: list[bytes]) -> list[str]:
    told = takewhile(lambda line: line.rstrip() != b"---" and not line.startswith(b"diff --git "), lines)
    return [line.decode("utf-8", "replace").rstrip("\r") for line in told]


def _links(series: Series) -> int:
    """How often a file goes on from the version that an earlier commit left. Prefixes are not yet known."""
    left: set[tuple[str, str]] = set()
    count = 0
    for _, files in series:
        for file in files:
            name = file.old.rpartition("/")[2]
            count += not file.created and ((name, file.old_blob) in left or (name, "arrived") in left)
        for file in files:
            if not file.deleted:
                left.add((file.new.rpartition("/")[2], "arrived" if file.created or file.moved else file.new_blob))
    return count
