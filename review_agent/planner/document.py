"""A plan as JSON, the form in which it is printed, saved and edited."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from review_agent.core.plan import Plan, Step, Tool
from review_agent.errors import InputError
from review_agent.settings.table import Table, read_document

SCHEMA_VERSION = 1
TOOLS: tuple[Tool, ...] = get_args(Tool)
_FOR_THE_READER = ("total_steps", "skipped", "roles", "cost")
_RECORD_OF_A_RUN = ("status", "result", "duration_sec", "replans")


def plan_to_json(plan: Plan) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        "change_id": plan.change_id,
        "pr_summary": plan.pr_summary,
        "summary_by_model": plan.summary_by_model,
        "total_steps": len(plan.steps),
        "steps": [
            {
                "step_id": step.step_id,
                "name": step.name,
                "description": step.description,
                "tool_name": step.tool_name,
                "target_files": list(step.target_files),
                "depends_on": list(step.depends_on),
                "focus": step.focus,
                "status": step.status,
                "result": step.result,
                "duration_sec": round(step.duration_sec, 3),
                "replans": [asdict(replan) for replan in step.replans],
            }
            for step in plan.steps
        ],
        "skipped": [asdict(note) for note in plan.skipped],
        "roles": dict(plan.roles),
        **({"cost": asdict(plan.cost)} if plan.cost else {}),
    }


def read_plan(path: Path) -> Plan:
    try:
        document = json.loads(read_document(path, "plan"))
    except (ValueError, RecursionError) as error:
        mend = "Correct it, or make it again with `review-agent plan`."
        raise InputError(f"{path} is not valid JSON: {error}. {mend}") from error
    return plan_from_json(document, str(path))


def plan_from_json(document: object, origin: str = "the plan") -> Plan:
    """The steps come back pending. The step count, the roles and what is skipped are never taken from a document."""
    table = Table(document, origin)
    if table.integer("schema_version", SCHEMA_VERSION) != SCHEMA_VERSION:
        table.fail("schema_version", f"is not {SCHEMA_VERSION}. Make the plan again with `review-agent plan`.")
    table.only("schema_version", "change_id", "pr_summary", "summary_by_model", "steps", *_FOR_THE_READER)
    return Plan(
        pr_summary=table.text("pr_summary", ""),
        steps=tuple(map(_step, table.tables("steps"))),
        change_id=table.text("change_id"),
        summary_by_model=table.values.get("summary_by_model") is True,
    )


def _step(table: Table) -> Step:
    table.only("step_id", "name", "description", "tool_name", "target_files", "depends_on", "focus", *_RECORD_OF_A_RUN)
    tool = table.choice("tool_name", TOOLS)
    return Step(
        step_id=table.integer("step_id"),
        name=table.text("name", tool),
        description=table.text("description", ""),
        tool_name=tool,
        target_files=tuple(dict.fromkeys(table.texts("target_files"))),
        depends_on=table.integers("depends_on"),
        focus=table.text("focus", ""),
    )
