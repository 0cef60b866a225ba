"""What users stored with 0.1.0 opens whole: plans, settings, and the fingerprints in their reports."""

import json
import tomllib
from functools import cache

import pytest

import review_agent
from review_agent.rule.discovery import discover
from support.released import RELEASED, commit_shop, recorded
from support.reviewing import reviewed

FOLDER = RELEASED / "0.1.0"
SAMPLES = [json.loads(line) for line in (FOLDER / "fingerprints.jsonl").read_bytes().splitlines()]
RULE_IDS = set(tomllib.loads((FOLDER / "settings.toml").read_text(encoding="utf-8"))["rules"])


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return commit_shop(tmp_path_factory.mktemp("shop"))


@pytest.mark.parametrize("plan", [recorded("plan.json"), recorded("report.json")["plan"]], ids=["saved", "of a report"])
def test_a_saved_plan_runs_and_leaves_nothing_out(plan, shop, tmp_path):
    (tmp_path / "plan.json").write_text(json.dumps(plan), encoding="utf-8")
    review = review_agent.review(shop, base="HEAD~1", head="HEAD", plan=tmp_path / "plan.json", llm=False)
    assert (review.verdict, [gap.path for gap in review.gaps]) == ("block", ["shop/broken.py"])
    assert review.plan.pr_summary == plan["pr_summary"]
    for step, saved in zip(review.plan.steps, plan["steps"], strict=True):
        assert (step.name, step.focus, step.status) == (saved["name"], saved["focus"], "done")
        assert set(saved["target_files"]) <= set(step.target_files)


def test_settings_with_every_key_and_rule_id_take_effect(shop):
    review = review_agent.review(shop, base="HEAD~1", head="HEAD", config=FOLDER / "settings.toml", llm=False)
    assert {"verdict": review.verdict, "fail_on": review.fail_on, "gaps": list(review.gaps)} == recorded(
        "with_settings.json"
    )
    severities = {(each.rule, each.severity) for each in review.findings}
    assert {("sql-injection", "low"), ("hardcoded-secret", "low"), ("no-select-star", "medium")} <= severities
    assert {severity for rule, severity in severities if rule in RULE_IDS} == {"low"}
    assert "shop/pricing.py" not in {each.path for each in review.findings}


def test_every_rule_id_still_names_a_rule():
    assert RULE_IDS - {rule.id for rule in discover()} == set()


@cache
def fingerprints(number):
    """By rule, those of the release and those of today, hints included."""
    sample = SAMPLES[number]
    review = reviewed(*({path: text.encode() for path, text in sample[side].items()} for side in ("base", "head")))
    return {
        rule: (
            {fingerprint for name, fingerprint in sample["findings"] if name == rule},
            {each.fingerprint for each in (*review.findings, *review.hints) if each.rule == rule},
        )
        for rule, _ in sample["findings"]
    }


@pytest.mark.parametrize("number", range(len(SAMPLES)), ids=[sample["name"] for sample in SAMPLES])
def test_a_finding_keeps_its_fingerprint(number):
    """A rule may learn to find more, or to drop a false alarm. One fingerprint in place of another is a break."""
    for rule, (before, now) in fingerprints(number).items():
        assert before <= now or now <= before, rule


def test_fingerprints_are_compared_for_nearly_every_rule():
    kept = {rule for number in range(len(SAMPLES)) for rule, (old, new) in fingerprints(number).items() if old & new}
    assert len(kept) >= 0.9 * len(RULE_IDS), RULE_IDS - kept
