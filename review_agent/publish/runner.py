"""GitHub Actions' runner: the event that it describes, and its log, annotations, job summary and outputs."""

from __future__ import annotations

import json
import secrets
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from review_agent.core.detection import Severity
from review_agent.core.review import Finding, Review
from review_agent.errors import InputError
from review_agent.report import inert, markdown, render
from review_agent.report.escaping import terminal_text
from review_agent.report.terminal import writable
from review_agent.report.wording import needs_attention, severity_counts, short
from review_agent.sources.github.proposal import Proposal, from_merge_group, from_pull_request

Level = Literal["error", "warning", "notice"]

_MOST_ANNOTATIONS = 10
"""Of each level, in one step. The runner drops the rest."""
_MOST_SUMMARY_BYTES = 1_000_000
_REPORT_FILES = {"json": "review.json", "sarif": "review.sarif", "html": "review.html", "markdown": "review.md"}


class Runner:
    def __init__(self, environment: Mapping[str, str], log: TextIO) -> None:
        self._environment, self._log = environment, log
        self._annotations: Counter[Level] = Counter()

    def proposal(self) -> Proposal:
        path = self._environment.get("GITHUB_EVENT_PATH")
        if not path:
            raise InputError(
                "`review-agent github` runs in GitHub Actions, and GITHUB_EVENT_PATH is not set. "
                "Anywhere else, use `review-agent review --pr owner/repo#12`."
            )
        try:
            event = json.loads(Path(path).read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read the event at {path}: {error}. Check GITHUB_EVENT_PATH.") from error
        if isinstance(event, dict) and "pull_request" in event:
            return from_pull_request(event["pull_request"])
        if isinstance(event, dict) and "merge_group" in event:
            return from_merge_group(event["merge_group"], self._environment.get("GITHUB_REPOSITORY", ""))
        raise InputError(
            f"The event '{self._environment.get('GITHUB_EVENT_NAME', '')}' has no pull request to review. "
            "Run this job on `pull_request` and `merge_group` only."
        )

    @property
    def checkout(self) -> Path:
        return Path(self._environment.get("GITHUB_WORKSPACE") or ".")

    @property
    def actor(self) -> str:
        return self._environment.get("GITHUB_ACTOR", "")

    def run_address(self, repository_address: str) -> str:
        run = self._environment.get("GITHUB_RUN_ID", "")
        return f"{repository_address}/actions/runs/{run}" if run.isdecimal() else ""

    def print_report(self, review: Review) -> None:
        resume = secrets.token_hex(16)
        self._print(f"::stop-commands::{resume}\n{render(review, 'text')}::{resume}::")

    def annotate(self, level: Level, message: str, **properties: object) -> None:
        self._annotations[level] += 1
        if self._annotations[level] <= _MOST_ANNOTATIONS:
            pairs = (f"{name}={_property(str(value))}" for name, value in properties.items())
            self._print(f"::{level} {','.join(pairs)}".rstrip() + f"::{_data(message)}")

    def annotate_review(self, review: Review) -> None:
        for finding in review.main_findings:
            blocks = review.blocks(finding)
            level: Level = "error" if blocks else "notice" if finding.severity is Severity.LOW else "warning"
            self._annotate_finding(level, finding, "\n".join(_account(finding)))
        for gap in review.gaps:
            self.annotate("warning", gap.reason, file=gap.path, title="Not checked")
        for entry in filter(needs_attention, review.suppressed):
            how = f"Accepted by {entry.accepted_by}" if entry.accepted_by else f"Hidden by `{entry.marker}`"
            self._annotate_finding("notice", entry.finding, f"{how}: {entry.finding.message}")

    def _annotate_finding(self, level: Level, finding: Finding, message: str) -> None:
        place = {} if finding.commit else {"line": finding.line}
        self.annotate(level, message, file=finding.path, **place, title=f"{finding.severity}: {finding.rule}")

    def record(self, review: Review, links: markdown.Links) -> None:
        """The job summary, the outputs and the report files."""
        with self._warning_of_failure():
            self._append("GITHUB_STEP_SUMMARY", markdown.summary(review, links, most_bytes=_MOST_SUMMARY_BYTES))
        with self._warning_of_failure():
            counts = {str(severity): count for severity, count in severity_counts(review.findings).items()}
            self._output(verdict=review.verdict, findings=len(review.findings), gaps=len(review.gaps), **counts)
            folder = Path(tempfile.mkdtemp(prefix="review-agent-", dir=self._environment.get("RUNNER_TEMP") or None))
            for format, name in _REPORT_FILES.items():
                (folder / name).write_bytes(render(review, format).encode("utf-8"))
                self._output(**{format: folder / name})

    def record_failure(self, error: InputError) -> None:
        self.annotate("error", str(error), title="No review")
        with self._warning_of_failure():
            self._append("GITHUB_STEP_SUMMARY", f"## ❌ Review: could not run\n\n{inert.prose(str(error))}\n")
            self._output(verdict="error")

    def _output(self, **values: object) -> None:
        self._append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in values.items()))

    def _append(self, variable: str, text: str) -> None:
        if path := self._environment.get(variable):
            with open(path, "ab") as file:
                file.write(text.encode("utf-8"))

    def _print(self, line: str) -> None:
        print(writable(line, self._log), file=self._log, flush=True)

    @contextmanager
    def _warning_of_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.annotate("warning", f"Could not write {error.filename}: {error.strerror}.")


def _account(finding: Finding) -> Iterator[str]:
    yield finding.message + (f" (Only in commit {short(finding.commit)}.)" if finding.commit else "")
    for number, step in enumerate(finding.trace, 1):
        yield f"{number}. {step.path}:{step.line} {step.note}"
    if finding.advice:
        yield finding.advice


def _data(text: str) -> str:
    return terminal_text(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
