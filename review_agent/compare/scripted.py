"""Policies that take the model's place when there is none. They are sent the requests that it would be."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from review_agent.compare.tools import Comment
from review_agent.core.usage import Usage
from review_agent.llm.exchange import Body, Reply, estimate_tokens
from review_agent.llm.prompts import one_line
from review_agent.llm.replies import ExplainReply, FindingAdvice, PlanReply, StepAdvice

Policy = Callable[[Body], Body]
"""From a request to the one block of its reply."""


class Scripted:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def send(self, request: Body, timeout: float) -> Reply:
        block = self._policy(request)
        is_call = block["type"] == "tool_use"
        usage = Usage(0, estimate_tokens(request), estimate_tokens(block["input" if is_call else "text"]))
        return Reply([block], "tool_use" if is_call else "end_turn", usage)

    def close(self) -> None:
        """It holds nothing."""


def _field(pattern: str, text: str) -> list[str]:
    return re.findall(f"(?m)^{pattern}", text)


def restate(request: Body) -> Body:
    """For plan-and-execute: keep the plan as it is, and explain each finding with its own message."""
    material = request["messages"][0]["content"]
    answer: PlanReply | ExplainReply
    if messages := _field(r"Finding \d+: (.*)", material):
        advice = [
            FindingAdvice(finding=number, why=message, code="", imports=[], path="", first_line=0, last_line=0)
            for number, message in enumerate(messages, 1)
        ]
        answer = ExplainReply(findings=advice, common_cause="")
    else:
        numbers = _field(r"Step (\d+): ", request["system"])
        steps = [StepAdvice(step=int(number), focus="", files=[]) for number in numbers]
        answer = PlanReply(summary=_field("Title: (.*)", material)[0], steps=steps)
    return {"type": "text", "text": json.dumps(answer.model_dump(), ensure_ascii=False)}


def read_then_comment(known: Iterable[Comment]) -> Policy:
    """For ReAct: the shortest run that looks at each file. It cannot judge code, so it is told what to say."""
    remarks: dict[str, list[Body]] = defaultdict(list)
    for comment in known:
        remarks[one_line(comment.path)].append({"line": comment.line, "text": comment.text})

    def policy(request: Body) -> Body:
        turn = len(request["messages"])
        path = _field("File: (.*)", request["messages"][0]["content"])[0]
        name, arguments = ("read_code", {"first_line": 0}) if turn == 1 else ("comment", {"comments": remarks[path]})
        return {"type": "tool_use", "id": f"call_{turn}", "name": name, "input": {"path": path, **arguments}}

    return policy
