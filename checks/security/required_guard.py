from __future__ import annotations

from review_agent.rule import Access, Requirement, RoutePass, RouteRule, Severity, Site, described, identity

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


class RequiredGuard(RouteRule):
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

    def check(self, run: RoutePass) -> None:
        for requirement in run.requirements():
            for before, after in run.present():
                if not _breaks(run, after, requirement):
                    continue
                is_old = before and _breaks(run, before, requirement, at_base=True)
                if not (before and is_old and {*map(identity, before.guards)} == {*map(identity, after.guards)}):
                    _report(run, after, requirement)


def _breaks(run: RoutePass, access: Access, requirement: Requirement, at_base: bool = False) -> bool:
    route = access.route
    if access.is_public or not requirement.selector(route.pattern, route.methods, route.handler):
        return False
    if "csrf" in requirement.guards and route.methods and _SAFE_METHODS.issuperset(route.methods):
        return False
    has_the_kind = any(_is_of_a_kind(it.kind, requirement) and not it.is_conditional for it in access.guards)
    return not has_the_kind and not any(run.passes(access, name, at_base) for name in requirement.guards)


def _report(run: RoutePass, access: Access, requirement: Requirement) -> None:
    route = access.route
    selector = requirement.selector(route.pattern, route.methods, route.handler)
    wanted = " or ".join(
        f"a guard of the kind `{it}`" if it in _SATISFIED_BY else f"`{it}`" for it in requirement.guards
    )
    message = f"{described(access)} lacks {wanted}, which the settings require of `{selector}`"
    partial = next((it for it in access.guards if _is_of_a_kind(it.kind, requirement)), None)
    doubt = f"`{partial.name}` guards it, but lets some requests through." if partial else ""
    run.report(_site(access, requirement), message, doubt=doubt)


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
