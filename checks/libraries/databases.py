"""DB-API drivers, asyncpg and pandas: where SQL text runs."""

from __future__ import annotations

import re

from review_agent.rule.tables import HOLE, NOTHING, Call, Frame, Library, Sink, Value, looks_like_sql, origins_of

from .database_operations import OF_ANOTHER_TABLE, Query, Write
from .rows import Fetched, stored_data

_STYLES = {
    "qmark": "sqlite3 pyodbc duckdb aiosqlite",
    "format": "psycopg2 psycopg pymysql MySQLdb mysql.connector pymssql",
    "named": "cx_Oracle oracledb",
}
_MARKS = {"qmark": "?", "format": "%s", "named": ":name", "numeric_dollar": "$1"}
_TEXT = "0 sql query operation statement"
_WRITES = ("insert", "update", "delete", "replace")
_ANOTHER_TABLE = re.compile(rf"""(?i)\bfrom ["'`\[]?{HOLE}["'`\]]?;?$""")
_BATCH = re.compile(rf"(?i)\boffset [?%:${HOLE}]|\bin \(?{HOLE}|\bin (?:%s|:\w)|= ?any ?\(")


def bind_advice(style: str) -> str:
    return f"Write `{_MARKS[style]}` in the SQL and pass the value as a parameter. Choose names from an allow-list."


def _is_sql(call: Call) -> bool:
    return looks_like_sql((call.argument(0, "sql", "query") or NOTHING).text)


def _sql_among(call: Call) -> Value | None:
    """A wrapper may take a connection or a database's name first."""
    return next((it for it in call.inputs() if looks_like_sql(it.text)), None)


def _clauses(call: Call) -> Value:
    return Value(origins_of(it for name, it in call.keywords.items() if name in ("where", "select", "tables")))


def _is_given_text(call: Call) -> bool:
    """Text that is SQL is evidence enough, and so is remote input handed to something called a cursor."""
    holder = getattr(call.node.func, "value", None)
    name = getattr(holder, "id", "") or getattr(holder, "attr", "")
    return _is_sql(call) or (
        call.method == "execute" and name.lower().lstrip("_") in ("cursor", "cur", "conn", "connection")
    )


def _execute(frame: Frame, call: Call) -> Value | None:
    if not call.name.startswith(("dbapi.", "asyncpg.")) and not _is_sql(call):
        return None
    return run_sql(frame, call)


def run_sql(frame: Frame, call: Call) -> Value:
    verb = "".join(call.first.text.lower().split()[:1])
    is_batch = call.method in ("executemany", "executescript")
    if not is_batch and (verb in (*_WRITES, "select", "with") or not verb.strip("\0")):
        frame.emit(_statement(call, verb in _WRITES), call.node, Value(call.origins()), call)
    if call.name.startswith("dbapi.") and not call.awaited and not call.name.startswith("dbapi.aio"):
        frame.emit(_BLOCKS, call.node, NOTHING, call)
    if call.method == "fetch":
        return Value(stored_data(frame, call), Fetched("sql", frame.place(call.node)))
    return Value(stored_data(frame, call), call.name.rpartition(".")[0] or "dbapi.unknown")


def _statement(call: Call, writes: bool) -> Query | Write:
    text = call.first.text
    is_whole_statement = not looks_like_sql(text) and len(call.inputs()) == 1
    obstacle = OF_ANOTHER_TABLE if is_whole_statement or _ANOTHER_TABLE.search(text) else ""
    is_batch = _BATCH.search(text) is not None
    return Write(None, obstacle, is_batch) if writes else Query(None, obstacle, is_batch, "nextval" in text.lower())


def _fetch_all(frame: Frame, call: Call) -> Value:
    return Value(stored_data(frame, call), Fetched("sql", frame.place(call.node)))


def _driver(style: str, modules: str) -> Library:
    kind = f"dbapi.{style}"
    drivers = "{" + modules.replace(" ", ",") + "}"
    return Library(
        modules=modules.replace(".connector", ""),
        aliases={f"{drivers}.{{Connection,Cursor}} {drivers}.extensions.{{connection,cursor}}": kind},
        returns={f"{drivers}.connect {kind}.cursor": kind},
        sinks=(Sink("sql", f"{kind}.{{execute,executemany,executescript}}", _TEXT, None, bind_advice(style), style),),
        calls={f"{kind}.{{execute,executemany}}": _execute, f"{kind}.fetchall": _fetch_all},
    )


_BLOCKS = Sink("blocking", "", detail="database")
QMARK, FORMAT, NAMED = (_driver(style, modules) for style, modules in _STYLES.items())

_ASYNCPG = "asyncpg.Connection.{execute,executemany,fetch,fetchrow,fetchval,prepare,cursor}"
ASYNCPG = Library(
    modules="asyncpg",
    aliases={"asyncpg.{Pool,pool.Pool,connection.Connection}": "asyncpg.Connection"},
    returns={"asyncpg.{connect,create_pool,Connection.acquire}": "asyncpg.Connection"},
    sinks=(Sink("sql", _ASYNCPG, _TEXT, None, bind_advice("numeric_dollar"), "numeric_dollar"),),
    calls={"asyncpg.Connection.{execute,fetch,fetchrow,fetchval}": _execute},
)

_RUNNERS = """execute,executemany,executescript,exec_driver_sql,execute_sql,
    fetch,fetchrow,fetchval,fetch_all,fetch_one,query,sql"""
_RARER_RUNNERS = """raw,execute_query,execute_query_dict,execute_script,execute_many,execute_async,execute_string,
    execute_fetchall,fetch_val,copy_expert,command,query_df,raw_query,run_sql,query_raw,execute_raw,
    run,exec,exec_sql,execute_statement,run_query,select,select_one,query_one,query_all,fetchone,fetchall,fetch_many,
    get_records,get_first,get_pandas_df,read_sql,prepare,runQuery,runOperation"""
ANY_DRIVER = Library(
    modules="",
    sanitisers={"{psycopg2,psycopg}.sql.{Identifier,Literal,Placeholder} psycopg2.extensions.quote_ident": "sql"},
    passes="{psycopg2,psycopg}.sql.SQL",
    sinks=(
        Sink("sql", f"*.{{{_RUNNERS}}}", _TEXT, _is_given_text),
        Sink("sql", "pandas.{read_sql,read_sql_query}", "0 sql", advice="Pass the values in `params=`."),
        Sink("sql", "polars.read_database{,_uri} duckdb.{sql,execute,query} dask.dataframe.read_sql_query", "0 query"),
        Sink(
            "sql",
            """peewee.SQL pony.orm.raw_sql tortoise.expressions.RawSQL pypika.terms.LiteralValue
            piccolo.querystring.QueryString""",
        ),
        Sink("sql", "django.db.models.Func", "template function"),
        Sink("sql", f"*.{{{_RARER_RUNNERS}}}", _sql_among),
        Sink("sql", f"*.{{{_RUNNERS}}}", _sql_among, lambda call: not _is_given_text(call)),
        Sink("sql", "*.extra", _clauses),
        Sink("query", "pandas.{read_sql,read_sql_query}", "*"),
    ),
    calls={
        "*.{fetch,fetchrow,fetchval,fetch_all,fetch_one}": _execute,
        "*.fetchall dbapi.unknown.fetchall": _fetch_all,
    },
)
