from dataclasses import replace

from review_agent.rule import Event, FlowRule, Origin, Pass, Severity, Standing, facts

from ..libraries.regular_expressions import PatternMatch

_NEAR = 2
"""Further from the request than this, something on the way has mostly bounded the text."""


class CatastrophicRegex(FlowRule):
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

    def check(self, run: Pass) -> None:
        for event in run.events(PatternMatch):
            if origins := [origin for origin in event.value.data() if "regex" not in origin.facts]:
                _judge(run, event, min(origins, key=lambda it: (not it.is_remote, facts.BOUNDED in it.facts)))


def _judge(run: Pass, event: Event[PatternMatch], text: Origin) -> None:
    from .backtracking import analyse

    pattern = event.operation.pattern
    blowup = analyse(pattern.text or "", pattern.flags, event.operation.mode(text.is_remote))
    site = replace(pattern.place.site(), code=pattern.text or "")
    place = replace(site, code="")  # An edit changes the pattern's text, so only its place identifies it.
    if blowup is None:
        return run.report(site, "", severity=Severity.LOW, source=place, standing=Standing.GUARDED)
    severity = Severity.HIGH if text.is_remote and blowup.degree != 2 else Severity.MEDIUM
    trace = text.steps(f"`{text.place.code()}` is read") if text.is_remote else []
    trace += [pattern.place.step("the pattern is written"), event.place.step("it is matched")]
    is_far = not text.is_remote or (blowup.degree == 2 and (blowup.from_search_only or len(text.trail) > _NEAR))
    doubt = "Only crafted remote text would do it." if blowup.needs_crafting and not text.is_remote else ""
    doubt = "The length of the text is limited." if blowup.degree and facts.BOUNDED in text.facts else doubt
    is_only_suspect = blowup.degree and is_far and not doubt
    source, standing = (place, Standing.UNGUARDED) if is_only_suspect else (None, Standing.DEFECT)
    run.report(site, blowup.description, severity=severity, trace=trace, doubt=doubt, source=source, standing=standing)
