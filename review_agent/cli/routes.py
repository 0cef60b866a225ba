"""List the routes that a change adds, removes or guards differently; with --all, every route. No rule runs."""

from __future__ import annotations

import argparse
import io
from pathlib import Path

from review_agent.api import open_workspace
from review_agent.cli.inputs import add_input_arguments, request_from
from review_agent.cli.output import check_destination, standard_output, write
from review_agent.executor.route_table import route_table
from review_agent.report.escaping import json_text
from review_agent.report.routes import page_lines, table_to_json
from review_agent.report.terminal import print_lines

_EXIT_INCOMPLETE = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    table = parser.add_argument_group("the table")
    table.add_argument("--format", choices=["text", "json"], default="text", help="default: text")
    table.add_argument("--output", type=Path, metavar="FILE", help="write the table here, not to standard output")
    table.add_argument("--allow-gaps", action="store_true", help="exit 0 although some file could not be read")


def run(options: argparse.Namespace) -> int:
    check_destination(options.output)
    with open_workspace(request_from(options)) as workspace:
        table = route_table(workspace)
    if options.format == "json":
        write(json_text(table_to_json(table)), options.output)
    elif options.output:
        print_lines(page_lines(table), page := io.StringIO())
        write(page.getvalue(), options.output)
    else:
        with standard_output() as stream:
            print_lines(page_lines(table), stream)
    return _EXIT_INCOMPLETE if table.gaps and not options.allow_gaps else 0
