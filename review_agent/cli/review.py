"""Review a change and report what it introduces. Exit status: 0 pass or warn, 1 block, 2 bad input, 3 incomplete."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from review_agent.api import run_review
from review_agent.cli.inputs import (
    add_gate_arguments,
    add_input_arguments,
    add_outside_arguments,
    request_from,
    with_outside_inputs,
)
from review_agent.cli.output import check_destination, say, standard_output, write
from review_agent.core.review import Review
from review_agent.errors import InputError
from review_agent.executor.verdict import exit_status
from review_agent.report import FORMATS, render
from review_agent.report.coverage import coverage_line
from review_agent.report.text import render as render_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--plan", type=Path, metavar="FILE", help="run a plan saved by `review-agent plan`")
    add_outside_arguments(parser.add_argument_group("other tools and dependencies"))
    add_gate_arguments(parser.add_argument_group("the verdict"))
    report = parser.add_argument_group("the report")
    report.add_argument("--format", choices=FORMATS, default="text", help="default: text")
    report.add_argument("--hints", action="store_true", help="also list what probably does not matter, and why")
    report.add_argument("--quiet", action="store_true", help="in the text report, only the findings and the verdict")
    report.add_argument("--output", type=Path, metavar="FILE", help="write the report here, not to standard output")
    report.add_argument("--post", action="store_true", help="with --pr, also comment on the pull request")


def run(options: argparse.Namespace) -> int:
    check_destination(options.output)
    if options.quiet and options.format != "text":
        raise InputError(f"--quiet shortens only the text report. Leave out --quiet, or --format {options.format}.")
    request = with_outside_inputs(request_from(options), options)
    if request.pr is not None:
        from review_agent.cli.pull_request import review_pull_request

        review = review_pull_request(request, options.plan, post=options.post)
    elif options.post:
        raise InputError("--post needs --pr, which names the pull request to comment on.")
    elif sys.stderr and sys.stderr.isatty() and not options.quiet:
        from review_agent.report.progress import step_progress

        with step_progress(sys.stderr) as progress:
            review = run_review(request, options.plan, progress)
    else:
        review = run_review(request, options.plan)
    deliver(review, options.format, options.output, options.quiet)
    return exit_status(review, options.allow_gaps)


def deliver(review: Review, format: str, output: Path | None, quiet: bool = False) -> None:
    if output:
        write(render_text(review, quiet) if quiet else render(review, format), output)
        parts = (f"{review.verdict}:", review.verdict_reason, coverage_line(review), f"The report is in {output}")
        say(" ".join(filter(None, parts)))
    elif format == "text":
        from review_agent.report.terminal import print_review

        with standard_output() as stream:
            print_review(review, stream, quiet)
    else:
        write(render(review, format))
