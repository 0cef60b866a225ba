from __future__ import annotations

import re

from review_agent.rule import (
    HOLE,
    Event,
    InjectionRule,
    Mend,
    Operation,
    Origin,
    Severity,
    facts,
    looks_like_sql,
    regex,
)

from .privileges import is_typed_at_a_console

_BUILDER = regex(r"table\.(?:select|insert|update|delete)\b")
_A_NAME = regex(r"table|tbl|model|schema|database|(?:^|_)(?:db|view|index|resource|sequence)(?:_|$)|^pk")
_A_CLAUSE = regex(r"(?:^|_)(?:sql|stmt|statement|ddl)$")
_TAKES_NO_BINDS = regex(
    r"\s*(?:create|alter|drop|pragma|truncate|explain|describe|show|set|grant|copy)\b", re.IGNORECASE
)


class SqlInjection(InjectionRule):
    """Text that is spliced into SQL can close a quote and rewrite the query, so whoever controls it can read or
    change any data that the connection can.

    Numbers, constants, bind marks and values from an allow-list are safe to splice.
    """

    id = "sql-injection"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (89,)
    summary = "Untrusted data is built into an SQL query"
    advice = "Pass values as bound parameters, and choose table and column names from an allow-list."
    aliases = ("S608", "B608", "S610", "B610", "S611", "B611")
    events = ("sql",)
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

    def fears(self, origin: Origin) -> bool:
        """What `table.select()` starts is a query builder's statement, which binds whatever it is given."""
        return origin.built is not None or not (_BUILDER.search(origin.name) or is_typed_at_a_console(origin))

    def distrusts(self, event: Event[Operation], origin: Origin) -> bool:
        is_fragment = bool(event.sink and event.sink.detail == "fragment" and event.value.text.strip(HOLE))
        if origin.built is None or not (is_fragment or looks_like_sql(event.value.text)):
            return False
        if _TAKES_NO_BINDS.match(event.value.text) and facts.QUOTED not in origin.facts:
            return False
        if facts.OPERAND in origin.facts:
            return not (origin.name.startswith("self.") and _A_NAME.search(origin.name))
        # Names cannot be bound, and mostly come from the program. A caller's own word in a query is worth a look.
        is_given = origin.kind == "parameter" and "." not in origin.name
        return is_given and not _A_NAME.search(origin.name) and not _A_CLAUSE.search(origin.name)

    def mend(self, event: Event[Operation]) -> Mend | None:
        style = event.sink.detail if event.sink else ""
        if style == "fragment":
            style = "sqlalchemy" if event.call and event.call.name == "sqlalchemy.text" else "django"
        return Mend("bind-sql", event.place.site(), style)
