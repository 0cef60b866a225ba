"""The shapes of the model's replies. None has a place for a verdict, a severity, a tool or a new finding.

The service refuses schemas with bounds, so lengths and numbers are limited where they are used.
"""

from __future__ import annotations

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from review_agent.llm.exchange import Reply, invalid_reply


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class StepAdvice(Shape):
    step: int
    focus: str
    files: list[int]


class PlanReply(Shape):
    summary: str
    steps: list[StepAdvice]


class FindingAdvice(Shape):
    finding: int
    why: str
    code: str
    imports: list[str]
    path: str
    first_line: int
    last_line: int


class ExplainReply(Shape):
    findings: list[FindingAdvice]
    common_cause: str


Shaped = TypeVar("Shaped", bound=Shape)


def parsed(shape: type[Shaped], reply: Reply) -> Shaped:
    # Where the service does not enforce the schema, a model may put a code fence or a sentence around the object.
    text = reply.text
    try:
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        raise invalid_reply() from error
