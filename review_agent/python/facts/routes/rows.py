"""The routes that one declaration makes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from review_agent.python.facts.routes.catalogue import Catalogue, short
from review_agent.python.facts.routes.framework import VERBS, Action, Declaration, Framework
from review_agent.python.facts.routes.mounts import Mounts, Piece, Way
from review_agent.python.facts.routes.placeholders import groups
from review_agent.python.facts.routes.route import Route
from review_agent.python.facts.routes.sites import Site, Sites, is_pair
from review_agent.python.facts.routes.terms import UNREAD, Reader, Term
from review_agent.python.facts.routes.views import (
    View,
    actions_of,
    allowed_methods,
    layer_of,
    qualified,
    view_of,
    with_inherited,
)
from review_agent.python.flow.facts import Facts
from review_agent.python.flow.origins import Place
from review_agent.python.index.project import Project
from review_agent.python.syntax.module import Class, Function


class Rows:
    def __init__(self, project: Project, catalogue: Catalogue, sites: Sites, mounts: Mounts) -> None:
        self._project = project
        self._catalogue = catalogue
        self._sites = sites
        self._mounts = mounts
        self._reader = Reader(project)

    def view(self, site: Site, reader: Reader | None = None) -> View | None:
        """What a declaration registers."""
        if not isinstance(site.form, Declaration):
            return None
        given = site.view or self._reader.argument(site.term, site.form.view)
        if isinstance(given, Function | Class):
            return with_inherited(self._project, self._catalogue, View(given))
        view = view_of(reader or self._reader, self._catalogue, given) if given else None
        if view and is_pair(site) and reader is None:
            target = view.target
            bases = self._project.outside_bases(target) if isinstance(target, Class) else [str(target)]
            return view if self._catalogue.pairs.intersection(map(short, bases)) else None
        return view

    def of(self, site: Site) -> Sequence[Route]:
        return self._project.memo(("routes", site), lambda: list(self._of(site)), ())

    def _of(self, site: Site) -> Iterator[Route]:
        view, form = self.view(site), site.form
        if view is None or not isinstance(form, Declaration):
            return
        place, layers = Place(site.term.module, site.term.node), [site.layer("route")]
        if isinstance(site.view, Function | Class) and {*site.term.calls} & {*site.view.node.decorator_list}:
            # The project's own decorator declares it.
            decorator = Term(site.view.module, site.term.calls[0], site.view.parent)
            layers.insert(0, layer_of(self._reader, "route", decorator))
            place = layers[0].place
        for way in self._mounts.ways_to(site):
            for path in self.paths(site):
                for action in self._actions(site, form, view):
                    piece = Piece(
                        path + action.suffix if path else action.suffix.lstrip("/"), site.framework, form.syntax
                    )
                    full = way.then(piece, *layers, *view.layers, *action.layers)
                    yield self._route(site.framework, full, view, action, place)

    def paths(self, site: Site) -> list[str]:
        form = site.form
        if not isinstance(form, Declaration):
            return [self._reader.text(self._reader.argument(site.term, form.prefix))]
        if form.more_paths:
            return list(map(self._reader.text, self._reader.arguments(site.term)[int(form.path.split()[0]) :]))
        return [self._reader.text(self._reader.argument(site.term, form.path))]

    def _actions(self, site: Site, form: Declaration, view: View) -> list[Action]:
        given = self._methods(site, form)
        is_a_class = isinstance(view.target, Class) or view.made or view.inherited
        if not is_a_class and not form.actions:
            return [Action("", given or self._decorated_methods(view) or tuple(form.default.split()))]
        router = self._sites.router(site.receiver) if site.receiver else None
        if form.actions:
            actions = form.actions(self._reader, router.term if router else site.term, view)
        else:
            actions = actions_of(self._reader, site.framework, view)
        allowed = set(given) or allowed_methods(self._reader, view)
        if not allowed:
            return list(actions)
        limited = (it._replace(methods=tuple(sorted(allowed.intersection(it.methods or allowed)))) for it in actions)
        return [action for action in limited if action.methods]

    def _methods(self, site: Site, form: Declaration) -> tuple[str, ...]:
        verb = site.name.rpartition(".")[2].removeprefix("add_")
        return (verb.upper(),) if verb in VERBS else self._words(self._reader.argument(site.term, form.methods))

    def _words(self, term: Term | None) -> tuple[str, ...]:
        words = (self._word(it).upper() for it in self._reader.elements(term)) if term else ()
        return tuple(word for word in words if word.isalpha())

    def _word(self, term: Term) -> str:
        """A string, or a member of an enumeration such as `HTTPMethod.POST`."""
        member = getattr(term.node, "attr", "")
        return member if member.lower() in VERBS else self._reader.text(term)

    def _decorated_methods(self, view: View) -> tuple[str, ...]:
        """As `@require_POST` and `@api_view(["PUT"])` limit them."""
        function = view.target
        if not isinstance(function, Function):
            return ()
        for node in function.node.decorator_list:
            term = Term(function.module, node, function.parent)
            name = self._reader.resolve(term.at(getattr(node, "func", node)))
            if isinstance(name, str) and short(name) in self._catalogue.limiters:
                given = self._words(self._reader.argument(term, "0 http_method_names request_method_list"))
                return given or tuple(self._catalogue.limiters[short(name)].split())
        return ()

    def unregistered(self, framework: Framework, definition: Function | Class) -> list[Route]:
        """The routes of a view whose registration is out of sight."""
        view = with_inherited(self._project, self._catalogue, View(definition))
        way, place = Way((Piece(UNREAD, framework),)), Place(definition.module, definition.node)
        actions = [Action("", self._decorated_methods(view))]
        if isinstance(definition, Class):
            actions = list(actions_of(self._reader, framework, view))
            if framework.unregistered and (more := list(framework.unregistered(self._reader, view))):
                actions = [*(it for it in actions if it.name), *more]
        return [self._route(framework, way, view, action, place) for action in actions]

    def _route(self, framework: Framework, way: Way, view: View, action: Action, place: Place) -> Route:
        target = view.target
        function = target if isinstance(target, Function) else view.method(self._project, action.name)
        return Route(
            framework.name,
            _joined(way.pieces),
            action.methods,
            ".".join(filter(None, (qualified(self._project, target), action.name))),
            function,
            target if isinstance(target, Class) else None,
            _parameters(way.pieces),
            place,
            way.layers,
            action.name,
            way.is_mounted,
            all(map(_is_literal, way.pieces)),
        )


def _joined(pieces: Sequence[Piece]) -> str:
    pattern = "/"
    for piece in pieces:
        text = piece.text.removeprefix("^")
        if text and (piece.framework.adds_slash or text.startswith("/")):
            pattern = f"{pattern.rstrip('/')}/{text.lstrip('/')}"
        else:
            pattern += text
    return pattern.removesuffix("$").removesuffix("\\Z")


def _is_literal(piece: Piece) -> bool:
    syntax = piece.syntax or piece.framework.syntax
    # An expression that is not anchored matches longer paths too.
    return not piece.text or (syntax is not groups and UNREAD not in piece.text and not syntax(piece.text))


def _parameters(pieces: Sequence[Piece]) -> dict[str, Facts]:
    found = [item for piece in pieces for item in (piece.syntax or piece.framework.syntax)(piece.text).items()]
    named = {name: learnt for name, learnt in found if not name.isdigit()}
    return named or {str(position): learnt for position, (_, learnt) in enumerate(found)}
