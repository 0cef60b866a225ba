from __future__ import annotations

import re
from collections.abc import Iterator

from review_agent.rule import (
    HOLE,
    Detection,
    Event,
    InjectionRule,
    Operation,
    Severity,
    regex,
)

_AUTHORITY = regex(
    r"(?:user|account|tenant|email)(?:_?id|_?name)?$|uid$|roles?$|admin$|permissions?$|logged_?in$|verified$|authenticated$|price$",
    re.IGNORECASE,
)


class UntrustedSessionData(InjectionRule):
    """Code that reads the session takes it for the server's own word. A visitor who can choose a key, or the value of
    one that says who they are or what they may do, can become someone else.
    """

    id = "untrusted-session-data"
    category = "security"
    severity = Severity.HIGH
    cwe = (501,)
    summary = "Remote input is stored as trusted session state"
    advice = "Store what you have verified, such as the id of the user whose password matched."
    events = ("session",)
    target = "the session"
    action = "it is stored in the session"
    fires = (
        """
        from flask import request, session

        def switch():
            session["user_id"] = request.form["user"]  # fires
        """,
    )
    silent = (
        """
        from flask import request, session

        def remember(users):
            session["user_id"] = users.authenticate(request.form["name"], request.form["password"]).id
            session["theme"] = request.form["theme"]
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        if event.detail in (None, HOLE) or _AUTHORITY.search(event.detail):
            yield from super().check_event(event)
