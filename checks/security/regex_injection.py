from __future__ import annotations

from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    InjectionRule,
    Operation,
    Severity,
    Standing,
)


class RegexInjection(InjectionRule):
    """Whoever writes a pattern can write one that takes hours to match, and hold a worker for that long with one
    request.
    """

    id = "regex-injection"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (1333,)
    summary = "Remote input is compiled as a regular expression"
    advice = "Put it through `re.escape`, or search for it as plain text."
    events = ("regex",)
    target = "a regular expression"
    action = "it is compiled"
    fires = (
        """
        import re
        from flask import request

        def search(lines):
            return [line for line in lines if re.search(request.args["q"], line)]  # fires
        """,
    )
    silent = (
        """
        import re
        from flask import request

        def search(lines):
            return [line for line in lines if re.search(re.escape(request.args["q"]), line)]
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        # A pattern that is compiled and thrown away is only being checked.
        line = event.place.module.lines[event.place.node.lineno - 1]
        if not line.lstrip().startswith("re.compile("):
            yield from (found for found in super().check_event(event) if found.standing is Standing.DEFECT)
