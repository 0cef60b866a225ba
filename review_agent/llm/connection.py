"""Plan and review a change, with a model if there is one. Without one, nothing slow is imported."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from review_agent.executor.steps import Hooks
from review_agent.fixes.attaching import with_fixes
from review_agent.llm.access import model_id, obstacle
from review_agent.llm.exchange import Failure, Transport
from review_agent.model.plan import Plan
from review_agent.model.records import record
from review_agent.model.review import Review
from review_agent.model.usage import Cost
from review_agent.pipeline import execute, plan_for
from review_agent.settings import LlmSettings
from review_agent.workspace import Workspace

if TYPE_CHECKING:
    from review_agent.llm.assistant import Assistant


@record
class Connection:
    transport: Transport | None = None
    notice: str = ""
    """Why there is no transport, unless none was wanted."""


@contextmanager
def connect(settings: LlmSettings) -> Iterator[Connection]:
    """Raises `InputError`."""
    if not settings.enabled:
        yield Connection()
        return
    model_id(settings)
    reason = obstacle(settings)
    if not reason:
        from review_agent.llm.sdk import SdkTransport

        try:
            transport = SdkTransport(settings.provider)
        except Failure as failure:
            reason = str(failure)
        else:
            with closing(transport):
                yield Connection(transport)
            return
    yield Connection(notice=f"No model was asked, since {reason}. Findings and verdict do not depend on it.")


def plan_with(connection: Connection, workspace: Workspace) -> Plan:
    plan = plan_for(workspace)
    if not connection.transport:
        return replace(plan, cost=Cost(notice=connection.notice))
    from review_agent.llm.assistant import Assistant

    assistant = Assistant(workspace, connection.transport)
    plan = assistant.plan(plan)
    return replace(plan, cost=Cost(assistant.usage, assistant.expected(plan), assistant.trouble))


def review_with(
    connection: Connection, workspace: Workspace, saved: Plan | None = None, hooks: Hooks | None = None
) -> Review:
    """A saved plan is run as it stands, with no planning call."""
    if not connection.transport:
        review = _by_rules(workspace, plan_for(workspace, saved), hooks)
        return replace(review, notices=(*review.notices, connection.notice)) if connection.notice else review
    from review_agent.llm.assistant import Assistant

    return assisted_review(Assistant(workspace, connection.transport), workspace, saved, hooks)


def assisted_review(
    assistant: Assistant, workspace: Workspace, saved: Plan | None = None, hooks: Hooks | None = None
) -> Review:
    plan = plan_for(workspace, saved)
    if hooks:
        hooks.progress(plan)
    return assistant.explain(_by_rules(workspace, plan if saved else assistant.plan(plan), hooks))


def _by_rules(workspace: Workspace, plan: Plan, hooks: Hooks | None) -> Review:
    """The rules' own fixes come first, so that the model is asked for code only where there is none."""
    return with_fixes(workspace, execute(workspace, replace(plan, cost=None), hooks))
