"""A comparison as a table or as JSON. The fields are public: see docs/compare.md."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from review_agent.compare.runs import Comparison, Run
from review_agent.core.words import counted
from review_agent.report.escaping import json_text, one_line, terminal_text
from review_agent.report.wording import clipped, duration

SCHEMA_VERSION = 1
_SCRIPTED = (
    "Scripted: a fixed policy took the model's place, so the figures are a lower bound for ReAct.",
    "Tokens are estimated from the requests that were built, and times hold no wait for a model.",
    "Both sides were given the rules' findings to say, so the comments tell nothing of quality.",
)
_ROWS: dict[str, Callable[[Run], str]] = {
    "Steps": lambda run: f"{run.steps:,}",
    "Model calls": lambda run: f"{run.usage.llm_calls:,}",
    "Input tokens": lambda run: f"{run.usage.input_tokens:,}",
    "Output tokens": lambda run: f"{run.usage.output_tokens:,}",
    "Time": lambda run: duration(run.duration_sec),
    "Comments": lambda run: f"{len(run.comments):,}",
    "Repeated tool calls": lambda run: f"{run.repeated_tool_calls:,}",
}
_MOST_COMMENTS = 20
_LONGEST_COMMENT = 200


def as_json(comparison: Comparison) -> str:
    return json_text(
        {
            "schema_version": SCHEMA_VERSION,
            "mode": comparison.mode,
            "files": comparison.files,
            "plan_execute": _run(comparison.plan_execute),
            "react": _run(comparison.react),
            "notices": _notices(comparison),
        }
    )


def _run(run: Run) -> dict[str, Any]:
    return {
        "steps": run.steps,
        **asdict(run.usage),
        "duration_sec": round(run.duration_sec, 3),
        "repeated_tool_calls": run.repeated_tool_calls,
        "complete": run.complete,
        "comments": [asdict(comment) for comment in run.comments],
        "notices": list(run.notices),
    }


def _notices(comparison: Comparison) -> list[str]:
    return [*filter(None, [comparison.notice]), *(_SCRIPTED if comparison.mode == "scripted" else ())]


def as_text(comparison: Comparison) -> str:
    return terminal_text("\n".join(_lines(comparison))) + "\n"


def _lines(comparison: Comparison) -> Iterator[str]:
    runs = {"Plan-and-execute": comparison.plan_execute, "ReAct": comparison.react}
    yield f"{counted(comparison.files, 'file') + ', ' + comparison.mode:22}{''.join(f'{name:>18}' for name in runs)}"
    for label, figure in _ROWS.items():
        yield f"{label:22}{''.join(f'{figure(run):>18}' for run in runs.values())}"
    if comparison.mode == "live":
        yield from _comments("The rules' findings", comparison.plan_execute)
        yield from _comments("The model's comments in the ReAct loop (not checked)", comparison.react)
    notices = [f"{name}: {one_line(notice)}" for name, run in runs.items() for notice in run.notices]
    if notices := [*notices, *_notices(comparison)]:
        yield from ("", *notices)


def _comments(heading: str, run: Run) -> Iterator[str]:
    if run.comments:
        yield from ("", heading)
    for comment in run.comments[:_MOST_COMMENTS]:
        yield f"  {one_line(comment.path)}:{comment.line}  {one_line(clipped(comment.text, _LONGEST_COMMENT))}"
    if len(run.comments) > _MOST_COMMENTS:
        yield f"  and {len(run.comments) - _MOST_COMMENTS:,} more, which --format json lists"
