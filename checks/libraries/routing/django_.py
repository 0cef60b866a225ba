"""Django's URL configuration, and Django Ninja."""

from review_agent.rule.routing import SEGMENT, Declaration, Framework, Mount, Router, converter_first, groups
from review_agent.rule.tables import Handler, facts

_CONVERTERS = {"str": SEGMENT, "path": facts.NONE, **dict.fromkeys(("int", "slug", "uuid"), facts.VALIDATED)}
_PATH = converter_first(_CONVERTERS)
VIEW = Handler(parameters="route", request="django.http.HttpRequest", attribute="kwargs")

DJANGO = Framework(
    name="django",
    modules="django",
    signs="urlpatterns re_path as_view get_urls ROOT_URLCONF",
    syntax=_PATH,
    handler=VIEW,
    declarations=(
        Declaration("django.path", "0 route", "1 view", methods="", default=""),
        Declaration("django.{re_path,url}", "0 route regex", "1 view", methods="", default="", syntax=groups),
    ),
    mounts=(
        Mount("django.path", "1 view", prefix="0 route"),
        Mount("django.{re_path,url}", "1 view", prefix="0 route regex", syntax=groups),
    ),
    same="urls",
    includes="django.{include,i18n_patterns} rest_framework.format_suffix_patterns",
    module_routes="urlpatterns",
    root_setting="ROOT_URLCONF",
    inherited={
        "django.View": "",
        """django.{Template,List,Detail,BaseList,BaseDetail,ArchiveIndex,YearArchive,MonthArchive,WeekArchive,
            DayArchive,TodayArchive,DateDetail}View""": "get",
        "django.Password{ResetDone,ResetComplete,ChangeDone}View": "get",
        """django.{Form,Create,Update,ProcessForm,BaseForm,BaseCreate,BaseUpdate,Login,PasswordReset,
            PasswordResetConfirm,PasswordChange}View""": "get post put",
        "django.{Delete,BaseDelete}View": "get post delete",
        "django.LogoutView": "post",
        "django.RedirectView": "get post put patch delete head options",
    },
    catch_all="dispatch",
    limiters={
        "django.require_GET": "GET",
        "django.require_POST": "POST",
        "django.require_safe": "GET HEAD",
        "django.require_http_methods": "",
    },
    view_decorators="""django.{csrf_exempt,require_GET,require_POST,require_safe,require_http_methods,login_required,
        permission_required,staff_member_required,user_passes_test}""",
)

NINJA = Framework(
    name="ninja",
    modules="ninja",
    signs="NinjaAPI add_router add_api_operation",
    # `{int:id}` is turned into Django's `<int:id>`.
    syntax=lambda pattern: _PATH(pattern.replace("{", "<").replace("}", ">")),
    handler=Handler(parameters="typed", request="django.http.HttpRequest", converts=True),
    routers=(Router("ninja.{NinjaAPI,Router,RouterPaginated}"),),
    declarations=(
        Declaration("get post put patch delete", "0 path"),
        Declaration("api_operation", "1 path", methods="0 methods"),
        Declaration("add_api_operation", "0 path", "2 view_func", "1 methods"),
    ),
    mounts=(Mount("add_router", "1 router", prefix="0 prefix"),),
    adds_slash=True,
)
