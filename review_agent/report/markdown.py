"""The report in GitHub's Markdown: for a file, a job summary or a comment on a pull request."""

from __future__ import annotations

import textwrap
from collections.abc import Collection
from functools import cache
from urllib.parse import quote

from jinja2 import Environment

from review_agent.core.records import record
from review_agent.core.review import Excerpt, Finding, Review
from review_agent.report import inert
from review_agent.report.escaping import terminal_text, visible
from review_agent.report.templating import environment
from review_agent.report.wording import clipped, is_commit_id

# No single piece of text may crowd out the rest of a comment.
_LONGEST_NAME = 300
_LONGEST_PROSE = 1500
_LONGEST_BLOCK = 4000


@record
class Links:
    """Where a report's places can be opened. Without a repository's address they are plain text."""

    repository: str = ""
    base: str = ""
    head: str = ""
    full_report: str = ""

    def place(self, path: str, line: int, commit: str = "") -> str:
        label = _name(f"{path}:{line}")
        commit = commit or self.head
        if not self.repository or not is_commit_id(commit) or len(path) > _LONGEST_NAME:
            return label
        return f"[{label}]({self.repository}/blob/{commit}/{quote(path, errors='replace')}#L{line})"


_NO_LINKS = Links()


def render(review: Review) -> str:
    return terminal_text(summary(review))


def summary(
    review: Review, links: Links = _NO_LINKS, *, outside_diff: Collection[str] = (), most_bytes: int | None = None
) -> str:
    """The whole review. To fit `most_bytes` it drops the evidence of the mildest findings, then shortens each list.

    `outside_diff` holds the fingerprints of findings that no inline comment can show.
    """
    template = _templates().get_template("summary.md.j2")
    lists = (
        review.findings,
        review.listed_hints,
        review.fixed,
        review.suppressed,
        review.gaps,
        review.skipped,
        review.maintainability,
        review.routes,
    )
    replans = [step.replans for step in review.plan.steps]
    listed = max(10, *map(len, (*lists, *replans, review.themes, review.notices, review.plan.steps)))
    if most_bytes is not None:
        listed = min(listed, most_bytes // 100)
    detailed = min(listed, len(review.main_findings))
    while True:
        text = template.render(review=review, links=links, outside_diff=outside_diff, listed=listed, detailed=detailed)
        if most_bytes is None or len(text.encode("utf-8")) <= most_bytes or not listed:
            return text.strip() + "\n"
        if detailed > min(5, listed // 4):
            detailed = detailed * 2 // 3
        else:
            listed = listed * 2 // 3


def comment(finding: Finding, links: Links, *, suggestion: str | None = None, most_bytes: int) -> str:
    """One finding, to stand beside its line. `suggestion` replaces the lines that the comment is anchored to."""
    template = _templates().get_template("comment.md.j2")
    text = template.render(finding=finding, links=links, suggestion=suggestion, with_evidence=True)
    if len(text.encode("utf-8")) > most_bytes:
        text = template.render(finding=finding, links=links, suggestion=None, with_evidence=False)
    return text.strip() + "\n"


@cache
def _templates() -> Environment:
    templates = environment("markdown", autoescape=False)
    templates.filters.update(
        prose=lambda text: inert.prose(clipped(text, _LONGEST_PROSE)),
        quote=lambda text: inert.quote(clipped(text, _LONGEST_BLOCK)),
        block=lambda text, language: inert.fenced(clipped(visible(text), _LONGEST_BLOCK), language),
        code=_name,
        fenced=inert.fenced,
        cell=inert.cell,
        excerpt=_excerpt,
    )
    return templates


def _name(text: str) -> str:
    return inert.code(clipped(text, _LONGEST_NAME))


def _excerpt(excerpt: Excerpt, line: int) -> str:
    rows = textwrap.dedent("\n".join(clipped(visible(row.rstrip()), 200) for row in excerpt.lines)).split("\n")
    digits = len(str(excerpt.first_line + len(rows)))
    return "\n".join(
        f"{'>' if number == line else ' '} {number:>{digits}} | {row}".rstrip()
        for number, row in enumerate(rows, excerpt.first_line)
    )
