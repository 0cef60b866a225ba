import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from review_agent.errors import InputError
from review_agent.report import FORMATS, render
from support.markup import HOSTILE, Document, rendered, runner_commands
from support.reviews import CLEAN, FULL, INJECTION, review_saying

READERS = {"text": str, "markdown": lambda text: rendered(text).text, "html": lambda text: Document(text).text}


@pytest.mark.parametrize("format", READERS)
def test_a_report_shows_all_that_the_review_holds(format):
    shown = READERS[format](render(FULL, format))
    for words in (
        "1 finding is at or above critical.",
        "1 critical",
        "shop/auth.py:3",
        "CWE-89",
        'name = request.form["name"]',
        "shop/admin.py:7",
        "Pass the value as a bound parameter.",
        "rewrite the query",
        "logs in as the first user",
        "User.query.get(name)",
        "(not checked)",
        '+    cursor.execute("SELECT * FROM users WHERE name = ?", (name,))',
        "One query runs for each shelf",
        "at most three rows",
        "maria",
        "it does not parse",
        "logo.png",
        "A query runs in a loop",
        "No layer validates form fields.",
        "58",
        "edits the review's settings",
        "Re-planned with one function at a time",
        "the loop over orders",
        "The model's summary",
        "120 ms",
        "3 model calls",
    ):
        assert words in shown
    assert "the model says" in shown.lower()
    assert shown.index("shop/auth.py:3") < shown.index("shop/orders.py:41") < shown.index("shop/cart.py:8")


@pytest.mark.parametrize("format", READERS)
def test_a_clean_review_has_no_empty_sections(format):
    shown = READERS[format](render(CLEAN, format))
    assert "introduces no finding" in shown
    assert not re.search("Findings|Themes|Suppressed|Fixed|Not checked|Skipped", shown)


@pytest.mark.parametrize("format", READERS)
def test_steps_on_one_line_show_its_code_once(format):
    read = INJECTION.trace[0]
    finding = replace(INJECTION, trace=(read, replace(read, note="it is stripped")))
    shown = READERS[format](render(replace(CLEAN, findings=(finding,)), format))
    assert "it is stripped" in shown and shown.count(read.code.strip()) == 1


@pytest.mark.parametrize("text", HOSTILE)
@pytest.mark.parametrize("format", FORMATS)
def test_no_format_speaks_to_a_terminal_or_a_runner(format, text):
    report = render(review_saying(text), format)
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]", report)
    assert runner_commands(report) == []


@pytest.mark.parametrize("text", HOSTILE)
def test_json_keeps_text_exactly(text):
    assert json.loads(render(review_saying(text), "json"))["findings"][0]["message"] == text


def test_json_holds_the_contract():
    report = json.loads(render(FULL, "json"))
    finding = report["findings"][0]
    assert (report["schema_version"], report["verdict"]) == (1, "block")
    assert report["counts"] == {"critical": 1, "high": 1, "medium": 1, "low": 0}
    assert [finding[key] for key in ("rule", "category", "severity", "cwe", "path", "line")] == [
        *("sql-injection", "security", "critical", [89], "shop/auth.py", 3)
    ]
    assert [step["line"] for step in finding["trace"]] == [12, 13, 3]
    assert report["suppressed"][0]["suppression"]["added_by_change"] is True
    assert report["plan"]["total_steps"] == 4
    assert report["usage"] == {"llm_calls": 3, "input_tokens": 4200, "output_tokens": 610}


def test_every_json_field_is_documented():
    keys = set()
    json.loads(render(FULL, "json"), object_hook=keys.update)
    manual = (Path(__file__).parents[2] / "docs" / "reports.md").read_text(encoding="utf-8")
    assert {key for key in keys if f"`{key}`" not in manual} == set()


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(InputError, match="text, json, markdown, html, sarif"):
        render(CLEAN, "pdf")


def test_plain_output_imports_no_heavy_library():
    script = """
import sys
from review_agent.report import render, progress, terminal
from support.reviews import FULL
with progress.step_progress(sys.stderr) as show:
    show(FULL.plan)
terminal.print_review(FULL, sys.stdout)
render(FULL, "json"), render(FULL, "sarif")
sys.stderr.write(" ".join({"rich", "jinja2", "pygments"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
