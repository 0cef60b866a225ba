"""The views whose routes a file declares or mounts differently on the two sides of a change."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator, Mapping

from review_agent.python.facts.routes.framework import Declaration, Mount, Router
from review_agent.python.facts.routes.sites import Site
from review_agent.python.facts.routes.table import Routes
from review_agent.python.facts.routes.terms import Reader, Term
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import bound_by


def rerouted(
    base: Routes, head: Routes, old_path: str | None, path: str | None
) -> Iterator[tuple[bool, Function | Class]]:
    """Each with whether it was found at base."""
    before, after = _sites(base, old_path), _sites(head, path)
    for table, own, other in ((base, before, after), (head, after, before)):
        seen: set[Site] = set()
        for key, site in own.items():
            if key not in other:
                yield from ((table is base, view) for view in _views_under(table, site, seen))


def _sites(table: Routes, path: str | None) -> dict[Hashable, Site]:
    text = table.project.text(path) if path else ""
    words = (*table.catalogue.signs, *table.catalogue.router_words)
    module = table.project.module(path) if any(word in text for word in words) else None
    sites = table.sites.in_module(module) if module else ()
    starts = {site.term.node.lineno: site.term.node for site in sites}
    return {(type(site.form), *table.rows.paths(site), *_own_lines(site.term, starts)): site for site in sites}


def _own_lines(term: Term, others: Mapping[int, ast.expr]) -> Iterator[str]:
    """A call's text and that of its loop variables, without the routes that it lists: those are compared one by one."""
    line, last = term.node.lineno, term.node.end_lineno or 0
    while line <= last:
        inner = others.get(line) if line > term.node.lineno else None
        if inner is None:
            yield term.module.lines[line - 1].strip()
        line = (inner.end_lineno or line) + 1 if inner else line + 1
    for _, _, value in term.bound:
        yield ast.dump(value.node)


def _views_under(table: Routes, site: Site, seen: set[Site]) -> Iterator[Function | Class]:
    if site in seen:
        return
    seen.add(site)
    if isinstance(site.form, Declaration):
        view = table.rows.view(site)
        if view and not isinstance(view.target, str):
            yield view.target
    elif isinstance(site.form, Mount):
        for member in table.mounts.members(site, Reader(table.project)):
            for inner in table.sites.in_module(member.term.module):
                if inner.term.node is member.term.node:
                    yield from _views_under(table, inner, seen)
    elif isinstance(site.form, Router):
        for inner in _calls_on(table, site):
            yield from _views_under(table, inner, seen)


def _calls_on(table: Routes, router: Site) -> Iterator[Site]:
    """The declarations and mounts whose receiver is a router, in its own file and those that may import it."""
    project, home = table.project, router.term.module
    statements = (it for it in home.tree.body if getattr(it, "value", None) is router.term.node)
    names = [name for statement in statements for name in bound_by(statement)]
    paths = [path for path in project.holders(*names) if table.mounts.is_near(path, home)] if names else []
    for module in filter(None, map(project.module, dict.fromkeys((home.path, *paths)))):
        decorators = [site for it in module.definitions.values() for site in table.sites.decorating(it)]
        for site in (*decorators, *table.sites.in_module(module)):
            parent = table.mounts.parent_of(site)
            if parent and parent.term.node is router.term.node:
                yield site
