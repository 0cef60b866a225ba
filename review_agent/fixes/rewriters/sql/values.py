"""The code of each parameter, such that the database gets what the spliced text gave it."""

from __future__ import annotations

import ast
import re

from review_agent.fixes.calls import quoted
from review_agent.fixes.edits import Declined
from review_agent.fixes.kinds import NUMBERS, STRINGS, Inference, Kinds
from review_agent.fixes.rewriters.sql.slots import Slot
from review_agent.fixes.rewriters.sql.template import HOLE, Cell
from review_agent.fixes.target import Target
from review_agent.python.syntax.scope import last_name

_ESCAPED = r"(?i)escape|quote|sanit|\.replace\(|\bre\.sub\(|\.join\(|\brepr\("
_KEY = r"(?:\w+_)?(?:id|pk)|rowid"
_SEQUENCES = ("args", "params", "values", "row")


def tree_of(hole: Cell) -> ast.expr:
    return ast.parse(f"({hole.code})", mode="eval").body


def is_fixed_name(hole: Cell) -> bool:
    name = last_name(tree_of(hole))
    return not isinstance(tree_of(hole), ast.Call | ast.Subscript) and (
        name.isupper() or name in ("db_table", "__tablename__")
    )


class Values:
    def __init__(self, target: Target, built: ast.expr) -> None:
        """`built` is the expression that builds the SQL."""
        self._target = target
        self._nodes = {ast.dump(node): node for node in ast.walk(built)}

    def parameter(self, cells: list[Cell], slot: Slot, is_doubled: bool) -> str:
        """`is_doubled` says that the driver was reading `%%` as `%`."""
        holes = [cell for cell in cells if cell.char == HOLE]
        kinds = [self._kinds(hole) for hole in holes]
        if slot.role != "quoted":
            return self._requoted(self._number(holes[0], kinds[0], slot))
        if len(cells) == 3:
            return self._requoted(self._text(holes[0], kinds[0], slot))
        text = "".join(cell.char for cell in cells[1:-1]).replace("''", "'")
        codes = [
            self._integer(hole, it) if hole.is_number else hole.code for hole, it in zip(holes, kinds, strict=True)
        ]
        return _built(self._target, (text.replace("%%", "%") if is_doubled else text).split(HOLE), codes)

    def _requoted(self, code: str) -> str:
        """`row['id']` has left the f-string that made it use the other quotes."""
        quote = quoted(self._target, "")[0]
        return code if quote in code or "\\" in code else re.sub("['\"]", quote, code)

    def _kinds(self, hole: Cell) -> Kinds:
        """Raises `Declined` if the value is more than one piece of data."""
        target, value = self._target, self._nodes[ast.dump(tree_of(hole))]
        inference = Inference(target.codebase)
        kinds = inference.kinds(target.at(value))
        names = (node.id for node in ast.walk(value) if isinstance(node, ast.Name))
        sources = [*inference.sources, *(it for name in names for it in target.assigned(name))]
        if any(re.search(_ESCAPED, ast.unparse(it)) for it in sources):
            raise Declined("a value is escaped or joined already")
        is_listed = last_name(value) in _SEQUENCES or any(isinstance(it, ast.Tuple | ast.List) for it in sources)
        if is_listed and "unknown" in kinds:
            raise Declined("a value may be a sequence")
        return kinds

    def _number(self, hole: Cell, kinds: Kinds, slot: Slot) -> str:
        """Without quotes the database read the text as SQL: a number, but also NULL, a column or an expression."""
        if hole.is_number:
            return self._integer(hole, kinds)
        if kinds <= NUMBERS:
            return hole.code
        if not kinds <= {"request", "digits", "int", "none"}:
            raise Declined("a value without quotes may be NULL or other SQL")
        if slot.role != "count" and not re.fullmatch(_KEY, slot.filtered_by):
            raise Declined("a value without quotes is text, and may be a whole number or a fraction")
        return self._integer(hole, kinds)

    def _integer(self, hole: Cell, kinds: Kinds) -> str:
        return hole.code if kinds == {"int"} else f"{self._target.builtin('int')}({hole.code})"

    def _text(self, hole: Cell, kinds: Kinds, slot: Slot) -> str:
        if hole.is_number or kinds <= NUMBERS:
            return f"{self._target.builtin('str')}({self._integer(hole, kinds) if hole.is_number else hole.code})"
        # `x.strip()` may be bytes, but bytes in quotes were never valid SQL.
        if hole.is_str or (kinds & STRINGS and kinds <= STRINGS | {"bytes"}):
            return hole.code
        if not kinds <= STRINGS | {"none"}:
            raise Declined("a value in quotes is not known to be a string")
        # `name = NULL` finds no row, as `name = 'None'` was meant to. Stored or negated, the two differ.
        if not slot.filtered_by:
            raise Declined("a value in quotes may be None, which would become NULL")
        return hole.code


def _built(target: Target, texts: list[str], codes: list[str]) -> str:
    everything = "".join(texts + codes)
    free = [quote for quote in (quoted(target, "")[0], '"', "'") if quote not in everything]
    if free and everything.isprintable() and not re.search(r"[\\{}#:!]", "".join(codes)):
        parts = [text.replace("{", "{{").replace("}", "}}") for text in texts]
        body = parts[0] + "".join(f"{{{code}}}{part}" for code, part in zip(codes, parts[1:], strict=True))
        return f"f{free[0]}{body}{free[0]}"
    pattern = "{}".join(text.replace("{", "{{").replace("}", "}}") for text in texts)
    return f"{pattern!r}.format({', '.join(codes)})"
