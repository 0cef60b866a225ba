"""A row that a request picks out, and what library tables say about how that is done."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

from review_agent.python.flow.origins import Place
from review_agent.python.flow.values import Value
from review_agent.python.syntax.module import Class, Function

Subject = Class | Function | str
"""A model; the function that gives a swappable one; or the qualified name of a store out of sight. Empty if unknown."""


class Tie(NamedTuple):
    """A filter or a test that makes the row depend on who asks."""

    place: Place
    """In the route's own code."""
    to: Literal["user", "tenant", "parent"]
    is_sure: bool
    """False if it may be about something else. It then clears its own route, and is held against no other."""


class Fetch(NamedTuple):
    subject: Subject
    place: Place
    """In the route's own code: the query, or the call that leads to it."""
    query: Place
    key: str
    """The part of the request that picks the row, such as `pk`."""
    fields: frozenset[str]
    """The columns that the key is compared with."""
    tie: Tie | None
    is_changed: bool
    """Whether the route changes or deletes the row."""
    relation: str = ""
    """Where the model is not known, the attribute that led to the rows: `tickets` in `user.tickets.get(pk=pk)`."""
    parent: Class | None = None
    """The model of a row above it, to which the route does check access."""
    is_shown: bool = True
    """Whether the answer is made from the row, in a route that may be one for reading."""

    @property
    def noun(self) -> str:
        """For a message."""
        return f"`{self.subject.name}`" if isinstance(self.subject, Class) else "object"


class Rows(NamedTuple):
    """What a query is of."""

    model: Class | None
    manager: Class | None = None
    """The project's own class, whose methods the query has."""


class QueryForms(NamedTuple):
    """What an ORM's table provides. All but the first are names of methods or functions."""

    rows_of: Callable[[Value], Rows | None]
    """None if the value is no query of this ORM."""
    narrows: str = ""
    takes_one: str = ""
    """These take the primary key by position, or conditions. Some take the model or a query first."""
    gives_no_row: str = ""
    keeps_all: str = ""
    """These leave out no row, whoever they are given."""
    changes: str = ""
    deletes: str = ""
    saves: str = ""
    runs: str = ""
    """These give the rows of their argument, or else of their receiver."""
    scoped_managers: str = ""
    """Managers, by qualified name, that hold every query to the current tenant."""


class GenericViews(NamedTuple):
    """What a framework's table provides about the views that fetch their object themselves."""

    modules: str
    reading: str
    """Base classes, by their last names."""
    changing: str
    source: str
    """The class attributes that say which rows there are to choose from, in order of precedence."""
    source_method: str
    fetch_method: str
    key_option: str
    """The class attribute that names the column, where that is not the primary key."""
    hooks: str = ""
    """The other methods that it calls while it serves the object."""
    tests: str = ""
    """Those whose false result refuses."""
    given_the_row: str = ""
    """Methods whose last parameter is the row, or a form that is bound to it."""
    policies: str = ""
    """Class attributes and methods that name classes which have a say."""
    policy_methods: str = ""
    default_policies: tuple[tuple[str, str, str], ...] = ()
    """For such an attribute, the setting and its entry that hold where a view does not have it."""
    checking: str = ""
    """The framework's own policies and methods that test the row, by their last names."""
    row_keywords: str = ""
    """The keywords that bind a form to a row."""
