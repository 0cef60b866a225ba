"""What a call means to access control: it may refuse, wrap a view, or give the principal."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from review_agent.python.facts.guards import names, team
from review_agent.python.facts.guards.demands import (
    ALWAYS,
    NEVER,
    SAFE_METHODS,
    Demand,
    Demands,
    Refusal,
    asks_who,
    by_method,
    either,
    only,
)
from review_agent.python.facts.guards.meanings import (
    CREDENTIAL,
    INPUT,
    NOTHING,
    PRINCIPAL,
    REQUEST,
    SERVED,
    VIEW,
    Closure,
    Instance,
    Meaning,
    answer_for,
    permission,
    strongest,
    unseen_result,
)
from review_agent.python.facts.guards.paths import Mode, Paths, parameters_of
from review_agent.python.facts.guards.protections import Protection
from review_agent.python.facts.guards.vocabulary import kind_by_name, names_a_credential, names_a_privilege, words
from review_agent.python.facts.routes.catalogue import short
from review_agent.python.syntax.module import Class, Function, FunctionNode
from review_agent.python.syntax.scope import dotted, last_name

if TYPE_CHECKING:
    from review_agent.python.facts.guards.reading import Reading

Options = dict[str, Meaning]
_DEEPEST = 9
_SHORT_FUNCTION = 4
_QUESTION = 12
"""The length up to which a function without parameters, such as `is_admin()`, is followed."""
_SIGNS = frozenset(
    {"request", "session", "g", "current_user", "abort", "get_jwt_identity", "get_jwt", "verify_jwt_in_request"}
)
"""A long function that is given nothing of the request's is followed only if it has one of these names."""
_WITH_A_GLOBAL_REQUEST = ("flask", "quart", "bottle", "cherrypy")
_SAME_TRUTH = frozenset({"bool", "any", "all", "str", "int", "set", "list", "tuple", "dict", "cast"})
_ONLY_OF_A_USER = frozenset({"is_authenticated", "is_anonymous", "is_staff", "is_superuser", "is_admin", "has_perm"})
_STATUS = ("status", "status_code", "code")


def evaluate(paths: Paths, node: ast.Call) -> Meaning:
    func, receiver = node.func, NOTHING
    if isinstance(func, ast.Attribute) and isinstance(func.value, ast.Call) and dotted(func.value.func) == "super":
        callee = _inherited(paths, func)
    elif isinstance(func, ast.Attribute):
        receiver = paths.eval(func.value)
        is_data = receiver.role not in ("", "view") or receiver.target is None
        callee = NOTHING if is_data else names.attribute(paths, receiver, func.attr, func)
    else:
        callee = paths.eval(func)
    given: list[Meaning] = []
    for argument in node.args:
        value = paths.eval(argument)
        given += value.items if isinstance(argument, ast.Starred) and not value.role else [value]
    options = {it.arg or "**": paths.eval(it.value) for it in node.keywords}
    is_a_mapping = receiver.role in ("session", "headers") or (
        receiver.role == "input" and given and given[0].spelling()
    )
    if is_a_mapping and given and not given[0].target and last_name(func) == "get":
        return names.item(receiver, given[0])
    if receiver.role == "method":
        return receiver
    if last_name(func) == "append" and isinstance(func, ast.Attribute) and isinstance(func.value, ast.Name):
        paths.assign(func.value, receiver._replace(items=(*receiver.items, *given)))
    if isinstance(callee.target, Closure):
        _pass_its_decorators(paths, node, callee.target, given)
    if callee.target or callee.role in ("view", "principal"):
        return call(paths, node, callee, given, options)
    return _unseen(paths, node, receiver if callee.role != "input" else INPUT, given, options)


def _pass_its_decorators(paths: Paths, node: ast.Call, callee: Closure, given: Sequence[Meaning]) -> None:
    """A view may leave its work to another function that has the guard."""
    function, reading = callee.function, paths.reading
    if paths.mode != "handler" or not function or function.node is not callee.node or function.owner or function.parent:
        return
    for decorator in function.node.decorator_list:
        scope = reading.at(function.module)
        wrapped = call(scope, decorator, scope.eval(decorator), [VIEW], {})
        call(scope, decorator, wrapped, given, {"**": INPUT}, "wrapper")
        paths.refusals += paths.here(scope.refusals)


def _inherited(paths: Paths, func: ast.Attribute) -> Meaning:
    function = paths.function
    own = paths.variables.get(function.parameters[0], NOTHING) if function and function.parameters else NOTHING
    if not function or not isinstance(own.target, Class | Instance):
        return NOTHING
    if paths.mode == "wrapper" and func.attr == function.name:
        return Meaning("view")  # `super().dispatch(...)`. The next class is asked on its own.
    return names.member(paths, own, func.attr, func, function.owner)


def call(
    paths: Paths, node: ast.expr, callee: Meaning, given: Sequence[Meaning], options: Options, mode: Mode | None = None
) -> Meaning:
    target = callee.target
    if team.note_call(paths, callee):
        if isinstance(target, Closure):
            _follow(paths, node, target, given, options, mode)  # It may refuse as well.
        return PRINCIPAL
    if isinstance(target, Closure) or callee.role == "view":
        paths.refusals += paths.here(callee.refusals)
    if callee.role == "view":
        paths.has_served = True
        return SERVED
    if isinstance(target, Closure):
        return _follow(paths, node, target, given, options, mode)
    if isinstance(target, Class):
        return _construct(paths, node, callee, given, options)
    if isinstance(target, Instance):
        method = names.member(paths, callee, "__call__", node)
        return call(paths, node, method, given, options, mode) if isinstance(method.target, Closure) else NOTHING
    if isinstance(target, str):
        return _of_library(paths, node, callee, given, options)
    return callee if callee.role == "principal" else NOTHING


def _holds_a_view(value: Meaning, depth: int = 3) -> bool:
    target = value.target
    inside = [it for _, it in target.captured] if isinstance(target, Closure) else []
    inside += target.fields.values() if isinstance(target, Instance) else ()
    return value.role == "view" or (depth > 0 and any(_holds_a_view(it, depth - 1) for it in inside))


def _follow(
    paths: Paths, node: ast.expr, closure: Closure, given: Sequence[Meaning], options: Options, mode: Mode | None
) -> Meaning:
    reading, function = paths.reading, closure.function
    values = [*given, *options.values(), *filter(None, [closure.receiver])]
    is_promising = mode is not None or _may_matter(reading, closure, values)
    if not is_promising or closure.node in reading.running or len(reading.running) > _DEEPEST:
        return _unseen(paths, node, NOTHING, given, options)
    serves = paths.mode == "wrapper" and any(map(_holds_a_view, [Meaning(target=closure), *values]))
    serves = serves and not (function and function.node is closure.node and _makes_a_function(function))
    inner = Paths(
        reading, closure.module, function, dict(closure.captured), mode or ("wrapper" if serves else "helper")
    )
    reading.running.append(closure.node)
    if function and function.parent is None:
        reading.followed[function] = None
    for name, value in parameters_of(closure, given, options).items():
        inner.variables[name] = value or _default(inner, closure, name, options)
    result = inner.run(closure.node)
    reading.running.pop()
    paths.refusals += paths.here(inner.refusals)
    if result is None:
        if inner.mode == "helper" and not _is_abstract(closure):
            paths.demand(NEVER, node, is_denial=inner.has_denied)
            paths.is_stopped = True
        return NOTHING
    paths.has_served |= result.role == "served"
    if any(it.is_personal for it in (*given, *options.values())) and _says_nothing(result):
        return unseen_result(last_name(node), NOTHING, [*given, *options.values()])
    return result if result.target else result._replace(refusals=paths.here(result.refusals))


def _may_matter(reading: Reading, closure: Closure, values: Sequence[Meaning]) -> bool:
    function = closure.function
    if function is None or closure.captured or function.length <= _SHORT_FUNCTION or _makes_a_function(function):
        return True
    if any(it.role not in ("", "input") or isinstance(it.target, Closure) for it in values):
        return True
    made = closure.receiver.target if closure.receiver else None
    if isinstance(made, Instance) and (made.is_view or any(it.role or it.items for it in made.fields.values())):
        return True
    has_globals = any(it.startswith(_WITH_A_GLOBAL_REQUEST) for it in reading.project.libraries_of(closure.module))
    return (has_globals and function.mentions(_SIGNS)) or (not function.parameters and function.length <= _QUESTION)


def _says_nothing(result: Meaning) -> bool:
    """Whether the principal was lost on the way to a result, as when it is copied field by field."""
    if isinstance(result.target, Instance):
        return not any(it.is_personal for it in result.target.fields.values())
    is_plain = not (result.role or result.target or result.answer or result.refusals or result.constant is True)
    return is_plain and not any(map(asks_who, result.when(True) | result.when(False)))


def _is_abstract(closure: Closure) -> bool:
    return any(isinstance(it, ast.Name) and it.id == "NotImplementedError" for it in ast.walk(closure.node))


def _makes_a_function(function: Function) -> bool:
    return any(isinstance(it, FunctionNode) for it in function.node.body)


def _default(paths: Paths, closure: Closure, name: str, options: Options) -> Meaning:
    function = closure.function if closure.function and closure.function.node is closure.node else None
    if function and name in function.defaults and "**" not in options:
        return paths.reading.at(closure.module, function.parent).eval(function.defaults[name])
    return REQUEST if name == "request" else INPUT if "**" in options else NOTHING


def _construct(paths: Paths, node: ast.expr, class_: Meaning, given: Sequence[Meaning], options: Options) -> Meaning:
    assert isinstance(class_.target, Class)
    if answer := _status(given, options).answer or class_.answer:
        return Meaning(answer=answer)
    made = Meaning(target=Instance(class_.target), text=class_.text)
    start = names.member(paths, made, "__init__", node)
    if isinstance(start.target, Closure):
        call(paths, node, start, given, options)
    elif any(it.is_personal for it in (*given, *options.values())):
        return unseen_result(class_.text, NOTHING, [*given, *options.values()])
    return made._replace(items=tuple(given), options=tuple(options.items()))


def _status(given: Sequence[Meaning], options: Options) -> Meaning:
    found = [answer_for(it.constant) for it in (*(options.get(it, NOTHING) for it in _STATUS), *given[:2])]
    return next((it for it in found if it.answer), NOTHING)


def _of_library(paths: Paths, node: ast.expr, callee: Meaning, given: Sequence[Meaning], options: Options) -> Meaning:
    catalogue, name = paths.reading.catalogue, str(callee.target)
    key, last = short(name), name.rpartition(".")[2]
    wrapped = next((it for it in given[:1] if it.role == "view" or isinstance(it.target, Closure)), None)
    configured = callee._replace(items=tuple(given), options=tuple(options.items()))
    if key in catalogue.injectors:
        return configured if given or options or not callee.items else injected(paths, node, callee)
    if protection := catalogue.known.get(key):
        is_being_configured = protection.kind == "test" and not callee.items and not callee.options
        if protection.is_call:
            demands = demands_of(paths, node, configured, protection)
            paths.refusals += paths.here([Refusal(clause) for clause in demands])
            return CREDENTIAL if protection.is_token else NOTHING
        if wrapped is None or is_being_configured:
            return configured
        callee = callee if callee.items or callee.options else configured._replace(items=tuple(given[1:]))
        return _guarded(wrapped, demands_of(paths, node, callee, protection))
    if key in catalogue.transparent:
        return given[0] if given else options.get("decorator", NOTHING)
    if last in ("wraps", "update_wrapper", "available_attrs"):
        return given[0] if last == "update_wrapper" and given else Meaning(target="functools.wrapper")
    if wrapped and (_holds_a_view(wrapped) or name == "functools.wrapper"):
        return _guarded(wrapped, assumed(paths.reading, callee))
    if key in catalogue.aborts or name == "builtins.abort":
        paths.demand(NEVER, node, _status(given, options).answer == "denial")
        paths.is_stopped = True
        return NOTHING
    if answer := _status(given, options).answer or callee.answer:
        return Meaning(answer=answer)
    if name.startswith("builtins.") and (found := _built_in(paths, node, last, given)):
        return found
    result = _unseen(paths, node, NOTHING, given, options)
    return result if result.role else configured


def _guarded(view: Meaning, demands: Demands) -> Meaning:
    return view._replace(refusals=(*map(Refusal, sorted(demands, key=sorted)), *view.refusals))


def _built_in(paths: Paths, node: ast.expr, name: str, given: Sequence[Meaning]) -> Meaning | None:
    if name == "getattr" and len(given) > 1 and isinstance(given[1].constant, str):
        return names.attribute(paths, given[0], given[1].constant, node)
    if name in ("isinstance", "hasattr", "callable", "len", "type"):
        return NOTHING
    if name in _SAME_TRUTH and given:
        value = given[-1] if name == "cast" else given[0]
        return strongest(value.items) if name in ("any", "all") and value.items else value
    return None


def _unseen(paths: Paths, node: ast.expr, receiver: Meaning, given: Sequence[Meaning], options: Options) -> Meaning:
    reading, name, values = paths.reading, last_name(node), [*given, *options.values()]
    if view := next(
        (it for it in given if it.role == "view" or (isinstance(it.target, Closure) and _holds_a_view(it))), None
    ):
        return _guarded(view, assumed(reading, Meaning(target=f"unseen.{name}")))
    if answer := _status((), options).answer:
        return Meaning(answer=answer)
    if any(it.role == "request" for it in values) and (kind_by_name(name) or {"get", "user"} == words(name)):
        values = [CREDENTIAL, *values]  # `backend.authenticate(request)`
    result = unseen_result(name, receiver, values)
    is_a_question = receiver.is_identity and bool(given) and name != "get"  # `user.outranks(group)`
    if is_a_question or any(it.is_personal or it.role in ("request", "headers") for it in values):
        reading.unseen.add(name)
    if name in reading.catalogue.lookups and result.role == "tie":
        paths.demand(result.when(True), node, is_denial=False)
    return result


def demands_of(paths: Paths, node: ast.expr, applied: Meaning, protection: Protection) -> Demands:
    """What a library's guard asks for, given its arguments."""
    if applied.option("optional").constant is True or applied.option("auto_error").constant is False:
        return ALWAYS
    if protection.kind == "test":
        test = applied.items[0] if applied.items else applied.option("test_func")
        shown = call(paths.reading.at(paths.module), node, test, [PRINCIPAL], {}).when(True)
        is_understood = any(demand.kind != "other" for clause in shown for demand in clause)
        return shown if is_understood else only(Demand("permission", test.text, is_assumed=True))
    if protection.kind in ("public", "csrf-exempt"):
        return ALWAYS
    roles = [it for key, it in applied.options if names_a_privilege(key) and it.constant is not False]
    spelt = ", ".join(filter(None, (it.spelling() for it in (*applied.items[:1], *roles))))
    if applied.option("superuser").constant is True:
        demand = permission("is_superuser", protection.is_token)
    elif roles or (protection.kind == "permission" and spelt != "authenticated"):
        demand = Demand("permission", protection.demand or spelt, protection.is_token)
    else:
        demand = Demand("login" if protection.kind == "permission" else protection.kind, "", protection.is_token)
    return either(only(demand), by_method(SAFE_METHODS)) if protection.spares_reading else only(demand)


def assumed(reading: Reading, applied: Meaning) -> Demands:
    """What something from an unknown package asks for. Its name is all there is to go by."""
    if short(str(applied.target)) in reading.catalogue.inert:
        return ALWAYS
    package, _, name = short(str(applied.target)).partition(".")
    kind = "" if package in reading.catalogue.packages - {"django", "rest_framework"} else kind_by_name(name)
    if kind == "permission":
        return only(Demand("permission", f"{name}({Meaning(items=applied.items).spelling()})", is_assumed=True))
    return only(Demand("login", is_assumed=True)) if kind else ALWAYS


def injected(paths: Paths, node: ast.expr, marker: Meaning) -> Meaning:
    """The result of a dependency, as `Depends(current_user)` gives it."""
    reading = paths.reading
    dependency = marker.items[0] if marker.items else marker.option("dependency")
    target = dependency.target
    if scopes := marker.option("scopes").spelling():
        paths.refusals += paths.here([Refusal(frozenset({Demand("permission", f"scope {scopes}", True)}))])
    if isinstance(target, str):
        protection = reading.catalogue.known.get(short(target))
        demands = demands_of(paths, node, dependency, protection) if protection else assumed(reading, dependency)
        paths.refusals += paths.here([Refusal(clause) for clause in demands])
        return PRINCIPAL if team.note_call(paths, dependency) else CREDENTIAL if protection or demands else NOTHING
    if isinstance(target, Instance):
        dependency = names.member(paths, dependency, "__call__", node)
    start = reading.project.class_member(target, "__init__") if isinstance(target, Class) else dependency.target
    function = start.function if isinstance(start, Closure) else start
    if not isinstance(function, Function) or function.node in reading.running or len(reading.running) > _DEEPEST:
        return NOTHING
    scope = reading.at(function.module, function.parent)
    scope.variables.update(start.captured if isinstance(start, Closure) else ())
    reading.running.append(function.node)
    options = {name: supplied(scope, function, name) for name in function.parameters if name not in ("self", "cls")}
    reading.running.pop()
    paths.refusals += paths.here(scope.refusals)
    return call(paths, node, dependency, [], options, "helper")


def marker_of(scope: Paths, function: Function, name: str) -> tuple[ast.expr, Meaning] | None:
    """The `Depends(...)` in a parameter's default or hint."""
    argument = next(it for it in ast.walk(function.node.args) if isinstance(it, ast.arg) and it.arg == name)
    for node in filter(None, (function.defaults.get(name), argument.annotation)):
        value = scope.eval(node)
        if isinstance(value.target, str) and short(value.target) in scope.reading.catalogue.injectors:
            is_bare = not value.items and not value.option("dependency").target and argument.annotation
            hint = argument.annotation
            hint = hint.slice.elts[0] if isinstance(hint, ast.Subscript) and isinstance(hint.slice, ast.Tuple) else hint
            return node, value._replace(items=(scope.eval(hint),)) if is_bare and hint else value
    return None


def supplied(scope: Paths, function: Function, name: str) -> Meaning:
    """What a framework gives a parameter of a handler or a dependency."""
    if found := marker_of(scope, function, name):
        return injected(scope, *found)
    argument = next(it for it in ast.walk(function.node.args) if isinstance(it, ast.arg) and it.arg == name)
    if name in ("request", "req", "websocket") or last_name(argument.annotation or argument).endswith("Request"):
        return REQUEST
    return CREDENTIAL if names_a_credential(name) and "password" not in name else INPUT


def run_alone(reading: Reading, function: Function, mode: Mode = "helper") -> tuple[Paths, Meaning]:
    """Run a function as its framework would, outside any route."""
    scope = reading.at(function.module, function.parent)
    own = Meaning(target=Instance(function.owner, is_view=True)) if function.owner else None
    receiver = own if function.parameters[:1] in (["self"], ["cls"]) else None
    options = {name: supplied(scope, function, name) for name in function.parameters[bool(receiver) :]}
    asked = _asked_about_rights(function)
    options |= {name: PRINCIPAL for name in options if ("user" in name or name in asked) and options[name] is INPUT}
    closure = Closure(function.module, function.node, function, (), receiver)
    return scope, call(scope, name_of(function), Meaning(target=closure), [], options, mode)


def _asked_about_rights(function: Function) -> set[str]:
    """`who` in `who.is_staff`, which only a user has."""
    reads = (it for it in ast.walk(function.node) if isinstance(it, ast.Attribute))
    return {dotted(it.value) for it in reads if it.attr in _ONLY_OF_A_USER}


def name_of(function: Function) -> ast.expr:
    """Stands for a call that a framework makes."""
    return ast.copy_location(ast.Name(function.name), function.node)
