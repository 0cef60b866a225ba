"""Decide, from the SQL around each hole, whether a parameter may stand there."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from review_agent.core.records import record
from review_agent.fixes.edits import Declined
from review_agent.fixes.rewriters.sql.template import HOLE

Role = Literal["quoted", "bare", "count", "table"]
"""A string literal that holds holes, a value without quotes, a LIMIT or OFFSET, or a table's name."""

_TOKEN = (
    r"""(?s)'(?:[^']|'')*+'?|"[^"]*+"?|`[^`]*+`?|--[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?|\$\w*+\$"""
    r"|(?P<mark>\?\d*+|%s|%\(\w++\)s|:\w++|\$\d++)|%%|::|[\w\0]++|[<>!=]++|\|\||\S"
)
_COMPARISONS = frozenset({"=", "==", "!=", "<>", "<", "<=", ">", ">="})
_BEFORE_A_STRING = _COMPARISONS | {"like", "ilike", "glob", "regexp", "between", "and", "then", "else", "||", "~"}
_TEXT_OPERATORS = frozenset({"like", "ilike", "~"})
_AFTER_A_CONDITION = frozenset({"", ";", ")", "and", "or", "order", "group", "limit", "for", "returning", "union"})
_STATEMENTS = frozenset({"select", "insert", "update", "delete", "replace", "with"})
_UNBINDABLE = frozenset({"create", "alter", "drop", "pragma", "set", "grant", "copy", "attach", "show", "comment"})
_CLAUSES = _STATEMENTS | {"from", "where", "set", "values", "having", "on", "by", "limit", "offset", "returning"}
_FUNCTIONS = frozenset({"lower", "upper", "coalesce", "ifnull", "nullif", "trim", "instr", "md5", "date", "datetime"})


@record
class Slot:
    start: int
    end: int
    role: Role
    filtered_by: str = ""
    """The column, if this is `column = value` in a WHERE clause and nothing in the statement is negated."""
    takes_text: bool = False
    """Whether only text can stand here, as after LIKE."""


@dataclass
class Statement:
    slots: list[Slot] = field(default_factory=list)
    marks: dict[int, str] = field(default_factory=dict)
    """The parameters that it has already, by their place."""


@dataclass
class _Level:
    """The statement, or a pair of brackets in it."""

    opener: str = ""
    clause: str = ""


def read_statement(sql: str, is_fragment: bool = False) -> Statement:
    """Raises `Declined` if any hole is something other than one value or a table."""
    matches = list(re.finditer(_TOKEN, sql))
    if any(HOLE in it[0] and it[0].startswith(("--", "/*", '"', "`")) for it in matches):
        raise Declined("a value stands in a comment or in a quoted name")
    matches = [it for it in matches if not it[0].startswith(("--", "/*"))]
    words = ["", *(it[0].lower() for it in matches), ""]
    _check_form(words, sql, is_fragment)
    statement, levels = Statement(), [_Level(clause="where" if is_fragment else "")]
    is_negated = any(word == "not" and after not in ("null", "in", "like") for word, after in pairwise(words))
    for match, earlier, before, word, after in zip(matches, ["", *words], words, words[1:], words[2:], strict=False):
        level = levels[-1]
        if match["mark"]:
            statement.marks[match.start()] = match[0]
        elif HOLE in word:
            role = _role(before, word, after, level)
            is_filter = before == "=" and level.clause == "where" and after in _AFTER_A_CONDITION and not is_negated
            column = earlier.strip('"`') if is_filter else ""
            takes_text = before in _TEXT_OPERATORS or (before == "(" and level.opener in ("lower", "upper", "trim"))
            statement.slots.append(Slot(match.start(), match.end(), role, column, takes_text))
        elif word == "(":
            is_row = level.clause == "values" and before in ("values", ",") and len(levels) == 1
            levels.append(_Level("values" if is_row else before, level.clause))
        elif word == ")" and len(levels) > 1:
            levels.pop()
        elif word in _CLAUSES and (word, after) != ("replace", "("):
            level.clause = word
            level.opener = "" if word == "select" else level.opener
    return statement


def _check_form(words: list[str], sql: str, is_fragment: bool) -> None:
    if words[1] not in _STATEMENTS and (not is_fragment or words[1] in _UNBINDABLE):
        raise Declined("this kind of statement takes no parameters")
    if ";" in words[:-2]:
        raise Declined("there are several statements")
    if "\\" in sql or any(
        re.fullmatch(r"\$\w*\$", word) or (word[:1] == "'" and word.count("'") % 2) for word in words
    ):
        raise Declined("the SQL's quoting depends on the database")


def _role(before: str, word: str, after: str, level: _Level) -> Role:
    if level.opener == "in" or before == "in":
        raise Declined("an IN list needs one parameter for each item")
    if word == HOLE and before in ("from", "join", "into", "update"):
        return "table"
    if word == HOLE and level.clause in ("limit", "offset") and before in ("limit", "offset", ","):
        return "count"
    is_item = before in ("(", ",")
    if level.clause != "by" and after not in (".", "(", "::") and not after.startswith(("'", HOLE)):
        if word[0] == "'" and (before in _BEFORE_A_STRING or (is_item and level.opener in {"values", *_FUNCTIONS})):
            return "quoted"
        # Without quotes it may be a column or a list.
        is_one_of_a_row = is_item and level.opener == "values" and (before, after) != ("(", ")")
        is_compared = before in _COMPARISONS and level.clause in ("where", "set")
        if word == HOLE and (is_one_of_a_row or is_compared or (before in ("+", "-") and level.clause == "set")):
            return "bare"
    raise Declined("a value stands where SQL takes no parameter, as for a name or an ordering")
