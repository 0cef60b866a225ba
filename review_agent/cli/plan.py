"""Print the plan of a review as JSON, and run nothing. Read or edit it, then run it with `review --plan FILE`."""

from __future__ import annotations

import argparse
from pathlib import Path

from review_agent.api import run_planning
from review_agent.cli.inputs import add_input_arguments, request_from
from review_agent.cli.output import check_destination, say, write
from review_agent.core.usage import Usage
from review_agent.core.words import counted
from review_agent.planner.document import plan_to_json
from review_agent.report.escaping import json_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--format", choices=["json"], default="json", help="a plan is always JSON")
    parser.add_argument("--output", type=Path, metavar="FILE", help="write the plan here, not to standard output")


def run(options: argparse.Namespace) -> int:
    check_destination(options.output)
    plan = run_planning(request_from(options))
    write(json_text(plan_to_json(plan)), options.output)
    if plan.cost and plan.cost.notice:
        say(plan.cost.notice)
    if plan.cost and plan.cost.expected.llm_calls:
        say(f"Planning took {_amount(plan.cost.spent)}. Running it takes at most {_amount(plan.cost.expected)}.")
    return 0


def _amount(usage: Usage) -> str:
    return f"{counted(usage.llm_calls, 'model call')}, {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
