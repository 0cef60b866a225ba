"""The guards of a route, from wherever they come."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import NamedTuple

from review_agent.core.policy import is_named
from review_agent.python.facts.guards import calls
from review_agent.python.facts.guards.applied import Applied, guards_of
from review_agent.python.facts.guards.demands import SAFE_METHODS
from review_agent.python.facts.guards.guard import Guard
from review_agent.python.facts.guards.meanings import INPUT, REQUEST, VIEW, Meaning
from review_agent.python.facts.guards.protections import Protection
from review_agent.python.facts.guards.reading import Reading
from review_agent.python.facts.guards.survey import Survey
from review_agent.python.facts.guards.team import protection_named
from review_agent.python.facts.routes import Layer, Route, Routes
from review_agent.python.facts.routes.views import qualified
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.origins import Place
from review_agent.python.syntax.module import Class, Function


class Access(NamedTuple):
    """A route, with all that stands on the way to it."""

    route: Route
    guards: tuple[Guard, ...]
    applied: tuple[Applied, ...]
    is_public: bool = False
    """Whether the team's settings say that it needs no guard. No rule on access then speaks of it."""
    may_use_a_session: bool = True

    @property
    def who(self) -> list[Guard]:
        """The guards that ask who is calling."""
        return [guard for guard in self.guards if guard.kind != "csrf"]

    @property
    def handler(self) -> Place:
        home = self.route.function or self.route.view
        return Place(home.module, home.node) if home else self.route.place

    @property
    def looks_at_the_caller(self) -> bool:
        return any(it.may_guard for it in self.applied if it.level == "body")

    @property
    def expects_strangers(self) -> bool:
        """Whether its own code tests that somebody is signed in."""
        return any(it.expects_strangers for it in self.applied if it.level in ("class", "route", "body"))

    @property
    def takes_a_login_for_granted(self) -> bool:
        """Whether it reads the principal's attributes and never asks if there is one."""
        body = [it for it in self.applied if it.level == "body"]
        return any(it.reads_the_principal for it in body) and not any(it.expects_strangers for it in body)

    @property
    def shared_login(self) -> Guard | None:
        """A hook or middleware that asks for a login, and spares paths which cannot be told."""
        spared = (it for it in self.who if it.level in ("settings", "router") and it.is_conditional)
        return next((it for it in spared if it.kind == "login"), None)

    @property
    def trusts_the_session(self) -> bool:
        if not self.may_use_a_session:
            return False
        firm = [guard for guard in self.who if not guard.is_conditional]
        if firm:
            return all(guard.uses_session for guard in firm if guard.kind == "login") and firm[0].uses_session
        return any(
            it.uses_session for it in self.applied if it.level == "body" or (it.refusals and it.level != "settings")
        )

    @property
    def takes_submissions(self) -> bool:
        return not self.route.methods or not SAFE_METHODS.issuperset(self.route.methods)

    @property
    def is_reached_by_a_link(self) -> bool:
        """Whether a plain GET from another site gets to the handler, as far as can be seen."""
        route = self.route
        if not route.function or not route.layers or ("GET" not in route.methods and (route.methods or route.view)):
            return False
        near = [it for it in self.applied if it.level != "settings"]
        has_a_token = any(demand.kind == "csrf" for it in near for each in it.refusals for demand in each.clause)
        return not has_a_token and not any(it.is_selective for it in near if it.level != "body")

    @property
    def why_it_needs_no_token(self) -> str:
        """A reason why it may rightly go without the CSRF check, whatever it does."""
        if not self.trusts_the_session:
            return "The route is not seen to rely on a session, so a forged request gains nothing."
        if self.route.methods and "POST" not in self.route.methods:
            return "The route takes no POST, and a browser asks before it lets another site write in any other way."
        mark, home = self.lifted("csrf-exempt"), self.route.view
        if mark is None:
            return ""
        is_inherited = home and mark.level == "class" and home.node not in mark.place.parents()
        is_of_a_router = mark.level == "router" and all(it.node is not mark.place.node for it in self.route.layers)
        is_shared = is_inherited or is_of_a_router or mark.refusals
        return (
            "Its exemption comes with a router, a base class or a guard, as that of an API does." if is_shared else ""
        )

    def lifted(self, kind: str) -> Applied | None:
        """What marks it as `public` or `csrf-exempt`."""
        return next((it for it in self.applied if it.lifts == kind), None)


class Guards(Fact):
    def of(self, route: Route) -> Sequence[Guard]:
        return self.access(route).guards

    def access(self, route: Route) -> Access:
        key = ("guards", route.pattern, route.methods, route.handler, route.function, route.view, route.layers)
        return self.project.memo(key, lambda: self._access(route), Access(route, (), ()))

    def administrators_only(self, handler: Function) -> Guard | None:
        """A guard that admits nobody else, if every route to the handler has one."""
        routes = self.engine.fact(Routes)
        heirs = self.project.index.subclasses(handler.owner) if handler.owner and routes.of(handler) else ()
        reaching = [*routes.of(handler), *(it for heir in heirs for it in routes.of(heir) if it.function is handler)]
        found = [next(filter(_keeps_all_others_out, self.of(route)), None) for route in reaching]
        return found[0] if found and all(found) else None

    def extra(self, name: str) -> Protection | None:
        """What a team says of a guard with this qualified name. It replaces whatever its code would show."""
        return protection_named(self.knowledge.access, name)

    def is_public(self, route: Route) -> bool:
        """Whether the team's settings say that it needs no guard."""
        return self.knowledge.access.is_public(route.pattern, route.methods, route.handler)

    def is_public_view(self, view: Function | Class) -> bool:
        routes = self.engine.fact(Routes).of(view) if self.knowledge.access.public else ()
        return bool(routes) and all(map(self.is_public, routes))

    def passes(self, access: Access, name: str) -> bool:
        """Whether the way to a route leads through this guard: by itself, inside another, or as another's base."""
        guarding = {guard.name for guard in access.guards}
        is_exempt = any(it.lifts for it in access.applied)
        # Middleware is on the way to an exempt route too, and lets it through.
        way = [it for it in access.applied if it.name in guarding or not (is_exempt and it.level == "settings")]
        classes = [it.definition for it in way if isinstance(it.definition, Class)]
        names = [qualified(self.project, base) for class_ in classes for base in self.project.ancestors(class_)]
        names += [each for it in way for each in (it.name, *it.called)]
        return any(is_named(each, name) for each in names)

    def _access(self, route: Route) -> Access:
        survey = Survey(self.engine, route, self.extra)
        for layer in route.layers:
            if layer.kind == "wrapper":
                _wrapper(survey, layer)
        function = route.function
        if function:
            survey.decorators(function, "route", _first_in_effect(self.engine.fact(Routes), route, function))
        given = self._parameters(survey, function) if function else {}
        for table in Reading(self.engine).catalogue.tables:
            if table.survey and route.framework in table.frameworks.split():
                table.survey(survey)
        if function:
            survey.function(function, Place(function.module, function.node), "body", "handler", given)
        order = ("settings", "router", "class", "route", "body")
        survey.applied.sort(key=lambda it: order.index(it.level))
        guards, is_public = tuple(guards_of(survey.applied, route.methods)), self.is_public(route)
        declared = [Applied("access.public", route.place, "route", lifts="public")] if is_public else []
        return Access(route, guards, (*survey.applied, *declared), is_public, survey.uses_sessions)

    def _parameters(self, survey: Survey, function: Function) -> dict[str, Meaning]:
        framework = self.engine.fact(Routes).framework(survey.route.framework)
        names = [name for name in function.parameters if name not in ("self", "cls")]
        given = {name: REQUEST if name == "request" else INPUT for name in names}
        given |= dict.fromkeys(names[:1] if framework.handler.request else (), REQUEST)
        for name in names if framework.injectors else ():
            scope = Reading(self.engine).at(function.module, function.parent)
            if found := calls.marker_of(scope, function, name):
                given[name] = survey.dependency(found[1], Place(function.module, found[0]), "route")
            else:
                given[name] = calls.supplied(scope, function, name)
        return given


def _keeps_all_others_out(guard: Guard) -> bool:
    """A check in the body does not count, since it may come after the input has been used."""
    return guard.is_for_administrators and not (guard.is_conditional or guard.is_assumed or guard.level == "body")


def _first_in_effect(routes: Routes, route: Route, function: Function) -> int:
    """A decorator that registers a function has it before any decorator above it is applied."""
    for position, node in enumerate(function.node.decorator_list):
        if layer := next((it for it in route.layers if it.node is node and it.kind == "route"), None):
            is_a_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
            return position + 1 if is_a_method and not layer.name.endswith(".expose") else 0
    return 0


def _wrapper(survey: Survey, layer: Layer) -> None:
    """`login_required(view)` where the view is registered. Which argument is the view is not known here."""
    if isinstance(layer.node, ast.Call):
        given = [survey.value(layer.module, it, layer.inside) for it in layer.node.args]
        position = next((at for at, it in enumerate(layer.node.args) if _is_the_view(survey.route, it)), 0)
        given[position : position + 1] = [VIEW]
        survey.decorator(survey.value(layer.module, layer.node.func, layer.inside), layer.place, "router", given)


def _is_the_view(route: Route, node: ast.expr) -> bool:
    target = route.view or route.function
    names = {getattr(it, "id", None) or getattr(it, "attr", None) for it in ast.walk(node)}
    return target is not None and target.name in names
