"""Flask's hooks and class-wide decorators, and the guards of its common extensions."""

import ast

from review_agent.rule.guarding import (
    ALWAYS,
    Closure,
    Demand,
    Hook,
    Meaning,
    Protection,
    Protections,
    Survey,
    hooks_named,
    only,
)
from review_agent.rule.tables import Function, Place, Routes, last_name, lines_with, nodes_on

_HOOKS = ("before_request", "before_app_request", "url_value_preprocessor")
_PROTECTORS = ("CSRFProtect", "CsrfProtect", "SeaSurf")


def _survey(survey: Survey) -> None:
    hooks = hooks_named(survey.engine, *_HOOKS, "exempt")
    for hook in hooks:
        if hook.name in _HOOKS and (hook.name == "before_app_request" or hook.applies_to(survey.route)):
            survey.shared(hook.place, lambda it=hook: _hook(survey, it))  # type: ignore[misc]
    for value, place in survey.options("decorators", "router"):
        survey.decorator(value, place, "router")
    for name in ("decorators", "method_decorators"):
        if found := survey.attribute(name):
            survey.decorator(_for_this_method(survey, *found), found[1], "class")
    for class_ in survey.classes():
        method = survey.project.own_member(class_, "dispatch_request")
        if isinstance(method, Function) and method is not survey.route.function:
            survey.decorators(method, "class")
            survey.function(method, Place(method.module, method.node), "class", "handler")
    # The extensions keep their own lists, and read no mark that a project's decorator puts on a view.
    is_exempt = any(it.lifts == "csrf-exempt" and not it.definition for it in survey.applied)
    for hook in (it for it in hooks if it.name == "exempt" and _exempts(survey, it)):
        survey.require(Meaning(target="flask_wtf.exempt"), hook.place, "router", ALWAYS)
        is_exempt = True
    if not is_exempt and (protector := survey.project.memo("flask csrf", lambda: _protector(survey))):
        survey.require(Meaning(target="flask_wtf.CSRFProtect"), protector, "settings", only(Demand("csrf")))


def _hook(survey: Survey, hook: Hook) -> None:
    function = hook.function
    if hook.given and isinstance(target := survey.value(*hook.given[:3]).target, Closure):
        function = target.function if target.function and target.function.node is target.node else None
    if function:
        survey.decorators(function, "router")
        survey.applied = [it for it in survey.applied if not it.lifts]  # They exempt the hook, and no route.
        survey.function(function, hook.place, "router", "hook")


def _for_this_method(survey: Survey, value: Meaning, place: Place) -> Meaning:
    """`method_decorators = {"post": [...]}`"""
    table = getattr(place.node, "value", None)
    if not isinstance(table, ast.Dict):
        return value
    pairs = zip(table.keys, table.values, strict=True)
    own = [node for key, node in pairs if getattr(key, "value", None) == survey.route.action]
    return survey.value(place.module, own[0]) if own else Meaning()


def _exempts(survey: Survey, hook: Hook) -> bool:
    router = survey.engine.fact(Routes).sites.router(hook.given) if hook.given else None
    return router is not None and any(layer.node is router.term.node for layer in survey.route.layers)


def _protector(survey: Survey) -> Place | None:
    for module in filter(None, map(survey.project.module, survey.project.holders(*_PROTECTORS))):
        for node, *_ in nodes_on(module.tree, {line for it in _PROTECTORS for line in lines_with(module.text, it)}):
            if isinstance(node, ast.Call) and last_name(node) in _PROTECTORS:
                return Place(module, node)
    return None


FLASK = Protections(
    known=(
        Protection("flask_{login,security,user,simplelogin}.{login_required,fresh_login_required}", "login"),
        Protection(
            "flask_{security,praetorian}.auth_required flask_oidc.require_login quart_auth.login_required", "login"
        ),
        Protection(
            "flask_security.{auth_token_required,http_auth_required} flask_basicauth.required", "login", "", True
        ),
        Protection("flask_httpauth.login_required flask_jwt.jwt_required", "login", is_token=True),
        Protection(
            "flask_jwt_extended.{jwt_required,fresh_jwt_required,jwt_refresh_token_required}", "login", "", True
        ),
        Protection("flask_jwt_extended.verify_jwt_in_request", "login", is_token=True, is_call=True),
        Protection("flask_{security,user,praetorian}.{roles,permissions}_{required,accepted}", "permission"),
        Protection("flask_appbuilder.{has_access,has_access_api,protect} flask_principal.require", "permission"),
        Protection("flask_principal.test", "permission", is_call=True),
        Protection("flask_wtf.{validate,validate_on_submit,validate_csrf,protect}", "csrf", is_call=True),
        Protection("flask_{wtf,seasurf}.exempt", "csrf-exempt"),
    ),
    denials="werkzeug.{Forbidden,Unauthorized} flask_login.unauthorized",
    diversions="{flask,werkzeug}.redirect werkzeug.{NotFound,BadRequest}",
    aborts="{flask,werkzeug,flask_restful,flask_restx,flask_restplus,flask_smorest,bottle}.abort",
    lookups="first_or_404 one_or_404",
    frameworks="flask flask_restful flask_restx",
    survey=_survey,
    hooks=" ".join((*_HOOKS, *_PROTECTORS)),
)
