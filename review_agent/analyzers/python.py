"""Run one step's rules on both sides. A rule that fails on a file costs only its own work on that file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import field, replace
from functools import partial

from review_agent.baseline.touched import touched_ranges
from review_agent.errors import InputError, Unreadable
from review_agent.model.detection import Detection
from review_agent.model.plan import Replan
from review_agent.model.records import mutable
from review_agent.planner.scope import Entry
from review_agent.reach.flows import Flows
from review_agent.rule.base import ChangeRule, ModulePair, ParsedFile, Rule, SyntaxRule, TextFile, TextRule
from review_agent.sources.decoding import is_python
from review_agent.workspace import Workspace

_LINES_IN_A_PART = 100
Job = tuple[list[Detection], Callable[[], Iterable[Detection]]]
"""A piece of work, and the list that takes what it finds."""


@mutable
class Detected:
    base: list[Detection] = field(default_factory=list)
    head: list[Detection] = field(default_factory=list)
    introduced: list[Detection] = field(default_factory=list)
    """New without a comparison."""
    flows: Flows = field(default_factory=dict)
    """Not yet in `base` and `head`, because the files of several batches may reach the same unit."""
    parsed: dict[str, bool] = field(default_factory=dict)
    """The Python files that parse, each with whether it has a base side that does."""
    searched: set[str] = field(default_factory=set)
    """The files that the text rules read in full."""
    gaps: dict[str, str] = field(default_factory=dict)
    replans: list[Replan] = field(default_factory=list)
    failed: bool = False
    """A checker failed, and no simpler analysis made up for it."""

    def give_up(self, path: str, reason: str) -> None:
        self.gaps.setdefault(path, reason)
        self.failed = True

    def extend(self, other: Detected) -> None:
        self.base += other.base
        self.head += other.head
        self.flows |= other.flows
        self.parsed |= other.parsed
        self.searched |= other.searched
        self.gaps = other.gaps | self.gaps
        self.replans += [replan for replan in other.replans if replan not in self.replans]
        self.failed |= other.failed


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, Unreadable | InputError) else f"{type(error).__name__}: {error}"


def detect_text(workspace: Workspace, rules: Sequence[TextRule], entry: Entry, found: Detected) -> None:
    file = entry.file
    sides = []
    if file.status != "deleted":
        try:
            sides.append((found.head, TextFile(file.path, workspace.head_files.text(file.path), entry.role)))
        except Unreadable as error:
            found.gaps.setdefault(file.path, str(error))
            return
    if file.old_path and not workspace.scope.excluded(file.old_path):
        try:
            text = workspace.base_files.text(file.old_path)
            sides.append((found.base, TextFile(file.old_path, text, workspace.scope.role(file.old_path))))
        except Unreadable:
            pass  # With nothing to vouch for it, whatever is at head counts as new.
    for rule in rules:
        whole: list[Job] = [(into, partial(rule.check, each)) for into, each in sides]
        _attempt(rule, file.path, whole, f"{_LINES_IN_A_PART} lines at a time", _text_parts(rule, sides), found)
    if file.path not in found.gaps:
        found.searched.add(file.path)


def _text_parts(rule: TextRule, sides: list[tuple[list[Detection], TextFile]]) -> Iterator[Job]:
    for into, file in sides:
        lines = file.text.split("\n")
        for skipped in range(0, len(lines), _LINES_IN_A_PART):
            part = replace(file, text="\n".join(lines[skipped : skipped + _LINES_IN_A_PART]))
            yield into, partial(_check_part, rule, part, skipped)


def _check_part(rule: TextRule, part: TextFile, skipped: int) -> Iterator[Detection]:
    for each in rule.check(part):
        site = replace(each.site, line=each.site.line + skipped, end_line=each.site.end_line + skipped)
        yield replace(each, site=site, trace=tuple(replace(step, line=step.line + skipped) for step in each.trace))


def parsed_pair(workspace: Workspace, entry: Entry, found: Detected) -> ModulePair | None:
    """None, with a gap, if the head side does not parse. The base side is left out if it was never reviewed."""
    file = entry.file
    try:
        head = None if file.status == "deleted" else workspace.head_files.module(file.path)
    except Unreadable as error:
        found.gaps.setdefault(file.path, str(error))
        return None
    try:
        old = file.old_path
        if old and workspace.scope.reviewable(old) and is_python(old, workspace.change.base.read(old) or b""):
            return ModulePair(file, workspace.base_files.module(old), head)
    except Unreadable:
        pass  # With nothing to vouch for it, whatever is at head counts as new.
    return ModulePair(file, None, head)


def detect_syntax(workspace: Workspace, rules: Sequence[SyntaxRule], pair: ModulePair, found: Detected) -> None:
    touched = touched_ranges(pair.change, pair.base, pair.head) if pair.base and pair.head else (None, None)
    sides = [
        (into, ParsedFile(module, ranges, workspace.settings.thresholds))
        for into, module, ranges in zip((found.base, found.head), (pair.base, pair.head), touched, strict=True)
        if module
    ]
    for rule in rules:
        whole: list[Job] = [(into, partial(rule.check, each)) for into, each in sides]
        parts = ((into, partial(rule.check, part)) for into, each in sides for part in _syntax_parts(each))
        _attempt(rule, pair.change.path, whole, "one definition at a time", parts, found)


def _syntax_parts(file: ParsedFile) -> Iterator[ParsedFile]:
    for node in file.module.tree.body:
        span = (node.lineno, node.end_lineno or node.lineno)
        if file.touches(*span):
            yield replace(file, touched=[span])


def detect_across(workspace: Workspace, rule: ChangeRule, pairs: Sequence[ModulePair], found: Detected) -> None:
    thresholds = workspace.settings.thresholds
    try:
        found.introduced += list(rule.check(pairs, thresholds))
        return
    except Exception as error:
        reason = f"{rule.id} failed: {describe(error)}"
    sound = [pair for pair in pairs if not _run([([], partial(rule.check, [pair], thresholds))])]
    together = not _run([(found.introduced, partial(rule.check, sound, thresholds))])
    if not together:
        _run((found.introduced, partial(rule.check, [pair], thresholds)) for pair in sound)
    checked = {pair.change.path for pair in sound}
    for path in (pair.change.path for pair in pairs):
        if path not in checked or not together:
            found.replans.append(Replan(path, reason, "one file at a time", path in checked))
        if path not in checked:
            found.give_up(path, reason)


def _attempt(rule: Rule, path: str, whole: list[Job], simpler: str, parts: Iterable[Job], found: Detected) -> None:
    try:
        results = [(into, list(job())) for into, job in whole]
    except Exception as error:
        remaining = _run(parts)
        found.replans.append(Replan(path, f"{rule.id} failed: {describe(error)}", simpler, not remaining))
        if remaining:
            found.give_up(path, f"{rule.id} failed: {remaining}")
        return
    for into, detections in results:
        into += detections


def _run(jobs: Iterable[Job]) -> str:
    """Keeps what each job finds. Returns the first failure, or an empty string."""
    failure = ""
    for into, job in jobs:
        try:
            into += list(job())
        except Exception as error:
            failure = failure or describe(error)
    return failure
