"""One finding, laid out as a compiler lays out an error."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from review_agent.core.detection import TraceStep
from review_agent.core.review import Excerpt, Finding
from review_agent.core.words import counted
from review_agent.report.escaping import one_line, terminal_text
from review_agent.report.lines import GUTTER, SEVERITY_STYLES, Line, Span, cells, paragraph
from review_agent.report.wording import clipped, each_line_once, fix_label, short

_LONGEST_CODE = 160
_MOST_ROUTES = 5
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def diagnostic(finding: Finding, width: int | None, *, with_reason: bool) -> Iterator[Line]:
    excerpt = finding.excerpt
    margin = " " * max(2, len(str(excerpt.first_line + len(excerpt.lines) if excerpt else finding.line)))

    def note(label: str, text: str, style: str = "") -> Iterator[Line]:
        return paragraph([Span(f"{margin} = ", GUTTER), Span(f"{label}: ", "bold")], text, width, style)

    yield from _headline(finding, width)
    yield _place(finding, margin)
    if excerpt and excerpt.lines:
        yield from _excerpt(excerpt, finding, margin)
    if finding.trace:
        yield from note("trace", "")
        yield from _trace(finding.trace, margin, width)
    for route in finding.other_routes[:_MOST_ROUTES]:
        yield from note(
            "also from" if route[1:] else "also at", " -> ".join(f"{one_line(step.path)}:{step.line}" for step in route)
        )
    if len(finding.other_routes) > _MOST_ROUTES:
        yield from note("also from", counted(len(finding.other_routes) - _MOST_ROUTES, "more route"))
    if finding.also_reported_by:
        yield from note("also reported by", ", ".join(finding.also_reported_by))
    if finding.assumption:
        yield from note("likely, not proven", finding.assumption)
    if finding.reason and with_reason:
        yield from note("why", " ".join(finding.reason.split()))
    if finding.advice:
        yield from note("help", finding.advice)
    if finding.explanation:
        yield from note("the model says", "")
        yield from paragraph([Span(f"{margin}   ")], finding.explanation.text, width, "italic")
        if finding.explanation.example:
            yield from note("the model's example (not checked)", "")
            yield from paragraph([Span(f"{margin}     ")], finding.explanation.example.expandtabs(4), None)
    if finding.fix:
        yield from note(f"fix ({fix_label(finding.fix)})", "")
        for row in terminal_text(finding.fix.diff).rstrip("\n").split("\n"):
            yield [Span(f"{margin}   "), Span(row.expandtabs(4), _DIFF_STYLES.get(row[:1], "dim"))]


def _headline(finding: Finding, width: int | None) -> Iterator[Line]:
    label = Span(f"{finding.severity}[{one_line(finding.rule)}]", SEVERITY_STYLES[finding.severity])
    return paragraph([label, Span(": ", "bold")], finding.message, width, "bold")


def _place(finding: Finding, margin: str) -> Line:
    column = f":{finding.excerpt.span[0] + 1}" if finding.excerpt and finding.excerpt.span else ""
    remarks = [f"in {one_line(finding.function)}"] if finding.function else []
    place = f"{one_line(finding.path)}:{finding.line}{column}"
    if finding.commit:
        # Terminals and editors would open `path:line` at head, where that line holds something else.
        place = one_line(finding.path)
        remarks.append(f"only in commit {short(finding.commit)}, on its line {finding.line}")
    remarks += [f"CWE-{number}" for number in finding.cwe]
    return [
        Span(f"{margin}--> ", GUTTER),
        Span(place),
        Span(f"  {', '.join(remarks)}" if remarks else "", "dim"),
    ]


def _excerpt(excerpt: Excerpt, finding: Finding, margin: str) -> Iterator[Line]:
    bar = Span(f"{margin} | ", GUTTER)
    yield [bar]
    for number, code in enumerate(excerpt.lines, excerpt.first_line):
        gutter = Span(f"{number:>{len(margin)}} | ", GUTTER)
        if number != finding.line:
            yield [gutter, Span(clipped(_shown(code), _LONGEST_CODE), "dim")]
            continue
        before, marked, after = _split(code, excerpt.span)
        yield [gutter, Span(before + marked + after)]
        yield [bar, Span(" " * cells(before)), Span("^" * max(1, cells(marked)), SEVERITY_STYLES[finding.severity])]


def _split(code: str, span: tuple[int, int] | None) -> tuple[str, str, str]:
    """What stands before, in and after the span, cut down around it if the line is long."""
    code = code.rstrip()
    start, end = span or (len(code) - len(code.lstrip()), len(code))
    before, marked, after = _shown(code[:start]), _shown(code[start:end]), _shown(code[end:])
    if len(before) + len(marked) + len(after) <= _LONGEST_CODE:
        return before, marked, after
    return before if len(before) <= 40 else "..." + before[-37:], clipped(marked, 100), clipped(after, 20)


def _shown(code: str) -> str:
    return terminal_text(code.rstrip("\r\n")).replace("\t", "    ").replace("\n", "\\n")


def _trace(steps: Sequence[TraceStep], margin: str, width: int | None) -> Iterator[Line]:
    for number, step in enumerate(each_line_once(steps), 1):
        lead = [Span(f"{margin}  {number:>2}. ", GUTTER), Span(f"{one_line(step.path)}:{step.line}  ", "cyan")]
        yield from paragraph(lead, step.note, width)
        if step.code.strip():
            yield [Span(f"{margin}        "), Span(clipped(_shown(step.code.strip()), _LONGEST_CODE), "dim")]
