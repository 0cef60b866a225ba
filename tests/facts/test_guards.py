"""A route's guards are found wherever they stand, and a project's own by what they refuse."""

from textwrap import dedent

import pytest

from review_agent.python.facts.guards import Guards
from review_agent.python.facts.routes import Routes
from support.facts import engine_of


def table(files):
    """For each handler its kinds of guard: `?` if some requests get round it, `!` if only administrators pass."""
    engine = engine_of({path: dedent(text) for path, text in files.items()})
    return {
        route.handler.partition(".")[2]: " ".join(
            sorted({it.kind + "?" * it.is_conditional + "!" * it.is_for_administrators for it in guards})
        )
        for route in engine.fact(Routes).all()
        for guards in [engine.fact(Guards).of(route)]
    }


FLASK = """
from functools import wraps
from flask import Flask, abort, g, jsonify, redirect, request, session
from flask_login import current_user, login_required
app = Flask(__name__)

def gate(view):
    @wraps(view)
    def inner(*args, **kwargs):
{}
    return inner

def boss():
    if not current_user.is_authenticated:
        return False
    return current_user.role == "admin"

def chief():
    if boss():
        note("asked")
        note("granted")
        return True
    else:
        return False

def insist():
    if not boss():
        abort(403)

@app.post("/a")
@gate
def page():
    return "page"
"""


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("return view()", ""),
        ("print(current_user.id)\nreturn view()", ""),
        ("if current_user.is_anonymous:\n    return redirect('/in')\nreturn view()", "login"),
        ("if 'user_id' not in session:\n    abort(401)\nreturn view()", "login"),
        ("if session.get('user_id'):\n    return view()\nreturn 'Sign in'", "login"),
        ("if request.headers.get('X-Api-Key') != app.config['KEY']:\n    abort(401)\nreturn view()", "login"),
        (
            "try:\n    read(request.headers['Authorization'])\nexcept ValueError:\n    abort(401)\nreturn view()",
            "login",
        ),
        ("if not boss():\n    return jsonify(), 403\nreturn view()", "login permission!"),
        ("if chief():\n    return view()\nabort(403)", "login permission!"),
        ("insist()\nreturn view()", "login permission!"),
        ("return view() if current_user.is_admin else abort(403)", "permission!"),
        (
            "ok = False\nif current_user.can('edit'):\n    ok = True\nif ok:\n    return view()\nabort(403)",
            "permission",
        ),
        ("if current_user.is_admin:\n    abort(403)\nreturn view()", ""),
        ("if not current_user.is_admin and current_user.is_anonymous:\n    abort(403)\nreturn view()", "login"),
        ("if app.config['PRIVATE'] and current_user.is_anonymous:\n    abort(401)\nreturn view()", "login?"),
        ("if request.method == 'GET' and current_user.is_anonymous:\n    abort(401)\nreturn view()", ""),
        ("if kwargs['key'] != current_user.id:\n    abort(404)\nreturn view()", "owner"),
        ("return login_required(view)(*args)", "login"),
        ("if request.form['csrf_token'] != session['csrf']:\n    abort(400)\nreturn view()", "csrf"),
    ],
)
def test_a_decorator_is_known_by_what_it_refuses(body, kinds):
    indented = "\n".join(" " * 8 + line for line in body.split("\n"))
    assert table({"app.py": FLASK.format(indented)}) == {"page": kinds}


def test_flask():
    code = """
        from flask import Blueprint, Flask, abort
        from flask.views import MethodView
        from flask_login import current_user, login_required
        from flask_wtf import CSRFProtect
        app, staff = Flask(__name__), Blueprint("staff", __name__)
        csrf = CSRFProtect(app)
        app.register_blueprint(staff)

        @staff.before_request
        def look():
            if not current_user.is_staff:
                abort(403)

        @staff.get("/a")
        def hooked(): ...

        @login_required
        @app.post("/b")
        @csrf.exempt
        def too_late(): ...

        class Items(MethodView):
            decorators = [login_required]
            def post(self): ...
        app.add_url_rule("/c", view_func=Items.as_view("c"))
        """
    assert table({"app.py": code}) == {"hooked": "permission!", "too_late": "", "Items.post": "csrf login"}


def test_django():
    views = """
        from django.contrib.auth.decorators import login_not_required, permission_required, user_passes_test
        from django.contrib.auth.mixins import PermissionRequiredMixin, UserPassesTestMixin
        from django.utils.decorators import method_decorator
        from django.views import View

        def plain(request): ...
        @login_not_required
        def opened(request): ...
        @user_passes_test(lambda user: user.is_superuser)
        def tested(request): ...
        def wrapped(request): ...
        class Mixed(UserPassesTestMixin, View):
            def test_func(self):
                return self.request.user.is_staff
            def get(self, request): ...
        class TooLate(View, PermissionRequiredMixin):
            def get(self, request): ...
        @method_decorator(permission_required("a.b"), name="post")
        class Named(View):
            def get(self, request): ...
            def post(self, request): ...
        """
    urls = """
        from django.contrib.admin.views.decorators import staff_member_required
        from django.urls import path
        from views import *
        urlpatterns = [path("a", plain), path("b", opened), path("c", tested),
            path("d", staff_member_required(wrapped)),
            path("e", Mixed.as_view()), path("f", TooLate.as_view()), path("g", Named.as_view())]
        """
    settings = 'ROOT_URLCONF = "urls"\nMIDDLEWARE = ["django.contrib.auth.middleware.LoginRequiredMiddleware"]'
    assert table({"views.py": views, "urls.py": urls, "settings.py": settings}) == {
        **dict.fromkeys(("plain", "TooLate.get", "Named.get"), "login"),
        **dict.fromkeys(("tested", "wrapped", "Mixed.get"), "login permission!"),
        "opened": "",
        "Named.post": "login permission",
    }


def test_rest_framework():
    views = """
        from rest_framework import permissions as p, viewsets
        from rest_framework.decorators import action, api_view, permission_classes

        class Mine(p.BasePermission):
            def has_object_permission(self, request, view, obj):
                return request.method in p.SAFE_METHODS or obj.author == request.user
        class Notes(viewsets.ViewSet):
            permission_classes = [p.IsAuthenticatedOrReadOnly & (Mine | p.IsAdminUser)]
            def retrieve(self, request, pk): ...
            def destroy(self, request, pk): ...
            @action(detail=False, permission_classes=[p.IsAdminUser])
            def audit(self, request): ...
        class Users(viewsets.ViewSet):
            def get_permissions(self):
                if self.action == "create":
                    return [p.AllowAny()]
                return super().get_permissions()
            def create(self, request): ...
            def list(self, request): ...
        @api_view(["POST"])
        @permission_classes([p.IsAdminUser])
        def flush(request): ...
        """
    settings = """
        INSTALLED_APPS = []
        REST_FRAMEWORK = {"DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"]}
        """
    assert table({"views.py": views, "settings.py": settings}) == {
        **dict.fromkeys(("Notes.retrieve", "Users.create"), ""),
        **dict.fromkeys(("Notes.audit", "flush"), "permission!"),
        "Notes.destroy": "login owner",
        "Users.list": "login",
    }


def test_a_generic_class_is_known_with_its_type_arguments():
    code = """
        from fastapi import Depends, FastAPI
        from fastapi_users import FastAPIUsers
        app, users = FastAPI(), FastAPIUsers[dict, int](None, [])
        administrator = users.current_user(superuser=True)

        @app.get("/a")
        def wipe(user=Depends(administrator)): ...
        """
    assert table({"app.py": code}) == {"wipe": "permission!"}


def test_fastapi():
    code = """
        from typing import Annotated
        from fastapi import APIRouter, Depends, FastAPI, HTTPException, status
        from fastapi.security import HTTPBearer

        def maybe(token=Depends(HTTPBearer(auto_error=False))):
            return find(token) if token else None
        def someone(user=Depends(maybe)):
            if user is None:
                raise HTTPException(status.HTTP_401_UNAUTHORIZED)
            return user
        class Needs:
            def __init__(self, roles):
                self.roles = roles
            def __call__(self, user: Annotated[dict, Depends(someone)]):
                if user.role not in self.roles:
                    raise HTTPException(403)
        app, inner = FastAPI(), APIRouter()
        app.include_router(inner, dependencies=[Depends(someone)])

        @app.get("/a")
        def optional(user=Depends(maybe)): ...
        @inner.get("/b")
        def mounted(): ...
        @app.get("/c", dependencies=[Depends(Needs(["admin"]))])
        def checked(): ...
        """
    assert table({"app.py": code}) == {"optional": "", "mounted": "login", "checked": "login permission!"}
