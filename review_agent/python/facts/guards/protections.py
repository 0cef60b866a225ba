"""What a library table says about access control.

Names are a top-level package and a last name, such as `django.login_required`, whichever module they come from.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from review_agent.python.flow.knowledge import Knowledge
from review_agent.python.flow.library import expand

if TYPE_CHECKING:
    from review_agent.python.facts.guards.survey import Survey


class Protection(NamedTuple):
    """A library's decorator, mixin, permission class, dependency or middleware."""

    names: str
    kind: Literal["login", "permission", "owner", "csrf", "test", "public", "csrf-exempt"]
    """A `test` refuses unless the function that it is given accepts the principal. The last two lift a guard."""
    demand: str = ""
    """What a permission asks for, if its arguments do not say."""
    is_token: bool = False
    spares_reading: bool = False
    is_call: bool = False
    """Whether it refuses as soon as it is called, and not by wrapping a view."""


class Protections(NamedTuple):
    """Provided by a library table."""

    known: tuple[Protection, ...] = ()
    denials: str = ""
    """Exceptions and responses that say that access is denied."""
    diversions: str = ""
    """Those that turn a request away without saying why, such as a redirect or a 404."""
    aborts: str = ""
    """Calls that raise the status that they are given."""
    lookups: str = ""
    """Calls that raise when they find nothing."""
    transparent: str = ""
    """Calls that give back the decorator that they are given."""
    inert: str = ""
    """What is named like a guard, and refuses nobody by itself."""
    injectors: str = ""
    frameworks: str = ""
    survey: Callable[[Survey], None] | None = None
    """Looks wherever those frameworks let a guard stand, apart from decorators, wrappers and the handler's body."""
    hooks: str = ""
    """Names by which a framework, and no code of the project, calls what may guard many routes."""
    settings: str = ""
    """The settings that choose guards."""


class Catalogue:
    def __init__(self, tables: Iterable[Protections]) -> None:
        self.tables = list(tables)
        self.known = {name: it for table in self.tables for it in table.known for name in expand(it.names)}
        self.denials = self._all("denials")
        self.diversions = self._all("diversions")
        self.aborts = self._all("aborts")
        self.lookups = self._all("lookups")
        self.transparent = self._all("transparent")
        self.inert = self._all("inert")
        self.injectors = self._all("injectors")
        self.hooks = self._all("hooks")
        self.settings = self._all("settings")
        self.packages = {name.partition(".")[0] for name in self.known}

    def _all(self, field: str) -> frozenset[str]:
        return frozenset(name for table in self.tables for name in expand(getattr(table, field)))


@lru_cache(maxsize=1)
def catalogue_of(knowledge: Knowledge) -> Catalogue:
    return Catalogue(knowledge.providers(Protections))
