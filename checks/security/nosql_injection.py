from __future__ import annotations

from review_agent.rule import (
    InjectionRule,
    Origin,
    Severity,
)

_STRUCTURED = ("json", "data", "media", "body", "json_body", "get_json", "get_media")


class NosqlInjection(InjectionRule):
    """A JSON value may be an object such as `{"$ne": null}`, which MongoDB reads as an operator and not as data. Text
    in `$where` is run as JavaScript.
    """

    id = "nosql-injection"
    category = "security"
    severity = Severity.HIGH
    cwe = (943,)
    summary = "Remote input can add operators to a MongoDB query"
    advice = (
        'Check that each value is a string or number, or wrap it as `{"$eq": value}`. Never build `$where` from input.'
    )
    events = ("nosql",)
    target = "a MongoDB filter"
    action = "the query runs"
    fires = (
        """
        from flask import request

        def login(db):
            body = request.get_json()
            return db.users.find_one({"name": body["name"]})  # fires
        """,
    )
    silent = (
        """
        from flask import request

        def login(db):
            db.users.find_one({"name": request.form["name"]})
            return db.users.find_one({"name": str(request.get_json()["name"])})
        """,
    )

    def fears(self, origin: Origin) -> bool:
        """JSON's values may be objects, and a form's are strings."""
        return origin.built is not None or origin.name.partition(".")[0].endswith(_STRUCTURED)
