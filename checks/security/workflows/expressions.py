"""Which contexts can end up in the text of a `${{ }}` expression."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = r"'(?:[^']|'')*+'|[\w-]++|&&|\|\||[=!<>]=|\S"
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_PASSES_TEXT_ON = frozenset({"format", "join", "tojson", "fromjson", "case"})
_DEEPEST = 50

_COMMIT = ("message", "author.name", "author.email", "committer.name", "committer.email")
_UNTRUSTED_IN_EVENT = (
    *(f"{item}.{text}" for item in ("issue", "pull_request", "discussion") for text in ("title", "body")),
    *(f"{item}.body" for item in ("comment", "review", "review_comment", "answer")),
    *(f"{commit}.{text}" for commit in ("head_commit", "commits.*", "workflow_run.head_commit") for text in _COMMIT),
    *(f"pull_request.head.{text}" for text in ("ref", "label", "repo.default_branch", "repo.description")),
    "pull_request.head.repo.homepage",
    "workflow_run.head_branch",
    "workflow_run.display_title",
    "workflow_run.head_repository.description",
    "workflow_run.pull_requests.*.head.ref",
    "changes.title.from",
    "changes.body.from",
    "pages.*.page_name",
    "pages.*.title",
    "forkee.description",
)
UNTRUSTED = frozenset({"github.head_ref", *(f"github.event.{path}" for path in _UNTRUSTED_IN_EVENT)})


class Context(NamedTuple):
    path: str
    """In lower case, with `*` for any index."""
    serialised: bool = False
    """It went through `toJSON`, so everything beneath it is in the text as well."""

    @property
    def is_untrusted(self) -> bool:
        beneath = self.serialised and any(path.startswith(self.path + ".") for path in UNTRUSTED)
        return beneath or self.path in UNTRUSTED


def expressions(text: str) -> Iterator[re.Match[str]]:
    """Group 1 is what stands between the braces, where a string may hold `}}`."""
    return re.finditer(r"\$\{\{((?:'[^'\n]{0,500}+'|[^'}$]|\}(?!\})){0,2000}+)\}\}", text)


def contexts(expression: str) -> list[Context]:
    return _Parser(re.findall(_TOKEN, expression.lower())).alternatives(0)


class _Parser:
    """Each method reads one level of the grammar and returns the contexts that its result can hold."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens[::-1]

    def _next(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def _accept(self, *wanted: str) -> bool:
        return bool(self._tokens) and self._tokens[-1] in wanted and bool(self._next())

    def alternatives(self, depth: int) -> list[Context]:
        if depth > _DEEPEST:
            return []
        found = self._conjunction(depth)
        while self._accept("||"):
            found += self._conjunction(depth)
        return found

    def _conjunction(self, depth: int) -> list[Context]:
        found = self._comparison(depth)
        # The left side of `&&` is the result only when it is empty or false.
        while self._accept("&&"):
            found = self._comparison(depth)
        return found

    def _comparison(self, depth: int) -> list[Context]:
        found = self._operand(depth)
        while self._accept(*_COMPARISONS):
            self._operand(depth)
            found = []
        return found

    def _operand(self, depth: int) -> list[Context]:
        negated = False
        while self._accept("!"):
            negated = True
        token = self._next()
        if token == "(":
            found = self.alternatives(depth + 1)
            self._accept(")")
        elif self._accept("("):
            found = self._call(token, depth + 1)
        else:
            found = [Context(token)] if token[:1].isalpha() else []
        while member := self._member(depth):
            found = [item if item.is_untrusted else Context(f"{item.path}.{member}") for item in found]
        return [] if negated else found

    def _call(self, function: str, depth: int) -> list[Context]:
        arguments = [self.alternatives(depth)]
        while self._accept(","):
            arguments.append(self.alternatives(depth))
        self._accept(")")
        found = [item for argument in arguments for item in argument] if function in _PASSES_TEXT_ON else []
        return [Context(item.path, serialised=True) for item in found] if function == "tojson" else found

    def _member(self, depth: int) -> str:
        if self._accept("."):
            return self._next()
        if not self._accept("["):
            return ""
        key = self._tokens[-1] if self._tokens else ""
        self.alternatives(depth + 1)
        self._accept("]")
        return key.strip("'") if key.startswith("'") else "*"
