"""Run this reviewer and a per-file ReAct reviewer on the same change, and show what each took. Nothing is posted."""

from __future__ import annotations

import argparse
from pathlib import Path

from review_agent.api import open_workspace
from review_agent.cli.inputs import add_input_arguments, request_from
from review_agent.cli.output import check_destination, say, write
from review_agent.compare.runs import DEFAULT_STEP_LIMIT, compare
from review_agent.compare.showing import as_json, as_text
from review_agent.core.words import counted
from review_agent.errors import InputError
from review_agent.llm.connection import connect

_EXIT_INCOMPLETE = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--max-steps",
        type=int,
        default=DEFAULT_STEP_LIMIT,
        metavar="N",
        help="the most tool calls that ReAct may make for one file (default: %(default)s)",
    )
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")
    parser.add_argument("--output", type=Path, metavar="FILE", help="write the result here, not to standard output")


def run(options: argparse.Namespace) -> int:
    if options.max_steps < 2:
        raise InputError("--max-steps must be 2 or more: one to read a file and one to comment on it.")
    check_destination(options.output)
    with open_workspace(request_from(options)) as workspace, connect(workspace.settings.llm) as connection:
        if connection.transport:
            files = len(workspace.scope.targets("security_check"))
            say(
                f"ReAct sends the changes of {counted(files, 'file')} to the model, in up to "
                f"{files * options.max_steps:,} calls. With --no-llm the run is scripted and free."
            )
        comparison = compare(workspace.change, workspace.settings, connection, options.max_steps)
    write(as_json(comparison) if options.format == "json" else as_text(comparison), options.output)
    return 0 if comparison.plan_execute.complete and comparison.react.complete else _EXIT_INCOMPLETE
