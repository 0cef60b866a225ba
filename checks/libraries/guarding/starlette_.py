"""FastAPI's dependencies at every level, and Starlette's middleware."""

import ast

from review_agent.rule.guarding import (
    REQUEST,
    VIEW,
    Hook,
    Instance,
    Meaning,
    Protection,
    Protections,
    Survey,
    hooks_named,
)
from review_agent.rule.tables import Class, Function, last_name


def _survey(survey: Survey) -> None:
    for hook in hooks_named(survey.engine, "middleware", "add_middleware"):
        if hook.applies_to(survey.route):
            survey.shared(hook.place, lambda it=hook: _middleware(survey, it))  # type: ignore[misc]
    for value, place in survey.options("dependencies", "router", "mount"):
        for marker in value.items:
            survey.dependency(marker, place, "router")
    for value, place in survey.options("dependencies", "route"):
        for marker in value.items:
            survey.dependency(marker, place, "route")
    # The attributes of a class-based view are filled as parameters are.
    for name in dict.fromkeys(name for it in survey.classes() for name in _injected(it)):
        if (found := survey.attribute(name)) and last_name(getattr(found[1].node, "value", found[1].node)) in _MARKERS:
            survey.dependency(*found, "class")


def _injected(class_: Class) -> list[str]:
    assignments = [it for it in class_.node.body if isinstance(it, ast.Assign | ast.AnnAssign) and it.value]
    given = [it for it in assignments if it.value and last_name(it.value) in _MARKERS]
    return [last_name(it.targets[0] if isinstance(it, ast.Assign) else it.target) for it in given]


def _middleware(survey: Survey, hook: Hook) -> None:
    function, made = hook.function, None
    value = survey.value(*hook.given[:3]) if hook.given else Meaning()
    if isinstance(value.target, Class):
        member = survey.project.class_member(value.target, "dispatch")
        function, made = member if isinstance(member, Function) else None, Meaning(target=Instance(value.target))
    if function:
        given = dict(zip(function.parameters[bool(made) :], (REQUEST, VIEW), strict=False))
        survey.function(function, hook.place, "router", "handler", given, made)
    elif value.target:
        # Plain ASGI middleware works on a dictionary, in which no principal can be told.
        survey.add(value, hook.place, "router", lambda paths: setattr(paths.reading, "has_asked", bool(made)))


_MARKERS = ("Depends", "Security")
STARLETTE = Protections(
    known=(
        Protection("starlette.requires", "permission"),
        Protection(
            """fastapi.{OAuth2,OAuth2PasswordBearer,OAuth2AuthorizationCodeBearer,OpenIdConnect,HTTPBasic,HTTPBearer,
                HTTPDigest,APIKeyHeader,APIKeyQuery,APIKeyCookie} fastapi_users.current_user
                fastapi_login.LoginManager""",
            "login",
            is_token=True,
        ),
        Protection("fastapi_jwt_auth.jwt_required", "login", is_token=True, is_call=True),
    ),
    diversions="starlette.RedirectResponse",
    injectors="fastapi.{Depends,Security}",
    frameworks="fastapi starlette",
    survey=_survey,
    hooks="middleware add_middleware call_next",
)
