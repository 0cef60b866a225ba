from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Operation,
    Severity,
    Standing,
    without_repeats,
)

_NEAR = 2
"""Further from the request than this, something on the way has mostly bounded the text."""


class CatastrophicRegex(EventRule):
    """When parts of a pattern can match the same text in many ways, Python's matcher tries them all before it fails,
    and a short crafted string holds a core for minutes.

    Exponential patterns are reported on any data from outside. Polynomial ones are reported on remote input, and
    cubic ones also when the change makes them out of a pattern that was linear.
    """

    id = "catastrophic-regex"
    category = "security"
    severity = Severity.HIGH
    cwe = (1333,)
    summary = "A regular expression backtracks catastrophically"
    advice = (
        "Rewrite it so that neighbouring or nested repeats cannot match the same characters, make them "
        "possessive, or limit the input's length."
    )
    events = ("match",)
    fires = (
        r"""
        import re

        WORDS = re.compile(r"^(\w+\s?)+$")  # fires

        def is_title(text):
            return WORDS.match(text)
        """,
    )
    silent = (
        r"""
        import re

        def is_title(text):
            return re.match(r"^\w+(\s\w+)*$", text)
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        from .backtracking import analyse

        origins = [origin for origin in event.value.all_origins() if origin.is_data and "regex" not in origin.facts]
        if not origins or event.call is None:
            return
        pattern, method = event.detail, event.call.method
        remote = next((origin for origin in origins if origin.is_remote), None)
        # Retrying at each position adds a degree to most patterns, which matters only if someone chooses the text.
        is_search = remote and method != "match"
        blowup = analyse(
            pattern.text, pattern.flags, "fullmatch" if method == "fullmatch" else "search" if is_search else "match"
        )
        site = replace(pattern.place.site(), code=pattern.text)
        # An edit changes the pattern's text, so only its place says that it is the same one.
        place = replace(site, code="")
        if blowup is None:
            yield Detection(self.id, Severity.LOW, site, "", source=place, standing=Standing.GUARDED)
            return
        if blowup.degree == 2 and (blowup.from_search_only or not remote or _limits_a_length(event)):
            return
        # Wildcards between pieces of markup need a page made for the purpose. A run of one character is common.
        if not remote and blowup.degree and not (blowup.witness and len(set(blowup.witness.pump)) == 1):
            return
        growth = (
            "exponential" if blowup.growth == "exponential" else "quadratic" if blowup.degree == 2 else "cubic or worse"
        )
        severity = Severity.HIGH if remote and blowup.degree != 2 else Severity.MEDIUM
        start = (
            [remote.place.step(f"`{remote.place.code()}` is read"), *(it.step(note) for it, note in remote.trail)]
            if remote
            else []
        )
        steps = [*start, pattern.place.step("the pattern is written"), event.place.step("it is matched")]
        message = f"Matching takes {growth} time in `{blowup.part}`, on {blowup.example}"
        found = Detection(self.id, severity, site, message, trace=without_repeats(steps))
        is_within_reach = remote and (blowup.degree != 2 or len(remote.trail) <= _NEAR)
        yield (
            found if is_within_reach or not blowup.degree else replace(found, source=place, standing=Standing.UNGUARDED)
        )


def _limits_a_length(event: Event[Operation]) -> bool:
    return event.function is not None and "len(" in ast.unparse(event.function.node)
