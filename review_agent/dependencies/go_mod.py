"""Go's `go.mod`. `go.sum` is not read, since it also lists versions that the build does not use."""

from __future__ import annotations

from collections.abc import Iterator


def requirements(text: str) -> Iterator[tuple[str, str, int]]:
    directives = list(_directives(text))
    replaced = {
        tuple(words[: words.index("=>")]): (words[words.index("=>") + 1 :], line)
        for verb, words, line in directives
        if verb == "replace" and "=>" in words
    }
    for verb, words, line in directives:
        if verb == "require":
            if len(words) != 2:
                raise ValueError(f"line {line} does not give a module and its version")
            used, at = replaced.get(tuple(words)) or replaced.get((words[0],)) or (words, line)
            if len(used) == 2:  # Otherwise a folder stands in for it.
                yield used[0], used[1].removeprefix("v"), at


def _directives(text: str) -> Iterator[tuple[str, list[str], int]]:
    block = ""
    for number, line in enumerate(text.split("\n"), 1):
        words = [word.strip('"`') for word in line.partition("//")[0].replace("(", " ( ").replace(")", " ) ").split()]
        if words[-1:] == [")"]:
            block = ""
        elif words[-1:] == ["("]:
            block = words[0]
        elif words:
            yield (block, words, number) if block else (words[0], words[1:], number)
