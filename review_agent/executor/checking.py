"""One check step: detect on both sides, compare, and word what is new."""

from __future__ import annotations

from collections.abc import Sequence

from review_agent.baseline.comparing import compare
from review_agent.baseline.defects import Defect, Outcome, group
from review_agent.executor.detecting import Detected, detect_across, detect_syntax, detect_text, parsed_pair
from review_agent.executor.findings import Findings, Results
from review_agent.executor.following import detect_flows
from review_agent.executor.history import check_history
from review_agent.executor.workspace import Workspace
from review_agent.model.detection import Category
from review_agent.model.plan import Step, Tool
from review_agent.planner.scope import Entry
from review_agent.rule import ChangeRule, FlowRule, Rule, SyntaxRule, TextRule

CATEGORY_OF: dict[Tool, Category] = {
    "security_check": "security",
    "performance_check": "performance",
    "complexity_check": "complexity",
}


def run_check(workspace: Workspace, step: Step, found: Detected) -> Results:
    """Gaps and re-plans are left in `found`, so that they outlast a failure of the whole step."""
    rules = workspace.active(CATEGORY_OF[step.tool_name])
    # A team's text rule of any category runs in the one step that reads every text file.
    reads_text = step.tool_name == "security_check"
    text_rules = [
        rule
        for rule in workspace.rules.values()
        if reads_text and isinstance(rule, TextRule) and workspace.settings.uses(rule)
    ]
    # A model may have ordered the files, and must have no say in which of two equal defects is the new one.
    entries = [workspace.scope.entries[path] for path in sorted(step.target_files)]
    for entry in entries:
        if entry.file.problem:
            found.gaps[entry.file.path] = entry.file.problem
        if text_rules:
            detect_text(workspace, text_rules, entry, found)
    _detect_in_code(workspace, rules, [entry for entry in entries if entry.analysed], found)

    comparison = compare(found.base, found.head, workspace.lines, {rule.id for rule in text_rules})
    introduced = [it for it in group(found.introduced) if not _is_proven(workspace.rules[it.rule], it, comparison.new)]
    comparison.new += (Outcome(defect, defect.routes) for defect in introduced)
    left_out = workspace.scope.entries.keys() - step.target_files
    findings = Findings(workspace)
    findings.add(comparison, left_out | found.gaps.keys() | {replan.path for replan in found.replans})
    check_history(workspace, [rule for rule in text_rules if rule.in_history], left_out, found, findings)
    return findings.results


def _is_proven(rule: Rule, suspected: Defect, new: Sequence[Outcome]) -> bool:
    site, provers = suspected.site, rule.yields_to if isinstance(rule, ChangeRule) else ()
    steps = (step for it in new if it.defect.rule in provers for route in it.routes for step in route.trace)
    return any(step.path == site.path and site.line <= step.line <= site.end_line for step in steps)


def _detect_in_code(workspace: Workspace, rules: Sequence[Rule], entries: Sequence[Entry], found: Detected) -> None:
    pairs = [pair for entry in entries if (pair := parsed_pair(workspace, entry, found))]
    if not pairs:
        return
    if syntax_rules := [rule for rule in rules if isinstance(rule, SyntaxRule)]:
        for pair in pairs:
            detect_syntax(workspace, syntax_rules, pair, found)
    for rule in rules:
        if isinstance(rule, ChangeRule):
            detect_across(workspace, rule, pairs, found)
    if flow_rules := [rule for rule in rules if isinstance(rule, FlowRule)]:
        detect_flows(workspace, flow_rules, [pair.change.path for pair in pairs], found)
