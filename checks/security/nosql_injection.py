from review_agent.rule import InjectionRule, Severity, Taint, facts


class NosqlInjection(InjectionRule):
    """A JSON value may be an object such as `{"$ne": null}`, which MongoDB reads as an operator and not as data. Text
    in `$where` is run as JavaScript.
    """

    id = "nosql-injection"
    severity = Severity.HIGH
    cwe = (943,)
    summary = "Remote input can add operators to a MongoDB query"
    advice = (
        'Check that each value is a string or number, or wrap it as `{"$eq": value}`. Never build `$where` from input.'
    )
    sink = "nosql"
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

    def reports_remote(self, taint: Taint) -> bool:
        return taint.is_spliced or taint.has(facts.STRUCTURED)
