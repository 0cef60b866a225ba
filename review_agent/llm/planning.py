"""The planning call. Its answer can word and reorder the plan, and can neither add to it nor take from it."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace

from review_agent.core.plan import Plan, Step
from review_agent.llm.caller import Question
from review_agent.llm.exchange import Body, Reply, invalid_reply
from review_agent.llm.prompts import Prompts, clipped, one_line
from review_agent.llm.replies import PlanReply, StepAdvice, parsed
from review_agent.planner.scope import Entry
from review_agent.workspace import Workspace

MAX_TOKENS = 4_000
_LONGEST_DESCRIPTION = 3_000
_LONGEST_SENTENCE = 240
_SHARING_AN_ANALYSIS = ("security_check", "performance_check")
"""What the first finds widens what the second looks at, so swapping them would give the model a say in findings."""


class Planning:
    def __init__(self, workspace: Workspace, prompts: Prompts, plan: Plan) -> None:
        self._prompts = prompts
        self._plan = plan
        self._checks = [step for step in plan.steps if step.tool_name != "generate_report"]
        self._entries = sorted((each for each in workspace.scope.entries.values() if not each.skipped), key=_weight)
        room = min(_LONGEST_DESCRIPTION, workspace.settings.llm.token_budget // 4)
        self._description = clipped(prompts.privacy.text(workspace.change.description, prose=True).strip(), room)

    def question(self) -> Question[PlanReply] | None:
        """It lists as many files as the budget allows. None if that is none."""
        counts = range(1, len(self._entries) + 1)
        listed = bisect_left(counts, True, key=lambda count: not self._prompts.fits(self._request(count)))
        return (self._request(listed), _read) if listed else None

    def _request(self, listed: int) -> Body:
        return self._prompts.request(
            "plan",
            MAX_TOKENS,
            PlanReply.model_json_schema(),
            steps=self._checks,
            description=self._description,
            entries=self._entries[:listed],
            unlisted=len(self._entries) - listed,
        )

    def advised(self, answer: PlanReply) -> Plan:
        advice = {each.step: each for each in answer.steps}
        order = {number: place for place, number in enumerate(advice)}
        wished = sorted(self._checks, key=lambda step: order.get(step.step_id, len(order)))
        in_turn = (step for step in self._checks if step.tool_name in _SHARING_AN_ANALYSIS)
        checks = [next(in_turn) if step.tool_name in _SHARING_AN_ANALYSIS else step for step in wished]
        steps = [
            replace(self._advised_step(step, advice.get(step.step_id)), step_id=number)
            for number, step in enumerate(checks, 1)
        ]
        report = self._plan.steps[len(steps) :]
        summary = self._sentence(answer.summary)
        return replace(self._plan, pr_summary=summary, summary_by_model=True, steps=(*steps, *report))

    def _advised_step(self, step: Step, advice: StepAdvice | None) -> Step:
        if not advice or not step.target_files:
            return step
        named = (self._entries[number - 1].file.path for number in advice.files if 1 <= number <= len(self._entries))
        order = {path: place for place, path in enumerate(dict.fromkeys(named))}
        files = sorted(step.target_files, key=lambda path: order.get(path, len(order)))
        return replace(step, focus=self._sentence(advice.focus), target_files=tuple(files))

    def _sentence(self, text: str) -> str:
        return clipped(one_line(self._prompts.privacy.known(text)), _LONGEST_SENTENCE)


def _weight(entry: Entry) -> tuple[bool, str]:
    """Source comes first, since the end of a long list is left out."""
    return not entry.analysed, entry.file.path


def _read(reply: Reply) -> PlanReply:
    answer = parsed(PlanReply, reply)
    if not answer.summary.strip():
        raise invalid_reply()
    return answer
