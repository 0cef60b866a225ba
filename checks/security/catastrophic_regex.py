import ast
from collections.abc import Iterator
from dataclasses import replace

from review_agent.rule import Event, FlowRule, Origin, Pass, Place, Severity, Standing, Store, facts

from ..libraries.regular_expressions import PatternMatch

_NEAR = 2
"""Further from the request than this, something on the way has mostly bounded the text."""


class CatastrophicRegex(FlowRule):
    """When parts of a pattern can match the same text in many ways, Python's matcher tries them all before it fails,
    and a short crafted string holds a core for minutes.

    Exponential patterns are reported on any data from outside. Polynomial ones are reported on remote input, and
    cubic ones also when the change makes them out of a pattern that was linear. An exponential pattern in a table or a
    validator is reported where it is declared.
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
        for store in run.events(Store):
            for place, pattern in _declared_patterns(run, store.place) if store.function is None else ():
                _judge_declared(run, place, pattern)


def _declared_patterns(run: Pass, statement: Place) -> Iterator[tuple[Place, str]]:
    """The strings that stand in a list or a tuple, compiled or not, and those that a call is given."""
    for holder in ast.walk(statement.node):
        is_table = isinstance(holder, ast.List | ast.Tuple)
        for node in ast.iter_child_nodes(holder) if is_table or isinstance(holder, ast.Call | ast.keyword) else ():
            written = node.args[0] if is_table and isinstance(node, ast.Call) and node.args else node
            text = written.value if isinstance(written, ast.Constant) and isinstance(written.value, str) else ""
            if isinstance(node, ast.expr) and (")*" in text or ")+" in text) and "\n" not in text:
                # What `re` itself is given is judged where it is matched.
                call = holder if isinstance(holder, ast.Call) else node
                is_for_re = isinstance(call, ast.Call) and run.library_name(statement, call.func).startswith("re.")
                if is_for_re == isinstance(node, ast.Call):
                    yield Place(statement.module, node), text


def _judge_declared(run: Pass, place: Place, pattern: str) -> None:
    from .backtracking import analyse

    blowup = analyse(pattern, 0, "match")
    if blowup and not blowup.degree:
        run.report(
            replace(place.site(), code=pattern),
            blowup.description,
            severity=Severity.MEDIUM,
            assumption="It is assumed to be matched against text from outside.",
        )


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
