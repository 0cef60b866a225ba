"""What kind of check each changed file got, worked out from what ran and not from what was planned."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from review_agent.analyzers.python import Detected
from review_agent.executor.examining import CATEGORY_OF, text_rules_of
from review_agent.model.plan import Tool
from review_agent.model.review import Coverage
from review_agent.planner.languages import kind_of_file
from review_agent.rule.base import TextRule
from review_agent.workspace import Workspace


def coverage(workspace: Workspace, found: Mapping[Tool, Detected]) -> Iterator[Coverage]:
    searched: Collection[str] = {path for each in found.values() for path in each.searched}
    text_rules = text_rules_of(workspace, "security_check")
    code_rules = {
        tool: [rule for rule in workspace.active(category) if not isinstance(rule, TextRule)]
        for tool, category in CATEGORY_OF.items()
        if tool in found
    }
    level = workspace.settings.level
    for path, entry in workspace.scope.entries.items():
        if entry.skipped:
            continue
        as_text = [
            rule.looks_for or rule.id
            for rule in text_rules
            if path in searched and rule.reads(path) and level(rule, path) != "off"
        ]
        as_code = [
            CATEGORY_OF[tool]
            for tool, rules in code_rules.items()
            if path in found[tool].parsed and path not in found[tool].gaps
            if any(level(rule, path) != "off" for rule in rules)
        ]
        checks = tuple(dict.fromkeys((*as_text, *as_code)))
        yield Coverage(path, bool(as_code), checks, kind_of_file(entry), entry.file.status == "deleted")
