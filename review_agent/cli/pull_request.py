"""Review a pull request and post on it: what `review --pr` and `github` share."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

from review_agent.api import Request, open_workspace, run_review
from review_agent.cli.output import say
from review_agent.core.detection import Severity, Site
from review_agent.core.plan import Plan
from review_agent.core.records import record
from review_agent.core.review import Review
from review_agent.errors import InputError
from review_agent.llm.access import obstacle
from review_agent.publish.conversation import Conversation
from review_agent.publish.posting import Manner, Publisher
from review_agent.report.markdown import Links
from review_agent.report.progress import step_progress
from review_agent.sources.github.client import Client, GitHubError
from review_agent.sources.github.opening import find_proposal, open_proposal
from review_agent.sources.github.proposal import Proposal
from review_agent.sources.github.server import Server
from review_agent.workspace.masking import MaskedFiles

DEFAULT_INLINE_FLOOR = Severity.HIGH
MISSING_PERMISSION = "To comment, the token needs the permission `pull-requests: write`."
OUTDATED = "The pull request has moved on to a newer commit, so nothing was posted."


@record
class Outcome:
    review: Review
    links: Links
    is_delivered: bool = False
    """Whether the pull request's comments now say what the review does."""
    is_outdated: bool = False
    problems: tuple[GitHubError, ...] = ()


@record
class Job:
    server: Server
    proposal: Proposal
    post: bool
    inline_floor: Severity | None = DEFAULT_INLINE_FLOOR
    checkout: Path | None = None
    run_address: str = ""

    def run(
        self, request: Request, saved: Path | None = None, progress: Callable[[Plan], None] | None = None
    ) -> Outcome:
        server, proposal = self.server, self.proposal
        with (
            open_proposal(server, proposal, self.checkout) as change,
            open_workspace(replace(request, change=change)) as workspace,
        ):
            llm = request.llm
            if llm and self.post and (reason := obstacle(workspace.settings.llm)):
                # For the log only: a team that has no key need not read this on every pull request.
                say(f"No model is asked, since {reason}.")
                llm = False
            review = run_review(replace(request, change=change, llm=llm), saved, progress)
            links = Links(f"{server.url}/{proposal.repository}", change.base_label, proposal.head, self.run_address)
            return self._publish(review, links, workspace.head.masked)

    def _publish(self, review: Review, links: Links, files: MaskedFiles) -> Outcome:
        proposal = self.proposal
        if not self.server.token or proposal.number is None or not (self.post or review.findings):
            return Outcome(review, links)
        with closing(Client(self.server)) as client:
            publisher = Publisher(Conversation(client, proposal.repository, proposal.number), review, proposal.head)
            publisher.read()
            if self.post:
                publisher.post(Manner(links, self.inline_floor, lambda path, at: not files.hides(Site(path, at, at))))
        return Outcome(publisher.review, links, publisher.is_delivered, publisher.is_outdated, (*publisher.problems,))


def review_pull_request(request: Request, saved: Path | None, *, post: bool) -> Review:
    server = Server.from_environment(os.environ)
    if post and not server.token:
        raise InputError("--post needs a token. Set GITHUB_TOKEN, for instance to the output of `gh auth token`.")
    job = Job(server, find_proposal(server, request.pr or ""), post)
    with step_progress(sys.stderr) if sys.stderr else nullcontext(None) as progress:
        outcome = job.run(request, saved, progress)
    for problem in outcome.problems:
        say(f"warning: {problem} {MISSING_PERMISSION if post and problem.forbidden else ''}".rstrip())
    if outcome.is_outdated:
        say(OUTDATED)
    elif outcome.is_delivered and not outcome.problems:
        say("The pull request's comments are up to date.")
    return outcome.review
