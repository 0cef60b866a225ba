"""The report step: what can be said of the change as a whole."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from review_agent.analyzers.base import Check
from review_agent.core.plan import FileNote
from review_agent.core.review import Coverage, Finding, Maintainability, Theme
from review_agent.errors import Unreadable
from review_agent.planner.languages import kind_of_file
from review_agent.python.index.files import Files
from review_agent.settings.table import suggestion
from review_agent.workspace import Workspace


def themes(workspace: Workspace, findings: Iterable[Finding]) -> tuple[Theme, ...]:
    """In the order of each theme's first finding."""
    paths: dict[str, list[str]] = defaultdict(list)
    for finding in findings:
        paths[finding.rule].append(finding.path)
    return tuple(
        Theme(rule, workspace.rules[rule].summary, tuple(sorted(set(found))), len(found))
        for rule, found in paths.items()
        if len(set(found)) > 1
    )


def hints_beside(findings: Iterable[Finding], hints: Iterable[Finding]) -> tuple[Finding, ...]:
    """A line that has a finding of some rule needs no hint of it."""
    reported = {(finding.rule, finding.path, finding.line) for finding in findings}
    return tuple(hint for hint in hints if (hint.rule, hint.path, hint.line) not in reported)


def coverage(workspace: Workspace, checks: Iterable[Check]) -> Iterator[Coverage]:
    """From what ran, and not from what was planned."""
    by_path: dict[str, list[Check]] = defaultdict(list)
    for check in checks:
        by_path[check.path].append(check)
    for path, entry in workspace.scope.entries.items():
        if not entry.skipped:
            names = tuple(dict.fromkeys(check.name for check in by_path[path]))
            as_code = any(check.as_code for check in by_path[path])
            tools = tuple(dict.fromkeys(check.name for check in by_path[path] if check.is_tool))
            yield Coverage(path, as_code, names, kind_of_file(entry), entry.file.status == "deleted", tools)


def one_per_file(gaps: Iterable[FileNote]) -> tuple[FileNote, ...]:
    reasons: dict[str, dict[str, None]] = defaultdict(dict)
    for gap in gaps:
        reasons[gap.path][gap.reason] = None
    return tuple(FileNote(path, "; ".join(reasons[path])) for path in sorted(reasons))


def maintainability(workspace: Workspace, paths: Iterable[str]) -> Iterator[Maintainability]:
    for path in paths:
        file = workspace.scope.entries[path].file
        if not file.problem and (after := _index(workspace.head_files, path)) is not None:
            yield Maintainability(path, _index(workspace.base_files, file.old_path) if file.old_path else None, after)


def _index(files: Files, path: str) -> float | None:
    from review_agent.python.syntax.metrics import maintainability

    try:
        return round(maintainability(files.module(path)), 1)
    except Exception:
        return None  # It is a figure for the reader and decides nothing. A file that does not parse is a gap already.


def misspelt_markers(workspace: Workspace) -> Iterator[str]:
    """A marker that names no rule hides nothing, and its author would wonder why."""
    for path, entry in workspace.scope.entries.items():
        try:
            if not (entry.analysed or entry.template) or b"review-agent:" not in (
                workspace.change.head.read(path) or b""
            ):
                continue
        except Unreadable:
            continue
        for marker in dict.fromkeys(workspace.head.markers(path).all):
            if marker.kind == "own" and workspace.lines.added(path, marker.line):
                # A name with a slash is another tool's, whose rules are not known here.
                for name in sorted(it for it in marker.names - workspace.rules.keys() if "/" not in it):
                    help_ = suggestion(name, workspace.rules, "`review-agent rules` lists them.")
                    yield workspace.head.masked.words(
                        f"{path}:{marker.line} ignores '{name}', which is no rule. {help_}", [path]
                    )


def markers_without_reason(workspace: Workspace, findings: Iterable[Finding]) -> Iterator[str]:
    """Their author would wonder why the finding still stands."""
    for finding in findings if workspace.settings.require_suppression_reason else ():
        places = dict.fromkeys(((finding.path, finding.line), *((it.path, it.line) for it in finding.trace[-1:])))
        for path, line in () if finding.commit else places:
            for marker in workspace.head.markers(path).aimed_at(workspace.rules[finding.rule], line):
                if not marker.has_reason:
                    notice = f"{path}:{marker.line}: `{marker.text}` hides nothing until a reason follows it."
                    yield workspace.head.masked.words(f"{notice} The settings require one.", [path])
