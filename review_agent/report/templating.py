"""What the Markdown and the HTML templates have in common."""

from __future__ import annotations

from jinja2 import Environment, PackageLoader, StrictUndefined

from review_agent.core.words import counted
from review_agent.report import routes, wording
from review_agent.report.coverage import coverage_line
from review_agent.version import VERSION

HEADLINES = {
    "block": "Blocked",
    "incomplete": "Incomplete",
    "warn": "Passed with warnings",
    "pass": "Passed",
}


def environment(folder: str, *, autoescape: bool) -> Environment:
    templates = Environment(
        loader=PackageLoader("review_agent.templates", folder),
        autoescape=autoescape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(wording=wording, coverage_line=coverage_line, headlines=HEADLINES, version=VERSION)
    templates.globals.update(routes=routes)
    templates.filters.update(counted=counted, duration=wording.duration, short=wording.short)
    templates.tests.update(needing_attention=wording.needs_attention)
    return templates
