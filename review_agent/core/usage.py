"""What is spent on a model."""

from __future__ import annotations

from review_agent.core.records import record


@record
class Usage:
    llm_calls: int = 0
    """Every request counts, also one that failed."""
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.llm_calls + other.llm_calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
        )


@record
class Cost:
    """What making a plan took, and the most that running it will take if no call fails."""

    spent: Usage = Usage()
    expected: Usage = Usage()
    notice: str = ""
    """Why the model had no part in the plan."""
