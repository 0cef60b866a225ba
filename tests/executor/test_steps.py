from dataclasses import replace
from types import SimpleNamespace

import pytest

from review_agent import pipeline
from review_agent.analyzers.base import Detected
from review_agent.analyzers.flows import detect_flows
from review_agent.core.change import PassingText
from review_agent.executor import check_step
from review_agent.executor.steps import execute
from review_agent.pipeline import plan_for
from review_agent.report import FORMATS, render
from review_agent.rule import ChangeRule, TextRule
from review_agent.rule.discovery import discover
from review_agent.settings import Settings
from review_agent.workspace import Workspace
from support.reviewing import PASSWORD, Danger, change_of, places, reviewed, workspace_of

BAD = "def run(value):\n    danger(value)\n"
SECRET_LINE = f'DB_PASSWORD = "{PASSWORD}"\n'


class Fragile(Danger):
    """Fails on whole files named big.py, and always on a function named `poison`."""

    def check(self, file):
        touched = [each.name for each in file.module.functions if file.touches(each.first_line, each.last_line)]
        if "poison" in touched or (file.module.path == "big.py" and file.touched is None):
            raise RecursionError("too deep")
        return super().check(file)


def test_steps_run_in_order_and_report_their_status():
    workspace, seen = workspace_of("", BAD, [Danger()]), []
    review = pipeline.review(workspace, progress=lambda plan: seen.append("".join(it.status[0] for it in plan.steps)))
    assert seen == ["pppp", "rppp", "dppp", "drpp", "ddpp", "ddrp", "dddp", "dddr", "dddd"]
    assert [step.result for step in review.plan.steps[:3]] == ["1 finding", "0 findings", "0 findings"]
    assert [entry.path for entry in review.maintainability] == ["app.py"]


def test_a_failure_that_a_simpler_analysis_mends_is_in_the_plan_and_is_no_gap():
    review = reviewed({}, {"big.py": BAD, "app.py": BAD}, [Fragile()])
    [replan] = review.plan.steps[0].replans
    assert (replan.path, replan.succeeded, review.plan.steps[0].status) == ("big.py", True, "done")
    assert (places(review.findings), review.gaps) == ([("app.py", 2), ("big.py", 2)], ())


def test_a_failure_that_stays_is_a_gap_and_costs_nothing_else():
    review = reviewed({}, {"a.py": BAD + "def poison():\n    pass\n", "b.py": BAD}, [Fragile()])
    assert [(gap.path, gap.reason) for gap in review.gaps] == [("a.py", "danger failed: RecursionError: too deep")]
    assert places(review.findings) == [("a.py", 2), ("b.py", 2)]
    assert (review.verdict, [step.status for step in review.plan.steps]) == ("incomplete", ["failed", *["done"] * 3])


def test_a_rule_over_all_files_loses_only_the_file_that_it_fails_on():
    class Across(ChangeRule):
        id, category, severity, summary, advice = "danger", "complexity", Danger.severity, "", ""

        def check(self, files, thresholds):
            return [each for pair in files for each in Fragile().check(_whole(pair.head))]

    def _whole(module):
        return SimpleNamespace(module=module, touched=None, touches=lambda first, last: True)

    review = reviewed({}, {"big.py": BAD, "app.py": BAD}, [Across()])
    assert (places(review.findings), [gap.path for gap in review.gaps]) == ([("app.py", 2)], ["big.py"])


def test_a_text_rule_that_fails_on_a_long_file_is_given_it_in_parts():
    [secrets] = (rule for rule in discover() if rule.id == "hardcoded-secret")

    class ShortOnly(type(secrets)):
        def check(self, file):
            if file.text.count("\n") > 150:
                raise MemoryError
            return super().check(file)

    review = reviewed("", "pass\n" * 250 + SECRET_LINE, [ShortOnly()])
    assert (places(review.findings), review.gaps) == ([("app.py", 251)], ())


@pytest.mark.parametrize(
    ("works_at", "outcomes"), [("file", [True]), ("function", [False, True]), ("", [False, False])]
)
def test_a_flow_failure_is_replanned_at_most_twice(works_at, outcomes):
    def detect(rules, targets, depth):
        return SimpleNamespace(flows={}, failures={} if depth == works_at else {"a.py": "too deep"})

    found = Detected()
    detect_flows(SimpleNamespace(flow=SimpleNamespace(detect=detect)), [], ["a.py", "b.py"], found)
    assert [replan.succeeded for replan in found.replans] == outcomes
    assert list(found.gaps) == ([] if works_at else ["a.py"])


def test_a_step_that_crashes_leaves_gaps_and_never_a_pass(monkeypatch):
    monkeypatch.setattr(check_step, "compare", lambda *arguments: 1 / 0)
    review = reviewed("", "x = 1\n")
    assert (review.verdict, [gap.path for gap in review.gaps]) == ("incomplete", ["app.py"])


def test_a_file_that_does_not_parse_is_one_gap_is_searched_for_secrets_and_fixes_nothing():
    review = reviewed(BAD, SECRET_LINE + "def (:\n", [*discover(), Danger()])
    assert ([gap.path for gap in review.gaps], review.fixed) == (["app.py"], ())
    assert review.gaps[0].reason.count("line 2") == 1
    assert review.verdict == ("block" if review.findings[0].severity == "critical" else "incomplete")


def test_mending_a_file_that_did_not_parse_leaves_no_gap():
    assert reviewed("def (:\n", "x = 1\n").verdict == "pass"


@pytest.mark.parametrize("format", FORMATS)
def test_no_report_shows_a_secret(format):
    head = {
        "app.py": f"def run(value):\n    password = '{PASSWORD}'\n    danger(remote('{PASSWORD[::-1]}'), password)\n",
        "call.py": f"def run(value):\n    danger(value, password='{PASSWORD}')\n",
    }
    title = f"Use postgres://shop:{PASSWORD}@db.internal/shop"
    review = reviewed({}, head, [*discover(), Danger()], '[rules]\nhardcoded-secret = "off"', title)
    assert [finding.rule for finding in review.findings] == ["danger", "danger"]
    assert PASSWORD not in repr(review)
    assert PASSWORD not in render(review, format)


def test_text_that_cannot_be_masked_is_withheld():
    class Broken(TextRule):
        id, category = "broken", "security"

        def check(self, file):
            return ()

        def redact(self, file):
            raise ValueError

    review = reviewed("", SECRET_LINE + BAD, [Broken(), Danger()])
    assert len(review.findings) == 1
    assert PASSWORD not in repr(review)


def test_the_span_counts_characters():
    [finding] = reviewed("", "def run(value):\n    print('é', danger(value))\n", [Danger()]).findings
    assert finding.excerpt.lines[1][slice(*finding.excerpt.span)] == "danger(value)"


def test_a_secret_that_only_a_commit_held_is_reported_once():
    passing = [PassingText(commit * 40, "app.py", SECRET_LINE, frozenset({1})) for commit in "ab"]
    review = pipeline.review(Workspace(replace(change_of("", ""), history=lambda: passing), Settings()))
    assert [finding.commit for finding in review.findings] == ["a" * 40]
    assert PASSWORD not in repr(review)
    still_there = pipeline.review(Workspace(replace(change_of("", SECRET_LINE), history=lambda: passing), Settings()))
    assert [finding.commit for finding in still_there.findings] == [""]


def test_a_file_that_the_source_could_not_complete_is_a_gap():
    change = change_of("", "x = 1\n")
    change = replace(change, files=(replace(change.files[0], problem="only its hunks are known"),))
    workspace = Workspace(change, Settings())
    assert [gap.reason for gap in execute(workspace, plan_for(workspace)).gaps] == ["only its hunks are known"]


def test_a_version_in_the_history_that_cannot_be_read_is_a_gap():
    passing = [PassingText("a" * 40, "dump.sql", "", frozenset(), problem="the file is too large")]
    review = pipeline.review(Workspace(replace(change_of("", ""), history=lambda: passing), Settings()))
    assert [(gap.path, gap.reason) for gap in review.gaps] == [
        ("dump.sql", "in commit aaaaaaaaaa, the file is too large")
    ]


def test_a_plain_password_that_a_later_commit_removes_is_a_hint():
    text = f'password = "Winter2024!"\nsecret = "{PASSWORD}"\n'
    passing = [PassingText("a" * 40, "form.js", text, frozenset({1, 2}))]
    review = pipeline.review(Workspace(replace(change_of("", ""), history=lambda: passing), Settings()))
    assert ([it.line for it in review.hints], [it.line for it in review.findings]) == ([1], [2])


def test_a_title_that_quotes_a_secret_of_the_change_is_masked():
    assert reviewed("", SECRET_LINE, title=f"Switch to {PASSWORD}.").plan.pr_summary.startswith("Switch to ********.")
