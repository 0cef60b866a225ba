import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import review_agent
from review_agent import api
from review_agent.cli import main
from support.repos import Repo
from support.reviewing import PASSWORD

UNUSED = "def größe(value):\n    spare = value * 2\n    return value\n"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "shop")
    repo.commit({"app.py": "x = 1\n"})
    repo.git("switch", "--quiet", "--create", "work")
    repo.write({"new.py": UNUSED})
    monkeypatch.chdir(repo.path)
    return repo


def command(*arguments, environment=None, **streams):
    line = [sys.executable, "-m", "review_agent", *arguments, "--no-llm"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run(line, env={**os.environ, **(environment or {})}, **streams)


def test_without_a_command_the_working_tree_is_reviewed(repo, capsys):
    assert main(["--no-llm"]) == 0
    assert "new.py:2" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("files", "flags", "verdict", "status"),
    [
        ({"new.py": None}, [], "pass", 0),
        ({}, [], "warn", 0),
        ({}, ["--fail-on", "low"], "block", 1),
        ({"bad.py": "def (:"}, [], "incomplete", 3),
        ({"bad.py": "def (:"}, ["--allow-gaps"], "incomplete", 0),
        ({"bad.py": "def (:"}, ["--allow-gaps", "--fail-on", "low"], "block", 1),
    ],
)
def test_verdicts_and_exit_statuses(repo, capsys, files, flags, verdict, status):
    repo.write(files)
    assert main(["review", "--no-llm", "--format", "json", *flags]) == status
    assert json.loads(capsys.readouterr().out)["verdict"] == verdict


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reveiw"], "Did you mean 'review'?"),
        (["--stagd"], "Did you mean '--staged'?"),
        (["--format", "xml"], "invalid choice"),
        (["--base", ""], "--base is empty"),
        (["--base", "nowhere"], "nowhere"),
        (["--diff", "missing.patch"], "cannot read the patch"),
        (["--config", "missing.toml"], "cannot read the settings file"),
        (["--plan", "app.py"], "not valid JSON"),
        (["--output", "missing/report.txt"], "there is no folder"),
        (["--output", "."], "is a folder"),
        (["rules", "unused-variables"], "Did you mean 'unused-variable'?"),
    ],
)
def test_bad_input_is_one_message_and_status_2(repo, capsys, arguments, message):
    assert main(arguments) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_a_plan_saved_in_the_working_tree_by_a_shell_can_be_run(repo):
    with open("plan.json", "wb") as file:
        assert command("plan", stdout=file).returncode == 0
    assert main(["--no-llm", "--plan", "plan.json", "--fail-on", "low"]) == 1


def test_our_own_outputs_are_no_part_of_the_change(repo, capsys):
    assert main(["plan", "--no-llm", "--output", "plan.json"]) == 0
    for _ in range(2):
        assert main(["--no-llm", "--plan", "plan.json", "--format", "json", "--output", "report.json"]) == 0
    report = json.loads(Path("report.json").read_bytes())
    assert (report["verdict"], report["plan"]["steps"][0]["target_files"]) == ("warn", ["new.py"])
    assert capsys.readouterr().out == ""


def test_a_patch_is_read_from_standard_input(repo):
    repo.commit()
    done = command("--diff", "-", "--format", "json", input=repo.git_bytes("diff", "main"))
    assert [finding["rule"] for finding in json.loads(done.stdout)["findings"]] == ["unused-variable"]


def test_a_secret_that_a_later_commit_removes_is_reported(repo):
    leak = repo.commit({"app.py": f'DB_PASSWORD = "{PASSWORD}"\n'})
    repo.commit({"app.py": "x = 1\n", "new.py": None})
    [finding] = review_agent.review(base="main", head="work", llm=False).findings
    assert (finding.rule, finding.commit) == ("hardcoded-secret", leak)


@pytest.mark.parametrize("format", ["text", "json", "markdown"])
def test_a_stdout_that_is_not_utf8_gets_the_report(repo, format):
    done = command("--format", format, environment={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"new.py" in done.stdout


@pytest.mark.parametrize("format", ["text", "json"])
def test_a_closed_pipe_keeps_the_verdict(repo, format):
    reader, writer = os.pipe()
    os.close(reader)
    done = command("--fail-on", "low", "--format", format, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt(), 130), (KeyError(PASSWORD), 70)])
def test_an_interrupt_or_a_crash_is_no_verdict(repo, capsys, monkeypatch, error, status):
    def fail(*arguments, **keywords):
        raise error

    monkeypatch.delenv("REVIEW_AGENT_DEBUG", raising=False)
    monkeypatch.setattr(api, "review_workspace", fail)
    assert main(["--no-llm"]) == status
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "there is no verdict" in err and PASSWORD not in err


def test_a_closed_error_stream_keeps_the_exit_status(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "review_agent", "--no-such-flag"], cwd=tmp_path, stderr=writer)
    os.close(writer)
    assert done.returncode == 2


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"review-agent {review_agent.__version__}\n"


def test_rules_are_listed_and_explained(capsys):
    assert main(["rules", "--format", "json"]) == 0
    assert "unused-variable" in {rule["id"] for rule in json.loads(capsys.readouterr().out)}
    assert main(["rules", "C901"]) == 0
    explanation = capsys.readouterr().out
    assert explanation.startswith("complex-function: ") and "# fires" in explanation


def test_the_api_does_what_the_command_does(repo):
    plan = review_agent.plan(repo.path, llm=False)
    review = review_agent.review(repo.path, plan=plan, fail_on="low", llm=False)
    assert (review.verdict, review.findings[0].severity) == ("block", review_agent.Severity.LOW)
    assert json.loads(review_agent.render(review, "json"))["findings"][0]["path"] == "new.py"
    with pytest.raises(review_agent.InputError, match="Did you mean 'low'"):
        review_agent.review(fail_on="lo", llm=False)


def test_every_public_name_can_be_imported():
    assert all(getattr(review_agent, name).__name__ == name for name in review_agent.__all__)


def test_the_demo_reviews_its_five_files():
    demo = Path(__file__).parents[2] / "fixtures" / "demo.py"
    done = subprocess.run([sys.executable, demo], capture_output=True)
    assert done.returncode == 0, done.stderr
    for expected in (b"5 files", b"hardcoded-secret", b"complex-function", b"unused-variable"):
        assert expected in done.stdout


def test_quiet_prints_the_findings_and_the_verdict_and_one_line_for_a_pass(repo, capsys):
    assert main(["--no-llm", "--quiet"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "Minor complexity findings (low)",
        "  new.py:2  `spare` is assigned and never read [unused-variable]",
        "",
        "WARN: The change introduces 1 finding below critical.",
    ]
    repo.write({"new.py": "y = 2\n"})
    assert main(["--no-llm", "--quiet"]) == 0
    assert capsys.readouterr().out == "PASS: The change introduces no findings.\n"
    repo.write({"new.py": "def (\n"})
    assert main(["--no-llm", "--quiet"]) == 3
    assert capsys.readouterr().out.startswith("Not checked\n  new.py: ")
    assert main(["--no-llm", "--quiet", "--format", "json"]) == 2
