import re

from review_agent.rule import InjectionRule, Mend, Severity, Source, Taint, facts, looks_like_sql

_WHOLE_CLAUSE = re.compile(r"(?i)\b(?:where|and|or|having) \(?\0\)?(?:;?\s*$| (?:and|or|order|group|limit)\b)")


class SqlInjection(InjectionRule):
    """Text that is spliced into SQL can close a quote and rewrite the query, so whoever controls it can read or
    change any data that the connection can.

    Numbers, constants, bind marks and values from an allow-list are safe to splice.
    """

    id = "sql-injection"
    severity = Severity.CRITICAL
    cwe = (89,)
    summary = "Untrusted data is built into an SQL query"
    advice = "Pass values as bound parameters, and choose table and column names from an allow-list."
    aliases = ("S608", "B608", "S610", "B610", "S611", "B611")
    sink = "sql"
    target = "an SQL query"
    action = "the query runs"
    fires = (
        """
        import sqlite3
        from flask import request

        def find():
            name = request.args["name"]
            return sqlite3.connect("shop.db").execute(f"SELECT * FROM users WHERE name = '{name}'")  # fires
        """,
        """
        def parcels(cursor, depot):
            cursor.execute("SELECT * FROM parcels WHERE depot = '%s'" % depot)  # fires
        """,
    )
    silent = (
        """
        from flask import request

        def find(cursor):
            limit = int(request.args["limit"])
            cursor.execute(f"SELECT * FROM users WHERE name = ? LIMIT {limit}", (request.args["name"],))
        """,
    )

    def reports_unknown(self, taint: Taint) -> bool:
        is_sql = taint.detail == "fragment" or looks_like_sql(taint.text)
        is_given = taint.origin.source is Source.PARAMETER and not taint.origin.path
        return taint.is_spliced and is_sql and (is_given or taint.has(facts.OPERAND))

    def doubt_if_unknown(self, taint: Taint) -> str:
        is_clause = _WHOLE_CLAUSE.search(taint.text) and not taint.has(facts.OPERAND)
        return "No value can be bound where it stands." if is_clause or taint.has(facts.UNBINDABLE) else ""

    def mend(self, taint: Taint) -> Mend | None:
        call, style = taint.event.call, taint.detail
        if style == "fragment":
            style = "sqlalchemy" if call and call.name == "sqlalchemy.text" else "django"
        return Mend("bind-sql", taint.event.place.site(), style)
