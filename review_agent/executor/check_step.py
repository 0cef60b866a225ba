"""One check step: let every analyzer detect, then pair the two sides and word what is new."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from review_agent.analyzers import ANALYZERS
from review_agent.analyzers.base import Detected
from review_agent.analyzers.text import text_rules_of
from review_agent.baseline.defects import Defect, Outcome, group
from review_agent.baseline.moves import LineMoves, Moves
from review_agent.baseline.outcomes import compare
from review_agent.core.plan import Step, Tool
from review_agent.executor.findings import Findings, Results
from review_agent.executor.history import check_history
from review_agent.executor.policy import rated
from review_agent.rule import ChangeRule, Rule
from review_agent.workspace import Workspace


def analyse(workspace: Workspace, tool: Tool, paths: Iterable[str], found: Detected) -> None:
    """The part that can be done for some of the step's files at a time."""
    # A model may have ordered the files, and must have no say in which of two equal defects is the new one.
    entries = [workspace.scope.entries[path] for path in sorted(paths)]
    found.gaps |= {entry.file.path: entry.file.problem for entry in entries if entry.file.problem}
    for analyzer in ANALYZERS:
        analyzer(workspace, tool).analyse(entries, found)


def conclude(workspace: Workspace, step: Step, found: Detected) -> Results:
    """Given what `analyse` found. Gaps and re-plans are left there, so that they outlast a failure of the step."""
    for analyzer in ANALYZERS:
        analyzer(workspace, step.tool_name).finish(found)
    text_rules = text_rules_of(workspace, step.tool_name)
    moves = Moves(workspace.base_files, workspace.head_files, workspace.lines)
    wary = {rule.id: moves for rule in workspace.active("security")}
    imported = [rule for rule in workspace.rules.values() if rule.tool and rule.category == "security"]
    wary |= dict.fromkeys(
        (it.id for it in imported), LineMoves(workspace.base_files, workspace.head_files, workspace.lines)
    )
    literal = {rule.id for rule in (*text_rules, *(it for it in imported if it.finds_secrets))}
    comparison = compare(rated(found.base), rated(found.head), workspace.lines, literal, wary)
    if found.flows and comparison.new and not workspace.change.whole_tree:
        from review_agent.executor.blaming import with_old_flows_doubted

        comparison.new = with_old_flows_doubted(workspace, found, comparison.new)
    proofs = [outcome for outcome in comparison.new if not outcome.is_hint]
    introduced = [it for it in group(rated(found.introduced)) if not _is_proven(workspace.rules[it.rule], it, proofs)]
    comparison.new += (Outcome(defect, defect.routes) for defect in introduced)
    left_out = workspace.scope.entries.keys() - step.target_files
    findings = Findings(workspace)
    findings.add(comparison, left_out | found.gaps.keys() | {replan.path for replan in found.replans})
    check_history(workspace, [rule for rule in text_rules if rule.in_history], left_out, found, findings)
    return findings.results


def _is_proven(rule: Rule, suspected: Defect, new: Sequence[Outcome]) -> bool:
    site, provers = suspected.site, rule.yields_to if isinstance(rule, ChangeRule) else ()
    steps = (step for it in new if it.defect.rule in provers for route in it.routes for step in route.trace)
    if any(step.path == site.path and site.line <= step.line <= site.end_line for step in steps):
        return True
    # What a helper returns is placed at the call, which names it.
    helper = site.function.rpartition(".")[2]
    return any(helper in it.defect.site.code.split() for it in new if it.defect.rule in provers)
