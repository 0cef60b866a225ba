"""The complexity limits that a team can set."""

from review_agent.core.records import record


@record
class Thresholds:
    """Each is the largest value that is still accepted."""

    cyclomatic: int = 15
    cognitive: int = 20
    nesting: int = 3
    function_lines: int = 80
    duplicate_lines: int = 9
