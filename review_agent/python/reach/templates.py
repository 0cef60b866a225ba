"""A change to a template, or to a filter or property that templates use, reaches the views that render them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from posixpath import basename

from review_agent.python.facts.models import Models
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.templates import TemplateLanguage
from review_agent.python.index.project import Project
from review_agent.python.index.templates import all_templates, find, own_words, used_by
from review_agent.python.index.words import lines_with, nodes_on
from review_agent.python.syntax.module import Class, Module
from review_agent.python.syntax.scope import bound_by
from review_agent.python.syntax.templates.names import templates_named_in

_MOST_LINES = 60
"""A layout is rendered by every view. Those that are fewest templates away from the change are taken."""
_EXTENSION_SIGNS = ("register.", "template_filter", "template_global", "Markup")
_OF_A_MODEL = r"(\w+?)_(?:list|detail|form|confirm_delete)\.html"


def differ(base: Module | None, head: Module | None) -> bool:
    """Whether two versions of a template differ in more than their literal text."""
    return base is None or head is None or _logic(base) != _logic(head)


def _logic(template: Module) -> tuple[str, ...]:
    parent = getattr(template, "parent", None)
    return ast.dump(template.tree), ast.dump(parent) if parent else ""


def templates_using(engine: Engine, names: Sequence[tuple[str, str, str]]) -> list[str]:
    """Given the path, class and name of changed functions: the templates that may call them."""
    project, words = engine.project, set[str]()
    for path, owner, name in names:
        module = project.module(path)
        if module and owner:
            classes = (it for it in module.classes if it.name == owner and engine.fact(Models).orm_of(it))
            words |= {
                name for it in classes if any(each.owner is it and each.name == name for each in module.functions)
            }
        elif module and any(sign in module.text for sign in _EXTENSION_SIGNS):
            for language in engine.knowledge.providers(TemplateLanguage):
                found = language.extensions(project).items()
                words |= {word for (_, word), it in found if (it.function.module, it.function.name) == (module, name)}
    return _holding(project, words)


def _holding(project: Project, words: set[str]) -> list[str]:
    return [path for path in all_templates(project) if not words.isdisjoint(own_words(project, path))] if words else []


def rendering_lines(engine: Engine, templates: Sequence[str]) -> list[tuple[str, int]]:
    """A path and a line for each unit that may render one of these, itself or by way of other templates."""
    project, lines = engine.project, list[tuple[str, int]]()
    seen, nearest = set(templates), list(templates)
    while nearest and len(lines) < _MOST_LINES + len(templates):
        named = list(_lines_naming(project, nearest))
        lines += [*named, *_lines_of_generic_views(project, nearest)]
        users = [path for path in all_templates(project) if not set(nearest).isdisjoint(used_by(project, path))]
        users += (
            _holding(project, _tags_showing(engine, nearest)) if any("templatetags/" in it for it, _ in named) else []
        )
        nearest = [path for path in dict.fromkeys(users) if path not in seen]
        seen.update(nearest)
    return list(dict.fromkeys(lines))[: _MOST_LINES + 4 * len(templates)]


def _tags_showing(engine: Engine, templates: Sequence[str]) -> set[str]:
    project = engine.project
    tags = (
        it for language in engine.knowledge.providers(TemplateLanguage) for it in language.extensions(project).items()
    )
    return {name for (_, name), it in tags if find(project, it.template, it.function.module.path) in templates}


def _lines_naming(project: Project, templates: Sequence[str]) -> Iterator[tuple[str, int]]:
    files = {basename(path) for path in templates}
    for path in project.holders(*{word for name in files for word in re.findall(r"\w+", name)[:1]}):
        text = project.text(path)
        names = [
            it for it in templates_named_in(text) if basename(it) in files and find(project, it, path) in templates
        ]
        if names and (module := project.module(path)):
            for line in sorted({line for name in names for line in lines_with(text, name)}):
                yield from ((path, each) for each in (line, *_readers(module, line)))


def _readers(module: Module, line: int) -> list[int]:
    """Where a class or a module keeps a template's name in a variable, the lines of that file which read it."""
    statements = () if module.function_at(line) else (it[0] for it in nodes_on(module.tree, [line]))
    names = [name for it in statements if isinstance(it, ast.Assign | ast.AnnAssign) for name in bound_by(it)]
    owner = next(
        (it.node for it in reversed(module.classes) if it.node.lineno <= line <= (it.node.end_lineno or 0)), None
    )
    first, last = (owner.lineno, owner.end_lineno or 0) if owner else (1, len(module.lines))
    return [each for name in names for each in lines_with(module.text, name) if first <= each <= last]


def _lines_of_generic_views(project: Project, templates: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Django's find `book_list.html` by the name of their model."""
    models = {found[1] for path in templates if (found := re.fullmatch(_OF_A_MODEL, basename(path)))}
    for path in project.holders("ListView", "DetailView", "UpdateView", "DeleteView") if models else ():
        module = project.module(path) if any(it in project.text(path).lower() for it in models) else None
        for view in module.classes if module else ():
            if not project.own_member(view, "template_name") and not models.isdisjoint(_names_in(view)):
                yield path, view.node.lineno


def _names_in(view: Class) -> set[str]:
    assigned = (node for it in view.node.body if isinstance(it, ast.Assign) for node in ast.walk(it.value))
    return {str(getattr(node, "id", "") or getattr(node, "attr", "")).lower() for node in assigned}
