"""What ESLint, Ruff and Semgrep really wrote, as recorded by fixtures/imports/record.py."""

import json

import pytest

from review_agent import InputError, render
from review_agent.report import FORMATS
from support.imports import HALF_DONE, imported, recorded, side, told

BASE, HEAD = side("base"), side("head")
CART, PRICES = "web/cart.js", "shop/prices.py"
ALL = recorded("eslint.head", "ruff.head", "semgrep.head"), recorded("eslint.base", "ruff.base", "semgrep.base")


def of_tool(findings, tool):
    return [finding for finding in findings if finding.tool == tool]


def pointed_at(finding):
    excerpt = finding.excerpt
    return excerpt.lines[finding.line - excerpt.first_line][slice(*excerpt.span)]


def test_with_the_base_side_a_moved_result_is_silent_and_a_removed_one_is_fixed(tmp_path):
    review = imported(tmp_path, BASE, HEAD, *ALL)
    [new] = of_tool(review.findings, "ESLint")
    assert (new.rule, new.line, new.category, new.severity) == ("eslint/no-eval", 10, "security", "high")
    assert sorted(told(review.fixed)) == [("eslint/no-unused-vars", CART, 10)]


def test_without_the_base_side_results_on_changed_lines_count(tmp_path):
    moved = imported(tmp_path, BASE, HEAD, recorded("eslint.head"))
    assert told(of_tool(moved.findings, "ESLint")) == [("eslint/no-eval", CART, 10), ("eslint/eqeqeq", CART, 19)]
    renamed = {CART: HEAD[CART].replace("function label", "function caption")}
    assert imported(tmp_path, HEAD | renamed, HEAD, recorded("eslint.head")).findings == ()


def test_three_tools_make_one_finding_of_one_defect(tmp_path):
    review = imported(tmp_path, BASE, HEAD, *ALL)
    assert [(it.rule, it.line, it.also_reported_by) for it in review.findings if it.path == PRICES] == [
        ("code-injection", 13, ("semgrep/no-eval", "ruff/S307")),
        ("semgrep/no-eval", 17, ("ruff/S307",)),
    ]
    alone = imported(tmp_path, BASE, HEAD, [])
    assert review.findings[0].fingerprint == alone.findings[0].fingerprint


def test_one_defect_is_fixed_once(tmp_path):
    review = imported(tmp_path, HEAD, BASE, ALL[1][1:], ALL[0][1:])
    assert [it.rule for it in review.fixed if it.line == 13] == ["code-injection"]


@pytest.mark.parametrize(
    ("report", "rule", "line", "text"),
    [
        ("eslint.head", "eslint/no-eval", 10, "eval"),
        ("ruff.head", "ruff/S307", 17, 'eval("1 + 1")'),
        ("semgrep.head", "semgrep/no-eval", 17, 'eval("1 + 1")'),
    ],
)
def test_each_tool_counts_columns_in_its_own_unit(tmp_path, report, rule, line, text):
    findings = imported(tmp_path, BASE, HEAD, recorded(report)).findings
    assert [pointed_at(it) for it in findings if (it.rule, it.line) == (rule, line)] == [text]


def test_a_tools_own_comment_is_listed_as_a_suppression(tmp_path):
    review = imported(tmp_path, BASE, HEAD, *ALL)
    assert [(it.finding.rule, it.finding.line, it.reason, it.added_by_change) for it in review.suppressed] == [
        ("semgrep/no-eval", 21, "", True),
        ("eslint/eqeqeq", 15, "the flag comes as a string or a number", True),
    ]


@pytest.mark.parametrize(("comment", "is_hidden"), [("# nosemgrep", False), ("# nosemgrep a constant", True)])
def test_a_reason_may_be_required_of_it(tmp_path, comment, is_hidden):
    [report] = recorded("semgrep.head")
    log = json.loads(report.read_bytes())
    log["runs"][0]["tool"]["driver"]["rules"][0]["properties"]["tags"] = []
    head = HEAD | {PRICES: HEAD[PRICES].replace("# nosemgrep", comment)}
    review = imported(tmp_path, BASE, head, [log, ALL[0][0]], settings="require-suppression-reason = true")
    hidden = [it.finding.rule for it in review.suppressed]
    assert sorted(hidden) == ["eslint/eqeqeq", "semgrep/no-eval"][: 1 + is_hidden]
    assert (("semgrep/no-eval", PRICES, 21) in told(review.findings)) is not is_hidden


def test_coverage_names_the_tools_and_a_file_that_did_not_parse_is_a_gap(tmp_path):
    review = imported(tmp_path, BASE, HEAD, *ALL)
    assert {row.path: (row.analysed, row.tools) for row in review.coverage} == {
        PRICES: (True, ("Ruff", "Semgrep")),
        CART: (True, ("ESLint",)),
        HALF_DONE: (False, ()),
    }
    assert [(gap.path, gap.reason) for gap in review.gaps] == [
        (HALF_DONE, "ESLint could not check it: Parsing error: Unexpected token")
    ]


def test_an_ignored_file_is_not_analysed_and_an_unused_directive_is_no_gap(tmp_path):
    review = imported(tmp_path, {}, side("odd"), recorded("eslint.odd"))
    assert {row.path: row.analysed for row in review.coverage} == {"web/tidy.js": True, "web/typed.ts": False}
    assert (told(review.findings), review.gaps) == ([("eslint/unused-directive", "web/tidy.js", 1)], ())


def test_a_rule_that_did_not_load_is_a_gap(tmp_path):
    review = imported(tmp_path, HEAD, HEAD | {"README": "Shop\n"}, recorded("semgrep.broken"))
    assert review.verdict == "incomplete" and "half-written" in review.gaps[0].reason


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ("", "warn"),
        ('fail-on = "high"', "block"),
        ('fail-on = { complexity = "low" }', "warn"),
        ('rules."eslint/no-eval" = "critical"', "block"),
        ('fail-on = "high"\nrules."eslint/*" = "low"', "warn"),
        ('rules."eslint/*" = "off"', "pass"),
        ('[[overrides]]\npaths = ["web/"]\nrules."eslint/no-eval" = "off"', "pass"),
        ('exclude = ["web/"]', "pass"),
    ],
)
def test_it_blocks_only_if_the_settings_say_so(tmp_path, settings, verdict):
    base = HEAD | {CART: BASE[CART]}
    assert imported(tmp_path, base, HEAD, ALL[0][:1], ALL[1][:1], settings).verdict == verdict


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_names_the_tool(tmp_path, format):
    assert "eslint/no-eval" in render(imported(tmp_path, BASE, HEAD, *ALL), format)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_reports_and_code_as_windows_saves_them(tmp_path, encoding):
    def resaved(path):
        text = path.read_text(encoding="utf-8").replace("file:///build/", "file:///c:/build/")
        return text.replace("\n", "\r\n").replace('"shop/', '"shop\\\\').encode(encoding)

    base, head = ({path: it.replace("\n", "\r\n").encode() for path, it in files.items()} for files in (BASE, HEAD))
    review = imported(tmp_path, base, head, *([resaved(it) for it in each] for each in ALL))
    assert review.findings == imported(tmp_path, BASE, HEAD, *ALL).findings != ()


def test_the_base_side_alone_is_refused(tmp_path):
    with pytest.raises(InputError, match="Ruff's results for the base side, and no --import"):
        imported(tmp_path, BASE, HEAD, recorded("eslint.head"), recorded("ruff.base"))
