"""The report as one HTML page that loads nothing else."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Token

from review_agent.core.plan import Plan, Step
from review_agent.core.review import Review
from review_agent.report.escaping import visible
from review_agent.report.templating import environment
from review_agent.report.wording import clipped

_LONGEST_CODE = 400
_TOKEN_CLASSES = (
    (Token.Comment, "comment"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.String, "string"),
    (Token.Number, "number"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Name.Builtin, "number"),
)


class Bar(NamedTuple):
    """A step on the timeline. Its start and width are percentages of the whole run."""

    step: Step
    start: float
    width: float


def render(review: Review) -> str:
    templates = environment("html", autoescape=True)
    templates.finalize = _shown
    templates.filters.update(prose=_prose, highlighted=_highlighted)
    script = templates.get_template("filters.js.j2").render()
    page = templates.get_template("page.html.j2").render(
        review=review,
        timeline=list(_timeline(review.plan)),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode("utf-8")).digest()).decode("ascii"),
    )
    # As entities, these read the same in a browser and are no commands to a CI runner that is shown the page.
    return page.replace("##[", "##&#91;").replace("##vso[", "##vso&#91;")


def _shown(value: object) -> object:
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return Markup(str(escape(visible(value))).replace("::", "&#58;:"))


def _prose(text: str) -> Markup:
    """Text in which what stands between backticks is code."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        parts[-2:] = ["`".join(parts[-2:])]
    return Markup().join(
        Markup("<code>{}</code>" if position % 2 else "{}").format(_shown(part)) for position, part in enumerate(parts)
    )


def _highlighted(line: str, path: str, span: tuple[int, int] | None = None) -> Markup:
    """One line of code in colour, with the span marked."""
    line = clipped(line.rstrip("\r\n"), _LONGEST_CODE)
    start, end = span or (0, 0)
    pieces = []
    for offset, classes, text in _tokens(line, path):
        first, last = max(start - offset, 0), max(end - offset, 0)
        for piece, names in ((text[:first], classes), (text[first:last], f"{classes} at"), (text[last:], classes)):
            if piece and names:
                pieces.append(Markup('<span class="{}">{}</span>').format(names.strip(), _shown(piece)))
            elif piece:
                pieces.append(Markup("{}").format(_shown(piece)))
    return Markup().join(pieces)


def _tokens(line: str, path: str) -> Iterator[tuple[int, str, str]]:
    if not path.endswith((".py", ".pyi", ".pyw")):
        yield 0, "", line
        return
    for offset, token, text in PythonLexer().get_tokens_unprocessed(line):
        yield offset, next((name for kind, name in _TOKEN_CLASSES if token in kind), ""), text


def _timeline(plan: Plan) -> Iterator[Bar]:
    """Steps run one at a time, each as soon as those it depends on have run."""
    total = sum(step.duration_sec for step in plan.steps) or 1.0
    waiting, elapsed = list(plan.steps), 0.0
    while waiting:
        unfinished = {step.step_id for step in waiting}
        step = next((step for step in waiting if unfinished.isdisjoint(step.depends_on)), waiting[0])
        waiting.remove(step)
        yield Bar(step, round(100 * elapsed / total, 2), round(100 * step.duration_sec / total, 2))
        elapsed += step.duration_sec
