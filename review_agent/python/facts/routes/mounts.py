"""How routers and lists of routes are put into one another: from a route up to its application, and back down."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from review_agent.python.facts.routes.catalogue import Catalogue, short
from review_agent.python.facts.routes.framework import Framework, Mount, Router, Syntax
from review_agent.python.facts.routes.route import Layer
from review_agent.python.facts.routes.sites import ROOT, Site, Sites, is_application
from review_agent.python.facts.routes.terms import UNREAD, Reader, Term
from review_agent.python.facts.routes.views import layer_of
from review_agent.python.index.project import Package, Project
from review_agent.python.syntax.module import Function, Module
from review_agent.python.syntax.scope import Import, dotted, last_name

_DEEPEST = 10
_MOST_WAYS = 16
_IMPORT = re.compile(r"(?:from (\.{0,9})([\w.]{0,80}) )?import (\([^()]*|[^\n]+)")
_DOTTED = re.compile(r"[\w.*]+")
_DOTTED_STRING = re.compile(r"""["']([\w.]+)["']""")


class Piece(NamedTuple):
    """Part of a pattern. Frameworks can be mounted in one another, so each piece has its own syntax."""

    text: str
    framework: Framework
    syntax: Syntax | None = None


class Way(NamedTuple):
    """From an application down to some place."""

    pieces: tuple[Piece, ...] = ()
    layers: tuple[Layer, ...] = ()
    is_mounted: bool = False

    def then(self, piece: Piece | None, *layers: Layer) -> Way:
        return Way((*self.pieces, piece) if piece else self.pieces, self.layers + layers, self.is_mounted)


class Member(NamedTuple):
    """A router, or a call such as `path(...)` in a list, that a mount holds."""

    term: Term
    wrappers: tuple[Layer, ...] = ()


class Mounts:
    def __init__(self, project: Project, catalogue: Catalogue, sites: Sites) -> None:
        self._project = project
        self._catalogue = catalogue
        self._sites = sites
        self._reader = Reader(project)

    def wiring_files(self) -> Mapping[str, str]:
        """The text of each file that may register a view or mount a router."""
        project = self._project
        signs = self._catalogue.signs
        return project.memo("wiring files", lambda: {path: project.text(path) for path in project.holders(*signs)})

    def ways_to(self, site: Site, seen: tuple[ast.AST, ...] = ()) -> list[Way]:
        """The ways to a declaration or mount, without its own pattern."""
        if site.form is ROOT:
            return [Way(is_mounted=True)]
        if parent := self.parent_of(site):
            return self._ways_into(parent, seen)
        is_listed = site.receiver is None and site.view is None and getattr(site.form, "parent", "self") == "self"
        return self._ways_into(site, seen) if is_listed else [Way()]

    def parent_of(self, site: Site) -> Site | None:
        """The router to which a declaration or mount adds."""
        if isinstance(site.form, Mount) and site.form.parent != "self":
            parent = self._reader.argument(site.term, site.form.parent)
            return self._sites.router(parent) if parent else None
        return self._sites.router(site.receiver or site.term)

    def _ways_into(self, node: Site, seen: tuple[ast.AST, ...]) -> list[Way]:
        own, layers = None, []
        if isinstance(node.form, Router):
            prefix = self._reader.argument(node.term, node.form.prefix)
            name = self._reader.argument(node.term, node.form.named)
            own = Piece(
                self._reader.text(prefix) if prefix or not name else f"/{self._reader.text(name)}", node.framework
            )
            layers = [node.layer("router")]
        ways = []
        is_circular = node.term.node in seen or len(seen) > _DEEPEST
        for mount, member in () if is_circular else self._holding(node):
            assert isinstance(mount.form, Mount)
            prefix = self._reader.argument(mount.term, mount.form.prefix)
            piece = Piece(self._reader.text(prefix), mount.framework, mount.form.syntax)
            is_router = mount.form is ROOT or self._sites.router(mount.term) is not None
            around = [mount.layer("router")] if mount.form is ROOT else [] if is_router else [mount.layer("mount")]
            for way in self.ways_to(mount, (*seen, node.term.node)):
                inner = None if prefix and mount.form.replaces_prefix else own
                ways.append(way.then(piece, *around, *member.wrappers).then(inner, *layers))
        return ways[:_MOST_WAYS] or [Way(is_mounted=is_application(node)).then(own, *layers)]

    def _holding(self, node: Site) -> list[tuple[Site, Member]]:
        """Sought first in the files that name the node's module, so that other routers' files are not parsed."""
        if isinstance(node.form, Router) and node.form.is_application and not node.form.nests:
            return []
        found = self._held(node.term.module).get(node.term.node, [])
        if not found and not is_application(node):
            found = self._held(None).get(node.term.node, [])
        return [(mount, it) for mount, it in found if _agree(it.term.calls, node.term.calls)]

    def _held(self, near: Module | None) -> Mapping[ast.AST, Sequence[tuple[Site, Member]]]:
        def collect() -> dict[ast.AST, list[tuple[Site, Member]]]:
            reader = Reader(self._project, lambda path: not near or self.is_near(path, near))
            held: dict[ast.AST, list[tuple[Site, Member]]] = {}
            paths = self._project.memo("mounting files", self._mounting_files)
            paths = [near.path, *(path for path in paths if self.is_near(path, near))] if near else paths
            for module in filter(None, map(self._project.module, dict.fromkeys(paths))):
                for site in self._sites.in_module(module):
                    for member in self.members(site, reader):
                        held.setdefault(member.term.node, []).append((site, member))
            return held

        return self._project.memo(("mounted", near), collect)

    def _mounting_files(self) -> list[str]:
        signs, files = self._catalogue.mount_words, self.wiring_files().items()
        return [path for path, text in files if any(all(word in text for word in words) for words in signs)]

    def is_near(self, path: str, module: Module) -> bool:
        """Whether a file may import a module, going by its text."""
        *folders, stem = module.path.removesuffix(".py").removesuffix("/__init__").split("/")
        if path == module.path or (path.endswith("__init__.py") and module.path.startswith(path[:-11])):
            return True
        names = self._project.memo(("named modules", path), lambda: _named_modules(self._project.text(path), path))
        return ((folders or [""])[-1], stem) in names or ("", stem) in names

    def members(self, site: Site, reader: Reader) -> list[Member]:
        if not isinstance(site.form, Mount):
            return []
        if site.form is ROOT:
            return list(self._members(site.term, site.framework, reader, 0))
        if site.form.child == "self":
            child = self._sites.router(site.receiver or site.term)
            return [Member(child.term)] if child and reader.argument(site.term, site.form.parent) else []
        if site.form.child == "result":
            return [Member(site.term)]
        given = reader.argument(site.term, site.form.child)
        return list(self._members(given, site.framework, reader, 0)) if given else []

    def _members(self, term: Term, framework: Framework, reader: Reader, depth: int) -> Iterator[Member]:
        if depth > _DEEPEST or last_name(term.node) == "as_view":
            return
        found = reader.resolve(term)
        if isinstance(found, Term) and isinstance(found.node, ast.Constant | ast.JoinedStr):
            found = self._named(found, reader)
        if isinstance(found, Package):
            elements = reader.global_elements(found, framework.module_routes)
        elif isinstance(found, Term) and isinstance(found.node, ast.Tuple) and _is_namespaced(found.node):
            yield from self._members(found.at(found.node.elts[0]), framework, reader, depth + 1)
            return
        elif isinstance(found, Term | Function):
            elements = reader.elements(found if isinstance(found, Term) and not dotted(term.node) else term)
        else:
            return
        for element in elements:
            yield from self._member(element, framework, reader, depth)

    def _member(self, element: Term, framework: Framework, reader: Reader, depth: int) -> Iterator[Member]:
        found = reader.resolve(element)
        if isinstance(found, Function):
            found = element
        if not isinstance(found, Term) or last_name(found.node) == "as_view":
            return
        if isinstance(found.node, ast.Call):
            callee = reader.resolve(found.at(found.node.func))
            name = short(callee) if isinstance(callee, str) else ""
            if name in self._catalogue.forms:
                yield Member(found)
                return
        if router := self._sites.router(found, reader):
            yield Member(router.term)
        elif isinstance(found.node, ast.Tuple):
            yield Member(found)
        elif isinstance(found.node, ast.Call):
            # `include(routes)`, `protect(routes)` or `make_routes()`
            is_plain = name in self._catalogue.includes
            given = [it for it in reader.arguments(found) if is_plain or not isinstance(it.node, ast.Constant)]
            inner = [it for each in given for it in self._members(each, framework, reader, depth + 1)]
            around = () if is_plain or not inner else (layer_of(self._reader, "wrapper", found),)
            yield from (it._replace(wrappers=around + it.wrappers) for it in inner)
            made = [it for each in reader.results(found) for it in self._members(each, framework, reader, depth + 1)]
            yield from (it for it in made if all(it.term.node is not other.term.node for other in inner))

    def _named(self, term: Term, reader: Reader) -> Term | Package | None:
        """What `"shop.urls"` or `"shop.api.router"` names."""
        name = reader.text(term)
        if UNREAD in name or not all(part.isidentifier() for part in name.split(".")):
            return None
        if isinstance(found := self._project.imported(term.module, Import(name)), Package):
            return found
        module, _, variable = name.rpartition(".")
        owner = self._project.imported(term.module, Import(module)) if module else None
        elements = reader.global_elements(owner, variable) if isinstance(owner, Package) else []
        return elements[0] if elements else None


def _named_modules(text: str, path: str) -> set[tuple[str, str]]:
    """The last two names of each import or dotted string, each with the name before it: `("shop", "urls")`."""
    folders = path.split("/")[:-1]
    chains = [name.split(".") for name in _DOTTED_STRING.findall(text) if "." in name]
    for dots, source, names in _IMPORT.findall(text):
        start = folders[: len(folders) + 1 - len(dots)][-1:] if dots else []
        chains += [[*start, *filter(None, source.split(".")), *name.split(".")] for name in _DOTTED.findall(names)]
    return {pair for chain in chains for pair in list(zip(["", *chain], chain, strict=False))[-2:]}


def _is_namespaced(pair: ast.Tuple) -> bool:
    """`(routes, "app")`, as against a tuple of routes or `("/pattern", Handler)`."""
    return len(pair.elts) in (2, 3) and not isinstance(pair.elts[1], ast.Call | ast.Tuple | ast.Starred)


def _agree(first: Sequence[ast.expr], second: Sequence[ast.expr]) -> bool:
    """Whether two ways into a helper are the same call of it, as far as both are known."""
    return all(one is other for one, other in zip(first, second, strict=False))
