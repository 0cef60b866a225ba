"""Where a result belongs, whether it is new, and what it is merged with."""

import os

import pytest

import review_agent
from support.imports import imported, location, log, result, saved, tagged, told
from support.osv import folder_of, record
from support.repos import Repo

CODE = "export function run(text) {\n  return eval(text);\n}\n"
FILLER = "".join(f"export const value{number} = {number};\n" for number in range(8))
SECURITY = [tagged("risky", "security")]
SHELL = """\
import os
from flask import request

def ping():
    os.system(
        "ping " + request.args["host"]
    )
"""


@pytest.mark.parametrize(
    "uri",
    [
        "web/my app.js",
        "./web/my%20app.js",
        "web\\my app.js",
        "my app.js",
        "/checkout/web/my app.js",
        "file:///home/runner/work/shop/shop/web/my%20app.js",
        "file:///D:/a/shop/web/my%20app.js",
        "D:\\a\\shop\\web\\my app.js",
    ],
)
def test_addresses(tmp_path, uri):
    review = imported(tmp_path, {}, {"web/my app.js": CODE}, [log(result(uri, 2))])
    assert told(review.findings) == [("lint/risky", "web/my app.js", 2)]


def test_an_address_by_index_and_base(tmp_path):
    found = result("", 2)
    found["locations"][0]["physicalLocation"]["artifactLocation"] = {"index": 0}
    artifacts = [{"location": {"uri": "app.js", "uriBaseId": "WEB"}}]
    bases = {"WEB": {"uri": "web/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///src/"}}
    report = log(found, artifacts=artifacts, originalUriBaseIds=bases)
    review = imported(tmp_path, {}, {"app.js": CODE, "web/app.js": CODE}, [report])
    assert told(review.findings) == [("lint/risky", "web/app.js", 2)]


def test_an_installed_package_is_not_taken_for_our_file_of_that_name(tmp_path):
    report = log(result("/ci/node_modules/left/index.js", 2), result("/ci/web/app.js", 2))
    review = imported(tmp_path, {}, {"index.js": CODE, "web/app.js": CODE}, [report])
    assert told(review.findings) == [("lint/risky", "web/app.js", 2)]
    assert "Left out: 1 result of Lint in no file of the repository" in review.notices[0]


@pytest.mark.parametrize(
    ("head", "place", "is_new"),
    [
        ({"a.js": FILLER + CODE}, ("a.js", 10), False),
        ({"a.js": FILLER, "b.js": CODE}, ("b.js", 2), False),
        ({"a.js": CODE.replace("text", "source") + FILLER}, ("a.js", 2), False),
        ({"a.js": CODE.replace("eval(text)", "eval(\n    text,\n  )") + FILLER}, ("a.js", 2), False),
        ({"a.js": CODE.replace("eval", "parse") + FILLER + CODE.replace("text", "code")}, ("a.js", 13), True),
    ],
    ids=["moved", "moved to another file", "edited", "reformatted", "fixed, and written anew"],
)
def test_pairing(tmp_path, head, place, is_new):
    before, after = (log(result(*it), rules=SECURITY) for it in (("a.js", 2), place))
    review = imported(tmp_path, {"a.js": CODE + FILLER}, head, [after], [before])
    assert (len(review.findings), len(review.fixed)) == (is_new, is_new)


def test_a_copy_is_new(tmp_path):
    after = log(result("a.js", 2), result("b.js", 2))
    review = imported(tmp_path, {"a.js": CODE}, {"a.js": CODE, "b.js": CODE}, [after], [log(result("a.js", 2))])
    assert told(review.findings) == [("lint/risky", "b.js", 2)]


def test_a_fingerprint_survives_shifted_lines(tmp_path):
    first, second = (
        imported(tmp_path, {}, {"a.js": text}, [log(result("a.js", line))]).findings[0].fingerprint
        for text, line in ((CODE, 2), (FILLER + CODE.replace("  ", "\t"), 10))
    )
    assert first == second


def test_a_new_result_in_an_untouched_file_is_a_hint_unless_its_trace_is_touched(tmp_path):
    base, head = {"a.js": CODE}, {"a.js": CODE, "b.js": "run(location.hash);\n"}
    review = imported(tmp_path, base, head, [log(result("a.js", 2))], [log()])
    assert (review.verdict, told(review.hints)) == ("pass", [("lint/risky", "a.js", 2)])
    steps = [{"location": location("b.js", 1)}, {"location": location("a.js", 2)}]
    traced = log(result("a.js", 2, codeFlows=[{"threadFlows": [{"locations": steps}]}]))
    for base_reports in ([], [log()]):
        [finding] = imported(tmp_path, base, head, [traced], base_reports).findings
        assert (finding.path, [step.path for step in finding.trace]) == ("b.js", ["b.js", "a.js"])


def test_a_result_without_a_line(tmp_path):
    nowhere = {"startColumn": 1, "endLine": 1, "endColumn": 1}
    report = log(result("Dockerfile", 1, region=nowhere), tool="Trivy")
    base, head = {"Dockerfile": "FROM python\nUSER app\n"}, {"Dockerfile": "FROM python\n"}
    assert len(imported(tmp_path, base, head, [report], [log(tool="Trivy")]).findings) == 1
    assert len(imported(tmp_path, {}, head, [report]).findings) == 1
    assert "names no line" in imported(tmp_path, base, head, [report]).hints[0].doubt


def test_a_report_of_another_version_is_a_gap(tmp_path):
    review = imported(tmp_path, {}, {"a.js": CODE}, [log(result("a.js", 40))])
    assert review.verdict == "incomplete" and "another version" in review.gaps[0].reason


@pytest.mark.parametrize("fields", [{"results": None}, {"invocations": [{"executionSuccessful": False}]}])
def test_a_run_that_failed_is_a_gap_and_fixes_nothing(tmp_path, fields):
    failed = log()
    failed["runs"][0] |= fields
    review = imported(tmp_path, {"a.js": CODE}, {"a.js": CODE + FILLER}, [failed], [log(result("a.js", 2))])
    assert (review.verdict, review.fixed) == ("incomplete", ())


@pytest.mark.parametrize("fields", [{"kind": "pass"}, {"baselineState": "absent"}])
def test_what_is_no_problem_is_no_finding(tmp_path, fields):
    assert imported(tmp_path, {}, {"a.js": CODE}, [log(result("a.js", 2, **fields))]).verdict == "pass"


@pytest.mark.parametrize(
    ("rule", "level", "expected"),
    [
        (tagged("risky"), "error", ("complexity", "medium")),
        (tagged("risky"), "warning", ("complexity", "low")),
        (tagged("risky", "performance", "CWE-400"), "error", ("performance", "medium")),
        (tagged("risky", "external/cwe/cwe-079"), "warning", ("security", "medium")),
        (tagged("risky", "security", "MEDIUM"), "error", ("security", "medium")),
        (tagged("risky", **{"security-severity": "9.8"}), "note", ("security", "high")),
        (tagged("risky", "security") | {"defaultConfiguration": {"level": "note"}}, "", ("security", "low")),
    ],
)
def test_category_and_severity(tmp_path, rule, level, expected):
    review = imported(tmp_path, {}, {"a.js": CODE}, [log(result("a.js", 2, level=level), rules=[rule])])
    assert [(it.category, it.severity, it.confidence) for it in review.findings] == [(*expected, "likely")]


def test_our_marker_hides_a_result(tmp_path):
    code = CODE.replace("(text);", "(text); // review-agent: ignore[lint/risky] ours alone")
    review = imported(tmp_path, {}, {"a.js": code}, [log(result("a.js", 2))])
    assert (review.findings, [it.reason for it in review.suppressed], review.notices) == ((), ["ours alone"], ())


def test_only_the_same_weakness_in_the_same_statement_is_merged(tmp_path):
    rules = [tagged("shell", "CWE-78"), tagged("shell-too", "CWE-78"), tagged("other", "CWE-22")]
    report = log(*(result("app.py", 6, it["id"]) for it in rules), result("app.py", 1, "shell"), rules=rules)
    review = imported(tmp_path, {}, SHELL, [report])
    assert [(it.rule, it.line, it.also_reported_by) for it in review.findings] == [
        ("shell-injection", 5, ("lint/shell", "lint/shell-too")),
        ("lint/shell", 1, ()),
        ("lint/other", 6, ()),
    ]


def test_what_a_comment_hides_from_us_is_hidden_once(tmp_path):
    report = log(result("app.py", 6), rules=[tagged("risky", "CWE-78")])
    for comment in ("# nosec", "# review-agent: ignore[shell-injection]"):
        review = imported(tmp_path, {}, SHELL.replace("system(", f"system(  {comment}"), [report])
        assert (review.findings, [it.finding.rule for it in review.suppressed]) == ((), ["shell-injection"])


def test_a_scanners_advisory_is_merged_with_ours(tmp_path):
    records = folder_of(tmp_path / "osv", [record("PYSEC-1", "forms", "introduced 0", aliases=["CVE-2026-1"])])
    report = log(*(result("requirements.txt", 1, it) for it in ("CVE-2026-1", "CVE-2026-10")), tool="Trivy")
    review = imported(tmp_path, {}, {"requirements.txt": "six==1.0\nforms==1.0\n"}, [report], advisories=records)
    assert {it.rule: it.also_reported_by for it in review.findings} == {
        "vulnerable-dependency": ("trivy/CVE-2026-1",),
        "trivy/CVE-2026-10": (),
    }


def test_in_the_working_tree_reports_are_no_part_of_the_change_and_may_be_outdated(tmp_path):
    repo = Repo(tmp_path)
    repo.commit({"web/README": "Shop\n"})
    repo.write({"web/a.js": CODE})
    report = saved(tmp_path, log(result(str(tmp_path / "web/a.js"), 2)))
    records = folder_of(tmp_path / "osv", [record("PYSEC-1", "forms", "introduced 0")])
    review = review_agent.review(tmp_path / "web", llm=False, imports=report, advisories=records)
    assert ([row.path for row in review.coverage], len(review.findings), review.notices) == (["web/a.js"], 1, ())
    os.utime(report, (1, 1))
    [notice] = review_agent.review(tmp_path, llm=False, imports=report).notices
    assert notice == f"{report.name} is older than web/a.js. If that was edited, run Lint again."
