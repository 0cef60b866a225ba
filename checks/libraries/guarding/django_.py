"""Django's decorators, mixins and middleware, with those of its common extensions."""

from review_agent.rule.guarding import (
    INPUT,
    REQUEST,
    SOMETIMES,
    VIEW,
    Closure,
    Demand,
    Instance,
    Meaning,
    Protection,
    Protections,
    Survey,
    any_of,
    only,
    short,
)
from review_agent.rule.tables import Class, Function, Place, Settings

from .rest_framework_ import is_rest_view

_CSRF = "django.middleware.csrf.CsrfViewMiddleware"
_LOGIN = "django.LoginRequiredMiddleware"
_SITE_LOGINS = "{login_required,stronghold}.LoginRequiredMiddleware global_login_required.GlobalLoginRequiredMiddleware"
_BEFORE_ANY_METHOD = ("setup", "dispatch")
_CALLED_BY_GENERIC_VIEWS = {
    "get": "get_object get_queryset get_context_data",
    "post": "get_object form_valid",
    "put": "get_object form_valid",
    "delete": "get_object",
}


def _survey(survey: Survey) -> None:
    for class_ in survey.classes():
        _class(survey, class_)
    is_rest = is_rest_view(survey)
    if survey.view and survey.route.function is None and not is_rest:
        survey.methods(_CALLED_BY_GENERIC_VIEWS.get(survey.route.action, "").split())
    setting = survey.engine.fact(Settings).get("MIDDLEWARE")
    labels = setting.value if setting and isinstance(setting.value, list | tuple) else [_CSRF]
    place = setting.place if setting else survey.route.place
    for label in filter(lambda it: isinstance(it, str), labels):
        value = survey.named(label, place)
        bases = survey.project.outside_bases(value.target) if isinstance(value.target, Class) else []
        family = {short(name) for name in (label, *bases)}
        if short(_CSRF) in family:
            if not is_rest and not survey.is_lifted("csrf-exempt"):
                survey.require(value, place, "settings", only(Demand("csrf")))
        elif _LOGIN in family:
            if not is_rest and not survey.is_lifted("public"):
                survey.require(value, place, "settings", only(Demand("login")))
        elif not survey.is_lifted("public"):
            survey.shared(("middleware", label, place), lambda it=value: _middleware(survey, it, place))  # type: ignore[misc]


def _class(survey: Survey, class_: Class) -> None:
    for node in class_.node.decorator_list:
        options = {it.arg: getattr(it.value, "value", None) for it in getattr(node, "keywords", ())}
        if options.get("name", "dispatch") in ("dispatch", survey.route.action):
            # A project's own `@for_views(login_required)` applies its argument, as `method_decorator` does.
            is_own = isinstance(survey.project.resolve(class_.module, getattr(node, "func", node)), Function)
            for each in (node, *(getattr(node, "args", ()) if is_own else ())):
                survey.decorator(survey.value(class_.module, each, class_.parent), Place(class_.module, node), "class")
    for name in _BEFORE_ANY_METHOD:
        if isinstance(method := survey.project.own_member(class_, name), Function):
            survey.decorators(method, "class")
            survey.function(method, Place(method.module, method.node), "class", "handler")
    for node in class_.node.bases:
        base = survey.value(class_.module, node, class_.parent)
        if isinstance(base.target, str) and _comes_before_the_view(survey, base.target):
            _mixin(survey, base, Place(class_.module, node))


def _comes_before_the_view(survey: Survey, mixin: str) -> bool:
    """`View.dispatch` calls no other class's, so a mixin that is listed after it does nothing."""
    bases = [short(it) for it in survey.project.outside_bases(survey.view)] if survey.view else []
    views = [at for at, name in enumerate(bases) if name.startswith("django.") and name.endswith("View")]
    return not views or short(mixin) not in bases or bases.index(short(mixin)) <= views[-1]


def _mixin(survey: Survey, mixin: Meaning, place: Place) -> None:
    assert survey.view
    protection, view = survey.protection(mixin, place), survey.instance(survey.view)
    demands = survey.demands_of(mixin, place)
    if protection and protection.kind in ("test", "permission") and not protection.demand:
        name = "test_func" if protection.kind == "test" else "has_permission"
        needed = survey.attribute("permission_required")
        result = survey.method(view, name, [], place)
        if result and (shown := survey.understood(result.when(True))):
            survey.require(mixin, place, "class", shown, survey.place_of(view, name))
            return
        demands = only(Demand("permission", needed[0].spelling() if needed else name, is_assumed=bool(result)))
    if protection or demands or not str(mixin.target).startswith(("django.", "rest_framework.", "builtins.")):
        survey.require(mixin, place, "class", demands)


def _middleware(survey: Survey, value: Meaning, place: Place) -> None:
    """Middleware nearly always spares some paths, such as the one to sign in."""
    if isinstance(value.target, Closure):
        survey.decorator(value, place, "settings")
    elif isinstance(value.target, Class):
        made = Meaning(target=Instance(value.target, {"get_response": VIEW, "_get_response": VIEW}))
        for name in ("__call__", "process_request", "process_view"):
            if isinstance(method := survey.project.class_member(value.target, name), Function):
                given = dict.fromkeys(method.parameters[2:], INPUT) | dict.fromkeys(method.parameters[1:2], REQUEST)
                survey.function(method, place, "settings", "handler" if name == "__call__" else "hook", given, made)
    elif not str(value.target).startswith("django."):
        is_required = "required" in str(value.target).lower()
        demands = any_of([survey.demands_of(value, place), SOMETIMES]) if is_required else frozenset()
        survey.require(value, place, "settings", demands)


DJANGO = Protections(
    known=(
        Protection("django.{login_required,LoginRequiredMixin} braces.LoginRequiredMixin", "login"),
        Protection("{django_otp,two_factor}.{otp_required,OTPRequiredMixin} allauth.verified_email_required", "login"),
        Protection(_SITE_LOGINS, "login"),
        Protection("django.{permission_required,PermissionRequiredMixin}", "permission"),
        Protection("{guardian,rules,braces}.{permission_required,PermissionRequiredMixin}", "permission"),
        Protection("guardian.permission_required_or_{403,404} braces.GroupRequiredMixin", "permission"),
        Protection("django.{staff_member_required,admin_view} braces.StaffuserRequiredMixin", "permission", "is_staff"),
        Protection("braces.SuperuserRequiredMixin", "permission", "is_superuser"),
        Protection("django.{user_passes_test,UserPassesTestMixin} braces.UserPassesTestMixin", "test"),
        Protection("oauth2_provider.{protected_resource,rw_protected_resource}", "login", is_token=True),
        Protection("oauth2_provider.{,Scoped,ReadWriteScoped}ProtectedResourceView", "login", is_token=True),
        Protection("django.csrf_protect", "csrf"),
        Protection("django.csrf_exempt braces.CsrfExemptMixin", "csrf-exempt"),
        Protection("{django,login_required}.login_not_required stronghold.{public,StrongholdPublicMixin}", "public"),
    ),
    denials="django.{PermissionDenied,HttpResponseForbidden,redirect_to_login,handle_no_permission}",
    diversions="""django.{redirect,Http404,HttpResponseRedirect,HttpResponseNotFound,HttpResponseBadRequest,BadRequest,
        HttpResponseNotAllowed,SuspiciousOperation}""",
    lookups="get_object_or_404 aget_object_or_404 get_list_or_404",
    transparent="django.method_decorator",
    inert="django.AccessMixin",
    frameworks="django rest_framework",
    survey=_survey,
    hooks="process_request process_view get_response",
    settings="MIDDLEWARE",
)
