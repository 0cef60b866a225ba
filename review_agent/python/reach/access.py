"""Find the routes whose guards a change may affect. A change that touches no route or guard opens no other file."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator

from review_agent.core.change import Change
from review_agent.python.facts.guards import Guards, calls
from review_agent.python.facts.guards.changes import Definition, RouteChange, RouteChanges, Sides, paired
from review_agent.python.facts.guards.demands import asks_who
from review_agent.python.facts.guards.protections import catalogue_of
from review_agent.python.facts.guards.reading import Reading
from review_agent.python.facts.models import Models
from review_agent.python.facts.ownership import Ownership
from review_agent.python.facts.routes import Route, Routes
from review_agent.python.facts.routes.changes import rerouted
from review_agent.python.facts.routes.framework import Declaration
from review_agent.python.facts.settings import Settings
from review_agent.python.flow.engine import Engine
from review_agent.python.index.words import lines_with
from review_agent.python.reach.units import MODULE_BODY, Units, differing, rebound
from review_agent.python.syntax.module import Class, Function, Module
from review_agent.python.syntax.scope import Import, bound_by

_MOST_ROUNDS = 4
_MOST_FILES = 120
"""A name in more files than this, such as `get`, does not say who uses a changed guard."""
_MAY_GUARD = re.compile(
    r"(?i)user|auth|perm|token|session|role|admin|login|csrf|api.key|scope|signature|depends|_required|abort|40[13]"
    r"|forbidden|denied"
)
_CHOOSES = re.compile(r"(?i)permission|decorators|depends|security|_required|role|scope")
"""Searches that come before reading. No guard is known by them."""


def changed_routes(
    change: Change, engines: tuple[Engine, Engine], reviewable: Callable[[str], bool], targets: Collection[str]
) -> RouteChanges:
    old_paths = {file.path: file.old_path for file in change.files if file.path in targets}
    sides = Sides(*engines, {old: new for new, old in old_paths.items() if old and old != new})
    if change.whole_tree:
        before, after = list[Route](), list(sides.head.fact(Routes).all())
    else:
        before, after = _Search(sides, old_paths).routes()
    pairs = [(old, new) for old, new in paired(before, after) if reviewable(_home(new or old))]
    return RouteChanges(sides, [_with_guards(sides, old, new) for old, new in pairs])


def _with_guards(sides: Sides, old: Route | None, new: Route | None) -> RouteChange:
    """Ties to an owner take long to find, so they are left out for a route whose code and other guards are the same."""
    change = RouteChange(old and sides.base.fact(Guards).access(old), new and sides.head.fact(Guards).access(new))
    is_required = any("owner" in it.guards for it in sides.head.knowledge.access.required)
    if old and new and not change.kind and not is_required and _code_of(old) == _code_of(new):
        return change
    engines = (sides.base, sides.head)
    return RouteChange(
        *(it and engine.fact(Ownership).with_ties(it) for engine, it in zip(engines, change, strict=True))
    )


def _code_of(route: Route) -> str:
    definition = route.function or route.view
    return _text(definition) if definition else ""


def _home(route: Route | None) -> str:
    assert route
    return (route.view or route.function or route.place).module.path


class _Search:
    def __init__(self, sides: Sides, old_paths: dict[str, str | None]) -> None:
        self._sides = sides
        self._old_paths = old_paths
        self._catalogue = catalogue_of(sides.head.knowledge)
        self._views: dict[tuple[Definition | None, Definition | None], None] = {}
        self._seen: set[str] = set()
        self._is_site_wide = False

    def routes(self) -> tuple[list[Route], list[Route]]:
        base, head = self._sides.base.fact(Routes), self._sides.head.fact(Routes)
        names = {name for path in sorted(self._old_paths) for name in self._changed_in(path)}
        for _ in range(_MOST_ROUNDS):
            names, self._seen = names - self._seen, self._seen | names
            if not names or self._is_site_wide:
                break
            names = {name for user in self._users(names) for name in self._reach(self._sides.at_base(user), user)}
        before, after = (list(base.all()), list(head.all())) if self._is_site_wide else ([], [])
        for old, new in self._views:
            was, now = list(base.of(old)) if old else [], list(head.of(new)) if new else []
            if isinstance(old, Function) and isinstance(new, Function):
                was, now = was or _kept(self._sides.base, now, old), now or _kept(self._sides.head, was, new)
            before += was
            after += now
        return _distinct(before), _distinct(after)

    def _changed_in(self, path: str) -> Iterator[str]:
        """Note the views that a file's change touches, and give the names of the guards that it changes."""
        sides, old_path = self._sides, self._old_paths[path]
        old, new = sides.base.project.module(old_path), sides.head.project.module(path)
        before, after = Units(old) if old else None, Units(new) if new else None
        for key in differing(before, after, moved=old_path != path):
            was, now = (units.by_key.get(key) if units else None for units in (before, after))
            if key == MODULE_BODY:
                yield from self._rebound(before, after)
            elif not isinstance(was, Module) and not isinstance(now, Module):
                yield from self._reach(was, now, is_edited=True)
        for at_base, view in rerouted(sides.base.fact(Routes), sides.head.fact(Routes), old_path, path):
            self._views[(view, sides.at_head(view)) if at_base else (sides.at_base(view), view)] = None
        if old and any(it.fact(Settings).may_be_touched_by(path) for it in sides[:2] if isinstance(it, Engine)):
            was_set, now_set = (_choice_of_guards(it, self._catalogue.settings) for it in (sides.base, sides.head))
            self._is_site_wide |= was_set != now_set

    def _rebound(self, before: Units | None, after: Units | None) -> Iterator[str]:
        if before and after:
            scopes = [self._sides.head.project.scope(it.module.tree).bindings for it in (before, after)]
            for name, _ in rebound(before, after, MODULE_BODY):
                old, new = (scope.get(name, ()) for scope in scopes)
                if old and new and isinstance(old[-1], Import) and isinstance(new[-1], Import):
                    for key in after.mentioning([name]):
                        if not isinstance(user := after.by_key[key], Module):
                            yield from self._reach(self._sides.at_base(user), user)
                elif old and new and any(_makes_a_guard(it[-1]) for it in (old, new)):
                    yield name
            self._is_site_wide |= len({(*self._registrations(it.texts[MODULE_BODY]),) for it in (before, after)}) > 1

    def _registrations(self, text: str) -> list[str]:
        """The lines that register a hook or middleware."""
        rows, lines = text.split("\n"), {line for word in self._catalogue.hooks for line in lines_with(text, word)}
        return sorted(rows[line - 1].strip() for line in lines if "import " not in rows[line - 1])

    def _reach(self, old: Definition | None, new: Definition | None, is_edited: bool = False) -> Iterator[str]:
        """Note a definition's routes. If it may guard others differently, give the names by which they use it."""
        either, (base, head, _) = new or old, self._sides
        assert either
        has_routes = bool((old and base.fact(Routes).of(old)) or (new and head.fact(Routes).of(new)))
        if has_routes:
            self._views[old, new] = None
        for function in _inside(old):
            self._views[function, self._sides.at_head(function)] = None
        for function in _inside(new):
            self._views[self._sides.at_base(function), function] = None
        if isinstance(either, Class):
            if old and new and not head.fact(Models).orm_of(either) and (not is_edited or _header(old) != _header(new)):
                self._note_class(either, is_at_head=True)
                self._is_site_wide |= self._is_a_hook(either)
                yield either.name
            return
        functions = [it if isinstance(it, Function) else None for it in (old, new)]
        is_a_hook = not has_routes and any(it and self._is_a_hook(it) for it in (old, new))
        if has_routes or not (is_a_hook or any(it and _MAY_GUARD.search(_text(it)) for it in (old, new))):
            return
        owner = either.owner
        if not (old or is_a_hook or (owner and self._sides.at_base(owner) and _may_override(head, either, owner))):
            return  # The users of a new definition are in the change already, so they need no search.
        if _outline(base, functions[0]) == _outline(head, functions[1]):
            self._is_site_wide |= is_a_hook and self._registered(old) != self._registered(new)
            return
        self._is_site_wide |= is_a_hook
        if owner and not head.fact(Models).orm_of(owner):
            self._note_class(owner, is_at_head=new is not None)
            yield owner.name
        if old and not owner:
            yield either.name

    def _registered(self, definition: Definition | None) -> list[str]:
        return self._registrations(_text(definition)) if definition else []

    def _note_class(self, class_: Class, is_at_head: bool) -> None:
        sides = self._sides
        old, new = (sides.at_base(class_), class_) if is_at_head else (class_, sides.at_head(class_))
        self._views[old, new] = None
        for method in (it for it in new.module.functions if it.owner is new) if new else ():
            if method.node.decorator_list:
                self._views[sides.at_base(method), method] = None

    def _is_a_hook(self, definition: Definition) -> bool:
        owner = definition.owner if isinstance(definition, Function) else None
        text = _text(owner or definition)
        return any(any(lines_with(text, word)) for word in self._catalogue.hooks)

    def _users(self, names: Collection[str]) -> Iterator[Definition]:
        project, table = self._sides.head.project, self._sides.head.fact(Routes)
        project.holders(*names)
        for name in sorted(names):
            paths = project.holders(name)
            for module in filter(None, map(project.module, paths if len(paths) <= _MOST_FILES else ())):
                units = Units(module)
                for key in units.mentioning([name]):
                    if not isinstance(unit := units.by_key[key], Module):
                        is_a_user = isinstance(unit, Function) or any(name in it for it in _header(unit))
                        yield from [unit] if unit.name != name and is_a_user else ()
                        continue
                    lines = set(lines_with(module.text, name))
                    for statement in module.tree.body:
                        is_there = any(statement.lineno <= it <= (statement.end_lineno or 0) for it in lines)
                        if is_there and isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr | ast.AugAssign):
                            is_wiring = module.path in table.mounts.wiring_files() and _routes_in(
                                table, module, statement
                            )
                            self._is_site_wide |= bool(is_wiring) or self._is_a_registration(module, statement)
                            aliases = [it for it in bound_by(statement) if it not in self._seen and not is_wiring]
                            self._seen.update(aliases)
                            yield from self._users(aliases) if aliases else ()

    def _is_a_registration(self, module: Module, statement: ast.stmt) -> bool:
        text = "\n".join(module.lines[statement.lineno - 1 : statement.end_lineno])
        return any(any(lines_with(text, word)) for word in self._catalogue.hooks | self._catalogue.settings)


def _routes_in(table: Routes, module: Module, statement: ast.stmt) -> bool:
    """Whether a statement makes or mounts a router."""
    sites = (it for it in table.sites.in_module(module) if not isinstance(it.form, Declaration))
    return any(statement.lineno <= it.term.node.lineno <= (statement.end_lineno or 0) for it in sites)


def _may_override(engine: Engine, method: Function, owner: Class) -> bool:
    """Whether code that has not changed may call a new method."""
    project = engine.project
    bases = project.ancestors(owner)[1:]
    is_inherited = any(isinstance(base, Class) and project.own_member(base, method.name) for base in bases)
    return is_inherited or method.name.startswith("__") or bool(project.outside_bases(owner))


def _inside(definition: Definition | None) -> list[Function]:
    """The decorated functions in a function, as an application's factory has them."""
    functions = definition.module.functions if isinstance(definition, Function) else ()
    return [it for it in functions if it.parent is definition and it.node.decorator_list]


def _text(definition: Definition) -> str:
    node = definition.node
    first = min(it.lineno for it in (node, *node.decorator_list))
    return "\n".join(definition.module.lines[first - 1 : node.end_lineno])


def _makes_a_guard(binding: ast.stmt | Import) -> bool:
    value = getattr(binding, "value", None)
    is_made = isinstance(value, ast.Call | ast.Subscript | ast.List | ast.Tuple | ast.Name | ast.BinOp)
    return value is not None and is_made and _MAY_GUARD.search(ast.unparse(value)[:400]) is not None


def _choice_of_guards(engine: Engine, names: Iterable[str]) -> list[object]:
    values = [engine.fact(Settings).value(name, None) for name in sorted(names)]
    return [
        [it for key, it in each.items() if "PERMISSION" in str(key)] if isinstance(each, dict) else each
        for each in values
    ]


def _header(class_: Definition) -> list[str]:
    """A class's bases and decorators, and the attributes that may choose a guard."""
    node = class_.node
    own = [it for it in node.body if isinstance(it, ast.Assign | ast.AnnAssign) and _CHOOSES.search(ast.unparse(it))]
    return list(map(ast.dump, (*getattr(node, "bases", ()), *node.decorator_list, *own)))


def _outline(engine: Engine, definition: Function | None) -> Hashable:
    """What a function asks of the principal, in a form that compares between the sides."""
    if definition is None:
        return None
    prefix = f"{definition.qualname}."
    functions = [definition, *(it for it in definition.module.functions if it.qualname.startswith(prefix))]
    decorators = (node for it in functions for node in it.node.decorator_list)
    found: list[Hashable] = [ast.dump(node) for node in decorators if _MAY_GUARD.search(ast.unparse(node))]
    for function in functions:
        paths, result = calls.run_alone(reading := Reading(engine), function, "handler")
        shown = [{it.clause for it in paths.refusals}, reading.tested, result.when(True), result.when(False)]
        found += [(position, asked) for position, it in enumerate(shown) if (asked := frozenset(filter(asks_who, it)))]
    if _CHOOSES.search(definition.name) or (found and len(functions) > 1):
        # `get_permissions` only chooses, and a decorator may refuse with any answer.
        nodes = [it for it in ast.walk(definition.node) if isinstance(it, ast.If | ast.Return)]
        found += [ast.dump(getattr(it, "test", it)) for it in nodes]
    return tuple(found) or None


def _kept(engine: Engine, routes: list[Route], function: Function) -> list[Route]:
    """A view that only its decorator showed to be one is still one without it, unless it has become a helper."""
    if any(route.layers or route.view for route in routes) or not routes:
        return []
    is_called = any(it.call for it in engine.project.index.callers(function).references)
    return (
        []
        if is_called
        else [
            route._replace(function=function, place=route.place._replace(module=function.module, node=function.node))
            for route in routes
        ]
    )


def _distinct(routes: Iterable[Route]) -> list[Route]:
    return list({(it.pattern, it.methods, it.handler, it.layers): it for it in routes}.values())
