from __future__ import annotations

from collections.abc import Iterator

from review_agent.rule import Detection, Severity, Site
from review_agent.rule.policy import (
    Access,
    AccessPolicy,
    PolicyRule,
    Project,
    Requirement,
    RouteChange,
    RouteChanges,
    identity,
    passes,
)

_SATISFIED_BY = {
    "login": ("login", "permission", "owner"),
    "permission": ("permission",),
    "owner": ("owner",),
    "csrf": ("csrf",),
}
_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_SETTINGS = """
    [[access.require]]
    routes = ["/admin/*"]
    guard = "flask_login.fresh_login_required"
"""


def _example(decorator: str, mark: str = "") -> dict[str, str]:
    view = f"""
        from flask import Flask
        from flask_login import {decorator}

        app = Flask(__name__)

        @app.post("/admin/reindex"){mark}
        @{decorator}
        def reindex():
            return "started"
    """
    return {"base/.review-agent.toml": _SETTINGS, "app.py": view}


class RequiredGuard(PolicyRule):
    """The team has decided what must protect these routes, and this one can be reached without it.

    The rule speaks only where the settings have `[[access.require]]`. It reports a route that is new, that loses the
    guard, that moves under the pattern, or whose guards change and still lack it.
    """

    id = "required-guard"
    category = "security"
    severity = Severity.HIGH
    cwe = (862,)
    summary = "A route lacks a guard that the team's settings require"
    advice = (
        "Put the guard on the route or on its router. If the route is meant to be open, list it in `access.public`."
    )
    fires = (_example("login_required", "  # fires"),)
    silent = (_example("fresh_login_required"),)

    def check(self, changes: RouteChanges, policy: AccessPolicy) -> Iterator[Detection]:
        for change in changes.routes:
            for requirement in policy.required:
                if change.after and _is_new(changes, change, requirement):
                    yield self._detection(change.after, requirement)

    def _detection(self, access: Access, requirement: Requirement) -> Detection:
        route = access.route
        selector = next(it for it in requirement.routes if it.touches(route.pattern, route.methods, route.handler))
        wanted = " or ".join(f"a {it} guard" if it in _SATISFIED_BY else f"`{it}`" for it in requirement.guards)
        address = f"{','.join(route.methods)} {route.pattern}".strip()
        message = f"`{address}` lacks {wanted}, which the settings require of `{selector.text}`"
        partial = next((it for it in access.guards if _is_of_a_kind(it.kind, requirement)), None)
        doubt = f"`{partial.name}` guards it, but lets some requests through." if partial else ""
        return Detection(self.id, self.severity, _site(access, requirement), message, doubt=doubt)


def _is_new(changes: RouteChanges, change: RouteChange, requirement: Requirement) -> bool:
    before, after = change
    if after is None or not _breaks(changes.sides.head.project, after, requirement):
        return False
    if before is None or not _breaks(changes.sides.base.project, before, requirement):
        return True
    return set(map(identity, before.guards)) != set(map(identity, after.guards))


def _breaks(project: Project, access: Access, requirement: Requirement) -> bool:
    route = access.route
    if access.is_public or not any(
        it.touches(route.pattern, route.methods, route.handler) for it in requirement.routes
    ):
        return False
    if "csrf" in requirement.guards and route.methods and _SAFE_METHODS.issuperset(route.methods):
        return False
    has_the_kind = any(_is_of_a_kind(it.kind, requirement) and not it.is_conditional for it in access.guards)
    return not has_the_kind and not any(passes(project, access, name) for name in requirement.guards)


def _is_of_a_kind(kind: str, requirement: Requirement) -> bool:
    return any(kind in _SATISFIED_BY.get(wanted, ()) for wanted in requirement.guards)


def _site(access: Access, requirement: Requirement) -> Site:
    """Where the guard belongs, so that all the methods of a view class make one finding."""
    route = access.route
    is_decorated = route.function and route.place.node in route.function.node.decorator_list
    view = None if is_decorated else route.view or route.function
    module, node = (view.module, view.node) if view else (route.place.module, route.place.node)
    owner = view or route.function
    code = " ".join(requirement.guards)
    return Site(
        module.path, node.lineno, node.lineno, node.col_offset, 0, owner.qualname if owner else route.pattern, code
    )
