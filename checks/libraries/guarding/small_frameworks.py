"""The guards of Django Ninja, Tornado, aiohttp and Pyramid."""

from review_agent.rule.guarding import (
    ALWAYS,
    REQUEST,
    VIEW,
    Closure,
    Demand,
    Meaning,
    Protection,
    Protections,
    Survey,
    only,
)


def _ninja(survey: Survey) -> None:
    """The innermost `auth=` replaces the others."""
    for value, place in survey.options("auth", "router", "mount", "route")[-1:]:
        if value.constant is None:
            survey.require(Meaning(target="ninja.public"), place, "route", ALWAYS)
        else:
            chosen = value.items[0] if value.items and not value.target else value
            is_token = "django_auth" not in str(chosen.target)
            is_for_one = (
                place.module is survey.route.place.module and survey.route.place.node.lineno <= place.node.lineno
            )
            survey.require(chosen, place, "route" if is_for_one else "router", only(Demand("login", "", is_token)))


def _aiohttp(survey: Survey) -> None:
    for value, place in survey.options("middlewares", "router"):
        for target in (it.target for it in value.items):
            if isinstance(target, Closure) and target.function:
                given = dict(zip(target.function.parameters, (REQUEST, VIEW), strict=False))
                survey.function(target.function, place, "router", "handler", given)


def _pyramid(survey: Survey) -> None:
    for value, place in survey.options("permission", "route")[-1:]:
        if "NO_PERMISSION_REQUIRED" not in value.spelling():
            survey.require(
                Meaning(target="pyramid.permission"), place, "route", only(Demand("permission", value.spelling()))
            )


NINJA = Protections(
    known=(Protection("ninja.public", "public"),),
    denials="ninja.AuthenticationError",
    frameworks="ninja",
    survey=_ninja,
)
TORNADO = Protections(
    known=(Protection("tornado.authenticated", "login"),),
    frameworks="tornado",
    survey=lambda survey: survey.methods(["prepare"], "class"),
)
AIOHTTP = Protections(
    known=(
        Protection("aiohttp_security.check_authorized", "login", is_call=True),
        Protection("aiohttp_security.check_permission", "permission", is_call=True),
    ),
    denials="aiohttp.HTTP{Forbidden,Unauthorized} falcon.HTTP{Forbidden,Unauthorized} sanic.{Forbidden,Unauthorized}",
    diversions="aiohttp.HTTP{Found,SeeOther,NotFound,BadRequest}",
    frameworks="aiohttp",
    survey=_aiohttp,
)
PYRAMID = Protections(
    denials="pyramid.HTTP{Forbidden,Unauthorized}",
    diversions="pyramid.HTTP{Found,SeeOther,NotFound,BadRequest}",
    frameworks="pyramid",
    survey=_pyramid,
)
