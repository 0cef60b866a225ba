"""Review the pull request or merge group of a GitHub Actions run, and post the result. See docs/github.md."""

from __future__ import annotations

import argparse
import os
import sys

from review_agent.api import Request
from review_agent.cli.inputs import add_gate_arguments, add_outside_arguments, with_outside_inputs
from review_agent.cli.pull_request import DEFAULT_INLINE_FLOOR, MISSING_PERMISSION, OUTDATED, Job, Outcome
from review_agent.core.detection import Severity
from review_agent.errors import InputError
from review_agent.executor.verdict import exit_status
from review_agent.publish.runner import Runner
from review_agent.sources.github.server import Server

_SEVERITIES = [str(severity) for severity in Severity]
_FALLBACK = "The annotations and the job summary have the review."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_gate_arguments(parser)
    add_outside_arguments(parser)
    parser.add_argument(
        "--inline-floor",
        choices=[*_SEVERITIES, "none"],
        default=str(DEFAULT_INLINE_FLOOR),
        help="the least severity that gets an inline comment (default: %(default)s)",
    )
    parser.add_argument("--no-post", action="store_true", help="report through annotations and the job summary only")
    parser.add_argument("--no-llm", action="store_true", help="make no call to a model")
    parser.add_argument("--model", metavar="ID", help="the model that explains findings")


def run(options: argparse.Namespace) -> int:
    runner = Runner(os.environ, sys.stdout)
    try:
        job = _job(runner, options)
        request = Request(runner.checkout, fail_on=options.fail_on, llm=not options.no_llm, model=options.model)
        outcome = job.run(with_outside_inputs(request, options))
    except InputError as error:
        runner.record_failure(error)
        raise
    review = outcome.review
    status = exit_status(review, options.allow_gaps)
    runner.print_report(review)
    _explain_posting(runner, job, outcome)
    if status:
        runner.annotate("error", review.verdict_reason, title=f"Review: {review.verdict}")
    # Beside the comments, annotations would say everything twice.
    if not outcome.is_delivered:
        runner.annotate_review(review)
    runner.record(review, outcome.links)
    return status


def _job(runner: Runner, options: argparse.Namespace) -> Job:
    proposal, server = runner.proposal(), Server.from_environment(os.environ)
    return Job(
        server,
        proposal,
        post=not (options.no_post or proposal.queued),
        inline_floor=None if options.inline_floor == "none" else Severity(options.inline_floor),
        checkout=runner.checkout,
        run_address=runner.run_address(f"{server.url}/{proposal.repository}"),
    )


def _explain_posting(runner: Runner, job: Job, outcome: Outcome) -> None:
    if outcome.is_outdated:
        runner.annotate("notice", OUTDATED)
    if job.post and not job.server.token:
        runner.annotate("notice", f"There is no GITHUB_TOKEN, so nothing was posted. {MISSING_PERMISSION} {_FALLBACK}")
    refusal = next((problem for problem in outcome.problems if problem.forbidden), None)
    refused = refusal is not None and job.post and not outcome.is_delivered
    if refused and job.proposal.from_fork:
        runner.annotate("notice", f"{MISSING_PERMISSION} GitHub withholds it from the runs of forks. {_FALLBACK}")
    elif refused and runner.actor == "dependabot[bot]":
        cure = "Dependabot's runs have it only if the workflow's `permissions` grant it."
        runner.annotate("notice", f"{MISSING_PERMISSION} {cure} {_FALLBACK}")
    elif refused:
        runner.annotate("warning", f"{refusal} {MISSING_PERMISSION} {_FALLBACK}")
    for problem in outcome.problems:
        if not (refused and problem.forbidden):
            runner.annotate("warning", str(problem))
