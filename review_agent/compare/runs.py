"""Run both reviewers on one change, one after the other, and measure each."""

from __future__ import annotations

import time
from typing import Literal

from review_agent import pipeline
from review_agent.compare.react import React
from review_agent.compare.scripted import Scripted, read_then_comment, restate
from review_agent.compare.tools import Comment
from review_agent.core.change import Change
from review_agent.core.records import record
from review_agent.core.usage import Usage
from review_agent.llm.assistant import Assistant
from review_agent.llm.connection import Connection
from review_agent.llm.exchange import Transport
from review_agent.settings import Settings
from review_agent.workspace import Workspace

DEFAULT_STEP_LIMIT = 6


@record
class Run:
    steps: int
    usage: Usage
    duration_sec: float
    comments: tuple[Comment, ...]
    repeated_tool_calls: int
    complete: bool
    """False if a call failed or a file was left unchecked, so that the figures are not those of a whole review."""
    notices: tuple[str, ...]


@record
class Comparison:
    mode: Literal["live", "scripted"]
    files: int
    plan_execute: Run
    react: Run
    notice: str = ""
    """Why no model was asked."""


def compare(
    change: Change, settings: Settings, connection: Connection, step_limit: int = DEFAULT_STEP_LIMIT
) -> Comparison:
    """Each reviewer gets a workspace of its own, so that neither is timed with what the other has parsed."""
    live = connection.transport
    first, second = Workspace(change, settings), Workspace(change, settings)
    planned = _plan_execute(first, live or Scripted(restate))
    reacted = _react(second, live or Scripted(read_then_comment(planned.comments)), step_limit)
    files = len(first.scope.targets("security_check"))
    return Comparison("live" if live else "scripted", files, planned, reacted, connection.notice)


def _plan_execute(workspace: Workspace, transport: Transport) -> Run:
    started = time.perf_counter()
    assistant = Assistant(workspace, transport)
    review = pipeline.review(workspace, assistant)
    seconds = time.perf_counter() - started
    ran = [(step.tool_name, step.target_files) for step in review.plan.steps if step.status != "pending"]
    gaps = [f"{gap.path} was not checked in full: {gap.reason}" for gap in review.gaps]
    return Run(
        steps=len(["planning", *ran]),
        usage=review.usage,
        duration_sec=seconds,
        comments=tuple(Comment(finding.path, finding.line, finding.message) for finding in review.findings),
        repeated_tool_calls=len(ran) - len(set(ran)),
        complete=not assistant.trouble and not gaps,
        notices=(*review.notices, *gaps),
    )


def _react(workspace: Workspace, transport: Transport, step_limit: int) -> Run:
    started = time.perf_counter()
    loop = React(workspace, transport, step_limit)
    loop.run()
    seconds = time.perf_counter() - started
    notices = tuple(loop.notices())
    return Run(loop.steps, loop.usage, seconds, loop.comments, loop.repeated_calls, not loop.failed, notices)
