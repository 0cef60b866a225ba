"""Read a rule's examples, which are both its tests and its documentation."""

from __future__ import annotations

import re
import textwrap

from review_agent.core.records import record
from review_agent.rule.base import Example

_MARK = re.compile(r"(?<![ \t])[ \t]*# (fires|hint)$")


@record
class Sample:
    base: dict[str, str]
    head: dict[str, str]
    marked: frozenset[tuple[str, int]]
    """The paths and lines at head that draw a finding."""
    hinted: frozenset[tuple[str, int]]
    """Those that draw a hint."""


def example_files(example: Example) -> dict[str, str]:
    """The dedented text of each file, marks included."""
    files = {"app.py": example} if isinstance(example, str) else example
    return {path: textwrap.dedent(text).strip("\n") + "\n" for path, text in files.items()}


def sample_of(example: Example) -> Sample:
    base, head = {}, {}
    marked: dict[str, set[tuple[str, int]]] = {"fires": set(), "hint": set()}
    for path, text in example_files(example).items():
        lines = text.split("\n")
        plain = "\n".join(_MARK.sub("", line) for line in lines)
        if path.startswith("base/"):
            base[path.removeprefix("base/")] = plain
        else:
            head[path] = plain
            for number, line in enumerate(lines, 1):
                if mark := _MARK.search(line):
                    marked[mark[1]].add((path, number))
    return Sample(base, head, frozenset(marked["fires"]), frozenset(marked["hint"]))
