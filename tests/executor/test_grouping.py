"""What one edit cures is one finding, and a report puts first what matters most."""

from dataclasses import replace

import pytest

from review_agent.core.review import Maintainability
from review_agent.report import render, wording
from support.reviewing import OTHER_PASSWORD, PASSWORD, places, reviewed


def nested(depth):
    levels = "".join(f"{'    ' * level}if value.part_{level}:\n" for level in range(1, depth + 1))
    return f"def price(value):\n{levels}{'    ' * (depth + 1)}return 1\n"


def test_one_secret_in_several_files_is_one_finding_that_lists_them():
    secrets = {"a.py": PASSWORD, "b.py": PASSWORD, "c.py": OTHER_PASSWORD}
    review = reviewed({}, {path: f'DB_PASSWORD = "{secret}"\n' for path, secret in secrets.items()})
    assert places(review.findings) == [("a.py", 1), ("c.py", 1)]
    assert "also at: b.py:1" in render(review, "text")
    assert "Also at `b.py:1`" in render(review, "markdown")
    assert PASSWORD not in render(review, "json")


@pytest.mark.parametrize(("is_new", "count"), [(True, 1), (False, 2)])
def test_the_callers_of_a_new_blocking_helper_are_one_finding(is_new, count):
    helper = {"wait.py": "import time\ndef settle():\n    time.sleep(1)\n"}
    callers = "from wait import settle\n" + "".join(f"async def {name}():\n    settle()\n" for name in ("a", "b"))
    findings = reviewed({} if is_new else helper, helper | {"app.py": callers}).findings
    assert (len(findings), sum(1 + len(it.other_routes) for it in findings)) == (count, 2)


def test_one_line_that_reaches_the_same_sink_in_several_classes_is_one_finding():
    engine = "class {}:\n    def run(self, text):\n        os.system(text)\n"
    choice = "def pick(kind):\n    return Near() if kind else Far()\n"
    engines = {"engines.py": "import os\n" + engine.format("Near") + engine.format("Far") + choice}
    view = (
        "from flask import request\nfrom engines import pick\ndef ping(kind):\n    pick(kind).run(request.args['c'])\n"
    )
    (finding,) = reviewed(engines, engines | {"app.py": view}).findings
    assert {trace[-1].line for trace in (finding.trace, *finding.other_routes)} == {4, 7}


@pytest.mark.parametrize(("depth", "severity"), [(4, "low"), (5, "low"), (6, "medium")])
def test_a_function_just_past_a_limit_is_low_and_folds_into_a_table(depth, severity):
    review = reviewed("", nested(depth))
    assert [finding.severity for finding in review.findings] == [severity]
    for format in ("text", "markdown", "html"):
        assert ("Minor complexity findings" in render(review, format)) == (severity == "low")
        assert f"nesting {depth}, limit 3" in render(review, format)


def test_security_comes_first_within_a_severity():
    review = reviewed({}, {"a.py": nested(6), "z.py": "import os\ndef run(name):\n    os.system('ls ' + name)\n"})
    assert [(it.severity, it.category) for it in review.findings] == [("medium", "security"), ("medium", "complexity")]


def test_only_a_maintainability_index_that_means_something_is_shown():
    changes = {"short": (100, 70), "steady": (31, 29), "new": (None, 60), "fell": (52, 40), "bad": (None, 12)}
    shown = wording.by_drop(Maintainability(path, *values) for path, values in changes.items())
    assert [index.path for index in shown] == ["bad", "fell"]


def test_a_secret_that_is_gone_points_at_no_line_of_head():
    review = reviewed("", f'a = 1\nb = 2\nDB_PASSWORD = "{PASSWORD}"\n')
    review = replace(review, findings=(replace(review.findings[0], commit="1a" * 20),))
    assert "--> app.py  only in commit 1a1a1a1a1a, on its line 3" in render(review, "text")
    assert '"startLine": 3' not in render(review, "sarif")
