from __future__ import annotations

from collections.abc import Iterator
from math import ceil

from review_agent.rule import Detection, Measure, ParsedFile, Severity, SyntaxRule

from .measures import cognitive, cyclomatic, logical_lines, nesting

_NESTED = """
    def discount(order):{marker}
        if order.customer:
            for item in order.items:
                if item.on_sale:
                    if item.price > {price}:
                        return 10
        return 0
"""


class ComplexFunction(SyntaxRule):
    """Each branch and each level of nesting is one more thing to hold in mind and one more path to test, so mistakes
    gather in such functions.

    A function is reported when it is new and past a limit, or when the change leaves it past a limit and has added a
    level of nesting or a fifth of its cyclomatic complexity, cognitive complexity or length. An `elif` chain is one
    level, `with` and `try` are none, and a statement is one line however it is wrapped. It is `medium` at one and
    a half times a limit, or twice that on nesting, and `low` below that.
    """

    id = "complex-function"
    category = "complexity"
    severity = Severity.MEDIUM
    summary = "A function is too branched, too deeply nested or too long"
    advice = "Return or continue early to flatten the branches, and move each separate step into a named function."
    aliases = ("C901", "PLR0912", "PLR0915", "PLR1702", "CCR001")
    fires = (_NESTED.format(marker="  # fires", price=100),)
    silent = (
        {"base/app.py": _NESTED.format(marker="", price=100), "app.py": _NESTED.format(marker="", price=120)},
        """
        def first_error(path):
            with open(path) as lines:
                try:
                    for line in lines:
                        if line.startswith("E"):
                            return line
                        elif line.startswith("F"):
                            return "fatal"
                        elif not line:
                            break
                except UnicodeError:
                    return None
        """,
    )

    def check(self, file: ParsedFile) -> Iterator[Detection]:
        limits = file.thresholds
        for function in file.module.functions:
            if file.touches(function.first_line, function.last_line):
                node = function.node
                measures = (
                    _proportional("cyclomatic", cyclomatic(node), limits.cyclomatic),
                    _proportional("cognitive", cognitive(node), limits.cognitive),
                    Measure("nesting", nesting(node), limits.nesting, material=1),
                    _proportional("lines", logical_lines(node), limits.function_lines),
                )
                message = f"`{function.qualname}` is hard to follow"
                severity = self.severity if any(map(_is_far_past, measures)) else Severity.LOW
                yield Detection(self.id, severity, function.site(), message, measures=measures)


def _is_far_past(measure: Measure) -> bool:
    return measure.value >= measure.limit * (2 if measure.name == "nesting" else 1.5)


def _proportional(name: str, value: int, limit: int) -> Measure:
    """One more `if` in a function that already has sixty is not this change's fault."""
    return Measure(name, value, limit, material=max(1, ceil(value / 5)))
