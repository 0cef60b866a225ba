"""Django REST framework's permission classes."""

import ast
from collections.abc import Sequence

from review_agent.rule.guarding import (
    ALWAYS,
    INPUT,
    REQUEST,
    SOMETIMES,
    Demand,
    Demands,
    Instance,
    Level,
    Meaning,
    Protection,
    Protections,
    Survey,
    all_of,
    any_of,
    only,
)
from review_agent.rule.tables import Class, Function, Place, Settings, last_name

_OPTION = "permission_classes"
_AUTHENTICATION = "authentication_classes"
_CALLED_BY_GENERIC_VIEWS = {
    **dict.fromkeys(("list", "get"), "get_queryset"),
    **dict.fromkeys(("create", "post"), "perform_create"),
    **dict.fromkeys(("update", "partial_update", "put", "patch"), "get_object perform_update"),
    **dict.fromkeys(("destroy", "delete"), "get_object perform_destroy"),
    "retrieve": "get_object",
}


def is_rest_view(survey: Survey) -> bool:
    if survey.view:
        bases = survey.project.outside_bases(survey.view)
        return survey.route.framework == "rest_framework" or any(it.startswith("rest_framework") for it in bases)
    return any(it.name.startswith("rest_framework") and it.name.endswith(".api_view") for it in survey.applied)


def _survey(survey: Survey) -> None:
    if not is_rest_view(survey):
        return
    # The framework exempts every view itself, and its session authentication makes the check instead.
    survey.applied = [it for it in survey.applied if it.lifts != "csrf-exempt"]
    survey.uses_sessions = _takes_a_session(survey)
    classes, place, level = _chosen(survey)
    for value in (part for each in classes for part in _all_needed(each)):
        survey.require(value, place, level, _demands(survey, value, place), survey.place_of(value, "has_permission"))
    if not classes and level != "settings":
        survey.require(Meaning(target="rest_framework.permissions.AllowAny"), place, level, ALWAYS)
    survey.methods(["initial", "check_permissions"], "class")
    if survey.route.function is None:
        survey.methods(_CALLED_BY_GENERIC_VIEWS.get(survey.route.action, "").split())


def _takes_a_session(survey: Survey) -> bool:
    declared = _declared(survey, _AUTHENTICATION)
    if declared is None:
        return True
    own = [
        base for it in declared[0] if isinstance(it.target, Class) for base in survey.project.outside_bases(it.target)
    ]
    names = [*own, *(it.target for it in declared[0] if isinstance(it.target, str))]
    return any(it.startswith("unseen.") or it.endswith(".SessionAuthentication") for it in names)


def _all_needed(value: Meaning) -> list[Meaning]:
    """`A & B` is the same as `[A, B]`."""
    return [it for item in value.items for it in _all_needed(item)] if value.target == "operator.BitAnd" else [value]


def _chosen(survey: Survey) -> tuple[Sequence[Meaning], Place, Level]:
    declared = _declared(survey, _OPTION) or ([], survey.route.place, "settings")
    chooser = survey.project.class_member(survey.view, "get_permissions") if survey.view else None
    if survey.view and isinstance(chooser, Function):
        view, place = survey.instance(survey.view), Place(chooser.module, chooser.node)
        assert isinstance(view.target, Instance)
        view.target.fields[_OPTION] = given = Meaning(items=tuple(declared[0]))
        result = survey.method(view, "get_permissions", [], place) or given
        if result.outcomes or (result.items and not all(it.target for it in result.items)):
            # The choice hangs on more than the action and the method.
            unknown = any_of([only(Demand("permission", chooser.name, is_assumed=True)), SOMETIMES])
            survey.require(Meaning(target=survey.view), place, "class", unknown)
            return [], place, "settings"
        chosen = result if result.items or result == Meaning() else view.target.fields[_OPTION]
        if chosen.items != given.items or _returns_no_class(chooser):
            return chosen.items, place, "class"
    return declared


def _returns_no_class(chooser: Function) -> bool:
    last = chooser.node.body[-1]
    return isinstance(last, ast.Return) and isinstance(last.value, ast.List | ast.Tuple) and not last.value.elts


def _declared(survey: Survey, name: str) -> tuple[Sequence[Meaning], Place, Level] | None:
    """The classes that an option lists for the route. None if it is left to the framework's default."""
    function = survey.route.function
    for node in function.node.decorator_list if function else ():
        if function and last_name(node) == name and (arguments := getattr(node, "args", None)) and not survey.view:
            return _listed(survey.value(function.module, arguments[0])), Place(function.module, node), "route"
        for option in getattr(node, "keywords", ()):
            if function and option.arg == name:  # `@action(permission_classes=[...])`
                return _listed(survey.value(function.module, option.value)), Place(function.module, node), "route"
    for value, place in survey.options(name, "view")[-1:]:
        return _listed(value), place, "route"
    if found := survey.attribute(name):
        return _listed(found[0]), found[1], "class"
    setting = survey.engine.fact(Settings).get("REST_FRAMEWORK")
    if setting is None or not isinstance(setting.value, dict):
        return [Meaning(target="unseen.settings")], survey.route.place, "settings"
    if (labels := setting.value.get(f"DEFAULT_{name.upper()}")) is None:
        return None
    labels = labels if isinstance(labels, list | tuple) else [labels]
    classes = [survey.named(it if isinstance(it, str) else "unseen.settings", setting.place) for it in labels]
    return [it for it in classes if not str(it.target).endswith(".AllowAny")], setting.place, "settings"


def _listed(value: Meaning) -> list[Meaning]:
    items = value.items if value.items or value == Meaning() else [value]
    return [it if it.target else Meaning(target="unseen.permission") for it in items]


def _fetches_its_object(survey: Survey) -> bool:
    route = survey.route
    is_asked = route.function and route.function.mentions(frozenset({"get_object", "check_object_permissions"}))
    return bool(is_asked or route.parameters or route.action in ("retrieve", "update", "partial_update", "destroy"))


def _demands(survey: Survey, value: Meaning, place: Place) -> Demands:
    target = value.target
    if target in ("operator.BitOr", "operator.BitAnd"):
        return (any_of if target == "operator.BitOr" else all_of)([_demands(survey, it, place) for it in value.items])
    if not isinstance(target, Class | Instance):
        return survey.demands_of(value, place)
    made = value if isinstance(target, Instance) else Meaning(target=Instance(target))
    class_ = target.class_ if isinstance(target, Instance) else target
    view = survey.instance(survey.view) if survey.view else INPUT
    own = survey.project.class_member(class_, "has_permission")
    bases = [Meaning(target=it) for it in survey.project.outside_bases(class_) if not it.endswith("BasePermission")]
    is_inherited = not isinstance(own, Function) or own.mentions(frozenset({"super"}))
    found = [survey.demands_of(base, place) for base in bases if is_inherited]
    asked = [survey.method(made, "has_permission", [REQUEST, view], place)]
    if _fetches_its_object(survey):
        asked.append(survey.method(made, "has_object_permission", [REQUEST, view, INPUT], place))
    for result in filter(None, asked):
        found += [frozenset(it.clause for it in result.refusals), survey.understood(result.when(True))]
        if not any(found) and result.when(True) != ALWAYS:
            # It refuses someone, for a reason that could not be read.
            found.append(any_of([only(Demand("permission", class_.name, is_assumed=True)), SOMETIMES]))
    return all_of(found)


REST_FRAMEWORK = Protections(
    known=(
        Protection("rest_framework.IsAuthenticated", "login"),
        Protection("rest_framework.IsAuthenticatedOrReadOnly", "login", spares_reading=True),
        Protection("rest_framework.IsAdminUser", "permission", "is_staff"),
        Protection("rest_framework.Django{Model,Object}Permissions", "permission", "the model's permission"),
        Protection(
            "rest_framework.DjangoModelPermissionsOrAnonReadOnly",
            "permission",
            "the model's permission",
            spares_reading=True,
        ),
        Protection("rest_framework_api_key.HasAPIKey", "login", is_token=True),
        Protection("oauth2_provider.Token{HasScope,HasReadWriteScope,HasResourceScope}", "permission", "scope", True),
        Protection("oauth2_provider.IsAuthenticatedOrTokenHasScope", "login"),
        Protection("rest_framework.AllowAny", "public"),
    ),
    denials="rest_framework.{PermissionDenied,NotAuthenticated,AuthenticationFailed,permission_denied}",
    diversions="rest_framework.{NotFound,ValidationError,ParseError,APIException}",
    inert="rest_framework.{permission,authentication}_classes",
    frameworks="django rest_framework",
    survey=_survey,
    settings="REST_FRAMEWORK",
)
