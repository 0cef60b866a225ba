"""The readers of JSON and TOML give no line numbers, so these are found in the text."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import Any

LINE = "\0line"


def json_with_lines(text: str) -> Any:
    """Each object that has a "version" also has its line, under `LINE`."""
    json.loads(text)  # So that an error names a column of the file as it is.
    key = json.dumps(LINE)[1:-1].replace("\\", "\\\\")
    lines = (
        re.sub(r'(?<!\\)"version"(?=\s*:)', f'"{key}": {number}, "version"', line) if '"version"' in line else line
        for number, line in enumerate(text.split("\n"), 1)
    )
    return json.loads("\n".join(lines))


class LineIndex:
    """Where each quoted text and each key stands, outside comments. A requirement counts up to its `;`."""

    def __init__(self, text: str) -> None:
        self._lines: dict[str, set[int]] = defaultdict(set)
        for number, line in enumerate(text.split("\n"), 1):
            if not line.lstrip().startswith("#"):
                for part in (line.partition("=")[0], *re.split("[\"';]", line)):
                    self._lines[part.strip()].add(number)

    def first_with(self, *parts: str) -> int | None:
        return min(set.intersection(*(self._lines[part.strip()] for part in parts)), default=None)
