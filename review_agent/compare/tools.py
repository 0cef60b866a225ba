"""The two tools of the ReAct reviewer. They see the change's files, masked, and write nowhere."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pydantic import ValidationError

from review_agent.core.change import ChangedFile, Hunk
from review_agent.core.records import record
from review_agent.llm.evidence import LONGEST_LINE
from review_agent.llm.exchange import Body, estimate_tokens
from review_agent.llm.prompts import Prompts, clipped, one_line
from review_agent.llm.replies import Shape
from review_agent.workspace import Workspace

_CONTEXT = 10
_LONGEST_COMMENT = 1_200


class ReadCode(Shape):
    path: str
    first_line: int


class Remark(Shape):
    line: int
    text: str


class MakeComment(Shape):
    path: str
    comments: list[Remark]


TOOLS: list[Body] = [
    {
        "name": "read_code",
        "description": "Read a file of the change. With first_line 0 it gives the changed lines and those around "
        "them, otherwise the file from that line on. Added lines start with + and removed ones with -.",
        "input_schema": ReadCode.model_json_schema(),
        "strict": True,
    },
    {
        "name": "comment",
        "description": "Give all your comments on the file under review, or none. This ends the work on it.",
        "input_schema": MakeComment.model_json_schema(),
        "strict": True,
    },
]


@record
class Comment:
    path: str
    line: int
    text: str


class Misuse(Exception):
    """The model called a tool wrongly. It is told why, and may try again."""


class Toolbox:
    def __init__(self, workspace: Workspace, prompts: Prompts) -> None:
        self._prompts = prompts
        self._budget = workspace.settings.llm.token_budget
        self.files = [entry.file for entry in workspace.scope.entries.values() if not entry.skipped]
        self._by_label = {prompts.label(file.path): file for file in self.files}
        self.comments: list[Comment] = []

    def use(self, name: object, arguments: object, current: ChangedFile) -> str | None:
        """The tool's result, or None if it ends the work on the file. Raises `Misuse`."""
        try:
            if name == "read_code":
                return self._read(ReadCode.model_validate(arguments), current)
            if name == "comment":
                self._comment(MakeComment.model_validate(arguments), current)
                return None
        except ValidationError as error:
            raise Misuse("The input does not match the tool's schema.") from error
        raise Misuse("There is no such tool.")

    def _file(self, label: str, current: ChangedFile) -> ChangedFile | None:
        return current if label == self._prompts.label(current.path) else self._by_label.get(label)

    def _comment(self, call: MakeComment, current: ChangedFile) -> None:
        if self._file(call.path, current) is not current:
            raise Misuse("Comment only on the file under review.")
        for remark in call.comments:
            if text := one_line(self._prompts.privacy.known(remark.text)):
                self.comments.append(Comment(current.path, remark.line, clipped(text, _LONGEST_COMMENT)))

    def _read(self, call: ReadCode, current: ChangedFile) -> str:
        file = self._file(call.path, current)
        if not file:
            raise Misuse("That is no file of the change.")
        privacy = self._prompts.privacy
        new = [] if file.status == "deleted" else privacy.lines(file.path)
        old = privacy.lines(file.old_path, base=True) if file.old_path else []
        if call.first_line > 0:
            rows = _numbered(file, new, range(call.first_line, len(new) + 1))
        else:
            rows = _changes(file, old, new)
        return "\n".join(self._within_budget(rows)) or "There are no such lines."

    def _within_budget(self, rows: Iterable[str]) -> Iterator[str]:
        spent = 0
        for row in rows:
            row = clipped(row, LONGEST_LINE)
            spent += estimate_tokens(f"{row}\n")
            if spent > self._budget:
                yield "(There is more. Read on with first_line.)"
                return
            yield row


def _numbered(file: ChangedFile, lines: list[str], numbers: range) -> Iterator[str]:
    return (f"{'+' if file.adds(number) else ' '}{number}|{lines[number - 1]}" for number in numbers)


def _changes(file: ChangedFile, old: list[str], new: list[str]) -> Iterator[str]:
    hunks = (Hunk(1, len(old), 1, len(new)),) if file.status in ("added", "deleted") else file.hunks
    done = 0
    for hunk, following in zip(hunks, (*hunks[1:], None), strict=False):
        start = max(done + 1, hunk.new_start - _CONTEXT)
        if start > done + 1:
            yield "..."
        yield from _numbered(file, new, range(start, min(hunk.new_start, len(new) + 1)))
        yield from (f"-|{line}" for line in old[hunk.old_start - 1 : hunk.old_start - 1 + hunk.old_count])
        last = following.new_start - 1 if following else len(new)
        done = min(hunk.new_start + hunk.new_count - 1 + _CONTEXT, last, len(new))
        yield from _numbered(file, new, range(hunk.new_start, done + 1))
