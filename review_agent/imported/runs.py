"""One run of a tool, placed on one side of the change."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from review_agent.core.detection import Detection, Site, TraceStep
from review_agent.core.records import record
from review_agent.errors import InputError, Unreadable
from review_agent.imported.dialects import Columns, ImportedRule, dialect_of, imported_rule
from review_agent.imported.paths import Paths, address_of
from review_agent.imported.sarif import Descriptor, Invocation, Location, Region, Result, Run
from review_agent.limits import MAX_IMPORTED_ON_A_LINE
from review_agent.python.index.files import Files
from review_agent.workspace import Side, Workspace
from review_agent.workspace.suppression import Marker

_LONGEST_MESSAGE = 600
_LONGEST_MASKED = 20_000
_MOST_STEPS = 20
_CODE_AROUND = 200
"""Characters to each side of a result that identify it. A minified file is one line."""


@record
class Placed:
    """A result in a file of the repository, whose text has not been read yet."""

    rule: ImportedRule
    path: str
    region: Region | None
    """None if it speaks of the whole file."""
    message: str
    result: Result
    level: str

    @property
    def line(self) -> int:
        return self.region.start_line if self.region else 1

    @property
    def end_line(self) -> int:
        return max(self.line, self.region.end_line if self.region else 1)

    @property
    def identity(self) -> tuple[str, str, int, int]:
        return self.rule.id, self.path, self.line, self.region.start_column if self.region else 0


class ToolRun:
    def __init__(self, run: Run, origin: Path, workspace: Workspace, checkout: Path, *, at_base: bool) -> None:
        self._run, self._workspace = run, workspace
        self._side: Side = workspace.base if at_base else workspace.head
        self._files: Files = workspace.base_files if at_base else workspace.head_files
        self._lines: Callable[[str], list[str]] = cache(self._read)
        self._rule = cache(self._make_rule)
        components = (*run.tool.extensions, run.tool.driver)
        self._descriptors = {rule.id: rule for component in components for rule in component.rules or ()}
        self.dialect = dialect_of(run, self._side.masked.words)
        self.origin = origin
        self.placed: list[Placed] = []
        self.unplaced: list[str] = []
        """The address of each result that is in no file of the repository."""
        self.failures: dict[str, str] = {}
        """Why a file was not checked. The empty path stands for all."""
        listed = [address_of(run, artifact.location) for artifact in run.artifacts]
        named = [self._address(location) for result in run.results or () for location in result.locations or ()]
        others = map(self._address, _other_locations(run))
        self._paths = Paths([*listed, *named, *others], self._files.snapshot.paths(), checkout.as_posix())
        if self._paths.are_all_foreign and any(named):
            example = self._side.masked.words(min(filter(None, named)))[:200]
            raise InputError(
                f"{origin} names no file of the {'base' if at_base else 'head'} side, but files such as {example!r}. "
                "Run the tool at the top of a checkout of that side."
            )
        self._listed = set(filter(None, map(self._paths.get, listed)))
        self._on_line: Counter[tuple[str, str, int]] = Counter()
        for result in run.results or ():
            if result.kind in ("fail", "review", "open") and result.baseline_state != "absent":
                self._place(result)
        for invocation in run.invocations:
            self._read_notifications(invocation)
        if run.results is None:
            self.failures.setdefault("", "its report has no list of results")
        self.seen = (self._listed | {each.path for each in self.placed}) - self.failures.keys()
        """The files that it is known to have checked."""

    def may_have_checked(self, path: str) -> bool:
        """Most tools list no files, or only those with a result."""
        is_left_out = self.dialect.lists_clean_files and bool(self._run.artifacts)
        return path in self.seen or not (is_left_out or path in self.failures or "" in self.failures)

    def _address(self, location: Location) -> str:
        return address_of(self._run, location.physical_location.artifact_location)

    def _make_rule(self, written: str) -> ImportedRule:
        descriptor = self._descriptors.get(written) or Descriptor(id=written)
        own = (rule for rule in self._workspace.rules.values() if not rule.tool)
        return imported_rule(self.dialect, descriptor, own, self._side.masked.words)

    def _place(self, result: Result) -> None:
        location = next(iter(result.locations or ()), None) or Location()
        written = result.rule_id or (result.rule.id if result.rule else "")
        descriptor = self._descriptors.get(written)
        path, message = self._paths.get(self._address(location)), _message(result, descriptor)
        if path is None:
            self.unplaced.append(self._address(location))
        elif written in self.dialect.unparsed:
            self.failures.setdefault(path, message)
        else:
            default = descriptor.default_configuration.level if descriptor and descriptor.default_configuration else ""
            level = self.dialect.level or result.level or default or "warning"
            placed = Placed(self._rule(written), path, _region(location), message, result, level)
            self._on_line[written, path, placed.line] += 1
            if not placed.region or self._on_line[written, path, placed.line] <= MAX_IMPORTED_ON_A_LINE:
                self.placed.append(placed)

    def _read_notifications(self, invocation: Invocation) -> None:
        for note in invocation.notifications:
            text = note.message.text
            paths = list(filter(None, (self._paths.get(self._address(it)) for it in note.locations)))
            if re.match(self.dialect.passed_over, text):
                self._listed.difference_update(paths)
            elif re.match(self.dialect.unused_directive, text):
                fields = {"ruleId": "unused-directive", "level": note.level, "locations": note.locations}
                self._place(Result.model_validate(fields | {"message": note.message}))
            elif note.level == "error":
                # Semgrep calls its run a success although a rule did not load.
                for path in paths if note.locations else [""]:
                    self.failures.setdefault(path, text)
        # ESLint calls the whole run a failure if one file does not parse.
        if not invocation.execution_successful and all(it.level != "error" for it in invocation.notifications):
            self.failures.setdefault("", "it says that its run failed")

    def _read(self, path: str) -> list[str]:
        try:
            return self._files.text(path).split("\n")
        except Unreadable:
            return []

    def is_stale(self, placed: Placed) -> bool:
        return 0 < len(self._lines(placed.path)) < placed.line - 1

    def one_line(self, text: str, path: str) -> str:
        """The executor masks what it shows, but would not know a secret that has been cut or joined."""
        if len(text) > _LONGEST_MESSAGE or "\n" in text:
            text = " ".join(self._side.masked.words(text[:_LONGEST_MASKED], filter(None, [path])).split())
        return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "…"

    def site(self, placed: Placed) -> Site:
        region = placed.region
        if region is None:
            return Site(placed.path, 1, 1, code=placed.message[:_LONGEST_MESSAGE])
        lines = self._lines(placed.path)
        end_line = max(placed.line, min(placed.end_line, len(lines)))
        first, last = ("".join(lines[number - 1 : number]) for number in (placed.line, end_line))
        start = _characters(first, region.start_column, self.dialect.columns)
        end = _characters(last, region.end_column, self.dialect.columns) if region.end_column else len(last)
        around = first[max(0, start - _CODE_AROUND) : start + _CODE_AROUND].replace("'", '"')
        code = " ".join(re.findall(r"\w+|[^\w\s]", around))
        columns = (len(text.encode("utf-8", "replace")) for text in (first[:start], last[:end]))
        return Site(placed.path, placed.line, end_line, next(columns), next(columns), code=code)

    def mask_secret(self, placed: Placed) -> None:
        """The tool may know a kind of secret that our rules do not."""
        if placed.rule.finds_secrets and placed.region:
            self._side.masked.hide(placed.path, lambda: self.site(placed))

    def detection(self, placed: Placed) -> Detection:
        rule = placed.rule
        return Detection(
            rule.id,
            rule.severity_at(placed.level),
            self.site(placed),
            self.one_line(placed.message or rule.summary, placed.path),
            trace=self._trace(placed),
            assumption=f"It is {rule.tool}'s result, and review-agent has not confirmed it.",
        )

    def _trace(self, placed: Placed) -> tuple[TraceStep, ...]:
        thread = next((it for flow in placed.result.code_flows or () for it in flow.thread_flows), None)
        steps = list(self._steps([step.location for step in thread.locations] if thread else []))
        return tuple(steps if len(steps) <= _MOST_STEPS else [*steps[: _MOST_STEPS - 1], steps[-1]])

    def _steps(self, locations: list[Location]) -> Iterator[TraceStep]:
        for location in locations:
            path, region = self._paths.get(self._address(location)), _region(location)
            if path and region and not self._workspace.scope.excluded(path):
                note = location.message.text if location.message else ""
                yield TraceStep(path, region.start_line, self.one_line(note, path) or "it passes here")

    def register_suppression(self, placed: Placed, comment_line: int) -> None:
        """The tool's own comment then hides the result as one of ours would."""
        for each in placed.result.suppressions or ():
            if each.status in (None, "accepted"):
                names, markers = frozenset({placed.rule.id.lower()}), self._side.markers(placed.path)
                # Semgrep does not pass on the words that follow its comment.
                written = (it.reason for it in markers.covering(placed.line) if it.kind == self.dialect.comment)
                reason = " ".join((each.justification or next(written, "")).split())[:_LONGEST_MASKED]
                marker = Marker("own", names, f"{placed.rule.tool} suppression", reason, comment_line)
                markers.cover(placed.line, marker)


def _other_locations(run: Run) -> Iterator[Location]:
    yield from (location for it in run.invocations for note in it.notifications for location in note.locations)
    threads = (it for result in run.results or () for flow in result.code_flows or () for it in flow.thread_flows)
    yield from (step.location for thread in threads for step in thread.locations)


def _region(location: Location) -> Region | None:
    region = location.physical_location.region
    if region is None or region.start_line < 1:
        return None
    # Trivy gives the very start of the file, with no width, for a place that it does not know.
    is_nowhere = region.start_line == region.end_line == region.start_column == region.end_column == 1
    return None if is_nowhere else region


def _message(result: Result, descriptor: Descriptor | None) -> str:
    message = result.message
    template = descriptor.message_strings.get(message.id) if descriptor else None
    text = (message.text or (template.text if template else ""))[:_LONGEST_MASKED]
    arguments = {f"{{{index}}}": each[:_LONGEST_MESSAGE] for index, each in enumerate(message.arguments)}
    if arguments:
        text = re.sub(r"\{[0-9]{1,3}\}", lambda found: arguments.get(found[0], found[0]), text, count=100)
    return text.strip()


def _characters(line: str, column: int, columns: Columns) -> int:
    """How many characters stand before a column, which counts from 1."""
    before = min(max(column - 1, 0), 4 * len(line))
    if columns == "characters" or line.isascii():
        return min(before, len(line))
    codec, width = ("utf-8", 1) if columns == "bytes" else ("utf-16-le", 2)
    return len(line.encode(codec, "replace")[: before * width].decode(codec, "ignore"))
