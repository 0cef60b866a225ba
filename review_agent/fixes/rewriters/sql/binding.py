"""Put marks in the SQL, and hand the values to the call beside the parameters that it has."""

from __future__ import annotations

import ast
import keyword
import re

import libcst as cst

from review_agent.core.records import record
from review_agent.fixes.calls import argument, concrete_call, expression, quoted, with_argument
from review_agent.fixes.codebase import positional_parameters
from review_agent.fixes.edits import Declined
from review_agent.fixes.rewriters.sql.locating import assignment_of, check_movable, only_reads
from review_agent.fixes.rewriters.sql.slots import Slot, read_statement
from review_agent.fixes.rewriters.sql.styles import PERCENT_STYLES, own_marks, style_of
from review_agent.fixes.rewriters.sql.template import HOLE, Cell, Template
from review_agent.fixes.rewriters.sql.values import Values, is_fixed_name, tree_of
from review_agent.fixes.target import Target, code_of
from review_agent.python.syntax.scope import last_name

_SQL = ("sql", "query", "operation", "statement", "raw_query", "text")
_PARAMETERS = ("params", "parameters", "vars", "args")
_RUNNERS = frozenset({"execute", "exec_driver_sql", "raw", "RawSQL", "read_sql", "read_sql_query"})
_ASYNCPG = frozenset({"execute", "fetch", "fetchrow", "fetchval", "cursor"})


@record
class _Bound:
    place: int
    name: str
    code: str


def bind_parameters(target: Target) -> None:
    call = target.call
    given = argument(call, 0, *_SQL)
    assignment = assignment_of(target, given) if isinstance(given, ast.Name) else None
    built = assignment.value if assignment else given
    if built is None:
        raise Declined("the call has no SQL")
    template = Template(target.concrete(built))
    cells = template.cells
    values = [tree_of(cell) for cell in cells if cell.char == HOLE]
    if assignment:
        check_movable(target, assignment, values)
    codes = [ast.dump(value) for value in values if not only_reads(value)]
    if len(codes) > 1:
        raise Declined("the values would be worked out in another order")
    binder = _Binder(target, cells, built)
    sql = template.render()
    new_call = concrete_call(target, call)
    if assignment:
        is_bracketed = target.module.text[target.source.span(assignment)[1] - 1] == ")" and (
            target.source.span(assignment)[1] > target.source.span(built)[1]
        )
        is_split = any("\n" in literal.gap for literal in template.literals)
        target.replace(built, f"({sql})" if is_split and not is_bracketed else sql)
    else:
        new_call = _with_value(new_call, call, built, sql)
    binder.hand_over(new_call)


def _with_value(new: cst.Call, call: ast.Call, old: ast.expr, code: str) -> cst.Call:
    index = [*call.args, *(it.value for it in call.keywords)].index(old)
    held = new.args[index].value
    value = expression(code)
    if isinstance(held, cst.BaseString) or "#" in "".join(map(code_of, (*held.lpar, *held.rpar))):
        value = value if isinstance(held, cst.Tuple) else value.with_changes(lpar=held.lpar, rpar=held.rpar)
    return new.with_changes(
        args=[it.with_changes(value=value) if at == index else it for at, it in enumerate(new.args)]
    )


class _Binder:
    """Making one writes the marks into the cells."""

    def __init__(self, target: Target, cells: list[Cell], built: ast.expr) -> None:
        self._target, self._call = target, target.call
        self._values = Values(target, built)
        self._method = (target.qualified(self._call.func) or last_name(self._call.func)).rpartition(".")[2]
        self._sql = "".join(cell.char for cell in cells)
        statement = read_statement(self._sql, is_fragment=self._method in ("text", "RawSQL"))
        self._style = style_of(target, statement.marks.values())
        self._marks = own_marks(statement.marks, self._style)
        self._existing = argument(self._call, None if self._method.startswith("read_sql") else 1, *_PARAMETERS)
        self._is_named = self._style in ("named", "sqlalchemy") or any(it[:2] == "%(" for it in self._marks.values())
        self._check_call()
        self._bound: list[_Bound] = []
        is_doubled = self._style in PERCENT_STYLES and (bool(self._marks) or self._method in ("raw", "RawSQL"))
        for slot in statement.slots:
            self._bind(cells[slot.start : slot.end], slot, is_doubled)
        if not self._bound:
            raise Declined("there is no value to bind")
        if self._style in PERCENT_STYLES:
            self._double_percents(cells, is_doubled)

    def _check_call(self) -> None:
        call, style = self._call, self._style
        if self._method not in {"sqlalchemy": {"text"}, "numeric_dollar": _ASYNCPG}.get(style, _RUNNERS):
            raise Declined("the call takes no parameters in a form that is known")
        if style == "sqlalchemy":
            return
        if not self._target.mend.argument and self._may_be_a_wrapper():
            raise Declined("the call may be to the project's own function, which takes parameters in its own way")
        if style == "numeric_dollar":
            is_matched = len(set(self._marks.values())) == len(call.args) - 1
        else:
            is_empty = self._existing is None or ast.unparse(self._existing) in ("()", "[]", "{}", "None")
            is_plain = len(call.args) <= 2 and not any(re.fullmatch(r"[?:]\d+", it) for it in self._marks.values())
            is_matched = is_plain and is_empty != bool(self._marks)
        if not is_matched:
            raise Declined("the marks in the SQL do not match the call's parameters")

    def _may_be_a_wrapper(self) -> bool:
        """`def execute(self, sql)` takes no parameters, and `def execute(self, sql, *values)` takes them one by one."""
        signatures = map(positional_parameters, self._target.codebase.functions_named(self._method))
        return any(names[:1] and names[0] in _SQL and not set(names[1:2]) & set(_PARAMETERS) for names in signatures)

    def _binds_by_type(self) -> bool:
        """`id = '7'` works on an integer column, and with these drivers `id = $1` with "7" does not."""
        if self._style != "sqlalchemy":
            return self._style == "numeric_dollar"
        casting = () if self._executing_call() else ("psycopg", "pg8000")
        return self._target.codebase.uses_package("asyncpg", *casting)

    def _executing_call(self) -> ast.Call | None:
        match outer := self._target.ancestors[0]:
            case ast.Call(func=ast.Attribute(attr="execute" | "scalar" | "scalars"), args=[_], keywords=[]):
                return outer
        return None

    def _bind(self, cells: list[Cell], slot: Slot, is_doubled: bool) -> None:
        if slot.role == "table":
            if not is_fixed_name(cells[0]):
                raise Declined("a table's name cannot be a parameter")
            return
        if slot.role == "quoted" and not slot.takes_text and self._binds_by_type():
            raise Declined("this driver does not convert text to the column's type, which is not known")
        code = self._values.parameter(cells, slot, is_doubled)
        name = self._name(next(cell for cell in cells if cell.char == HOLE), code)
        self._bound.append(_Bound(slot.start, name, code))
        mark = {
            "qmark": "?",
            "numeric_dollar": f"${len(self._call.args) - 1 + len(self._bound)}",
            **dict.fromkeys(PERCENT_STYLES, f"%({name})s" if self._is_named else "%s"),
        }.get(self._style, f":{name}")
        for cell in cells:
            cell.write("")
        # `LIKE'x'AND` needs no spaces, and a mark does.
        before, after = (" " * it.isalnum() for it in (self._sql[slot.start - 1], self._sql[slot.end : slot.end + 1]))
        cells[0].write(before + mark + after)

    def _name(self, hole: Cell, code: str) -> str:
        if same := [it.name for it in self._bound if it.code == code]:
            return same[0]
        value = tree_of(hole)
        if isinstance(value, ast.Call) and value.args:
            value = ast.Subscript(value, value.args[0]) if isinstance(value.args[0], ast.Constant) else value.args[0]
        stem = last_name(value).lower().strip("_")
        stem = stem if stem.isidentifier() and stem.isascii() and not keyword.iskeyword(stem) else "value"
        # Oracle refuses a reserved word, such as `:user`.
        stem += "_value" if self._style == "named" else ""
        taken = {it.name for it in self._bound} | set(re.findall(r"(?:%\(|:)(\w+)", ast.unparse(self._target.scope)))
        return next(it for it in (stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))) if it not in taken)

    def _double_percents(self, cells: list[Cell], is_doubled: bool) -> None:
        """Once there are parameters, the driver reads every `%`."""
        for match in re.finditer("%%?" if is_doubled else "%", self._sql):
            cell = cells[match.start()]
            if cell.char == "%" and match[0] == "%" and match.start() not in self._marks:
                if self._target.source.names.imports_any("mysql", "pymssql"):
                    raise Declined("this driver has no way to write a literal % beside parameters")
                cell.write("%%")

    def hand_over(self, call: cst.Call) -> None:
        target = self._target
        if self._style == "sqlalchemy":
            self._hand_to_sqlalchemy(call)
            return
        if self._style == "numeric_dollar":
            for index, bound in enumerate(self._bound, len(self._call.args)):
                call = with_argument(call, bound.code, position=index)
        elif self._existing:
            call = _with_value(
                call, self._call, self._existing, self._mapping() if self._is_named else self._sequence()
            )
        else:
            code = self._mapping() if self._is_named else self._sequence()
            if self._method in ("raw", "RawSQL", "read_sql", "read_sql_query"):
                call = with_argument(call, code, "params")
            elif self._call.args:
                call = with_argument(call, code, position=1)
            else:
                raise Declined("drivers differ on the keyword for parameters")
        target.replace(self._call, call)

    def _hand_to_sqlalchemy(self, call: cst.Call) -> None:
        """`bindparams` gives a value a type, which some dialects cast to, so `execute` takes the values if it can."""
        target = self._target
        if outer := self._executing_call():
            whole = _with_value(concrete_call(target, outer), outer, outer.args[0], code_of(call))
            target.replace(outer, with_argument(whole, self._mapping()))
        else:
            pairs = ", ".join(dict.fromkeys(f"{it.name}={it.code}" for it in self._bound))
            target.replace(self._call, f"{code_of(call)}.bindparams({pairs})")

    def _mapping(self) -> str:
        pairs = list(dict.fromkeys(f"{quoted(self._target, it.name)}: {it.code}" for it in self._bound))
        if self._existing and self._marks:
            old = self._old_code(self._existing)
            if isinstance(self._existing, ast.Tuple | ast.List):
                raise Declined("named marks are given by position")
            pairs.insert(0, old[1:-1].strip().rstrip(",") if isinstance(self._existing, ast.Dict) else f"**{old}")
        return f"{{{', '.join(pairs)}}}"

    def _sequence(self) -> str:
        old, items = self._existing, [(it.place, it.code) for it in self._bound]
        if old and self._marks:
            self._old_code(old)
            first, last = min(self._marks), max(self._marks)
            elements = old.elts if isinstance(old, ast.Tuple | ast.List) else []
            if len(elements) == len(self._marks) and not any(isinstance(it, ast.Starred) for it in elements):
                items += zip(self._marks, map(self._target.code, elements), strict=True)
            elif self._is_sequence(old) and not any(first < place < last for place, _ in items):
                items.append((first, f"*{self._target.code(old)}"))
            else:
                raise Declined("the new parameters cannot be put in order among the old")
        body = ", ".join(code for _, code in sorted(items))
        if isinstance(old, ast.List) or (self._style == "django" and not isinstance(old, ast.Tuple)):
            return f"[{body}]"
        return f"({body},)" if len(items) == 1 else f"({body})"

    def _is_sequence(self, old: ast.expr) -> bool:
        """Some drivers take a lone value in place of a sequence of one."""
        if not isinstance(old, ast.Name):
            return False
        values = list(self._target.assigned(old.id))
        return len(self._marks) > 1 or (bool(values) and all(isinstance(it, ast.Tuple | ast.List) for it in values))

    def _old_code(self, old: ast.expr) -> str:
        code = self._target.code(old)
        if "#" in code or any(isinstance(it, ast.NamedExpr) for it in ast.walk(old)):
            raise Declined("the call's parameters cannot be extended as they are written")
        return code if isinstance(old, ast.Name | ast.Attribute | ast.Call | ast.Dict) else f"({code})"
