"""Read `[access]`: the guards that routes must have, the routes that need none, and a team's own guards."""

from __future__ import annotations

from typing import get_args

from review_agent.core.policy import AccessPolicy, Marker, Requirement, RouteSelector, TeamGuard
from review_agent.core.routes import GuardKind
from review_agent.settings.table import Table, suggestion

_KINDS: tuple[GuardKind, ...] = get_args(GuardKind)
_MARKERS: tuple[Marker, ...] = get_args(Marker)
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "WEBSOCKET")
_FORMS = "Write a pattern such as '/admin/*' or 'GET /docs/*', or a handler such as 'shop.views.sign_up'."


def read_access(table: Table) -> AccessPolicy:
    table.only("require", "public", "guards", "principals")
    return AccessPolicy(
        tuple(map(_requirement, table.tables("require"))),
        _selectors(table, "public"),
        tuple(map(_guard, table.tables("guards"))),
        tuple(table.qualified("principals", name) for name in table.texts("principals")),
    )


def _requirement(table: Table) -> Requirement:
    routes = _selectors(table.only("routes", "guard"), "routes")
    if not routes:
        table.fail("routes", 'is missing. List the routes that need the guard, such as ["/admin/*"].')
    guards = table.texts("guard") if isinstance(table.values.get("guard"), list) else (table.text("guard"),)
    if not guards:
        table.fail("guard", "is empty. Name a guard.")
    for name in guards:
        if "." not in name and name not in _KINDS:
            forms = f"Give the guard's name with its module, or a kind: {', '.join(_KINDS)}."
            table.fail("guard", f"cannot be '{name}'. {forms}")
    return Requirement(routes, tuple(it if it in _KINDS else table.qualified("guard", it) for it in guards))


def _guard(table: Table) -> TeamGuard:
    kinds: tuple[GuardKind | Marker, ...] = (*_KINDS, *_MARKERS)
    return TeamGuard(table.only("name", "kind").qualified("name", table.text("name")), table.choice("kind", kinds))


def _selectors(table: Table, key: str) -> tuple[RouteSelector, ...]:
    return tuple(_selector(table, key, text.strip()) for text in table.texts(key))


def _selector(table: Table, key: str, text: str) -> RouteSelector:
    lead, slash, path = text.partition("/")
    if not slash:
        lead, _, target = text.rpartition(" ")
        is_valid = "." in target and all(map(str.isidentifier, target.split(".")))
    else:
        target, is_valid = slash + path, not lead or lead.endswith(" ")
    if not is_valid:
        table.fail(key, f"cannot hold '{text}'. {_FORMS}")
    methods = frozenset(lead.replace(",", " ").upper().split())
    for method in sorted(methods - {*_METHODS, "ANY"}):
        help_ = suggestion(method, map(str.lower, _METHODS), _FORMS)
        table.fail(key, f"cannot hold '{text}', since {method} is no method. {help_}")
    return RouteSelector(text, target, frozenset() if "ANY" in methods else methods)
