"""Collect the guards of one route. A framework's table says where to look."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from review_agent.python.facts.guards import calls, names
from review_agent.python.facts.guards.applied import Applied
from review_agent.python.facts.guards.demands import (
    ALWAYS,
    ANONYMOUS,
    METHODS,
    Clause,
    Demands,
    Refusal,
    asks_who,
)
from review_agent.python.facts.guards.guard import Level
from review_agent.python.facts.guards.meanings import INPUT, NOTHING, REQUEST, VIEW, Closure, Instance, Meaning
from review_agent.python.facts.guards.paths import Mode, Paths
from review_agent.python.facts.guards.protections import Protection
from review_agent.python.facts.guards.reading import Reading
from review_agent.python.facts.guards.vocabulary import kind_by_name, names_an_opening, words
from review_agent.python.facts.routes import Route, Routes
from review_agent.python.facts.routes.catalogue import short
from review_agent.python.facts.routes.views import qualified
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.origins import Place
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module
from review_agent.python.syntax.scope import Import, last_name


class Survey:
    def __init__(self, engine: Engine, route: Route, extra: Callable[[str], Protection | None]) -> None:
        self.engine = engine
        self.project = engine.project
        self.route = route
        self.applied: list[Applied] = []
        self.uses_sessions = True
        """False if the framework is set up to know the caller by a token alone."""
        self._extra = extra

    @property
    def view(self) -> Class | None:
        return self.route.view or (self.route.function.owner if self.route.function else None)

    def classes(self) -> list[Class]:
        return [it for it in self.project.ancestors(self.view) if isinstance(it, Class)] if self.view else []

    def is_lifted(self, kind: str) -> bool:
        return any(it.lifts == kind for it in self.applied)

    def value(
        self, module: Module, node: ast.expr, inside: Function | None = None, owner: Class | None = None
    ) -> Meaning:
        return Reading(self.engine).at(module, inside, owner).eval(node)

    def named(self, label: str, place: Place) -> Meaning:
        """What a setting names by a dotted string."""
        module, _, name = label.rpartition(".")
        symbol = self.project.imported(place.module, Import(module, name)) if module else None
        return names.of_symbol(Reading(self.engine), symbol or label)

    def attribute(self, name: str) -> tuple[Meaning, Place] | None:
        """What the view class, or one of its bases, assigns."""
        for class_ in self.classes():
            bindings = self.project.scope(class_.node).bindings.get(name, ())
            if bindings and isinstance(last := bindings[-1], ast.Assign | ast.AnnAssign) and last.value:
                return self.value(class_.module, last.value, class_.parent, class_), Place(class_.module, last)
        return None

    def options(self, name: str, *kinds: str) -> list[tuple[Meaning, Place]]:
        """What the route's layers of these kinds are given under a keyword, outermost first."""
        return [
            (self.value(layer.module, keyword.value, layer.inside), Place(layer.module, keyword.value))
            for layer in self.route.layers
            if layer.kind in kinds
            for keyword in getattr(layer.node, "keywords", ())
            if keyword.arg == name
        ]

    def shared(self, key: Hashable, look: Callable[[], None]) -> None:
        """Work out once for all routes what `look` adds."""

        def added() -> list[Applied]:
            outer, self.applied = self.applied, []
            look()
            found, self.applied = self.applied, outer
            return found

        self.applied += self.project.memo(("applied", key, self.route.framework in _GIVE_A_REQUEST), added, [])

    def methods(self, called: Iterable[str], level: Level = "body") -> None:
        """Methods of the view that its framework calls, and that refuse by raising."""
        for name in called:
            if self.view and isinstance(method := self.project.class_member(self.view, name), Function):
                given = {it: REQUEST if it == "request" else INPUT for it in method.parameters[1:]}
                self.decorators(method, "class")
                self.function(method, Place(method.module, method.node), level, "helper", given)

    def place_of(self, holder: Meaning, method: str) -> Place | None:
        class_ = _definition(holder)
        found = self.project.class_member(class_, method) if isinstance(class_, Class) else None
        found = found or (
            self.project.class_member(class_, "has_object_permission") if isinstance(class_, Class) else None
        )
        return Place(found.module, found.node) if isinstance(found, Function) else None

    def understood(self, demands: Demands) -> Demands:
        return frozenset(filter(asks_who, demands))

    def instance(self, class_: Class) -> Meaning:
        is_named = self.route.action and self.route.action.upper() not in METHODS
        fields = {"action": Meaning(constant=self.route.action)} if is_named else {}
        return Meaning(target=Instance(class_, fields, is_view=True))

    def method(self, holder: Meaning, name: str, given: Sequence[Meaning], place: Place) -> Meaning | None:
        """What a method of the project's returns, or None if it has no such method."""
        paths = Reading(self.engine).at(place.module)
        paths.reading.method = self.route.methods[0] if len(self.route.methods) == 1 else ""
        node = ast.copy_location(ast.Name(name), place.node)
        method = names.member(paths, holder, name, node)
        if not isinstance(method.target, Closure):
            return None
        result = calls.call(paths, node, method, given, {}, "helper")
        return result._replace(refusals=tuple(paths.refusals))

    def name_of(self, value: Meaning, place: Place) -> str:
        if value.target in ("operator.BitOr", "operator.BitAnd"):
            return (" | " if value.target == "operator.BitOr" else " & ").join(
                self.name_of(it, place) for it in value.items
            )
        if definition := _definition(value):
            return qualified(self.project, definition)
        return value.target if isinstance(value.target, str) else last_name(place.node)

    def protection(self, value: Meaning, place: Place) -> Protection | None:
        known = Reading(self.engine).catalogue.known.get(short(value.target)) if isinstance(value.target, str) else None
        return self._extra(self.name_of(value, place)) or known

    def add(self, value: Meaning, place: Place, level: Level, run: Callable[[Paths], object]) -> None:
        """Note something that stands on the route's way. `run` plays it, and leaves its refusals on the paths."""
        reading, name = Reading(self.engine), self.name_of(value, place)
        paths, protection = reading.at(place.module), self.protection(value, place)
        if extra := self._extra(name):
            paths.refusals += map(Refusal, calls.demands_of(paths, _node(place), value, extra))
        else:
            run(paths)
        is_unknown = isinstance(value.target, str) and not protection and not self._is_familiar(value.target)
        lifts = (
            protection.kind
            if protection and protection.kind in ("public", "csrf-exempt")
            else _lifted_by(reading.marks)
        )
        refusals = tuple(dict.fromkeys(paths.refusals))
        may_guard = reading.has_asked or is_unknown or (reading.has_denied and level != "body")
        self.applied.append(
            Applied(
                name,
                place,
                level,
                refusals,
                lifts,
                may_guard,
                unseen=frozenset(reading.unseen),
                definition=_definition(value),
                expects_strangers=any(ANONYMOUS in clause for clause in reading.tested),
                uses_session=reading.uses_session,
                is_selective=not refusals and (is_unknown or reading.is_selective or self._limits_methods(name)),
                reads_the_principal=reading.reads_the_principal,
                helpers=tuple(reading.followed),
                tests=tuple(reading.tests),
                asked=frozenset(it.text for clause in reading.tested for it in clause if it.kind == "permission"),
                unread_denials=list(reading.denials.values()).count(False),
                called=frozenset(reading.called),
            )
        )

    def _limits_methods(self, name: str) -> bool:
        """As `require_POST(view)` does where a view is registered, which the route's own methods do not show."""
        return not self.route.methods and short(name) in self.engine.fact(Routes).catalogue.limiters

    def _is_familiar(self, name: str) -> bool:
        package = name.partition(".")[0]
        return package in sys.stdlib_module_names or package in self.engine.knowledge.modules

    def require(self, value: Meaning, place: Place, level: Level, demands: Demands, check: Place | None = None) -> None:
        self.add(
            value, place, level, lambda paths: paths.refusals.extend(Refusal(it, check) for it in _sorted(demands))
        )

    def demands_of(self, value: Meaning, place: Place) -> Demands:
        """What a library's mixin, permission class or middleware asks for."""
        paths, protection = Reading(self.engine).at(place.module), self.protection(value, place)
        if protection:
            return calls.demands_of(paths, _node(place), value, protection)
        return calls.assumed(paths.reading, value) if isinstance(value.target, str) else ALWAYS

    def decorator(self, value: Meaning, place: Place, level: Level, given: Sequence[Meaning] = (VIEW,)) -> None:
        """`given` is what it is called with, the view among them."""
        if value.items and not value.target:
            for item in value.items:
                self.decorator(item, place, level)
            return
        if test := self._made_into_a_decorator(place):
            value = Meaning(target=Closure(test.module, test.node, test))
        elif not value.target and isinstance(place.node, ast.expr):
            value = Meaning(target=f"unseen.{last_name(place.node)}")

        def run(paths: Paths) -> None:
            if test := self._made_into_a_decorator(place):
                shown = self.understood(calls.run_alone(paths.reading, test)[1].when(True))
                shown = shown or calls.assumed(paths.reading, Meaning(target=f"unseen.{test.name}"))
                paths.refusals += (Refusal(it, Place(test.module, test.node)) for it in _sorted(shown))
                return
            wrapped = calls.call(paths, _node(place), value, given, {})
            own = [self.instance(self.view)] if self.view and _takes_self(wrapped) else []
            request = [REQUEST] if self.route.framework in _GIVE_A_REQUEST else []
            calls.call(paths, _node(place), wrapped, [*own, *request], {"**": INPUT}, "wrapper")

        self.add(value, place, level, run)

    def _made_into_a_decorator(self, place: Place) -> Function | None:
        """A plain test that another decorator of the project's turns into one."""
        callee = getattr(place.node, "func", place.node)
        found = self.project.resolve(place.module, callee) if isinstance(callee, ast.expr) else None
        if not isinstance(found, Function) or any(
            isinstance(it, FunctionNode) for it in ast.walk(found.node) if it is not found.node
        ):
            return None
        makers = (self.project.resolve(found.module, it) for it in found.node.decorator_list)
        return found if any(isinstance(it, Function) for it in makers) else None

    def dependency(self, marker: Meaning, place: Place, level: Level) -> Meaning:
        result = [NOTHING]
        given = marker.items[0] if marker.items else marker.option("dependency")
        self.add(given, place, level, lambda paths: result.append(calls.injected(paths, _node(place), marker)))
        return result[-1]

    def function(
        self, function: Function, place: Place, level: Level, mode: Mode, given: dict[str, Meaning] | None = None,
        receiver: Meaning | None = None,
    ) -> None:  # fmt: skip
        """A function that the framework calls before the handler, or the handler itself."""

        def run(paths: Paths) -> None:
            own = receiver or (self.instance(self.view) if self.view and function.owner else None)
            own = own if function.parameters[:1] in (["self"], ["cls"]) else None
            options = {"**": INPUT} | {name: REQUEST for name in function.parameters if name == "req"} | (given or {})
            closure = Closure(function.module, function.node, function, (), own)
            calls.call(paths, calls.name_of(function), Meaning(target=closure), [], options, mode)

        self.add(Meaning(target=Closure(function.module, function.node, function)), place, level, run)

    def decorators(self, definition: Function | Class, level: Level, after: int = 0) -> None:
        owner = definition.owner if isinstance(definition, Function) else None
        for node in definition.node.decorator_list[after:]:
            if last_name(node) in self.engine.fact(Routes).catalogue.last_names:
                continue  # It declares a route.
            value = self.value(definition.module, node, definition.parent, owner)
            self.decorator(value, Place(definition.module, node), level)


_GIVE_A_REQUEST = frozenset({"django", "rest_framework", "ninja", "starlette", "aiohttp", "sanic", "pyramid"})


def _lifted_by(marks: Mapping[str, object]) -> str:
    """`view.csrf_exempt = True` or `view.login_required = False`"""
    for name, value in marks.items():
        if "csrf" in words(name) and value is True:
            return "csrf-exempt"
        if (value is False and kind_by_name(name)) or (value is True and names_an_opening(name)):
            return "public"
    return ""


def _sorted(demands: Demands) -> list[Clause]:
    return sorted(demands, key=sorted)


def _node(place: Place) -> ast.expr:
    return place.node if isinstance(place.node, ast.expr) else ast.copy_location(ast.Name(""), place.node)


def _takes_self(wrapper: Meaning) -> bool:
    target = wrapper.target
    return (
        isinstance(target, Closure) and not target.receiver and [it.arg for it in target.node.args.args[:1]] == ["self"]
    )


def _definition(value: Meaning) -> Function | Class | None:
    """For what a factory made, the factory."""
    target = value.target
    if isinstance(target, Closure):
        function = target.function
        while function and function.parent and target.captured:
            function = function.parent
        return function.owner if function and function.owner and function.name == "__call__" else function
    return target.class_ if isinstance(target, Instance) else target if isinstance(target, Class) else None
