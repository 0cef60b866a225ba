import json
import os
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

from review_agent.core.detection import Severity
from review_agent.report import render
from support.code_scanning import alerts
from support.markup import HOSTILE
from support.reviews import CLEAN, FULL, INJECTION, review_saying


def run_of(review):
    [run] = json.loads(render(review, "sarif"))["runs"]
    return run


def test_it_has_what_code_scanning_requires():
    run = run_of(replace(FULL, rules=(replace(FULL.rules[0], reason="long " * 400),)))
    rules = run["tool"]["driver"]["rules"]
    for rule in rules:
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription"))
        assert rule["help"]["text"]
    for result, finding in zip(run["results"], FULL.findings, strict=True):
        [location] = result["locations"]
        region = location["physicalLocation"]["region"]
        assert rules[result["ruleIndex"]]["id"] == result["ruleId"] == finding.rule
        assert result["partialFingerprints"] == {"primaryLocationLineHash": finding.fingerprint}
        assert region["startLine"] == region["endLine"] == finding.line
        assert 1 <= region["startColumn"] < region["endColumn"]
    assert [rule["properties"].get("security-severity") for rule in rules] == ["9.5", None, None]
    assert rules[0]["properties"]["tags"] == ["security", "external/cwe/cwe-089"]


def test_each_route_is_a_code_flow():
    flows = run_of(FULL)["results"][0]["codeFlows"]
    lines = [
        [step["location"]["physicalLocation"]["region"]["startLine"] for step in flow["threadFlows"][0]["locations"]]
        for flow in flows
    ]
    assert lines == [[12, 13, 3], [7, 3]]


def test_a_mild_finding_of_a_critical_rule_is_not_scored_critical():
    run = run_of(replace(FULL, findings=(replace(INJECTION, severity=Severity.MEDIUM),)))
    assert run["tool"]["driver"]["rules"][0]["properties"]["security-severity"] == "5.5"


def test_a_gap_is_named_and_costs_no_alert():
    assert FULL.gaps and len(alerts(run_of(FULL))) == len(FULL.findings)
    [invocation] = run_of(FULL)["invocations"]
    assert "does not parse" in invocation["toolExecutionNotifications"][0]["message"]["text"]


@pytest.mark.parametrize("count", [5_000, 5_001])
def test_results_that_code_scanning_drops_are_announced(count):
    run = run_of(replace(CLEAN, findings=(replace(INJECTION, trace=(), other_routes=()),) * count))
    announced = "keeps only the 5,000 worst" in str(run["invocations"])
    assert len(run["results"]) == count and announced == (len(alerts(run)) < count)


def test_paths_are_uris_and_messages_hold_no_link():
    [result] = run_of(replace(FULL, findings=(replace(INJECTION, path="a b/é#.py", message="[x](1) {0}"),)))["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%20b/%C3%A9%23.py"
    assert result["message"]["text"] == "\\[x\\](1) {{0}}"


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA does not name OASIS's schema")
@pytest.mark.parametrize("review", [FULL, CLEAN, *map(review_saying, HOSTILE)])
def test_it_is_valid_by_the_standards_schema(review):
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text(encoding="utf-8"))
    jsonschema.validate(json.loads(render(review, "sarif")), schema)
