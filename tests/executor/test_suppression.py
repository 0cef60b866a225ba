from dataclasses import replace

import pytest

from review_agent.core.review import Suppressed
from review_agent.executor.verdict import judged
from support.reviewing import PASSWORD, Danger, places, reviewed


def review(base, head):
    return reviewed(base, head, [Danger()])


def function(*lines):
    return "def run(value):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["danger(value)  # review-agent: ignore[danger] checked above"],
        ["danger(value)  # review-agent: ignore[other, danger]"],
        ["# review-agent: ignore[danger] checked above", "danger(value)"],
        ["danger(value)  # nosec"],
        ["danger(value)  #nosec B101, B999"],
        ["danger(value)  # type: ignore  # nosemgrep: python.lang.some-rule"],
        ["danger(value)  # noqa: E501,S999"],
        ["danger('''", "    text''')  # nosec"],
        ["print(  # nosec", "    danger(value))"],
    ],
)
def test_a_marker_hides_a_finding_and_is_listed(lines):
    result = review("", function(*lines))
    assert (result.findings, result.verdict) == ((), "pass")
    assert [entry.added_by_change for entry in result.suppressed] == [True]


@pytest.mark.parametrize(
    "lines",
    [
        ["danger('# nosec')"],
        ["danger('''", "# nosec", "''')"],
        ["danger(value)  # noqa"],
        ["danger(value)  # noqa: E501"],
        ["danger(value)  # nosec B101"],
        ["danger(value)  # nosecrets here"],
        ["danger(value)  # review-agent: ignore[other]"],
        ["print(value)  # nosec", "danger(value)"],
        ["# nosec", "danger(value)"],
        ["if value:  # nosec", "    danger(value)"],
    ],
)
def test_what_is_no_marker_for_this_finding(lines):
    result = review("", function(*lines))
    assert (len(result.findings), result.suppressed) == (1, ())


def test_hiding_a_critical_finding_is_never_a_clean_pass():
    result = review("", function("danger(remote('x'))  # review-agent: ignore[danger] admins only"))
    [entry] = result.suppressed
    assert (entry.marker, entry.reason) == ("review-agent: ignore[danger]", "admins only")
    assert (result.verdict, result.verdict_reason) == ("warn", "The change suppresses 1 high or critical finding.")


def test_a_marker_put_on_an_old_finding_is_listed():
    result = review(function("danger(remote('x'))"), function("danger(remote('x'))  # nosec"))
    assert (result.verdict, len(result.suppressed), result.fixed) == ("warn", 1, ())


def test_an_old_marker_on_an_edited_line_is_not_news():
    result = review(function("danger(remote('x'))  # nosec"), function("danger(remote('x'), 1)  # nosec"))
    assert (result.verdict, result.suppressed) == ("pass", ())


@pytest.mark.parametrize("sink", ["danger(value)  # nosec", "danger(value, 1)  # nosec"])
def test_an_old_marker_does_not_vouch_for_a_new_route(sink):
    assert review(function("danger(value)  # nosec"), function("value = remote('x')", sink)).verdict == "block"


def test_an_old_marker_does_not_vouch_for_a_removed_guard():
    sink = "danger(value)  # nosec"
    assert places(review(function("guard()", sink), function(sink)).findings) == [("app.py", 2)]


def test_an_old_marker_keeps_hiding_a_metric():
    def nested(depth):
        levels = [f"{'    ' * level}if value[{level}]:" for level in range(depth)]
        return "# review-agent: ignore[complex-function]\n@cache\n" + function(*levels, "    " * depth + "return 1")

    result = reviewed(nested(4), nested(5))
    assert (result.findings, [entry.added_by_change for entry in result.suppressed]) == ((), [False])


def test_nosec_does_not_hide_other_categories():
    assert [each.rule for each in reviewed("", function("spare = value  # nosec", "return 1")).findings] == [
        "unused-variable"
    ]


def test_a_marker_works_outside_python():
    result = reviewed(
        {}, {"a.yaml": f"db: postgres://a:{PASSWORD}@db.internal/x  # review-agent: ignore[hardcoded-secret]\n"}
    )
    assert (result.findings, len(result.suppressed)) == ((), 1)


def test_a_misspelt_rule_in_a_marker_is_pointed_out():
    [notice] = review("", function("danger(value)  # review-agent: ignore[dangr]")).notices
    assert "app.py:2" in notice and "Did you mean 'danger'?" in notice


def test_the_verdict_and_themes_follow_when_a_finding_is_accepted():
    result = review({}, {"a.py": function("danger(remote('x'))"), "b.py": function("danger(value)")})
    assert (result.verdict, [theme.paths for theme in result.themes]) == ("block", [("a.py", "b.py")])
    accepted = (Suppressed(result.findings[0], "resolved", accepted_by="maintainer"),)
    again = judged(replace(result, findings=result.findings[1:], suppressed=accepted))
    assert (again.verdict, again.themes) == ("warn", ())
