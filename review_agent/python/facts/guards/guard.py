"""One thing that a request must satisfy before a route serves it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from review_agent.python.facts.guards.vocabulary import names_a_privilege
from review_agent.python.flow.origins import Place

GuardKind = Literal["login", "permission", "owner", "csrf"]
Level = Literal["settings", "router", "class", "route", "body"]


class Guard(NamedTuple):
    """A permission or an owner check implies a login, which is not listed beside it unless it is asked for too."""

    kind: GuardKind
    name: str
    """The qualified name of the decorator, class, dependency or hook. For a check in the body, the handler's."""
    place: Place
    """Where it is put on the route."""
    level: Level = "route"
    demands: frozenset[str] = frozenset()
    """What it asks of the principal, such as `is_staff` or `has_perm(shop.refund)`. Any one of them is enough."""
    check: Place | None = None
    """The test that refuses, if it is the project's own."""
    is_conditional: bool = False
    """Whether some requests get round it, as under `if settings.PRIVATE:`."""
    is_assumed: bool = False
    """Whether its code is out of sight, or its test may be about something other than access."""
    is_for_administrators: bool = False
    uses_session: bool = True
    """False if it asks for a token, which a browser does not send by itself."""

    @property
    def implies_login(self) -> bool:
        """An object that is asked, as in `page.can_edit(user)`, may well let a stranger through."""
        is_left_to_an_object = (
            self.kind == "owner" and self.level == "body" and any(map(names_a_privilege, self.demands))
        )
        return self.kind != "csrf" and not self.is_conditional and not is_left_to_an_object
