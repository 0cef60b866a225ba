"""What a runner gives a job, and what it reads back."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.github import ACTIONS_TOKEN
from support.github_objects import NUMBER, REPOSITORY
from support.repos import Repo


@dataclass
class Result:
    status: int
    log: str
    summary: str
    outputs: dict

    def annotations(self, level="error|warning|notice"):
        return re.findall(rf"^::(?:{level})\b.*", self.log, re.MULTILINE)

    def report(self):
        return json.loads(Path(self.outputs["json"]).read_bytes())


class Job:
    def __init__(self, hub, folder, event=None, token=ACTIONS_TOKEN):
        self.hub, self.folder = hub, Path(tempfile.mkdtemp(dir=folder))
        self.workspace = self.folder / "workspace"
        event = event or {"pull_request": hub.pull()}
        for name in ("workspace", "temp"):
            (self.folder / name).mkdir()
        for name, text in (("event.json", json.dumps(event)), ("summary", ""), ("output", "")):
            (self.folder / name).write_text(text, encoding="utf-8")
        self.environment = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTOR": "dev",
            "GITHUB_API_URL": f"{hub.url}/api/v3",
            "GITHUB_EVENT_NAME": next(iter(event)),
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_OUTPUT": str(self.folder / "output"),
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": "99",
            "GITHUB_SERVER_URL": hub.url,
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "GITHUB_TOKEN": token,
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.folder / "temp"),
        }

    def check_out(self, *, history=False):
        """As actions/checkout does: the trial merge, alone or with every branch's history."""
        self.environment["GITHUB_SHA"] = merge = self.hub.merge_commit()
        checkout = Repo(self.workspace)
        wanted = ["+refs/heads/*:refs/remotes/origin/*"] if history else ["--depth=1"]
        checkout.git("fetch", "--quiet", self.hub.repo.path.as_uri(), f"refs/pull/{NUMBER}/merge", *wanted)
        checkout.git("switch", "--quiet", "--detach", merge)
        return checkout

    def result(self, status, log):
        summary, output = ((self.folder / name).read_text(encoding="utf-8") for name in ("summary", "output"))
        return Result(status, log, summary, dict(line.split("=", 1) for line in output.splitlines()))
