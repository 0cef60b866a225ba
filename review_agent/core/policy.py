"""What a team says about who may reach its routes."""

from __future__ import annotations

from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import Literal

from review_agent.core.records import record
from review_agent.core.routes import GuardKind

Marker = Literal["public", "csrf-exempt"]


@record
class RouteSelector:
    """`/admin/*`, `GET,POST /orders/*`, or the qualified name of a handler, its class or its module."""

    text: str
    target: str
    methods: frozenset[str] = frozenset()

    def touches(self, pattern: str, methods: Collection[str], handler: str) -> bool:
        """Whether it selects some of the requests that a route answers. A route without methods answers them all."""
        return self._names(pattern, handler) and not (self.methods and methods and self.methods.isdisjoint(methods))

    def covers(self, pattern: str, methods: Collection[str], handler: str) -> bool:
        """Whether it selects all of them."""
        return self._names(pattern, handler) and (not self.methods or (bool(methods) and self.methods >= {*methods}))

    def _names(self, pattern: str, handler: str) -> bool:
        if not self.target.startswith("/"):
            return f".{self.target}." in f".{handler}."
        # Only `*` is special, since brackets and question marks stand in the routes' own regular expressions.
        glob, path = self.target.replace("[", "[[]").replace("?", "[?]"), pattern.rstrip("/")
        return fnmatchcase(path, glob) or fnmatchcase(f"{path}/", glob)


@record
class TeamGuard:
    name: str
    kind: GuardKind | Marker


@record
class Requirement:
    routes: tuple[RouteSelector, ...]
    guards: tuple[str, ...]
    """Qualified names or kinds of guard. Any one of them is enough."""

    def selector(self, pattern: str, methods: Collection[str], handler: str) -> str:
        """The entry that puts a route under it, as it was written, or nothing."""
        return next((it.text for it in self.routes if it.touches(pattern, methods, handler)), "")


@record
class AccessPolicy:
    required: tuple[Requirement, ...] = ()
    public: tuple[RouteSelector, ...] = ()
    guards: tuple[TeamGuard, ...] = ()
    principals: tuple[str, ...] = ()

    def is_public(self, pattern: str, methods: Collection[str], handler: str) -> bool:
        singly = [[method] for method in methods] or [[]]
        return all(any(it.covers(pattern, method, handler) for it in self.public) for method in singly)


def is_named(qualified: str, written: str) -> bool:
    """Whether settings mean this definition. They may leave out a source folder, or name a package that exports it."""
    (home, _, name), (package, _, wanted) = qualified.rpartition("."), written.rpartition(".")
    return name == wanted and bool(home) and (f".{package}." in f".{home}." or package.startswith(f"{home}."))
