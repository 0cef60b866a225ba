"""The workflows that docs/github.md gives and the project's own, under the rules of GitHub and `upload-sarif`."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from support.code_scanning import upload
from support.github_workflows import evaluate, filled, starts_on

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"(?ms)^```yaml\n(.*?)^```", (ROOT / "docs/github.md").read_text(encoding="utf-8"))
DOCUMENTED = [block for block in BLOCKS if "jobs:" in block]
[SCANNING] = [yaml.safe_load(block) for block in DOCUMENTED if "upload-sarif" in block]
OWN = (ROOT / ".github/workflows/review.yml").read_text(encoding="utf-8")
HEAD, TRIAL_MERGE = "1" * 40, "2" * 40
PULL_REQUEST = {
    "github.event_name": "pull_request",
    "github.event.number": "7",
    "github.event.pull_request.head.sha": HEAD,
}


@pytest.mark.parametrize("text", [*DOCUMENTED, OWN], ids=lambda text: "")
def test_a_change_of_base_is_reviewed_again(text):
    workflow = yaml.safe_load(text)
    assert all(starts_on(workflow, "pull_request", each) for each in ("opened", "synchronize", "reopened", "edited"))
    assert starts_on(workflow, "merge_group", "checks_requested")
    assert "if" not in workflow["jobs"]["review"], "a skipped job counts as a pass"


def uploads(event):
    context = event | {"steps.review.outputs.sarif": "review.sarif"}
    job, checked_out = SCANNING["jobs"]["review"], None
    for step in job["steps"]:
        inputs = {name: filled(value, context) for name, value in step.get("with", {}).items()}
        if step["uses"].startswith("actions/checkout@"):
            checked_out = inputs.get("ref", TRIAL_MERGE)
        elif "/upload-sarif@" in step["uses"] and evaluate(step["if"], context):
            assert checked_out is None, "with a checkout, upload-sarif warns of every fingerprint"
            yield upload(inputs, job.get("permissions") or SCANNING["permissions"], checked_out)


def test_alerts_are_filed_under_the_head_that_was_reviewed():
    assert list(uploads(PULL_REQUEST)) == [("refs/pull/7/head", HEAD)]


def test_a_merge_group_uploads_nothing():
    assert list(uploads({"github.event_name": "merge_group"})) == []


@pytest.mark.parametrize("command", [("actionlint",), ("zizmor", "--offline", ".")], ids=lambda command: command[0])
def test_the_linters_find_nothing(tmp_path, command):
    if not shutil.which(command[0]):
        pytest.skip(f"no {command[0]} on the PATH")
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    shutil.copy(ROOT / "action.yml", tmp_path)
    (tmp_path / ".git").mkdir()
    for number, text in enumerate(DOCUMENTED):
        (tmp_path / f".github/workflows/documented{number}.yml").write_text(text.replace("@COMMIT", f"@{HEAD}"))
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
