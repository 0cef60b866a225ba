"""A team's policy on who may reach its routes."""

import textwrap

import pytest

from review_agent.errors import InputError
from review_agent.rule.discovery import discover
from review_agent.rule.examples import sample_of
from support.reviewing import reviewed

AUTH = """
    from functools import wraps
    from flask import abort
    from flask_login import current_user

    def check_admin():
        if not current_user.is_admin:
            abort(403)

    def admin_required(view):
        @wraps(view)
        def inner(*args, **kwargs):
            check_admin()
            return view(*args, **kwargs)
        return inner
"""
START = """
import gatekeeper
from flask import Flask, abort
from flask_login import login_required
from shop.auth import admin_required, check_admin
from shop.context import who, visitor

app = Flask(__name__)
"""
CONTEXT = "import vault\n\nvisitor = vault.Proxy()\n\ndef who():\n    return vault.lookup()\n"


def shop(*views):
    own = {"shop/__init__.py": "", "shop/auth.py": AUTH, "shop/context.py": CONTEXT}
    return own | {"shop/app.py": START + "".join(views)}


def view(pattern="/admin/users", decorator="", body="pass", method="post"):
    above = f"@{decorator}\n" if decorator else ""
    return f'\n@app.{method}("{pattern}")\n{above}def users():\n    {body}\n    return "done"\n'


def require(guard, routes="/admin/*"):
    return f"[[access.require]]\nroutes = [{routes!r}]\nguard = {guard!r}\n"


def breaches(base, head, settings):
    review = reviewed(base, head, settings=settings)
    assert review.gaps == ()
    return [it for it in review.findings if it.rule == "required-guard"]


def guards(head, settings=None):
    [row] = reviewed(shop(), head, settings=settings).routes
    return {guard.kind for guard in row.guards}


@pytest.mark.parametrize(
    ("guard", "added", "count"),
    [
        ("shop.auth.admin_required", view(), 1),
        ("shop.auth.admin_required", view(decorator="login_required"), 1),
        ("shop.auth.admin_required", view(decorator="admin_required"), 0),
        ("shop.admin_required", view(decorator="admin_required"), 0),
        ("shop.other.admin_required", view(decorator="admin_required"), 1),
        ("shop.auth.check_admin", view(decorator="admin_required"), 0),
        ("shop.auth.check_admin", view(body="check_admin()"), 0),
        ("flask_login.utils.login_required", view(decorator="login_required"), 0),
        (["shop.auth.admin_required", "flask_login.login_required"], view(decorator="login_required"), 0),
        ("login", view(decorator="admin_required"), 0),
        ("login", view(), 1),
        ("permission", view(decorator="login_required"), 1),
        ("login", view("/admin"), 1),
        ("login", view("/administrators"), 0),
    ],
)
def test_a_new_route_needs_its_guard(guard, added, count):
    assert len(breaches(shop(), shop(added), require(guard))) == count


@pytest.mark.parametrize(
    ("selector", "count"),
    [
        ("POST,PUT /admin/*", 1),
        ("get /admin/*", 0),
        ("/*/users/", 1),
        ("shop.app.users", 1),
        ("shop.app", 1),
        ("shop.ap", 0),
    ],
)
def test_selectors(selector, count):
    assert len(breaches(shop(), shop(view()), require("login", selector))) == count


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        (view(), view(body="print(1)"), 0),
        (view(), view("/admin/people"), 0),
        (view("/users"), view(), 1),
        (view(), view(decorator="login_required"), 1),
        (view(decorator="admin_required"), view(body="check_admin()"), 1),
    ],
)
def test_an_old_breach_is_silent_until_its_guards_change(before, after, count):
    assert len(breaches(shop(before), shop(after), require("shop.auth.admin_required"))) == count


def test_a_guard_above_the_route_decorator_does_not_count():
    [finding] = breaches(shop(), shop("\n@admin_required" + view()), require("shop.auth.admin_required"))
    assert finding.message == (
        "`POST /admin/users` lacks `shop.auth.admin_required`, which the settings require of `/admin/*`"
    )


def test_a_dependency_counts_inside_another_and_on_the_router():
    app = """
        from fastapi import APIRouter, Depends, FastAPI
        from sso import staff

        def editor(user=Depends(staff)):
            return user

        app = FastAPI()
        router = APIRouter(prefix="/admin", dependencies=[{}])

        @router.delete("/users")
        def users(): ...

        app.include_router(router)
    """
    assert breaches({}, app.format("Depends(editor)"), require("sso.staff")) == []
    assert len(breaches({}, app.format(""), require("sso.staff"))) == 1


def test_a_view_class_is_one_finding_and_may_inherit_the_guard():
    views = """
        from django.contrib.auth.mixins import LoginRequiredMixin
        from django.urls import path
        from django.views import View

        class Members(LoginRequiredMixin, View):
            pass

        class Users({}):
            def get(self, request): ...
            def post(self, request): ...

        urlpatterns = [path("admin/users/", Users.as_view())]
    """
    settings = require("django.contrib.auth.mixins.LoginRequiredMixin")
    assert breaches({}, {"urls.py": views.format("Members")}, settings) == []
    assert [it.line for it in breaches({}, {"urls.py": views.format("View")}, settings)] == [8]


@pytest.mark.parametrize(
    ("public", "is_spared"), [("/admin/users", True), ("shop.app.users", True), ("GET /admin/*", False)]
)
def test_a_public_route_needs_no_guard(public, is_spared):
    settings = f"access.public = [{public!r}]\n" + require("login")
    review = reviewed(shop(view(decorator="admin_required")), shop(view()), settings=settings)
    assert [row.public for row in review.routes] == [is_spared]
    assert {it.rule for it in review.findings} == (set() if is_spared else {"required-guard", "protection-removed"})


@pytest.mark.parametrize(
    "added",
    [view(decorator="gatekeeper.wall"), view(decorator="gatekeeper.wall('x')"), view(body="gatekeeper.wall()")],
)
def test_a_team_names_a_guard_that_the_code_does_not_show(added):
    assert guards(shop(added)) == set()
    assert guards(shop(added), '[[access.guards]]\nname = "gatekeeper.wall"\nkind = "permission"') == {"permission"}


@pytest.mark.parametrize(
    ("name", "used"),
    [
        ("shop.context.who", "who()"),
        ("shop.context.visitor", "visitor"),
        ("gatekeeper.someone", "gatekeeper.someone()"),
    ],
)
def test_a_team_names_its_principal(name, used):
    head = shop(view(body=textwrap.indent(f"if not {used}.is_staff:\n    abort(403)", "    ").strip()))
    assert guards(head) == set()
    assert guards(head, f"access.principals = [{name!r}]") == {"permission"}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("access.publik = []", "Did you mean 'public'"),
        ('access.public = "/health"', "must be a list"),
        ('access.public = ["health"]', "cannot hold 'health'. Write a pattern"),
        ('access.public = ["admin/*"]', "cannot hold 'admin/"),
        ('access.public = ["GTE /health"]', "GTE is no method"),
        ('access.principals = ["who"]', "Give the name with its module"),
        ('[[access.require]]\nguard = "login"', r"'access.require\[0\].routes' is missing"),
        ('[[access.require]]\nroutes = ["/a"]', r"'access.require\[0\].guard' is missing"),
        (require("admin_required"), "with its module, or a kind"),
        (require([]), "is empty"),
        ('[[access.guards]]\nname = "a.b"\nkind = "logn"', "Did you mean 'login'"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        reviewed({}, "", [], settings)


@pytest.mark.parametrize("rule", ["missing-owner-check", "unguarded-route", "protection-removed", "csrf"])
def test_every_access_rule_is_silent_on_a_public_route(rule):
    sample = sample_of(next(it for it in discover() if it.id == rule).fires[0])
    base, head = dict(sample.base), dict(sample.head)
    if rule == "missing-owner-check":
        head["urls.py"] = "from django.urls import path\nimport app\nurlpatterns = [path('<int:pk>/', app.cancel)]\n"
    assert rule in {it.rule for it in reviewed(base, head).findings}
    assert rule not in {it.rule for it in reviewed(base, head, settings='access.public = ["/*"]').findings}
