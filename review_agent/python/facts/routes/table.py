"""The questions that the route table answers."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from review_agent.python.facts.routes.catalogue import catalogue_of, short
from review_agent.python.facts.routes.framework import Declaration, Framework
from review_agent.python.facts.routes.mounts import Mounts
from review_agent.python.facts.routes.route import Route
from review_agent.python.facts.routes.rows import Rows
from review_agent.python.facts.routes.sites import Site, Sites
from review_agent.python.facts.routes.terms import Reader, Term
from review_agent.python.flow.fact import Fact
from review_agent.python.index.project import Package, Project
from review_agent.python.index.words import lines_with
from review_agent.python.syntax.module import Class, Function, Module, statements
from review_agent.python.syntax.scope import bound_by, last_name

if TYPE_CHECKING:
    from review_agent.python.flow.engine import Engine

_MAY_HOLD_A_VIEW = re.compile(r"\n[ \t]*(?:@|class \w+\()")


class Routes(Fact):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.catalogue = catalogue_of(tuple(self.knowledge.providers(Framework)))
        self.sites = Sites(self.project, self.catalogue)
        self.mounts = Mounts(self.project, self.catalogue, self.sites)
        self.rows = Rows(self.project, self.catalogue, self.sites, self.mounts)

    def all(self) -> Sequence[Route]:
        """The whole table. It parses most of a web project, so a review asks `of` instead."""
        return self.project.memo("all routes", self._all)

    def of(self, definition: Function | Class) -> Sequence[Route]:
        """The routes that a function answers, or all those of a view class.

        A method counts for its own class and for subclasses in its file. Ask about other subclasses by name.
        """
        return self.project.memo(("routes of", definition), lambda: self._of(definition), ())

    def framework(self, name: str) -> Framework:
        return next(it for it in self.catalogue.frameworks if it.name == name)

    def framework_of(self, class_: Class) -> Framework | None:
        """The framework from whose views a class derives."""
        views = self.catalogue.of_view
        return next((views[name] for name in map(short, self.project.outside_bases(class_)) if name in views), None)

    def decorators(self, function: Function) -> list[str]:
        """The short names of those that come from a library."""
        reader = Reader(self.project, lambda path: False)
        callees = (Term(function.module, getattr(node, "func", node)) for node in function.node.decorator_list)
        return [short(name) for name in map(reader.resolve, callees) if isinstance(name, str)]

    def _all(self) -> list[Route]:
        project, wiring = self.project, self.mounts.wiring_files()
        paths = [path for path in project.paths_like(re.compile("")) if project.role(path) != "test"]
        paths = [path for path in sorted(paths) if path in wiring or _MAY_HOLD_A_VIEW.search("\n" + project.text(path))]
        modules = list(filter(None, map(project.module, paths)))
        definitions = [it for module in modules for it in module.definitions.values()]
        sites = [site for it in definitions for site in self.sites.decorating(it)]
        pairs = {it.module for it in definitions if isinstance(it, Class) and self._is_registered_by_a_pair(it)}
        sites += [site for it in modules if it.path in wiring or it in pairs for site in self.sites.in_module(it)]
        routes = [route for site in sites for route in self.rows.of(site)]
        known = {it for route in routes for it in (route.function, route.view)}
        known |= {base for it in definitions if isinstance(it, Class) for base in project.ancestors(it)[1:]}  # type: ignore[misc]
        for definition in definitions:
            if definition not in known:
                is_a_pair = isinstance(definition, Class) and self._is_registered_by_a_pair(definition)
                routes += self.of(definition) if is_a_pair else self._unregistered(definition)
        return _in_order(routes)

    def _of(self, definition: Function | Class) -> list[Route]:
        routes = [route for site in self.sites.decorating(definition) for route in self.rows.of(site)]
        if isinstance(definition, Class):
            is_plausible = routes or self.project.outside_bases(definition) or self._answers_by_name(definition)
            routes += [it for it in self._registered(definition) if it.view is definition] if is_plausible else []
            return _in_order(routes) or self._unregistered(definition)
        owner = definition.owner
        if owner is None or not self.framework_of(owner):
            routes += [it for it in self._registered(definition) if it.function is definition and not it.view]
        if owner and not definition.name.startswith("_"):
            heirs = [it for it in owner.module.classes if it is owner or self._inherits(it, owner)]
            found = [it for class_ in heirs for it in self.of(class_) if it.function is definition]
            routes += [it for it in found if it.layers] or found[:1]
        return _in_order(routes) or self._unregistered(definition)

    def _inherits(self, class_: Class, base: Class) -> bool:
        return class_.node.lineno > base.node.lineno and base in self.project.ancestors(class_)

    def _answers_by_name(self, class_: Class) -> bool:
        """Whether a class with no base has a handler all the same, as a Falcon resource does."""
        names = self.project.scope(class_.node).bindings
        return any(name in names for framework in self.catalogue.frameworks for name in framework.actions)

    def _is_registered_by_a_pair(self, class_: Class) -> bool:
        return not self.catalogue.pairs.isdisjoint(map(short, self.project.outside_bases(class_)))

    def _registered(self, definition: Function | Class) -> Iterator[Route]:
        """The routes of the calls that may name a definition. No other view's file is opened to find them."""
        if definition.name.startswith("__"):
            return
        home, words = definition.module, _names_for(self.project, definition)
        indirect = (
            self.project.memo("files that add routes", self._adding_files) if self._may_be_added(definition) else ()
        )
        is_only_named = isinstance(definition, Function) and not definition.parent
        paths = [
            path
            for path, text in self.mounts.wiring_files().items()
            if any(word in text and _is_used(text, word, path == home.path, is_only_named) for word in words)
            or path in indirect
        ]
        if isinstance(definition, Class) and self._is_registered_by_a_pair(definition):
            paths += self.project.holders(definition.name)
        for module in filter(None, map(self.project.module, dict.fromkeys(paths))):
            by_name = self._by_name(module)
            for site in (site for word in words for site in by_name.get(word, ())):
                yield from self.rows.of(site)

    def _may_be_added(self, definition: Function | Class) -> bool:
        """Whether it is worth parsing the files that add views without naming them."""
        if isinstance(definition, Class):
            return self.framework_of(definition) is not None or self._answers_by_name(definition)
        imported = self.project.libraries_of(definition.module)
        uses_one = any(not imported.isdisjoint(it.modules.split()) for it in self.catalogue.frameworks)
        return uses_one and not definition.owner and not definition.name.startswith("_")

    def _adding_files(self) -> set[str]:
        """A helper or a loop, as in `api.add_resource(*pair)`, may add views that only another file names."""
        declaring = (name for name, [(_, form), *_] in self.catalogue.forms.items() if isinstance(form, Declaration))
        words = [f".{name}(" for name in declaring if name in self.catalogue.signs]
        return {path for path, text in self.mounts.wiring_files().items() if any(word in text for word in words)}

    def _by_name(self, module: Module) -> dict[str, list[Site]]:
        """A file's declarations, by the names in the expression that gives the view."""

        def collect() -> dict[str, list[Site]]:
            found: dict[str, list[Site]] = {}
            closed, reader = Reader(self.project, lambda path: False), Reader(self.project)
            for site in self.sites.in_module(module):
                if isinstance(site.form, Declaration):
                    given = site.view or reader.argument(site.term, site.form.view)
                    for name in set(_names_in(closed, given)) if isinstance(given, Term) else ():
                        found.setdefault(name, []).append(site)
            return found

        return self.project.memo(("route sites by name", module), collect)

    def _unregistered(self, definition: Function | Class) -> list[Route]:
        if isinstance(definition, Class):
            framework = self.framework_of(definition)
        else:
            framework = next(filter(None, map(self.catalogue.view_decorators.get, self.decorators(definition))), None)
        return self.rows.unregistered(framework, definition) if framework else []


def _is_used(text: str, word: str, is_defined_here: bool, is_only_named: bool) -> bool:
    """A route names its function and does not call it, so `save(` is no sign of one."""
    if is_only_named:
        return re.search(rf"{word}(?<!\w{word})(?![\w(])", text) is not None
    return len(set(lines_with(text, word))) > is_defined_here


def _names_for(project: Project, definition: Function | Class) -> list[str]:
    """Its own name, and those of what its file makes of it: `detail = Detail.as_view()`."""
    module = definition.module

    def made_from() -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for statement in statements(module.tree):
            if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call | ast.Name):
                for word in {last_name(it) for it in ast.walk(statement) if isinstance(it, ast.Name | ast.Attribute)}:
                    found.setdefault(word, []).extend(bound_by(statement))
        return found

    made = project.memo(("made from", module), made_from).get(definition.name, [])
    return [definition.name, *([definition.parent.name] if definition.parent else []), *made]


def _names_in(reader: Reader, term: Term, depth: int = 0) -> Iterator[str]:
    found = reader.resolve(term)
    if isinstance(found, Function | Class):
        yield found.name
    elif isinstance(found, Package):
        yield found.location.rpartition("/")[2]  # A package may export a view under the name of the view's module.
    elif isinstance(found, str):
        yield found.rpartition(".")[2]
    elif isinstance(found, Term) and depth < 8:
        node = found.node
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.Call):
            callee = (
                node.func.value if isinstance(node.func, ast.Attribute) and node.func.attr == "as_view" else node.func
            )
            for part in (callee, *node.args):
                yield from _names_in(reader, found.at(part), depth + 1)


def _in_order(routes: Iterable[Route]) -> list[Route]:
    unique = {(it.pattern, it.methods, it.handler, it.layers): it for it in routes}
    return sorted(unique.values(), key=lambda it: (it.pattern, it.methods, it.handler))
