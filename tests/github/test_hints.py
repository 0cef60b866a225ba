"""A hint is counted, listed on request, and otherwise goes nowhere: not inline, not to the model, not into a fix."""

import json
from dataclasses import replace

import pytest

import review_agent
from review_agent.cli import main
from review_agent.report import FORMATS
from review_agent_checks.security.sql_injection import SqlInjection
from support.github import PERSONAL_TOKEN
from support.github_samples import VIEWS

DOUBT = "Only staff reach this view."
SEARCH = """
import sqlite3


@app.route("/search")
def search():
    name = request.args["name"]
    sqlite3.connect("shop.db").execute(f"SELECT * FROM items WHERE name = '{name}'")
"""


@pytest.fixture
def doubt(hub, monkeypatch):
    """Pushes an injection. Calling it gives the rule a doubt from then on."""
    hub.push({"shop/views.py": VIEWS + SEARCH})
    check = SqlInjection.check

    def doubting(self, run):
        check(self, run)
        run.detections[:] = [replace(each, doubt=DOUBT) for each in run.detections]

    return lambda: monkeypatch.setattr(SqlInjection, "check", doubting)


@pytest.mark.parametrize("format", [it for it in FORMATS if it != "gitlab"])  # That one is a bare list of findings.
def test_a_report_counts_hints_and_lists_them_on_request(format, hub, doubt, capsys):
    doubt()
    for flags in ([], ["--hints"]):
        assert main(["--repo", str(hub.repo.path), "--no-llm", "--fail-on", "low", "--format", format, *flags]) == 0
        report = capsys.readouterr().out
        assert {"json": '"hint_count": 1', "sarif": '"hintCount": 1'}.get(format, "1 hint") in report
        assert (DOUBT in report) == bool(flags)
        assert format != "sarif" or json.loads(report)["runs"][0]["results"] == []


def test_a_hint_gets_no_fix_and_the_model_does_not_hear_of_it(hub, doubt, model_service):
    assert review_agent.review(hub.repo.path, llm=False).findings[0].fix
    doubt()
    review = review_agent.review(hub.repo.path, hints=True)
    [hint] = review.hints
    assert (review.verdict, hint.doubt, hint.fix, hint.explanation) == ("pass", DOUBT, None, None)
    assert [call.kind for call in model_service.calls] == ["plan"]
    assert DOUBT not in str(model_service.calls[0].body)


def test_a_hint_is_posted_only_in_the_summary_and_only_on_request(hub, doubt, run, monkeypatch):
    doubt()
    result = run("--inline-floor", "low")
    assert (hub.writes(), result.annotations(), "1 hint" in result.summary) == ([], [], True)
    monkeypatch.setenv("GITHUB_TOKEN", PERSONAL_TOKEN)
    assert main(["--pr", f"acme/shop#{hub.pull()['number']}", "--post", "--hints", "--no-llm"]) == 0
    assert (hub.inline, DOUBT in hub.comments[0]["body"]) == ([], True)


def test_a_comment_whose_finding_became_a_hint_does_not_say_fixed(hub, doubt, run):
    run()
    doubt()
    assert run().status == 0
    [comment] = hub.inline
    assert "Only a hint" in comment["body"] and "Fixed" not in comment["body"]
