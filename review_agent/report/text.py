"""The report for a terminal or a log. The verdict comes last, where the eye is when the output stops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from review_agent.core.plan import Plan
from review_agent.core.review import Finding, Review
from review_agent.core.words import counted
from review_agent.report import routes, wording
from review_agent.report.coverage import coverage_line
from review_agent.report.diagnostic import diagnostic
from review_agent.report.escaping import one_line, terminal_text
from review_agent.report.lines import SEVERITY_STYLES, STATUS_STYLES, Line, Span, cells, paragraph

_VERDICT_STYLES = {"block": "bold red", "incomplete": "bold magenta", "warn": "bold yellow", "pass": "bold green"}
_MOST_NAMED = 5
_INDENT = Span("  ")


def render(review: Review, quiet: bool = False) -> str:
    rows = ("".join(span.text for span in line).rstrip() for line in report_lines(review, None, quiet))
    return terminal_text("\n".join(rows)) + "\n"


def report_lines(review: Review, width: int | None, quiet: bool = False) -> Iterator[Line]:
    blocks = _quiet_blocks(review, width) if quiet else _blocks(review, width)
    for number, block in enumerate(filter(None, blocks)):
        if number:
            yield []
        yield from block


def _quiet_blocks(review: Review, width: int | None) -> list[list[Line]]:
    """The findings, and whatever else the verdict rests on."""
    is_unread = review.verdict == "pass" and not all(row.analysed or row.deleted for row in review.coverage)
    return [
        *_findings(review, width),
        _section("Hints (no part of the verdict)", _hints(review, width)),
        _section("Suppressed", _suppressed(review, width))
        if review.verdict != "pass" and any(map(wording.needs_attention, review.suppressed))
        else [],
        _section("Not checked", _gaps(review, width), "bold magenta"),
        list(_verdict_line(review, None, f" {coverage_line(review)}" if is_unread else "")),
    ]


def _blocks(review: Review, width: int | None) -> list[list[Line]]:
    return [
        list(_heading(review, width)),
        *_findings(review, width),
        _section("Hints (no part of the verdict)", _hints(review, width)),
        _section(f"Routes: {routes.tally(review.routes)}", routes.table_lines(review.routes, routes.MOST_ROWS)),
        _section("Themes", _themes(review, width)),
        _section("Fixed by this change", (line for found in review.fixed for line in _brief(found, width))),
        _section("Suppressed", _suppressed(review, width)),
        _section("Maintainability index (0 to 100, higher is better)", _maintainability(review)),
        _section("Skipped", _skipped(review, width)),
        _section("Steps", _steps(review.plan, width)),
        _section("Not checked", _gaps(review, width), "bold magenta"),
        list(_verdict(review, width)),
    ]


def _section(title: str, lines: Iterator[Line], style: str = "bold") -> list[Line]:
    body = list(lines)
    return [[Span(title, style)], *body] if body else []


def _heading(review: Review, width: int | None) -> Iterator[Line]:
    if review.head_label:
        against = f" against {wording.short(review.base_label)}" if review.base_label else ""
        yield [Span(one_line(f"Review of {wording.short(review.head_label)}{against}"), "bold")]
    if review.plan.pr_summary:
        lead = [Span("The model's summary: ", "dim")] if review.plan.summary_by_model else []
        yield from paragraph(lead, review.plan.pr_summary, width, "dim")


def _findings(review: Review, width: int | None) -> Iterator[list[Line]]:
    explained = set()
    for finding in review.main_findings:
        yield list(diagnostic(finding, width, with_reason=finding.rule not in explained))
        explained.add(finding.rule)
    yield _section("Minor complexity findings (low)", _minor(review.minor_findings, width))


def _minor(findings: Sequence[Finding], width: int | None) -> Iterator[Line]:
    places = [f"{one_line(finding.path)}:{finding.line}" for finding in findings]
    widest = max(map(cells, places), default=0)
    for place, finding in zip(places, findings, strict=True):
        lead = [_INDENT, Span(place, "cyan"), Span(" " * (widest - cells(place) + 2))]
        yield from paragraph(lead, f"{finding.message} [{one_line(finding.rule)}]", width)


def _themes(review: Review, width: int | None) -> Iterator[Line]:
    for theme in review.themes:
        spread = f"{counted(theme.count, 'finding')} in {_some(theme.paths)}"
        lead = [_INDENT, Span(f"{one_line(theme.rule)}: ", "bold")]
        yield from paragraph(lead, f"{theme.summary.rstrip('.')}. {spread}.", width)
    for category, text in review.common_causes:
        yield from paragraph([_INDENT, Span(f"the model, on {category}: ", "bold")], text, width, "italic")


def _brief(finding: Finding, width: int | None) -> Iterator[Line]:
    label = Span(f"{finding.severity}[{one_line(finding.rule)}] ", SEVERITY_STYLES[finding.severity])
    yield [_INDENT, label, Span(f"{one_line(finding.path)}:{finding.line}", "cyan")]
    yield from paragraph([_INDENT, _INDENT], finding.message, width)


def _hints(review: Review, width: int | None) -> Iterator[Line]:
    for hint in review.listed_hints:
        yield [
            _INDENT,
            Span(f"hint[{one_line(hint.rule)}] ", "bold"),
            Span(f"{one_line(hint.path)}:{hint.line}", "cyan"),
        ]
        yield from paragraph([_INDENT, _INDENT], hint.message, width)
        yield from paragraph([_INDENT, _INDENT, Span("doubt: ", "dim")], hint.doubt, width, "dim")


def _suppressed(review: Review, width: int | None) -> Iterator[Line]:
    fresh = [entry for entry in review.suppressed if wording.needs_attention(entry)]
    for entry in fresh:
        yield from _brief(entry.finding, width)
        how = f"accepted by {entry.accepted_by}" if entry.accepted_by else f"this change adds `{entry.marker}`"
        why = f": {entry.reason}" if entry.reason else "" if entry.accepted_by else ", with no reason"
        yield from paragraph([_INDENT, _INDENT], how + why, width, "yellow")
    if older := len(review.suppressed) - len(fresh):
        yield [_INDENT, Span(f"{counted(older, 'finding')} under comments that were there before", "dim")]


def _maintainability(review: Review) -> Iterator[Line]:
    moved = wording.by_drop(review.maintainability)
    for index in moved[:_MOST_NAMED]:
        yield [_INDENT, Span(f"{wording.index_change(index):<11} "), Span(one_line(index.path), "dim")]
    if rest := moved[_MOST_NAMED:]:
        yield [_INDENT, Span(counted(len(rest), "more file"), "dim")]


def _skipped(review: Review, width: int | None) -> Iterator[Line]:
    paths_by_reason = defaultdict(list)
    for note in review.skipped:
        paths_by_reason[note.reason].append(note.path)
    for reason, paths in paths_by_reason.items():
        yield from paragraph([_INDENT], f"{_some(paths)}: {reason}", width, "dim")


def _gaps(review: Review, width: int | None) -> Iterator[Line]:
    for gap in review.gaps:
        yield from paragraph([_INDENT, Span(f"{one_line(gap.path)}: ", "cyan")], gap.reason, width)


def _steps(plan: Plan, width: int | None) -> Iterator[Line]:
    widest = max((cells(one_line(step.name)) for step in plan.steps), default=0)
    for step in plan.steps:
        name = one_line(step.name)
        lead = [
            Span(f"  {step.step_id}  {name}{' ' * (widest - cells(name))}  "),
            Span(f"{step.status:<7}", STATUS_STYLES[step.status]),
            Span(f"{wording.duration(step.duration_sec):>7}  ", "dim"),
            Span(f"{_files(len(step.target_files)) if step.target_files else '':<9}  ", "dim"),
        ]
        yield from paragraph(lead, step.result, width)
        if step.focus:
            yield from paragraph([Span("     the model's focus: ", "dim")], step.focus, width, "italic")
        for replan in step.replans:
            outcome = f"{one_line(replan.path)}: {wording.replan_outcome(replan)}"
            yield from paragraph([Span("     ")], outcome, width, "yellow")


def _verdict(review: Review, width: int | None) -> Iterator[Line]:
    for notice in review.notices:
        yield from paragraph([Span("note: ", "bold cyan")], notice, width)
    if usage := wording.usage_line(review):
        yield [Span(usage, "dim")]
    if covered := coverage_line(review):
        yield from paragraph([], covered, width)
    if tally := wording.tally(review):
        yield [Span(", ".join(tally))]
    yield from _verdict_line(review, width)


def _verdict_line(review: Review, width: int | None, more: str = "") -> Iterator[Line]:
    lead = [Span(review.verdict.upper(), _VERDICT_STYLES[review.verdict]), Span(": ", "bold")]
    yield from paragraph(lead, review.verdict_reason + more, width, "bold")


def _files(number: int) -> str:
    return counted(number, "file")


def _some(paths: Sequence[str]) -> str:
    named = ", ".join(one_line(path) for path in paths[:_MOST_NAMED])
    return named if len(paths) <= _MOST_NAMED else f"{named} and {len(paths) - _MOST_NAMED:,} more"
