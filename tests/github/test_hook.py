"""The pre-commit hook."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from review_agent.cli import main
from support.github_samples import PING, SAFE_PING, START, VIEWS
from support.repos import Repo

ROOT = Path(__file__).parents[2]


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Repo(tmp_path / "project")
    project.commit(START)
    monkeypatch.chdir(project.path)
    return project


def stage(project, text):
    project.write({"shop/views.py": text})
    project.git("add", "--all")


def test_the_hooks_command_reviews_what_is_staged(project):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    arguments = shlex.split(hook["entry"])[1:]
    project.write({"shop/views.py": VIEWS + PING})
    assert main(arguments) == 0
    stage(project, VIEWS + PING)
    assert main(arguments) == 1


@pytest.mark.skipif(
    not (os.environ.get("TEST_ACTION_INSTALL") and shutil.which("pre-commit")),
    reason="needs TEST_ACTION_INSTALL, a package index and pre-commit on the PATH",
)
def test_the_hook_gates_a_commit_under_real_pre_commit(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    revision = subprocess.check_output(["git", "-C", ROOT, "rev-parse", "HEAD"], encoding="ascii").strip()
    config = {"repos": [{"repo": str(ROOT), "rev": revision, "hooks": [{"id": "review-agent"}]}]}
    project.commit({".pre-commit-config.yaml": yaml.safe_dump(config)})
    subprocess.run(["pre-commit", "install"], check=True)
    stage(project, VIEWS + PING)
    with pytest.raises(AssertionError, match=r"critical\[shell-injection\]"):
        project.git("commit", "--message", "Ping")
    stage(project, VIEWS + SAFE_PING)
    project.git("commit", "--message", "Ping")
    assert project.git("status", "--short") == ""
