"""A model's part in one review: one planning call, and one explaining call for each check step with findings."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from review_agent.core.detection import Category
from review_agent.core.plan import CATEGORY_OF, Plan
from review_agent.core.review import Finding, Review
from review_agent.core.usage import Cost, Usage
from review_agent.llm.caller import Answer, Caller, Question
from review_agent.llm.exchange import Failure, Transport
from review_agent.llm.explaining import MAX_TOKENS, Explaining
from review_agent.llm.planning import Planning
from review_agent.llm.prompts import Prompts
from review_agent.workspace import Workspace

_PLANNING_SHARE = 1 / 3
"""Of the deadline. The explanations are worth more than the plan's wording."""
_NO_ROOM = "llm.token-budget is too small for a prompt"


class Assistant:
    """The pipeline's `Advisor`."""

    def __init__(self, workspace: Workspace, transport: Transport) -> None:
        self._workspace = workspace
        self._prompts = Prompts(workspace)
        self._caller = Caller(transport)
        self._seconds_left = workspace.settings.llm.deadline
        self._stopped = False
        self._troubles: dict[str, None] = {}
        self._wanting: list[str] = []

    @property
    def usage(self) -> Usage:
        return self._caller.usage

    @property
    def trouble(self) -> str:
        """One line on everything that went wrong. Empty if nothing did."""
        if not self._troubles:
            return ""
        causes = self._prompts.privacy.text("; ".join(self._troubles))
        return f"No model text for {', '.join(self._wanting)}: {causes}. Findings and verdict do not depend on it."

    def cost(self, plan: Plan) -> Cost:
        """It expects the most that running the plan will take. Which steps have findings is not known before."""
        calls = sum(bool(step.target_files) for step in plan.steps)
        expected = Usage(calls, calls * self._workspace.settings.llm.token_budget, calls * MAX_TOKENS)
        return Cost(self.usage, expected, self.trouble)

    def advise(self, plan: Plan) -> Plan:
        if not any(step.target_files for step in plan.steps):
            return plan
        planning = Planning(self._workspace, self._prompts, plan)
        answers = self._ask({"the plan": planning.question()}, self._seconds_left * _PLANNING_SHARE)
        return planning.advised(answers["the plan"]) if answers else plan

    def explain(self, review: Review) -> Review:
        calls = self._calls(review)
        questions = {category: call.question() for category, call in calls.items()}
        answers = self._ask({str(name): question for name, question in questions.items()}, self._seconds_left)
        explained: dict[int, Finding] = {}
        causes = []
        end = time.monotonic() + self._seconds_left
        for category, call in calls.items():
            if answer := answers.get(category):
                explained.update((id(before), after) for before, after in call.explained(answer, end))
                causes.append((category, call.common_cause(answer)))
        notice = self.trouble or _left_over(len(explained), review.findings)
        return replace(
            review,
            findings=tuple(explained.get(id(finding), finding) for finding in review.findings),
            common_causes=tuple((category, text) for category, text in causes if text),
            notices=(*review.notices, notice) if notice else review.notices,
            usage=self.usage,
        )

    def _calls(self, review: Review) -> dict[Category, Explaining]:
        steps = {CATEGORY_OF[step.tool_name]: step for step in review.plan.steps if step.tool_name in CATEGORY_OF}
        calls = {}
        for category, step in steps.items():
            if findings := [finding for finding in review.findings if finding.category == category]:
                calls[category] = Explaining(self._workspace, self._prompts, step, findings)
        return calls

    def _ask(self, questions: dict[str, Question[Answer] | None], seconds: float) -> dict[str, Answer]:
        """The answers that came, by the name of what they are for."""
        asked = {name: question for name, question in questions.items() if question and not self._stopped}
        started = time.monotonic()
        outcomes = dict(zip(asked, self._caller.ask(list(asked.values()), seconds), strict=True))
        self._seconds_left -= time.monotonic() - started
        answers = {name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, Failure)}
        self._wanting += (name for name in questions if name not in answers)
        if None in questions.values():
            self._troubles[_NO_ROOM] = None
        for outcome in outcomes.values():
            if isinstance(outcome, Failure):
                self._troubles[str(outcome)] = None
                self._stopped |= outcome.prospect == "stop"
        return answers


def _left_over(explained: int, findings: Sequence[Finding]) -> str:
    if explained == len(findings):
        return ""
    return f"The model explained {explained} of {len(findings):,} findings. The others have their rule's explanation."
