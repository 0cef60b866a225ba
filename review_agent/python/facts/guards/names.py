"""What a name, an attribute or an item means to access control."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from review_agent.python.facts.guards.demands import SAFE_METHODS
from review_agent.python.facts.guards.meanings import (
    CREDENTIAL,
    DENIAL,
    DIVERSION,
    INPUT,
    NOTHING,
    PRINCIPAL,
    REQUEST,
    Closure,
    Instance,
    Meaning,
    part,
    strongest,
)
from review_agent.python.facts.guards.paths import Paths
from review_agent.python.facts.guards.vocabulary import names_a_credential, only_identifies, words
from review_agent.python.facts.routes.catalogue import short
from review_agent.python.flow.principal import identifies, is_the_teams_principal
from review_agent.python.flow.values import NO_CONSTANT
from review_agent.python.index.project import Package, Symbol, Variable
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import Import, dotted, last_name

if TYPE_CHECKING:
    from review_agent.python.facts.guards.reading import Reading

_HEADERS = Meaning("headers")
_FROM_THE_CLIENT = "POST FILES body data files form json values path path_info url host scheme endpoint view_args"
_OF_A_REQUEST = {
    **dict.fromkeys(("user", "auth", "auser", "current_user", "authenticated_userid", "identity"), PRINCIPAL),
    **dict.fromkeys(("headers", "META", "cookies", "COOKIES", "args", "GET", "query_params"), _HEADERS),
    "authorization": CREDENTIAL,
    "session": Meaning("session"),
    "method": Meaning("method"),
    "state": Meaning(target="request.state"),
    "_request": REQUEST,
    **dict.fromkeys(_FROM_THE_CLIENT.split(), INPUT),
}


def variable(paths: Paths, node: ast.Name) -> Meaning:
    if (value := paths.variables.get(node.id)) is not None:
        return value
    project = paths.reading.project
    symbol = project.own_member(paths.owner, node.id) if paths.owner else None
    if symbol is None and paths.function and (local := _local(paths, paths.function, node)):
        return local
    symbol = symbol or project.lookup(paths.module, node.id)
    return of_symbol(paths.reading, symbol) if symbol else Meaning(target=f"builtins.{node.id}", text=node.id)


def _local(paths: Paths, function: Function, node: ast.Name) -> Meaning | None:
    """A name of a function around this one, which has not been run."""
    project = paths.reading.project
    scope: Function | None = function
    while scope:
        if bindings := project.scope(scope.node).bindings.get(node.id):
            is_a_value = not isinstance(bindings[-1], Import) and bindings[-1] not in scope.module.definitions
            if is_a_value and scope.node in paths.reading.running:
                return NOTHING
            return of_symbol(paths.reading, project.resolve(paths.module, node, scope))
        if node.id in scope.parameters:
            return NOTHING
        scope = scope.parent
    return None


def of_symbol(reading: Reading, symbol: Symbol | None) -> Meaning:
    if isinstance(symbol, str):
        return of_library(reading, symbol)
    if isinstance(symbol, Function):
        return Meaning(target=Closure(symbol.module, symbol.node, symbol), text=symbol.name)
    if isinstance(symbol, Variable):
        if is_the_teams_principal(reading.knowledge, symbol.module, symbol.name):
            return PRINCIPAL
        return reading.project.memo(
            ("meaning", symbol), lambda: _assigned(type(reading)(reading.engine), symbol), NOTHING
        )
    if isinstance(symbol, Class):
        return Meaning(
            target=symbol,
            text=symbol.name,
            answer=reading.project.memo(("answer", symbol), lambda: _as_an_answer(reading, symbol)).answer,
        )
    return Meaning(target=symbol)


def _as_an_answer(reading: Reading, class_: Class) -> Meaning:
    """A project's exception or response. Its base says what it is, or else its status, or else only its name."""
    bases = [of_library(reading, base) for base in reading.project.outside_bases(class_)]
    is_an_error = any(str(base.target).endswith(("Exception", "Error")) or base.answer for base in bases)
    numbers = {it.value for it in ast.walk(class_.node) if isinstance(it, ast.Constant)} if is_an_error else set()
    named = is_an_error and not words(class_.name).isdisjoint({"forbidden", "denied", "unauthorized", "permission"})
    if named or numbers & {401, 403} or any(base.answer == "denial" for base in bases):
        return DENIAL
    return DIVERSION if is_an_error else NOTHING


def _assigned(reading: Reading, symbol: Variable) -> Meaning:
    statement = symbol.statements[-1]
    node = getattr(statement, "value", None)
    if node is None or not isinstance(statement, ast.Assign | ast.AnnAssign):
        return Meaning(text=symbol.name)
    scope = reading.at(symbol.module, symbol.module.function_at(node.lineno), symbol.owner)
    value = scope.eval(node)
    for target in getattr(statement, "targets", ()):
        scope.assign(target, value)
    value = scope.variables.get(symbol.name, value)
    if value.role or value.target or value.items:
        return value
    # A switch may be set otherwise where the site is deployed.
    is_fixed = value.constant is not NO_CONSTANT and (symbol.owner or not isinstance(value.constant, bool | None))
    return value if is_fixed and len(symbol.statements) == 1 else Meaning(text=symbol.name)


def of_library(reading: Reading, name: str) -> Meaning:
    knowledge, catalogue = reading.knowledge, reading.catalogue
    name, last = knowledge.canonical(name), name.rpartition(".")[2]
    if name in knowledge.principals:
        return CREDENTIAL if "jwt" in name or "httpauth" in name else PRINCIPAL
    if name in knowledge.sessions:
        return Meaning("session")
    if last == "request" and name.endswith((".Request", ".request")):
        return REQUEST
    if last == "SAFE_METHODS":
        return Meaning(items=tuple(Meaning(constant=method) for method in sorted(SAFE_METHODS)))
    if status := _status_named(last):
        return Meaning(constant=status)
    answer = (
        DENIAL if short(name) in catalogue.denials else DIVERSION if short(name) in catalogue.diversions else NOTHING
    )
    return answer._replace(target=name, text=last)


def _status_named(name: str) -> int:
    digits = name.removeprefix("HTTP_")[:3] if name.startswith("HTTP_") else ""
    return int(digits) if digits.isdigit() else {"UNAUTHORIZED": 401, "FORBIDDEN": 403, "NOT_FOUND": 404}.get(name, 0)


def attribute(paths: Paths, holder: Meaning, name: str, node: ast.expr) -> Meaning:
    from review_agent.python.facts.guards.principals import kept_on

    reading, target = paths.reading, holder.target
    if (stored := paths.variables.get(dotted(node))) and stored.is_personal:
        return stored
    reading.reads_the_principal |= holder.role == "principal"
    if holder.role == "request":
        if name == "method" and reading.method:
            return Meaning(constant=reading.method)
        return _OF_A_REQUEST.get(name) or kept_on(reading.engine, "request", name) or INPUT
    if holder.role in ("method", "view"):
        return holder if holder.role == "method" else NOTHING
    if isinstance(target, str) and not holder.role:
        is_a_holder = target in reading.knowledge.holders or target == "request.state"
        kept = kept_on(reading.engine, target.rpartition(".")[2], name) if is_a_holder else None
        return kept or of_library(reading, f"{target}.{name}")
    if isinstance(target, Package):
        return of_symbol(reading, reading.project.member(target, name))
    if isinstance(target, Class | Instance):
        return member(paths, holder, name, node)
    return part(holder, name) if holder.role else Meaning(text=name)


def member(paths: Paths, holder: Meaning, name: str, node: ast.expr, after: Class | None = None) -> Meaning:
    from review_agent.python.facts.guards.calls import call

    reading, target = paths.reading, holder.target
    assert isinstance(target, Class | Instance)
    class_ = target if isinstance(target, Class) else target.class_
    if isinstance(target, Instance) and name in target.fields and not after:
        return target.fields[name]
    symbol = reading.project.class_member(class_, name, after)
    if isinstance(symbol, Function):
        decorators = [last_name(it) for it in symbol.node.decorator_list]
        is_bound = "staticmethod" not in decorators and (isinstance(target, Instance) or "classmethod" in decorators)
        method = Meaning(target=Closure(symbol.module, symbol.node, symbol, (), holder if is_bound else None))
        return call(paths, node, method, [], {}) if any(it.endswith("property") for it in decorators) else method
    if symbol:
        value = of_symbol(reading, symbol)
        if isinstance(value.target, str) and short(value.target) in reading.catalogue.injectors:
            return call(reading.at(paths.module), node, value, [], {})
        return value._replace(text=name, constant=NO_CONSTANT) if name.isupper() and not value.items else value
    if isinstance(target, Class):
        return Meaning(text=name)
    for base in reading.project.outside_bases(class_):
        inherited = of_library(reading, f"{base}.{name}")
        if inherited.role or inherited.answer or short(f"{base}.{name}") in reading.catalogue.known:
            return inherited
    return REQUEST if name == "request" else INPUT if target.is_view else Meaning(text=name)


def _is_a_class(value: Meaning) -> bool:
    name = value.target.rpartition(".")[2] if isinstance(value.target, str) else ""
    return isinstance(value.target, Class) or (name[:1].isupper() and not name.isupper())


def item(holder: Meaning, key: Meaning) -> Meaning:
    name = key.constant if isinstance(key.constant, str) else key.text
    if holder.role in ("session", "headers", "input") and not words(name).isdisjoint({"csrf", "xsrf", "csrftoken"}):
        return Meaning("nonce")
    if (holder.role, name) in (("session", "nonce"), ("input", "request")):
        return REQUEST if name == "request" else Meaning("nonce")
    if holder.role == "session" and key.role == "input":
        return Meaning("tie")  # `session[project_id]`: the session records which rows the caller may use.
    if holder.role == "session":
        return part(PRINCIPAL, "" if only_identifies(name) else name) if identifies(name) else NOTHING
    if holder.role == "headers":
        return CREDENTIAL if names_a_credential(name) else INPUT
    if isinstance(holder.target, str) and holder.target.endswith(".Annotated"):
        return key.items[-1] if key.items else NOTHING
    if not holder.role and not holder.items and _is_a_class(holder) and key.constant is NO_CONSTANT:
        return holder  # `Users[Account, int]` is still `Users`.
    if holder.items and not holder.target and isinstance(key.constant, int) and abs(key.constant) < len(holder.items):
        return holder.items[key.constant]
    if holder.role:
        return part(holder, key.constant if isinstance(key.constant, str) else "")
    return part(key, "") if key.role else strongest(holder.items) if not holder.target else NOTHING
