"""`fail-on` for each category, and suppressions that need a reason."""

import json

import pytest

import review_agent
from review_agent.cli import main
from review_agent.errors import InputError
from support.repos import Repo
from support.reviewing import Danger, reviewed

RISKY = "def run(text):\n    danger(text){}\n"
MEDIUM_SECURITY = "import pickle\n\n\ndef load(data):\n    return pickle.loads(data)\n"
SETTINGS = """
fail-on.complexity = "low"
patterns = [{ id = "no-todo", regex = "TODO", message = "Finish it", severity = "low", category = "complexity" }]
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("gate"))
    repo.commit({".review-agent.toml": SETTINGS})
    repo.write({"store.py": MEDIUM_SECURITY, "notes.txt": "TODO\n"})
    return str(repo.path)


@pytest.mark.parametrize(
    ("gate", "verdict", "reason"),
    [
        ('"medium"', "block", "1 finding at or above medium"),
        ('"high"', "warn", "1 finding below high"),
        ('{ security = "medium" }', "block", "1 security finding at or above medium"),
        ('{ performance = "low" }', "warn", "1 finding below the gate"),
        ('{ default = "low", security = "never" }', "warn", "1 finding below the gate"),
        ('{ default = "low", complexity = "never" }', "block", "1 security finding at or above low"),
    ],
)
def test_the_settings_give_each_category_a_floor(gate, verdict, reason):
    review = reviewed({}, RISKY.format(""), [Danger()], f"fail-on = {gate}")
    assert (review.verdict, review.verdict_reason) == (verdict, f"The change introduces {reason}.")


@pytest.mark.parametrize(
    ("flags", "status", "floors"),
    [
        ([], 1, {"complexity": "low"}),
        (["high"], 0, {}),
        (["low", "high"], 0, {}),
        (["security=high"], 1, {"complexity": "low", "security": "high"}),
        (["security=high, complexity=never"], 0, {"complexity": "never", "security": "high"}),
        (["security=medium", "critical"], 1, {"security": "medium"}),
        (["security=high\ncomplexity=high\n"], 0, {"complexity": "high", "security": "high"}),
    ],
)
def test_a_severity_replaces_the_whole_gate_and_a_category_its_own_floor(project, flags, status, floors, capsys):
    assert main(["--repo", project, "--no-llm", "--format", "json", *(f"--fail-on={it}" for it in flags)]) == status
    assert json.loads(capsys.readouterr().out)["fail_on_by_category"] == floors


def test_the_api_takes_a_mapping(project):
    review = review_agent.review(project, llm=False, fail_on={"security": review_agent.Severity.MEDIUM})
    assert review.verdict_reason == (
        "The change introduces 1 security finding at or above medium and 1 complexity finding at or above low."
    )
    assert "security at medium" in review_agent.render(review, "html")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("securty=high", "Did you mean 'security'"),
        ("security=hihg", "cannot be 'hihg' for security. Did you mean 'high'"),
        ("never", "cannot be 'never'"),
        ("security", "cannot be 'security'"),
        ("", "cannot be ''"),
    ],
)
def test_a_bad_flag_is_refused(given, words, capsys):
    assert main([f"--fail-on={given}"]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('fail-on = { secrity = "high" }', "'fail-on.secrity' is not a known key. Did you mean 'security'"),
        ('fail-on = { default = "never" }', "'fail-on.default' cannot be 'never'"),
        ('require-suppression-reason = "yes"', "must be true or false"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        reviewed({}, "", [], settings)


@pytest.mark.parametrize(
    ("comment", "is_hidden"),
    [
        ("# review-agent: ignore[danger] the text is our own", True),
        ("# nosec B999 -- 内部の値", True),
        ("# nosec  # noqa: S999 it is a constant", True),
        ("# nosec  # type: ignore  # it is a constant", True),
        ("# review-agent: ignore[danger]", False),
        ("# review-agent: ignore[danger] ...", False),
        ("# nosec  # type: ignore[arg-type]", False),
        ("# nosemgrep  # pylint: disable=all", False),
        ("# noqa: S999, E501", False),
    ],
)
def test_a_suppression_may_need_a_reason(comment, is_hidden):
    head = RISKY.format(f"  {comment}")
    assert reviewed({}, head, [Danger()]).findings == ()
    review = reviewed({}, head, [Danger()], "require-suppression-reason = true")
    assert (len(review.suppressed), len(review.findings)) == (is_hidden, not is_hidden)
    assert ["hides nothing until a reason follows" in it for it in review.notices] == [True] * (not is_hidden)


def test_an_old_defect_under_a_bare_marker_stays_silent():
    old = RISKY.format("  # nosec")
    review = reviewed(old, f"{old}    return 1\n", [Danger()], "require-suppression-reason = true")
    assert (review.verdict, review.notices) == ("pass", ())
