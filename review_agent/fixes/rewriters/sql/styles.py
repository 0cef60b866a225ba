"""How the driver behind a call marks its parameters."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection

from review_agent.fixes.edits import Declined
from review_agent.fixes.target import Target
from review_agent.python.syntax.scope import last_name

PERCENT_STYLES = ("format", "django")
_DRIVERS = {
    "qmark": ("sqlite3", "aiosqlite", "pyodbc", "duckdb"),
    "format": ("psycopg2", "psycopg", "pymysql", "MySQLdb", "mysql", "pymssql", "aiomysql", "aiopg", "django.db"),
    "named": ("cx_Oracle", "oracledb"),
    "numeric_dollar": ("asyncpg",),
}
_BY_MARK = {"?": "qmark", "%": "format", ":": "named", "$": "numeric_dollar"}
_MARK_IN_SQL = r"(?i)(?:=|\(|,|like) ?(\?|%s|\$1)(?:[ ,)]|$)"


def style_of(target: Target, marks: Collection[str]) -> str:
    """`marks` are those that the SQL has. They come first, as SQLite takes `:name` as well as `?`."""
    given, used = target.mend.argument, {_BY_MARK[mark[0]] for mark in marks}
    if given == "qmark" and used == {"named"}:
        return "named"
    if given:
        return given
    names = target.source.names
    if not used and (names.imports_any("sqlalchemy", "sqlmodel", "flask_sqlalchemy", "databases", "peewee")):
        raise Declined("the driver's parameter style is not known")
    found = used or {style for style, drivers in _DRIVERS.items() if names.imports_any(*drivers)} or _nearby(target)
    if len(found) != 1:
        raise Declined("the driver's parameter style is not known")
    return found.pop()


def _nearby(target: Target) -> set[str]:
    """The styles of the file's other queries."""
    found: set[str] = set()
    for node in ast.walk(target.module.tree):
        match node:
            case ast.Call(args=[ast.Constant(value=str(sql)), _, *_]) if last_name(node.func).startswith("execute"):
                found.update(_BY_MARK[mark[0].lower()] for mark in re.findall(_MARK_IN_SQL, sql))
    return found


def own_marks(marks: dict[int, str], style: str) -> dict[int, str]:
    """To another driver, `?` is an operator and `:name` a slice."""
    wanted = {"django": "format", "sqlalchemy": "named"}.get(style, style)
    return {place: mark for place, mark in marks.items() if _BY_MARK[mark[0]] == wanted}
