"""Confidence follows from a rule's evidence, and hints are paired as soundly as findings."""

from dataclasses import replace

import pytest

from support.reviewing import Danger, places, reviewed


def function(*lines, name="f"):
    return f"def {name}(x):\n" + "".join(f"    {line}\n" for line in lines)


def review_of(base, head, settings=None):
    return reviewed(base, head, [Danger()], settings)


@pytest.mark.parametrize(
    ("evidence", "confidence", "severity", "verdict"),
    [
        ("pass", "proven", "critical", "block"),
        ("assumed()", "likely", "high", "warn"),
        ("doubted()", "possible", "high", "pass"),
        ("assumed(); doubted()", "possible", "high", "pass"),
    ],
)
def test_only_what_is_proven_is_critical(evidence, confidence, severity, verdict):
    review = review_of({}, function(evidence, "danger(remote())"))
    [found] = review.hints if confidence == "possible" else review.findings
    assert (found.confidence, found.severity, review.verdict) == (confidence, severity, verdict)
    assert len(review.findings) + len(review.hints) == 1
    assert (bool(found.assumption), bool(found.doubt)) == ("assumed" in evidence, "doubted" in evidence)


@pytest.mark.parametrize(("evidence", "verdict"), [("assumed()", "block"), ("doubted()", "pass")])
def test_a_severity_that_the_team_sets_holds_for_findings_and_makes_no_hint_count(evidence, verdict):
    class Renamed(Danger):
        id = "sql-injection"

    settings = '[rules]\nsql-injection = "critical"\n'
    assert reviewed({}, function(evidence, "danger(x)"), [Renamed()], settings).verdict == verdict


@pytest.mark.parametrize("before", ["doubted()", "assumed()"])
def test_what_the_change_makes_sure_is_new(before):
    review = review_of(function(before, "danger(remote())"), function("pass", "danger(remote())"))
    assert ([it.severity for it in review.findings], review.hints, review.fixed) == (["critical"], (), ())


def test_a_grave_hint_does_not_answer_for_a_mild_finding():
    review = review_of(function("doubted()", "danger(remote())"), function("pass", "danger(x)"))
    assert [finding.severity for finding in review.findings] == ["medium"]


@pytest.mark.parametrize("path", ["app.py", "moved.py"])
def test_a_finding_that_becomes_a_hint_is_neither_fixed_nor_new(path):
    head = {"app.py": "", path: function("doubted()", "danger(x)", name="g")}
    review = review_of(function("danger(x)"), head)
    assert (review.findings, review.hints, review.fixed) == ((), (), ())


@pytest.mark.parametrize("after", ["danger(x)", "pass"])
def test_an_old_hint_is_silent_whether_it_stays_or_goes(after):
    review = review_of(function("doubted()", "danger(x)"), function("y = 1", "doubted()", after))
    assert (review.findings, review.hints, review.fixed) == ((), (), ())


def test_a_hint_that_becomes_a_finding_is_not_taken_for_one_fixed_elsewhere():
    base = function("doubted()", "danger(x, 1, 2, 3, 4)") + function("danger(x, 1, 2, 3, 5)", name="g")
    review = review_of(base, function("danger(x, 1, 2, 3, 6)") + function("pass", name="g"))
    assert ([it.function for it in review.findings], [it.function for it in review.fixed]) == (["f"], ["g"])


def test_a_defect_that_is_both_is_one_finding():
    class Both(Danger):
        def check(self, file):
            for found in super().check(file):
                yield replace(found, severity=self.severity, doubt="Perhaps not.")
                yield found

    review = reviewed({}, function("danger(x)"), [Both()])
    assert ([(it.severity, it.confidence) for it in review.findings], review.hints) == ([("medium", "proven")], ())


def test_a_hint_leaves_the_fingerprint_of_its_twin_alone():
    class DoubtsTheFirst(Danger):
        def check(self, file):
            return [replace(it, doubt="Once." * (it.site.line == 2)) for it in super().check(file)]

    review = reviewed({}, function("danger(x)", "danger(x)"), [DoubtsTheFirst()])
    [alone] = review_of({}, function("danger(x)")).findings
    assert (places(review.hints), review.findings[0].fingerprint) == ([("app.py", 2)], alone.fingerprint)


def test_a_suppressed_hint_is_gone_and_does_not_warn():
    review = review_of({}, function("doubted()", "danger(remote())  # review-agent: ignore[danger]"))
    assert (review.verdict, review.hints, review.suppressed) == ("pass", (), ())
