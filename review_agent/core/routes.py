"""A route and its guards, as reports show them."""

from __future__ import annotations

from typing import Literal

from review_agent.core.plan import FileNote
from review_agent.core.records import record

GuardKind = Literal["login", "permission", "owner", "csrf"]
RouteChange = Literal["added", "removed", "changed"]


@record
class GuardRow:
    kind: GuardKind
    name: str
    """The qualified name of the decorator, class, dependency or hook. For a check in the body, the handler's."""
    demands: tuple[str, ...] = ()
    """What it asks of the principal, such as `is_staff`. Any one of them is enough."""
    conditional: bool = False
    """Whether some requests get round it."""
    assumed: bool = False
    """Whether it is taken for a guard although its code does not show that."""


@record
class RouteRow:
    pattern: str
    methods: tuple[str, ...]
    """Empty when the handler is given every method."""
    handler: str
    path: str
    line: int
    guards: tuple[GuardRow, ...] = ()
    """For a removed route these, like its place, are the base side's."""
    change: RouteChange | None = None
    """None in the whole table."""
    guards_before: tuple[GuardRow, ...] = ()
    """Only for a changed route."""
    public: bool = False
    """Whether the settings say that it needs no guard."""


@record
class RouteTable:
    routes: tuple[RouteRow, ...]
    gaps: tuple[FileNote, ...]
    """The files that could not be read, whose routes are missing."""
    is_whole: bool
    """Otherwise it holds only what a change adds, removes or guards differently."""
