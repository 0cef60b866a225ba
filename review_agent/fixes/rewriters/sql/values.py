"""The code of each parameter, such that the database gets what the spliced text gave it."""

from __future__ import annotations

import ast
import re

from review_agent.fixes.calls import quoted
from review_agent.fixes.edits import Declined
from review_agent.fixes.kinds import STRINGS, kind_of
from review_agent.fixes.rewriters.sql.slots import Role
from review_agent.fixes.rewriters.sql.template import HOLE, Cell
from review_agent.fixes.target import Target
from review_agent.semantic.scope import last_name

_ESCAPED = r"(?i)escape|quote|sanit|\.replace\(|\bre\.sub\(|\.join\(|\brepr\("
_SQL_WORDS = r"(?i)(?:^|_)(?:col|column|field|table|expr|expression|sql|clause|subquery|placeholder|mark)s?(?:_name)?$"
_SEQUENCES = ("args", "params", "values", "row")


def tree_of(hole: Cell) -> ast.expr:
    return ast.parse(f"({hole.code})", mode="eval").body


def is_fixed_name(hole: Cell) -> bool:
    name = last_name(tree_of(hole))
    return not isinstance(tree_of(hole), ast.Call | ast.Subscript) and (
        name.isupper() or name in ("db_table", "__tablename__")
    )


def parameter(target: Target, cells: list[Cell], role: Role, style: str, is_doubled: bool) -> str:
    """`is_doubled` says that the driver was reading `%%` as `%`."""
    for hole in cells:
        if hole.char == HOLE:
            _check_is_data(target, tree_of(hole), role)
    if role != "quoted":
        return _unquoted(target, cells[0], role, style)
    inner = cells[1:-1]
    if len(inner) == 1:
        # asyncpg wants the column's own type, where the others hand text to the database to convert.
        return inner[0].code if style == "numeric_dollar" else _as_str(target, inner[0])
    text = "".join(cell.char for cell in inner).replace("''", "'")
    texts = (text.replace("%%", "%") if is_doubled else text).split(HOLE)
    return _built(target, texts, [cell for cell in inner if cell.char == HOLE])


def _check_is_data(target: Target, value: ast.expr, role: Role) -> None:
    sources = [
        value,
        *(it for node in ast.walk(value) if isinstance(node, ast.Name) for it in target.assigned(node.id)),
    ]
    if any(re.search(_ESCAPED, ast.unparse(it)) for it in sources):
        raise Declined("a value is escaped or joined already")
    if last_name(value) in _SEQUENCES or any(isinstance(it, ast.Tuple | ast.List) for it in sources):
        raise Declined("a value may be a sequence")
    is_built = any(
        isinstance(it, ast.JoinedStr | ast.Constant | ast.IfExp | ast.BinOp) or last_name(it) == "format"
        for it in sources
    )
    if role == "bare" and (is_built or re.search(_SQL_WORDS, last_name(value))):
        raise Declined("a value may itself be SQL")


def _unquoted(target: Target, hole: Cell, role: Role, style: str) -> str:
    value = tree_of(hole)
    if role == "count" or hole.is_number:
        return hole.code if last_name(value) == "int" else f"{target.builtin('int')}({hole.code})"
    if style == "numeric_dollar":
        raise Declined("asyncpg does not convert text to the column's type")
    return hole.code


def _as_str(target: Target, hole: Cell) -> str:
    if hole.is_number:
        return f"{target.builtin('str')}({target.builtin('int')}({hole.code}))"
    if hole.is_str or kind_of(target, tree_of(hole)) in STRINGS:
        return hole.code
    return f"{target.builtin('str')}({hole.code})"


def _built(target: Target, texts: list[str], holes: list[Cell]) -> str:
    codes = [_as_str(target, hole) if hole.is_number else hole.code for hole in holes]
    everything = "".join(texts + codes)
    free = [quote for quote in (quoted(target, "")[0], '"', "'") if quote not in everything]
    if free and everything.isprintable() and not re.search(r"[\\{}#:!]", "".join(codes)):
        parts = [text.replace("{", "{{").replace("}", "}}") for text in texts]
        body = parts[0] + "".join(f"{{{code}}}{part}" for code, part in zip(codes, parts[1:], strict=True))
        return f"f{free[0]}{body}{free[0]}"
    pattern = "{}".join(text.replace("{", "{{").replace("}", "}}") for text in texts)
    return f"{pattern!r}.format({', '.join(codes)})"
