"""The route table, against each framework's own resolver and on what a resolver cannot tell."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from review_agent.python.facts.routes import Routes
from review_agent.python.facts.routes.placeholders import groups
from review_agent.python.flow import facts
from support import resolvers
from support.facts import definition, engine_of, engines_of

APPLICATIONS = Path(__file__).parents[2] / "fixtures" / "routes"
FRAMEWORKS = sorted(path.stem for path in APPLICATIONS.glob("*.txt"))


def application(framework):
    text = (APPLICATIONS / f"{framework}.txt").read_text(encoding="utf-8")
    _, *parts = re.split(r"^-- (\S+) --\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def table_of(files):
    return engine_of(files).fact(Routes)


def routes_of(files, name):
    engine = engine_of(files)
    return engine.fact(Routes).of(definition(engine, name))


def comparable(pattern, method, handler):
    """aiohttp shows no expressions, and a library's class is known by the module that it is imported from."""
    return re.sub(r"\{(\w+):[\\.][^}]*\}", r"{\1}", pattern), method, handler.replace("generic.base.", "generic.")


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_the_table_is_what_the_framework_resolves(framework, tmp_path):
    files = application(framework)
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    done = subprocess.run([sys.executable, resolvers.__file__, framework], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    resolved = sorted(comparable(*row) for row in json.loads(done.stdout))
    routes = table_of(files).all()
    assert len(resolved) > 3
    assert sorted(comparable(it.pattern, verb, it.handler) for it in routes for verb in it.methods or "*") == resolved
    assert [route.pattern for route in routes if not route.is_mounted] == []


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_asking_about_one_view_gives_its_rows_of_the_whole_table(framework):
    def rows(routes):
        return [(it.pattern, it.methods, it.handler, [layer.name for layer in it.layers]) for it in routes]

    files = application(framework)
    table = table_of(files).all()
    for view in {it.view or it.function for it in table} - {None}:
        alone = routes_of(files, f"{view.module.path}:{view.qualname}")
        assert rows(alone) == rows(it for it in table if (it.view or it.function) is view)


def test_asking_about_one_view_parses_no_other():
    files = {f"api/{name}.py": ROUTER.format(name) for name in ("users", "items", "orders")}
    files["main.py"] = (
        "from fastapi import FastAPI\nfrom api.users import router as users\nfrom api.items import router as items\n"
        "app = FastAPI()\napp.include_router(users, prefix='/v1')\napp.include_router(items)\n"
    )
    engine = engine_of(files)
    before = engine.project.files.parsed_characters
    [route] = engine.fact(Routes).of(definition(engine, "api/users.py:show"))
    assert route.pattern == "/v1/users"
    assert engine.project.files.parsed_characters - before == len(files["main.py"] + files["api/users.py"])


ROUTER = "from fastapi import APIRouter\nrouter = APIRouter()\n@router.get('/{}')\ndef show(): ...\n"


@pytest.mark.parametrize(
    ("framework", "view", "pattern", "layers"),
    [
        (
            "django",
            "shop/views/general.py:Orders.get",
            "/shop/<slug:shop>/orders/",
            "router:ROOT_URLCONF mount:path route:path wrapper:cache_page view:as_view",
        ),
        (
            "django",
            "shop/api.py:Orders.recent",
            "/api/orders/recent/",
            "router:ROOT_URLCONF mount:path router:SimpleRouter route:register view:action",
        ),
        (
            "flask",
            "shop/admin/routes.py:report",
            "/staff/<int:office>/reports/<year>",
            "router:Flask mount:register_blueprint router:Blueprint mount:register_blueprint router:Blueprint "
            "route:route",
        ),
        (
            "starlette",
            "shop/routers/items.py:drop",
            "/api/{tenant}/items/{number:int}",
            "router:FastAPI mount:include_router router:APIRouter mount:include_router router:APIRouter "
            "route:scoped route:delete",
        ),
    ],
)
def test_the_layers_are_listed_from_the_outside_in(framework, view, pattern, layers):
    [route] = [it for it in routes_of(application(framework), view) if it.pattern == pattern]
    assert " ".join(f"{it.kind}:{it.name.rpartition('.')[2]}" for it in route.layers) == layers


@pytest.mark.parametrize(
    ("pattern", "safe_for_sql", "safe_for_paths"),
    [
        (r"^(?P<a>\d+)/(?P<b>[^/]+)/(?P<c>.+)$", "a", "a b"),
        (r"^(\w+)/(?:x|y)/(.*)$", "0", "0"),
        (r"^(json|xml)/(?P<a>[()\]]+(\d))$", "", "a"),
        (r"^\((?P<a>(?P<b>[a-z])/\w+)\)", "a b", "b"),
    ],
)
def test_a_group_is_safe_for_what_its_alphabet_cannot_spell(pattern, safe_for_sql, safe_for_paths):
    found = groups(pattern)
    assert [name for name in found if facts.is_safe(found[name], "sql")] == safe_for_sql.split()
    assert [name for name in found if facts.is_safe(found[name], "path")] == safe_for_paths.split()


def test_what_cannot_be_read_is_shown_as_such():
    text = (
        "import os\nfrom flask import Blueprint\nfrom flask.views import MethodView\nbp = Blueprint('a', __name__)\n"
        "@bp.get(os.environ['ROOT'] + '/<odd:key>')\ndef show(key): ...\n"
        "class Loose(MethodView):\n    def post(self): ...\n"
    )
    loose, show = table_of({"app.py": text}).all()
    assert (show.pattern, show.is_mounted, facts.UNSURE in show.parameters["key"]) == ("/…/<odd:key>", False, True)
    assert (loose.pattern, loose.methods, loose.handler, loose.layers) == ("/…", ("POST",), "app.Loose.post", ())


@pytest.mark.parametrize(
    "text",
    [
        "from unittest import mock\n@mock.patch('os.remove')\ndef view(name): ...\n",
        "import requests\ndef view(name): ...\nrequests.get('/users', view)\n",
        "import atexit\ndef view(name): ...\natexit.register('x', view)\nurlpatterns = []\n",
        "import tornado\nclass Plain: ...\nPAIRS = [('/a', Plain)]\n",
        "def path(a, b): ...\ndef view(request): ...\nurlpatterns = [path('a/', view)]\n",
    ],
)
def test_a_look_alike_is_no_route(text):
    assert table_of({"app.py": text}).all() == []


def test_circles_end():
    files = {
        "a.py": "from django.urls import include, path\nfrom b import *\nfrom b import X\ndef view(request): ...\n"
        "def more(): return more()\nurlpatterns = [path(X, view), path('b/', include('b')), *more()]\n",
        "b.py": "from django.urls import include, path\nfrom a import *\nfrom a import X\n"
        "urlpatterns = [path('a/', include('a'))]\n",
    }
    assert {route.handler for route in table_of(files).all()} == {"a.view"}


def test_text_and_lists_that_double_on_every_line_end():
    lines = ["from django.urls import path", "def view(request): ...", "p0, r0 = 'a', []"]
    lines += [f"p{n + 1} = p{n} + p{n} + p{n}\nr{n + 1} = r{n} + r{n} + r{n}" for n in range(40)]
    lines += ["urlpatterns = [path(p40, view), path('a/', r40)]"]
    [route] = table_of({"app.py": "\n".join(lines)}).all()
    assert "…" in route.pattern


def test_each_side_of_a_change_has_its_own_routes():
    views = {"views.py": "def show(request, key): ...\n"}
    urls = "from django.urls import path\nimport views\nurlpatterns = [path('<key>/', views.show)]\n"
    for order in (slice(None), slice(None, None, -1)):
        engines = engines_of(views, {**views, "urls.py": urls})
        counts = [len(it.fact(Routes).of(definition(it, "views.py:show"))) for it in engines[order]]
        assert counts[order] == [0, 1]
