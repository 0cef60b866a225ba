"""Read the files of `fixtures/scenarios`."""

import re
from pathlib import Path

import pytest

MARK = re.compile(r"[ \t]+# ! ([\w-]+)(?: (\w+))?$")
SECTION = re.compile(r"^-- (?:(base|both)/)?(\S+) --\n", re.MULTILINE)


def scenarios():
    for file in sorted((Path(__file__).parents[2] / "fixtures" / "scenarios").glob("*.txt")):
        shared, *parts = re.split(r"^== (.+)\n", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for title, text in zip(parts[::2], parts[1::2], strict=True):
            yield pytest.param(shared, text, id=f"{file.stem}: {title}")


def build(shared, text):
    """Text before any section is `app.py`. A file's opening is added to each of its scenarios."""
    base, head, wants = {}, {}, []
    (opening, *common), (body, *own) = SECTION.split(shared), SECTION.split(text)
    sections = [*common, *own, *([None, "app.py", opening + body] if body.strip() else [])]
    for side, path, content in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        lines = content.split("\n")
        plain = "\n".join(MARK.sub("", line) for line in lines)
        if side:
            base[path] = plain
        if side != "base":
            head[path] = plain
            wants += [(path, number, *mark.groups()) for number, mark in enumerate(map(MARK.search, lines), 1) if mark]
    return base, head, wants
