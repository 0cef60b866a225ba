"""Every report says what kind of check each file got."""

import json
from dataclasses import replace

import pytest

from review_agent.executor.steps import execute
from review_agent.pipeline import plan_for
from review_agent.report import FORMATS, render
from review_agent.report.coverage import coverage_line
from support.reviewing import places, reviewed, workspace_of

EVERYTHING = ["secrets", "security", "performance", "complexity"]
VIEW = "from flask import request\n\n\ndef add():\n    return eval(request.args['sum'])\n"
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": [VIEW]}]})


@pytest.mark.parametrize("format", [it for it in FORMATS if it != "gitlab"])  # That one is a bare list of findings.
def test_a_pass_says_what_it_left_out(format):
    review = reviewed({}, {"a.py": "x = 1\n", "b.py": "y = 1\n", "ui/app.ts": "eval(location.hash)\n"})
    assert review.verdict == "pass"
    assert "2 Python files analysed; 1 TypeScript file not analysed, checked for secrets only." in render(
        review, format
    )


def test_each_changed_file_is_counted_once():
    head = {
        ".github/workflows/ci.yml": "on: push\n",
        "README": "Hello\n",
        "app.py": "x = 1\n",
        "broken.py": "def (:\n",
        "logo.png": b"\0",
        "study.ipynb": NOTEBOOK,
        "tests/test_app.py": "y = 1\n",
    }
    review = reviewed({"old.js": "go()\n"}, head)
    rows = json.loads(render(review, "json"))["coverage"]
    assert {row["path"]: (row["analysed"], row["checks"]) for row in rows} == {
        ".github/workflows/ci.yml": (False, ["secrets", "workflow injection"]),
        "app.py": (True, EVERYTHING),
        **dict.fromkeys(("README", "broken.py", "old.js", "study.ipynb", "tests/test_app.py"), (False, ["secrets"])),
    }
    assert coverage_line(review).split("; ") == [
        "1 Python file analysed",
        "1 Python file not checked in full",
        "1 notebook, 1 Python test file and 1 other file not analysed, checked for secrets only",
        "1 YAML file not analysed, checked for secrets and workflow injection only",
        "1 JavaScript file deleted",
        "1 file skipped.",
    ]


def test_a_change_whose_files_are_all_skipped_says_so():
    assert coverage_line(reviewed({}, {"logo.png": b"\0"})) == "1 file skipped."
    assert coverage_line(reviewed({}, {})) == ""


@pytest.mark.parametrize(("path", "start"), [("deploy/shop.wsgi", "# Serve\n"), ("bin/add", "#!/usr/bin/python3\n")])
def test_plain_python_under_another_name_is_analysed(path, start):
    review = reviewed({}, {path: start + VIEW})
    assert (places(review.findings), coverage_line(review)) == ([(path, 6)], "1 Python file analysed.")


def test_a_check_that_the_settings_switch_off_is_not_claimed():
    settings = '[[overrides]]\npaths = ["old/"]\nrules = { security = "off" }\n'
    review = reviewed({}, {"old/a.py": "x = 1\n", "old/a.js": "go()\n"}, settings=settings)
    assert coverage_line(review) == (
        "1 Python file analysed for performance and complexity only; "
        "1 JavaScript file not checked, as the settings ask."
    )


def test_a_check_that_the_plan_leaves_out_is_not_claimed():
    workspace = workspace_of({}, "x = 1\n")
    plan = plan_for(workspace)
    review = execute(workspace, replace(plan, steps=(replace(plan.steps[0], target_files=()), *plan.steps[1:])))
    assert review.coverage[0].checks == ("performance", "complexity")
    assert coverage_line(review) == "1 Python file not checked in full."
