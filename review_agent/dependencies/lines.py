"""The readers of JSON and TOML give no line numbers, so these are found in the text."""

from __future__ import annotations

import json
import re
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


def line_of(text: str, *patterns: str) -> int:
    """The first line, outside comments, that the first of the patterns to match at all matches."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if not line.lstrip().startswith("#")]
    return next((number for it in map(re.compile, patterns) for number, line in lines if it.search(line)), 1)
