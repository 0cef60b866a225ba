"""Lay edits out as a unified diff: exact for `git apply`, or with secrets masked for a report."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

from review_agent.core.change import Hunk
from review_agent.core.detection import Site
from review_agent.core.review import Edit
from review_agent.fixes.edits import Declined, by_path, byte_lines
from review_agent.sources.line_diff import diff_lines, split_lines
from review_agent.workspace import Workspace
from review_agent.workspace.masking import MASK, redact

_CONTEXT = 3
_SHOWN_CONTEXT = 1


def holds_secret(workspace: Workspace, edit: Edit) -> bool:
    return workspace.head.masked.hides(Site(edit.path, edit.start, edit.end)) or edit.text != redact(
        workspace.redactors, edit.text, edit.path
    )


def shown_diff(workspace: Workspace, edits: Sequence[Edit]) -> str:
    """For reading: LF, UTF-8 and masked."""
    rows: list[bytes] = []
    for path, own in by_path(edits).items():
        old = split_lines(workspace.head.masked.text(path))
        new, hunks, done = [], [], 0
        for edit in own:
            added = split_lines(_masked_text(workspace, edit))
            new += old[done : edit.start - 1]
            hunks.append(Hunk(edit.start, edit.end + 1 - edit.start, len(new) + 1, len(added)))
            new += added
            done = edit.end
        before, after = ([f"{line}\n".encode("utf-8", "replace") for line in it] for it in (old, new + old[done:]))
        rows += [*_header(path)[1:], *_hunks(before, after, hunks, _SHOWN_CONTEXT, lambda line: False)]
    return b"".join(rows).decode("utf-8")


def _masked_text(workspace: Workspace, edit: Edit) -> str:
    """A rewrite can take a secret out of the setting that gave it away, so what was masked before stays masked."""
    masked, text = workspace.head.masked, redact(workspace.redactors, edit.text, edit.path)
    if masked.hides(Site(edit.path, edit.start, edit.end)):
        plain, shown = (
            set(re.findall(r"""[^\s"'(),]+""", "\n".join(whole.split("\n")[edit.start - 1 : edit.end])))
            for whole in (workspace.head_files.text(edit.path), masked.text(edit.path))
        )
        for word in sorted(plain - shown, key=len, reverse=True):
            text = text.replace(word, MASK)
    return masked.words(text, [edit.path])


def git_patch(workspace: Workspace, patched: Mapping[str, bytes]) -> bytes:
    """Context stops short of a line with a secret. Raises `Declined` if git would need that line."""
    return b"".join(row for path in sorted(patched) for row in _file_patch(workspace, path, patched[path]))


def _file_patch(workspace: Workspace, path: str, data: bytes) -> list[bytes]:
    def is_secret(line: int) -> bool:
        return workspace.head.masked.hides(Site(path, line, line))

    old, new = byte_lines(workspace.change.head.read(path) or b""), byte_lines(data)
    hunks = diff_lines(old, new)
    # To git, a hunk with no line after it belongs at the end of the file.
    if any(is_secret(line) for it in hunks for line in range(it.old_start, it.old_start + it.old_count + 1)):
        raise Declined("a patch would show a secret (--write applies it)")
    return [*_header(path), *_hunks(old, new, hunks, _CONTEXT, is_secret)]


def _hunks(
    old: list[bytes], new: list[bytes], hunks: Sequence[Hunk], context: int, is_secret: Callable[[int], bool]
) -> Iterator[bytes]:
    def around(hunk: Hunk) -> tuple[int, int]:
        """The slice of `old` that is shown with it."""
        start = first = hunk.old_start - 1
        end = last = start + hunk.old_count
        while first > max(0, start - context) and not is_secret(first):
            first -= 1
        while last < min(len(old), end + context) and not is_secret(last + 1):
            last += 1
        return first, last

    numbers, number = {}, 0
    for index, hunk in enumerate(hunks):
        number += bool(index) and around(hunk)[0] > around(hunks[index - 1])[1]
        numbers[hunk] = number
    for _, members in groupby(hunks, numbers.get):
        group = list(members)
        first, last = around(group[0])[0], around(group[-1])[1]
        grown = sum(hunk.new_count - hunk.old_count for hunk in group)
        new_first = first + group[0].new_start - group[0].old_start
        yield b"@@ -%b +%b @@\n" % (_range(first, last - first), _range(new_first, last - first + grown))
        for hunk in group:
            yield from _rows(b" ", old[first : hunk.old_start - 1])
            first = hunk.old_start - 1 + hunk.old_count
            yield from _rows(b"-", old[hunk.old_start - 1 : first])
            yield from _rows(b"+", new[hunk.new_start - 1 : hunk.new_start - 1 + hunk.new_count])
        yield from _rows(b" ", old[first:last])


def _range(skipped: int, count: int) -> bytes:
    return b"%d,%d" % (skipped + bool(count), count)


def _rows(sign: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")


def _header(path: str) -> list[bytes]:
    old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    end = b"\t\n" if " " in path else b"\n"
    return [b"diff --git %b %b\n" % (old, new), b"--- " + old + end, b"+++ " + new + end]


def _quoted(name: str) -> bytes:
    data = name.encode("utf-8", "surrogateescape")
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], data)
    return data if escaped == data else b'"%b"' % escaped
