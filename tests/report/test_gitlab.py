"""The Code Quality report, from the job that the docs give."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from review_agent import render
from support.repos import Repo
from support.reviewing import Danger, reviewed

PAGE = Path(__file__).parents[2] / "docs" / "gitlab.md"


def test_entries():
    head = {
        "a.py": "def f(x):\n    danger(remote(x))\n\ndef g(x):\n    danger(x)\n\n"
        "def h(x):\n    danger(x)  # nosec ours\n",
        "b é.py": "def broken(:\n",
    }
    entries = json.loads(render(reviewed({}, head, [Danger()]), "gitlab"))
    assert [(it["check_name"], it["severity"], it["location"]) for it in entries] == [
        ("danger", "blocker", {"path": "a.py", "lines": {"begin": 2}}),
        ("danger", "minor", {"path": "a.py", "lines": {"begin": 5}}),
        ("not-checked", "major", {"path": "b é.py", "lines": {"begin": 1}}),
        ("danger", "info", {"path": "a.py", "lines": {"begin": 8}}),
    ]
    assert len({it["fingerprint"] for it in entries}) == 4
    assert entries[1]["description"] == "`danger(x)` runs. Do not."
    assert json.loads(render(reviewed({}, "x = 1\n"), "gitlab")) == []


def test_the_documented_job_reports_only_the_merge_requests_own_findings(tmp_path):
    jobs = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1])
    repo = Repo(tmp_path)
    fork = repo.commit({"old.py": "def f(x):\n    return eval(x)\n"})
    target = repo.commit({"other.py": "def g(x):\n    exec(x)\n"})
    repo.git("checkout", "--quiet", "--detach", fork)
    repo.commit({"new.py": "import pickle\n\ndef h(x):\n    return pickle.loads(x)\n"})

    def reported(job, **variables):
        script = jobs[job]["script"][-1].replace("review-agent", f'"{sys.executable}" -P -m review_agent', 1)
        subprocess.run(["sh", "-c", script], cwd=tmp_path, env=os.environ | variables, check=True, capture_output=True)
        report = tmp_path / jobs[job]["artifacts"]["reports"]["codequality"]
        return [it["location"]["path"] for it in json.loads(report.read_bytes())]

    known = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": fork, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ""}
    assert reported("review-agent", **known) == ["new.py"]
    repo.git("merge", "--quiet", "--no-edit", target)
    assert reported("review-agent", **known | {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target}) == ["new.py"]
    assert reported("review-agent-baseline") == []
