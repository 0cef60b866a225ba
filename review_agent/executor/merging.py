"""A defect that several tools report is one finding: ours if we have it, and otherwise the worst."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial

from review_agent.core.review import Finding
from review_agent.errors import Unreadable
from review_agent.executor.findings import Results, ranked
from review_agent.python.index.files import Files
from review_agent.workspace import Workspace

Place = tuple[str, int]
Statements = Callable[[str], dict[int, int]]
_MOST_COMPARED = 30
_ADVISORY = r"(?:CVE|GHSA|PYSEC|GO)-[\w-]+"


def merge_imported(workspace: Workspace, results: Results) -> None:
    at_base, at_head = (cache(partial(_statement_starts, it)) for it in (workspace.base_files, workspace.head_files))
    suppressed = [entry.finding for entry in results.suppressed]
    # What a comment hides from us stays hidden when another tool reports it too.
    hidden = [finding for finding in suppressed if not finding.tool]
    results.findings = _distinct(workspace, [*hidden, *_in_order(results.findings)], at_head)[len(hidden) :]
    results.fixed = _distinct(workspace, _in_order(results.fixed), at_base)
    kept = {it.fingerprint: it for it in _distinct(workspace, _in_order(suppressed), at_head)}
    results.suppressed = [
        replace(entry, finding=kept[entry.finding.fingerprint])
        for entry in results.suppressed
        if entry.finding.fingerprint in kept
    ]


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda it: (bool(it.tool), ranked(it)))


def _distinct(workspace: Workspace, findings: Iterable[Finding], statements: Statements) -> list[Finding]:
    """Each imported finding is merged into an earlier one of the same defect."""
    kept: list[Finding] = []
    at: dict[Place, list[int]] = defaultdict(list)
    for finding in findings:
        places = dict.fromkeys(_places(finding, statements))
        near = (index for place in places for index in at[place]) if finding.tool else ()
        twin = next((index for index in near if _is_same_defect(workspace, kept[index], finding)), None)
        if twin is not None:
            kept[twin] = _merged(kept[twin], finding)
            continue
        for place in places:
            if not finding.tool or len(at[place]) < _MOST_COMPARED:
                at[place].append(len(kept))
        kept.append(finding)
    return kept


def _places(finding: Finding, statements: Statements) -> Iterator[Place]:
    """Tools point at the call, at one argument, or at where the argument is built. None points at the source."""
    steps = (step for route in (finding.trace, *finding.other_routes) for step in route[1:] or route)
    for path, line in ((finding.path, finding.line), *((step.path, step.line) for step in steps)):
        yield path, statements(path).get(line, line)
    # Scanners put a package on its first line, or on the file's.
    if finding.rule == "vulnerable-dependency" or re.fullmatch(_ADVISORY, _code(finding)):
        yield finding.path, 0


def _statement_starts(files: Files, path: str) -> dict[int, int]:
    """For each line of a simple statement in Python, the line that it starts on."""
    try:
        nodes = ast.walk(files.module(path).tree) if path.endswith(".py") else iter(())
    except Unreadable:
        return {}
    simple = (it for it in nodes if isinstance(it, ast.stmt) and not hasattr(it, "body") and not hasattr(it, "cases"))
    return {line: it.lineno for it in simple for line in range(it.lineno, (it.end_lineno or it.lineno) + 1)}


def _code(finding: Finding) -> str:
    return finding.rule.partition("/")[2]


def _is_same_defect(workspace: Workspace, kept: Finding, other: Finding) -> bool:
    if kept.rule == other.rule or kept.commit:
        return False
    if re.fullmatch(_ADVISORY, _code(other)):
        return _code(other) in re.findall(_ADVISORY, f"{kept.rule} {kept.message} {kept.advice}")
    is_alias = _code(other) in (*workspace.rules[kept.rule].aliases, _code(kept))
    return is_alias or (kept.category == other.category and not set(kept.cwe).isdisjoint(other.cwe))


def _merged(kept: Finding, other: Finding) -> Finding:
    """It takes the worse severity, so that merging never lets a change through the gate."""
    return replace(
        kept,
        severity=max(kept.severity, other.severity, key=lambda severity: severity.rank),
        also_reported_by=tuple(dict.fromkeys((*kept.also_reported_by, other.rule))),
        joined_fingerprints=(*kept.joined_fingerprints, other.fingerprint),
    )
