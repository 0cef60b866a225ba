"""Read the text of a unified diff: from git, `git format-patch`, `git log -p` or `diff -u`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from review_agent import limits
from review_agent.errors import InputError
from review_agent.sources.patch_paths import split_pair, unquote

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_INDEX = re.compile(rb"index ([0-9a-f]{4,64})\.\.([0-9a-f]{4,64})(?: (\d+))?")
_EXTENDED = re.compile(
    rb"((?:old|new|deleted file|new file) mode|(?:rename|copy) (?:from|to)|\w*similarity index) (.*)"
)
# `diff -N` dates a file that does not exist at the epoch, in the local time zone.
_EPOCH = re.compile(rb"1970-01-01 |1969-12-31 |Thu Jan  1 [\d:]{8} 1970|Wed Dec 31 [\d:]{8} 1969")
_TIMESTAMP = re.compile(rb"\t| (?=\d{4}-\d\d-\d\d \d\d:\d\d)")
_REMAKE = "Make it again with `git diff`, and do not edit it."


@dataclass(slots=True)
class PatchHunk:
    old_at: int
    """The index of its first line on the old side."""
    new_at: int
    lines: list[tuple[bytes, bytes]]
    """A sign, and a line with its ending."""

    def side(self, sign: bytes) -> list[bytes]:
        """The old lines for `-`, and the new ones for `+`."""
        return [line for mark, line in self.lines if mark in (b" ", sign)]


@dataclass(slots=True)
class FilePatch:
    old: str = ""
    """The name on the old side. It has its prefix until `settle_paths` has run."""
    new: str = ""
    hunks: list[PatchHunk] = field(default_factory=list)
    from_git: bool = False
    created: bool = False
    deleted: bool = False
    moved: bool = False
    """Renamed or copied. Git writes such names without a prefix."""
    copied: bool = False
    mode: str = ""
    old_blob: str = ""
    new_blob: str = ""
    binary: bool = False
    binary_lines: list[bytes] = field(default_factory=list)
    only_named: bool = False
    """`diff -r` without `-N` says that the file is on one side only, and leaves out its content."""


class PatchReader:
    """Reads the files of one commit or one plain diff. Text between them is passed over, as `patch` does."""

    def __init__(self, lines: list[bytes], first: int, end: int) -> None:
        self._lines = lines
        self._at = first
        self._end = end

    def files(self) -> list[FilePatch]:
        files = []
        while self._at < self._end:
            line = self._peek()
            if line.startswith(b"diff --git "):
                files.append(self._git_file())
            elif self._at_names():
                files.append(self._names_and_hunks(FilePatch()))
            elif line.startswith((b"diff --cc ", b"diff --combined ")):
                raise self._error("is a merge's combined diff. Make it with `git diff BASE HEAD` instead.")
            elif line.startswith(b"***************") and self._peek(1).startswith(b"*** "):
                raise self._error("is in context format. Make it with `diff -u` instead.")
            elif _HUNK.match(line):
                raise self._error(f"starts a hunk that belongs to no file. {_REMAKE}")
            else:
                self._at += 1
                if line.startswith(b"Binary files ") and line.endswith(b" differ"):
                    files.append(FilePatch(*split_pair(line[13:-7], b" and "), binary=True))
                elif line.startswith(b"Only in ") and b": " in line:
                    name = "/".join(unquote(part).rstrip("/") for part in line[8:].split(b": ", 1))
                    files.append(FilePatch(name, name, only_named=True))
        return files

    def _git_file(self) -> FilePatch:
        file = FilePatch(*split_pair(self._peek()[11:], b" "), from_git=True)
        start = self._at
        self._at += 1
        while self._read_header(file, self._peek()):
            self._at += 1
        if self._at_names():
            return self._names_and_hunks(file)
        if self._peek().startswith((b"Binary files ", b"GIT binary patch")):
            file.binary = True
            has_data = self._peek().startswith(b"GIT")
            self._at += 1
            while has_data and (line := self._peek()):
                file.binary_lines.append(line)
                self._at += 1
        elif self._at == start + 1 or _lacks_content(file):
            raise self._error(f"should go on with the changes to {file.new[:200]!r}, but they are cut off. {_REMAKE}")
        return file

    def _read_header(self, file: FilePatch, line: bytes) -> bool:
        if index := _INDEX.match(line):
            file.old_blob, file.new_blob = index[1].decode(), index[2].decode()
            file.mode = index[3].decode() if index[3] else file.mode
            return True
        if not (header := _EXTENDED.match(line)):
            return False
        key, value = header[1], unquote(header[2])
        file.created |= key == b"new file mode"
        file.deleted |= key == b"deleted file mode"
        file.copied |= key == b"copy to"
        if key.endswith(b"mode"):
            file.mode = value.strip()
        elif key.endswith(b"from"):
            file.old, file.moved = value, True
        elif key.endswith(b"to"):
            file.new, file.moved = value, True
        return True

    def _at_names(self) -> bool:
        return self._peek().startswith(b"--- ") and self._peek(1).startswith(b"+++ ")

    def _names_and_hunks(self, file: FilePatch) -> FilePatch:
        (old, old_date), (new, new_date) = _name_and_date(self._peek()), _name_and_date(self._peek(1))
        # Where the headers end in CR, the patch was saved with Windows line ends, which are not the file's own.
        line_end = b"\r" if self._lines[self._at].endswith(b"\r") else b""
        self._at += 2
        while header := _HUNK.match(self._peek()):
            file.hunks.append(self._hunk(header, line_end))
        line = self._peek()
        if not file.hunks or (line.startswith((b"+", b"-", b" ")) and line.strip(b"- ") and not self._at_boundary()):
            raise self._error(f"does not fit the line counts of a hunk. {_REMAKE}")
        first = file.hunks[0]
        file.created |= old == "/dev/null" or bool(_EPOCH.match(old_date) and not first.old_at and not first.side(b"-"))
        file.deleted |= new == "/dev/null" or bool(_EPOCH.match(new_date) and not first.new_at and not first.side(b"+"))
        if not file.moved:
            file.old = file.old if old == "/dev/null" else old
            file.new = file.new if new == "/dev/null" else new
        return file

    def _at_boundary(self) -> bool:
        """At the next file's names, or at the boundary that ends a mail's attachment."""
        return self._at_names() or self._peek().startswith(b"--------")

    def _hunk(self, header: re.Match[bytes], line_end: bytes) -> PatchHunk:
        old_start, old_left, new_start, new_left = (int(number or 1) for number in header.groups())
        hunk = PatchHunk(max(old_start - bool(old_left), 0), max(new_start - bool(new_left), 0), [])
        if max(old_start, new_start) > limits.MAX_PATCH_LINES:
            raise self._error(f"is a hunk beyond line {limits.MAX_PATCH_LINES:,}, which is the limit.")
        self._at += 1
        while old_left or new_left:
            if self._at >= self._end and not old_left == new_left <= 3:
                raise self._error(f"is the last, in the middle of a hunk: the patch is cut off. {_REMAKE}")
            # Editors strip the space from an empty line of context, and such lines from the end of the patch.
            line = (self._lines[self._at] if self._at < self._end else b"").removesuffix(line_end)
            line = line if line.strip(b"\r") else b" " + line
            sign = line[:1]
            old_left -= sign != b"+"
            new_left -= sign != b"-"
            if sign not in b" +-" or old_left < 0 or new_left < 0:
                raise self._error(f"does not fit the line counts of its hunk. {_REMAKE}")
            unterminated = self._peek(1).startswith(b"\\ ")
            hunk.lines.append((sign, line[1:] if unterminated else line[1:] + b"\n"))
            self._at += 1 + unterminated
        return hunk

    def _peek(self, ahead: int = 0) -> bytes:
        """A line as a header. Spaces that an editor left at its end must not become part of a name."""
        return self._lines[self._at + ahead].rstrip(b"\r ") if self._at + ahead < self._end else b""

    def _error(self, what: str) -> InputError:
        return InputError(f"Line {min(self._at + 1, self._end)} of the patch {what}")


def _lacks_content(file: FilePatch) -> bool:
    """Whether the header of an entry without hunks promises some."""
    if file.created:
        return bool(file.new_blob) and not file.new_blob.startswith(("e69d", "473a"))  # The empty blob's two ids.
    return not file.deleted and file.old_blob != file.new_blob


def _name_and_date(header: bytes) -> tuple[str, bytes]:
    name, *date = _TIMESTAMP.split(header[4:], maxsplit=1)
    return unquote(name.rstrip(b" ") if any(date) else name), b"".join(date)
