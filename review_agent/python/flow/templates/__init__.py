"""Interpret lowered templates. The interpreter's part is loaded only when a render passes data that may matter."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from review_agent.python.flow import facts
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.origins import Source
from review_agent.python.flow.values import HOLE, Instance, Modelled, Value
from review_agent.python.index.project import Project
from review_agent.python.index.templates import find, words_of
from review_agent.python.syntax.module import Function

ExtensionKind = Literal["filter", "tag"]
"""A function that Jinja's templates may call counts as a tag."""
_IDLE = frozenset({Source.UNKNOWN, Source.CONFIGURATION, Source.LOOP, Source.MARK})


class Extension(NamedTuple):
    """One of the project's own filters or tags."""

    function: Function
    takes_context: bool = False
    template: str = ""
    """The template that is rendered with what the function returns."""


class TemplateLanguage(NamedTuple):
    """What a library table provides. Its filters and tags are calls named `template.filter.x` and `template.tag.x`."""

    dialect: str
    request: str
    """The type of `request`."""
    principal: str
    """The variable that holds whoever is signed in."""
    extensions: Callable[[Project], Mapping[tuple[ExtensionKind, str], Extension]]


def may_matter(value: Value) -> bool:
    """Whether it may hold input, stored text or rows."""
    if isinstance(value.type, Modelled) or any(map(may_matter, value.contents())):
        return True
    if isinstance(value.type, Instance) and value.type.state:
        return True
    return any(it.source not in _IDLE and not it.facts >= facts.SINK_KINDS for it in value.origins)


def variables_in(context: Value | None) -> dict[str, Value]:
    items = context.items if context else None
    return {key: item for key, item in (items or {}).items() if isinstance(key, str) and key.isidentifier()}


def template_path(frame: Frame, name: Value) -> str | None:
    """Of a list of names, the first that exists."""
    names = (it.text for it in name.contents() or [name] if it.text and HOLE not in it.text)
    return next(filter(None, (find(frame.project, each, frame.module.path) for each in names)), None)


def render(
    frame: Frame, node: ast.expr, name: Value, context: Mapping[str, Value], escapes: bool = True, is_sent: bool = True
) -> None:
    """Run a template, as a call made at this node. What it does without the context is its own analysis's to find.

    `is_sent` is false if the call gives a string, which may as well be a message as a page.
    """
    telling = [key for key, value in context.items() if key != "request" and may_matter(value)]
    path = template_path(frame, name) if telling and frame.engine.depth == "project" else None
    if path and not words_of(frame.project, path).isdisjoint(telling):
        from review_agent.python.flow.templates.rendering import render_page

        render_page(frame, node, path, context, escapes, is_sent)
