"""The table of routes: in a review's reports, and from `review-agent routes`."""

import json
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from review_agent import render
from review_agent.cli import main
from review_agent.core.routes import GuardRow, RouteRow
from review_agent.executor import batches
from review_agent.python.facts.guards import Guards
from review_agent.report.markdown import summary
from support.repos import Repo
from support.reviewing import PASSWORD, reviewed

START = "from flask import Flask\nfrom flask_login import login_required\n\napp = Flask(__name__)\n"


def view(name, pattern=None, guarded=True, methods=("GET",)):
    guard = "@login_required\n" * guarded
    return (
        f"\n@app.route({pattern or '/' + name!r}, methods={list(methods)})\n{guard}def {name}():\n    return {name!r}\n"
    )


BASE = START + view("orders") + view("profile") + view("legacy")
HEAD = START + view("orders") + view("profile", guarded=False) + view("invoice", "/invoices/<int:id>")


def changes(base, head):
    return [(row.change, *row.methods, row.pattern) for row in reviewed(base, head).routes]


@pytest.fixture(scope="module")
def review():
    return reviewed(BASE, HEAD)


def test_json_has_what_was_added_removed_and_changed(review):
    added, removed, changed = json.loads(render(review, "json"))["routes"]
    login = {
        "kind": "login",
        "name": "flask_login.login_required",
        "demands": [],
        "conditional": False,
        "assumed": False,
    }
    assert added == {
        "pattern": "/invoices/<int:id>",
        "methods": ["GET"],
        "handler": "app.invoice",
        "path": "app.py",
        "line": 17,
        "change": "added",
        "guards": [login],
        "guards_before": None,
        "public": False,
    }
    assert (removed["change"], removed["pattern"], removed["line"]) == ("removed", "/legacy", 18)
    assert (changed["change"], changed["guards"], changed["guards_before"]) == ("changed", [], [login])


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_every_report_puts_a_lost_guard_first(review, format):
    report = render(review, format).partition("1 added, 1 changed, 1 removed")[2]
    assert report.index("GET /profile") < report.index("lost login") < report.index("GET /invoices/")
    assert "Routes" not in render(replace(review, routes=()), format)


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (view("orders").replace("'orders'\n", "'none'\n"), []),
        (view("list_orders", "/orders"), []),
        (view("orders", "/purchases"), [("removed", "GET", "/orders"), ("added", "GET", "/purchases")]),
        (view("orders", methods=["GET", "POST"]), [("added", "POST", "/orders")]),
        ("\n@app.route('/all')" + view("orders"), [("added", "GET", "/all")]),
    ],
)
def test_a_row_is_a_change_in_exposure(head, expected):
    assert changes(START + view("orders"), START + head) == expected


def test_a_change_that_touches_no_route_reads_no_guard(monkeypatch):
    monkeypatch.setattr(Guards, "access", lambda self, route: pytest.fail("a guard was read"))
    review = reviewed({"app.py": BASE, "sums.py": "x = 1\n"}, {"app.py": BASE, "sums.py": "def one():\n    return 1\n"})
    assert (review.verdict, review.routes) == ("pass", ())


def test_a_view_that_moves_between_batches_is_the_same_route(monkeypatch):
    filler = {f"m{number}.py": f"def f():\n    return {number}\n" * 4 for number in range(4)}
    base = {"a.py": BASE, "z.py": START}
    head = {"a.py": START + view("profile", guarded=False), "z.py": START + view("orders") + view("legacy"), **filler}
    whole = reviewed(base, head).routes
    monkeypatch.setattr(batches, "BATCH_BYTES", 200)
    assert reviewed(base, head).routes == whole
    assert [(row.change, row.pattern) for row in whole] == [("changed", "/profile")]


def test_a_secret_in_a_pattern_is_masked():
    review = reviewed(START, START + f'PASSWORD = "{PASSWORD}"\n\n@app.post("/hook/" + PASSWORD)\ndef hook(): ...\n')
    assert review.routes[0].pattern.startswith("/hook/")
    assert PASSWORD not in render(review, "json")


def test_text_stays_text(review):
    odd = "x|`<img src=x> @team [a](http://b) \x1b[2J\n::error::##[y]"
    row = RouteRow(f"/{odd}", (odd,), odd, odd, 1, (GuardRow("permission", odd, (odd,)),), "added")
    shown = replace(review, routes=(row,), findings=())
    for format in ("text", "markdown", "html"):
        assert not any(it in render(shown, format) for it in ("\x1b", "\n::error", "##["))
    assert "<img" not in render(shown, "html")
    table = MarkdownIt("commonmark").enable("table").render(summary(shown)).partition("</table>")[0]
    assert (table.count("<td"), "<img" in table, "<a " in table) == (4, False, False)
    assert "x:1" not in table and "]:1</code></td>" in table


def test_a_long_table_is_cut(review):
    rows = tuple(RouteRow(f"/{number}" + "x" * 5000, ("GET",), "h", "a.py", 1, change="added") for number in range(500))
    many = replace(review, routes=rows)
    for format in ("text", "markdown"):
        assert "and 480 more" in render(many, format) and len(render(many, format)) < 12_000
    assert len(summary(many, most_bytes=3000).encode()) <= 3000
    assert len(json.loads(render(many, "json"))["routes"]) == 500


def test_the_command(tmp_path, review, capsys):
    repo = Repo(tmp_path)
    repo.commit({"app.py": BASE})

    def routes(*flags, status=0):
        assert main(["routes", "--repo", str(tmp_path), *flags]) == status
        return capsys.readouterr().out

    assert "adds no route" in routes()
    repo.write({"app.py": HEAD})
    assert json.loads(routes("--format", "json"))["routes"] == json.loads(render(review, "json"))["routes"]
    whole = json.loads(routes("--all", "--format", "json"))["routes"]
    assert [(it["pattern"], it["change"]) for it in whole] == [
        ("/invoices/<int:id>", None),
        ("/orders", None),
        ("/profile", None),
    ]
    assert routes("--all").endswith("3 routes, 1 with no guard found.\n")
    repo.write({"app.py": "def broken(:\n"})
    assert "Not read: app.py: syntax error" in routes(status=3)
    assert "removed" not in routes("--allow-gaps")


def test_a_new_method_of_a_helper_class_reads_no_guard(monkeypatch):
    monkeypatch.setattr(Guards, "access", lambda self, route: pytest.fail("a guard was read"))
    store = "class Store:\n    def count(self):\n        return 1\n"
    app = {"app.py": "from store import Store\n" + BASE.replace("return 'orders'", "return str(Store().count())")}
    added = "\n    def own(self, request):\n        if not request.user.is_staff:\n            raise PermissionError\n"
    assert reviewed(app | {"store.py": store}, app | {"store.py": store + added}).routes == ()


def test_a_guard_is_kept_when_a_router_of_the_projects_own_registers_its_wrapper():
    app = """
        from fastapi import APIRouter, FastAPI, HTTPException

        class Router(APIRouter):
            pass

        def protected(method, path):
            def decorator(view):
                def wrapper(**given):
                    if not given.get("request").user.is_staff:
                        raise HTTPException(403)
                    return view(**given)
                return method(path)(wrapper)
            return decorator

        router = Router()

        @protected(router.get, "/users")
        def users(request): ...

        FastAPI().include_router(router)
    """
    assert [guard.kind for row in reviewed({}, app).routes for guard in row.guards] == ["permission"]
