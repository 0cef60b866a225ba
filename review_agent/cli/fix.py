"""Print the checked fixes for a change's findings as one patch, or apply them. No model is asked."""

from __future__ import annotations

import argparse
from pathlib import Path

from review_agent.api import open_workspace
from review_agent.cli.inputs import add_input_arguments, request_from
from review_agent.cli.output import check_destination, say, write_bytes
from review_agent.core.review import Finding, Review
from review_agent.core.words import counted
from review_agent.errors import InputError
from review_agent.executor.steps import execute
from review_agent.fixes.combining import Combined, combine
from review_agent.fixes.writing import write_edits
from review_agent.pipeline import plan_for
from review_agent.sources.local import repository_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    fixes = parser.add_argument_group("the fixes")
    fixes.add_argument("--write", action="store_true", help="apply them to the working tree, and print no patch")
    fixes.add_argument("--output", type=Path, metavar="FILE", help="write the patch here, not to standard output")


def run(options: argparse.Namespace) -> int:
    if options.write and options.output:
        raise InputError("--write applies the fixes and --output saves them as a patch. Pass only one of them.")
    check_destination(options.output)
    with open_workspace(request_from(options)) as workspace:
        review = execute(workspace, plan_for(workspace), maintainability=False)
        combined = combine(workspace, review, for_printing=not options.write)
        if options.write:
            write_edits(repository_root(Path(options.repo)), workspace.change.head, combined.edits)
        else:
            write_bytes(combined.patch, options.output)
    _report(review, combined, options.write)
    return 0


def _report(review: Review, combined: Combined, is_written: bool) -> None:
    for finding in combined.fixed:
        say(f"{_place(finding)}: {'fixed' if is_written else 'in the patch'}")
    for finding, reason in combined.declined:
        say(f"{_place(finding)}: left, since {reason}")
    for gap in review.gaps:
        say(f"{gap.path}: not checked: {gap.reason}")
    total = counted(len(review.findings), "finding")
    if not combined.fixed:
        say(f"No checked fix for {total}." if review.findings else "There is no finding to fix.")
        return
    files = counted(len({edit.path for edit in combined.edits}), "file")
    done = f"{len(combined.fixed)} of {total}, in {files}."
    say(f"Fixed {done}" if is_written else f"The patch fixes {done} Apply it with `git apply`, or pass --write.")


def _place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line} {finding.rule}"
