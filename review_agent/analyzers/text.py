"""Run the text rules on every changed text file, in any language."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from review_agent.analyzers.base import Analyzer, Check, Detected
from review_agent.analyzers.retries import Job, attempt
from review_agent.core.detection import Detection
from review_agent.core.plan import Tool
from review_agent.errors import Unreadable
from review_agent.planner.scope import Entry
from review_agent.rule.base import TextFile, TextRule
from review_agent.workspace import Workspace

_LINES_IN_A_PART = 100


class TextAnalyzer(Analyzer):
    def analyse(self, entries: Sequence[Entry], found: Detected) -> None:
        rules, level = text_rules_of(self.workspace, self.tool), self.workspace.settings.level
        for entry in entries if rules else ():
            _detect(self.workspace, rules, entry, found)
            if (path := entry.file.path) not in found.gaps:
                ran = (rule for rule in rules if rule.reads(path) and level(rule, path) != "off")
                found.checks += (Check(path, rule.looks_for or rule.id, as_code=False) for rule in ran)


def text_rules_of(workspace: Workspace, tool: Tool) -> list[TextRule]:
    """A team's text rule of any category runs in the one step that reads every text file."""
    rules = workspace.rules.values() if tool == "security_check" else ()
    return [rule for rule in rules if isinstance(rule, TextRule) and workspace.settings.uses(rule)]


def _detect(workspace: Workspace, rules: Sequence[TextRule], entry: Entry, found: Detected) -> None:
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
        attempt(rule, file.path, whole, f"{_LINES_IN_A_PART} lines at a time", _text_parts(rule, sides), found)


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
