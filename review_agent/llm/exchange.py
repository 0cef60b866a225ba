"""What goes to a model and what comes back, whoever carries it."""

from __future__ import annotations

import json
from typing import Any, Literal, Protocol

from review_agent.core.records import record
from review_agent.core.usage import Usage

Body = dict[str, Any]
"""A request, or a part of one, as the Messages API takes it."""
Prospect = Literal["repeat", "skip", "stop"]
"""After a failure: repeating the call may help, only other calls may succeed, or none will."""

_BYTES_PER_TOKEN = 3


@record
class Reply:
    content: list[Body]
    """The blocks exactly as they came. A conversation must send them back unchanged."""
    stop_reason: str
    usage: Usage

    @property
    def text(self) -> str:
        return "".join(str(block.get("text", "")) for block in self.content if block.get("type") == "text")


class Failure(Exception):
    """A call gave nothing to use. The message is a clause for the reader of the report."""

    def __init__(self, message: str, prospect: Prospect, wait: float | None = None) -> None:
        super().__init__(message)
        self.prospect = prospect
        self.wait = wait


class Transport(Protocol):
    def send(self, request: Body, timeout: float) -> Reply:
        """One request, never repeated. Raises `Failure`."""

    def close(self) -> None: ...


def invalid_reply() -> Failure:
    return Failure("the model's reply was not valid", "repeat", wait=0.0)


def too_late() -> Failure:
    return Failure("the model did not answer in time (see llm.deadline)", "skip")


def estimate_tokens(value: object) -> int:
    """Of text, or of anything sent as JSON. Counting bytes allows for scripts that take a token a character."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return -(-len(text.encode("utf-8", "replace")) // _BYTES_PER_TOKEN)
