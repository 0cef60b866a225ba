import pytest

from review_agent.core.review import Edit
from review_agent.executor.steps import execute
from review_agent.fixes import attaching, rewriting
from review_agent.fixes.attaching import with_fixes
from review_agent.fixes.checking import Checker, check_edits
from review_agent.fixes.edits import Declined, apply_edits
from review_agent.pipeline import plan_for
from support.reviewing import PASSWORD, Danger, workspace_of

QUERY = """
    import os, sqlite3
    from flask import request

    def find(c: sqlite3.Connection):
        name = request.args["name"]
        return c.execute(f"SELECT * FROM t WHERE name = '{name}'")
"""
BOUND = '    return c.execute("SELECT * FROM t WHERE name = ?", (name,))'


def review_of(head, base=None, rules=None):
    workspace = workspace_of(base or {}, head, rules)
    return workspace, execute(workspace, plan_for(workspace))


def checked(*edits):
    workspace, review = review_of(QUERY)
    return check_edits(workspace.change, workspace.settings, review.findings[0], edits, "model")


def fetchers(count):
    return "import requests\n" + "".join(f"\ndef get_{n}():\n    return requests.get(URL_{n})\n" for n in range(count))


def test_a_good_edit_becomes_a_fix():
    fix = checked(Edit("app.py", 6, 6, BOUND))
    assert (fix.author, fix.edits) == ("model", (Edit("app.py", 6, 6, f"{BOUND}\n"),))
    assert fix.diff.startswith("--- a/app.py\n+++ b/app.py\n@@ -5,2 +5,2 @@\n")
    assert fix.diff.endswith(f"+{BOUND}\n")


@pytest.mark.parametrize(
    "text",
    [
        BOUND[:-1],
        """    return c.execute("SELECT * FROM t WHERE name = '%s'" % name)""",
        """    return c.execute(f"SELECT * FROM t WHERE name = '{name}'")  # nosec""",
        """    return c.execute("SELECT * FROM t WHERE name = '%s'" % name)  # review-agent: ignore[sql-injection]""",
        f"    os.system(name)\n{BOUND}",
        f"    os.system(name)  # nosec\n{BOUND}",
        f"    spare = name\n{BOUND}",
        BOUND.replace("name,", "'********',"),
        BOUND + "  # \ud800",
        BOUND + "  # \rimport x",
    ],
)
def test_code_that_is_broken_no_better_or_worse_is_refused(text):
    assert checked(Edit("app.py", 6, 6, text)) is None


@pytest.mark.parametrize(
    "other",
    [Edit("app.py", 7, 9, ""), Edit("app.py", 0, 0, ""), Edit("app.py", 5, 6, ""), Edit("../new.py", 1, 0, "x")],
)
def test_edits_that_do_not_fit_are_refused(other):
    assert checked(Edit("app.py", 6, 6, BOUND), other) is None


def test_of_two_like_findings_only_the_mended_one_gets_the_fix():
    workspace, review = review_of("def f(x):\n    danger(x)\n    print(x)\n    danger(x)\n", rules=[Danger()])
    for line in (2, 4):
        fixes = [
            Checker(workspace).check(it, [Edit("app.py", line, line, "    safe(x)")], "model") for it in review.findings
        ]
        assert [bool(fix) for fix in fixes] == [line == 2, line == 4]


def test_putting_back_a_lost_guard_is_a_fix():
    base = "def f(x):\n    guard()\n    ordinary(x)\n"
    workspace, review = review_of("def f(x):\n    ordinary(x)\n", base, [Danger()])
    checker, (finding,) = Checker(workspace), review.findings
    assert checker.check(finding, [Edit("app.py", 2, 1, "    guard()\n")], "model")
    assert not checker.check(finding, [Edit("app.py", 2, 1, "    print()\n")], "model")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\r\nb\r\n", b"x\r\ny\r\nb\r\n"),
        (b"\xef\xbb\xbfa\nb\r\n", b"\xef\xbb\xbfx\ny\nb\r\n"),
        (b"a", b"x\ny"),
        (b"a\n\x0cb", b"x\ny\n\x0cb"),
    ],
)
def test_line_ends_and_the_byte_order_mark_stay(before, after):
    assert apply_edits("app.py", before, [Edit("app.py", 1, 1, "x\ny\n")]) == after


def test_text_is_written_in_the_files_encoding():
    data = b"# coding: latin-1\na\n"
    assert apply_edits("app.py", data, [Edit("app.py", 2, 2, "é\n")]) == b"# coding: latin-1\n\xe9\n"
    with pytest.raises(Declined):
        apply_edits("app.py", data, [Edit("app.py", 2, 2, "語\n")])


def test_many_fixes_share_one_review_and_the_rest_is_announced(monkeypatch):
    runs = []
    mended_by = Checker.mended_by
    monkeypatch.setattr(Checker, "mended_by", lambda self, patched: runs.append(1) or mended_by(self, patched))
    review = with_fixes(*review_of(fetchers(attaching.MOST_FIXES + 3)))
    assert [bool(finding.fix) for finding in review.findings] == [True] * attaching.MOST_FIXES + [False] * 3
    assert len(runs) == 1
    assert "no fix was tried for 3 findings" in review.notices[-1]


@pytest.mark.parametrize("bad", ["eval(input())", "requests.get(URL_2, verify=True)", "(", None])
def test_a_faulty_rewriter_costs_only_its_own_fix(monkeypatch, bad):
    sound = rewriting.REWRITERS["request-timeout"]

    def faulty(target):
        return target.replace(target.node, bad + "") if "URL_2" in target.code(target.node) else sound(target)

    monkeypatch.setitem(rewriting.REWRITERS, "request-timeout", faulty)
    workspace, before = review_of(fetchers(4))
    review = with_fixes(workspace, before)
    assert [bool(finding.fix) for finding in review.findings] == [True, True, False, True]
    assert (review.verdict, review.gaps) == (before.verdict, ())


def test_a_fix_shows_no_secret_on_or_near_its_line():
    code = f"""
        import requests

        def one():
            return requests.get(URL, json=dict(password="{PASSWORD}"))

        def two():
            password = "{PASSWORD}"
            return requests.get(URL, auth=("me", password))
    """
    review = with_fixes(*review_of(code))
    on, near = (finding.fix for finding in review.findings if finding.rule == "missing-timeout")
    assert "timeout=30" in on.diff
    assert (on.edits, len(near.edits)) == ((), 1)
    assert PASSWORD not in repr(review)


def test_mending_one_of_two_routes_is_no_fix():
    view = "from flask import request\nfrom files import read\ndef view():\n    return read(request.args['name'])\n"
    workspace, review = review_of({"files.py": "def read(name):\n    return open(name)\n", "a.py": view, "b.py": view})
    (finding,) = review.findings
    edits = [Edit(path, 4, 4, "    return read(int(request.args['name']))") for path in ("a.py", "b.py")]
    assert Checker(workspace).check(finding, edits[:1], "model") is None
    assert Checker(workspace).check(finding, edits, "model") is not None
