"""Keep secrets out of everything that leaves the review."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from review_agent.core.detection import Site
from review_agent.core.review import Excerpt
from review_agent.errors import Unreadable
from review_agent.rule.base import TextFile, TextRule

MASK = "********"
_WITHHELD = "(withheld: it could not be checked for secrets)"
_CONTEXT = 2
_LONGEST_LINE = 400
_SHORTEST_STUB = 4
_WORD = r"""[^\s"'`]{6,}"""


def redact(rules: Sequence[TextRule], text: str, path: str = "message.txt") -> str:
    """The text with its secrets masked, on the same lines. If a rule fails, nothing of the text is shown."""
    try:
        for rule in rules:
            text = rule.redact(TextFile(path, text))
    except Exception:
        return "\n".join([_WITHHELD] * (text.count("\n") + 1))
    return text


def without(text: str, secrets: Collection[str]) -> str:
    """The text with these secrets masked, also where a quotation breaks off in the middle of one."""
    for secret in sorted((word for word in secrets if word in text), key=lambda word: (-len(word), word)):
        text = text.replace(secret, MASK)
    *cut, rest = text.split("…")
    return "…".join([*(_without_stub(part, secrets) for part in cut), rest])


def _without_stub(text: str, secrets: Collection[str]) -> str:
    tail = text[-_LONGEST_LINE:]
    for secret in sorted(word for word in secrets if word[:_SHORTEST_STUB] in tail):
        for length in range(min(len(secret), len(tail)), _SHORTEST_STUB - 1, -1):
            if tail.endswith(secret[:length]):
                return text[:-length] + MASK
    return text


class MaskedFiles:
    """One side of a change, as it may be shown. Every rule masks, also one that the settings switch off."""

    def __init__(self, read: Callable[[str], str], rules: Sequence[TextRule]) -> None:
        self._read = read
        self._rules = rules
        self._lines: dict[str, tuple[list[str], list[str]]] = {}
        self._hidden: dict[str, set[str]] = {}
        self._foreign: dict[str, list[Callable[[], Site]]] = {}

    def _both(self, path: str) -> tuple[list[str], list[str]]:
        if path not in self._lines:
            try:
                text = self._read(path)
            except Unreadable:
                text = ""
            self._lines[path] = text.split("\n"), redact(self._rules, text, path).split("\n")
            for find in self._foreign.get(path, ()):
                _mask_site(find(), *self._lines[path])
        return self._lines[path]

    def text(self, path: str) -> str:
        """Empty if the file cannot be read."""
        return "\n".join(self._both(path)[1])

    def line(self, path: str, number: int) -> str:
        return _clipped("".join(self._both(path)[1][number - 1 : number]))

    def hide(self, path: str, find: Callable[[], Site]) -> None:
        """Mask what another tool takes for a secret. It is looked for only if the file is shown."""
        self._foreign.setdefault(path, []).append(find)
        self._lines.pop(path, None)
        self._hidden.pop(path, None)

    def hides(self, site: Site) -> bool:
        plain, masked = self._both(site.path)
        return plain[site.line - 1 : site.end_line] != masked[site.line - 1 : site.end_line]

    def words(self, text: str, paths: Iterable[str] = ()) -> str:
        """Prose that may quote these files. Out of its line, a secret is known only by having been masked there."""
        text = without(text, {word for path in paths for word in self.hidden_in(path)})
        return redact(self._rules, text) if text else text

    def hidden_in(self, path: str) -> set[str]:
        if path not in self._hidden:
            hidden = self._hidden[path] = set()
            for plain, masked in zip(*self._both(path), strict=False):
                if plain != masked and masked != _WITHHELD:
                    shown = set(re.findall(_WORD, masked))
                    hidden.update(word for word in re.findall(_WORD, plain) if word not in shown)
                    hidden.update(re.findall(_WORD, _differing_part(plain, masked)))
            # The file's own identifiers stay readable, though `"secret": ["password"]` masks one of them.
            hidden -= set(re.findall(r"\.([A-Za-z_]+)\b", self.text(path))) if hidden else set()
        return self._hidden[path]

    def excerpt(self, path: str, line: int, site: Site | None) -> Excerpt | None:
        plain, masked = self._both(path)
        count = len(masked) - (masked[-1] == "")
        if not 1 <= line <= count:
            return None
        first = max(1, line - _CONTEXT)
        shown = tuple(map(_clipped, masked[first - 1 : min(count, line + _CONTEXT)]))
        return Excerpt(first, shown, _span(site, plain[line - 1], masked[line - 1]) if site else None)


def _mask_site(site: Site, plain: list[str], masked: list[str]) -> None:
    for index in range(site.line - 1, min(site.end_line, len(plain), len(masked))):
        data = plain[index].encode("utf-8", "replace")
        start = site.column if index == site.line - 1 else 0
        end = site.end_column if index == site.end_line - 1 and site.end_column > start else len(data)
        secret = data[start:end].decode("utf-8", "ignore").strip()
        if len(secret) > 2 and secret[0] == secret[-1] and secret[0] in "\"'`":
            secret = secret[1:-1]
        if secret:
            masked[index] = masked[index].replace(secret, MASK)


def _differing_part(plain: str, masked: str) -> str:
    start = _shared_length(plain, masked)
    return plain[start : len(plain) - _shared_length(plain[start:][::-1], masked[start:][::-1])]


def _shared_length(one: Iterable[str], other: Iterable[str]) -> int:
    length = 0
    for left, right in zip(one, other, strict=False):
        if left != right:
            break
        length += 1
    return length


def _span(site: Site, plain: str, masked: str) -> tuple[int, int] | None:
    data = plain.encode("utf-8", "replace")
    start, end = (len(data[:offset].decode("utf-8", "ignore")) for offset in (site.column, site.end_column))
    if site.end_line > site.line:
        end = len(plain.rstrip())
    if len(plain) != len(masked):
        # A mask has its own length: count the start from the left of it, and the end from the right.
        left, right = _shared_length(plain, masked), _shared_length(plain[::-1], masked[::-1])
        if start > left or (end > left and len(plain) - end > right):
            return None
        end += 0 if end <= left else len(masked) - len(plain)
    return (start, min(end, _LONGEST_LINE)) if start < min(end, _LONGEST_LINE) else None


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"
