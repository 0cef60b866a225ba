"""The part of a check step that can be done for some of its files at a time."""

from __future__ import annotations

from collections.abc import Iterable

from review_agent.analyzers.flows import detect_flows
from review_agent.analyzers.python import Detected, detect_syntax, detect_text, parsed_pair
from review_agent.model.detection import Category
from review_agent.model.plan import Tool
from review_agent.rule import FlowRule, SyntaxRule, TextRule
from review_agent.workspace import Workspace

CATEGORY_OF: dict[Tool, Category] = {
    "security_check": "security",
    "performance_check": "performance",
    "complexity_check": "complexity",
}


def text_rules_of(workspace: Workspace, tool: Tool) -> list[TextRule]:
    """A team's text rule of any category runs in the one step that reads every text file."""
    rules = workspace.rules.values() if tool == "security_check" else ()
    return [rule for rule in rules if isinstance(rule, TextRule) and workspace.settings.uses(rule)]


def examine(workspace: Workspace, tool: Tool, paths: Iterable[str], found: Detected) -> None:
    # A model may have ordered the files, and must have no say in which of two equal defects is the new one.
    entries = [workspace.scope.entries[path] for path in sorted(paths)]
    text_rules = text_rules_of(workspace, tool)
    for entry in entries:
        if entry.file.problem:
            found.gaps[entry.file.path] = entry.file.problem
        if text_rules:
            detect_text(workspace, text_rules, entry, found)
    pairs = [pair for entry in entries if entry.analysed and (pair := parsed_pair(workspace, entry, found))]
    found.parsed |= {pair.change.path: pair.base is not None for pair in pairs}
    rules = workspace.active(CATEGORY_OF[tool])
    if syntax_rules := [rule for rule in rules if isinstance(rule, SyntaxRule)]:
        for pair in pairs:
            detect_syntax(workspace, syntax_rules, pair, found)
    if pairs and (flow_rules := [rule for rule in rules if isinstance(rule, FlowRule)]):
        detect_flows(workspace, flow_rules, [pair.change.path for pair in pairs], found)
    for path, reason in workspace.head_files.not_in_clone.items():
        if path not in workspace.head_files.changed and workspace.scope.reviewable(path):
            found.gaps.setdefault(path, f"the change may use it or be used by it, but {reason}")
