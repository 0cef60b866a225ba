"""A string that is built with an f-string, `%`, `.format` or `+`, as characters and holes that can be written back."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import libcst as cst

from review_agent.fixes.edits import Declined
from review_agent.fixes.target import code_of

HOLE = "\0"
_ESCAPE = r"\\(?:N\{[^{}]*\}|x..|u.{4}|U.{8}|[0-7]{1,3}|.)"
_PERCENT_FIELD = r"%(?:\((?P<key>\w+)\))?(?P<type>[sd])"
_BRACE_FIELD = r"\{(?P<key>\w*)(?:!s|:(?P<type>d))?\}"
_UNSUPPORTED = "the SQL is built in a way that cannot be rewritten"


@dataclass(eq=False)
class Cell:
    """One character of the string, or one hole."""

    char: str
    code: str
    """How it is written in a plain literal. For a hole, the code of its value."""
    is_str: bool = False
    """The hole is joined with `+`, so it can only be a string."""
    is_number: bool = False
    """The hole is formatted with `d`."""

    def write(self, text: str) -> None:
        self.char = self.code = text


@dataclass
class Literal:
    prefix: str
    quote: str
    cells: list[Cell] = field(default_factory=list)
    gap: str = ""
    """The white space and comments before it."""

    @property
    def form(self) -> tuple[str, str]:
        return self.prefix.lower().replace("f", ""), self.quote

    def render(self) -> str:
        if not any(cell.char == HOLE for cell in self.cells):
            return self._quoted(re.sub("[fF]", "", self.prefix), "".join(cell.code for cell in self.cells))
        if "f" not in self.prefix.lower():
            raise Declined(_UNSUPPORTED)
        parts = (f"{{{it.code}}}" if it.char == HOLE else it.code * (1 + (it.code in "{}")) for it in self.cells)
        return self._quoted(self.prefix, "".join(parts))

    def _quoted(self, prefix: str, body: str) -> str:
        return f"{prefix}{self.quote}{body}{self.quote}"


class Template:
    def __init__(self, node: cst.BaseExpression) -> None:
        self.literals = _literals(node.with_changes(lpar=(), rpar=()))
        if _comments(node) != sum(it.gap.count("#") for it in self.literals):
            raise Declined("a comment would be lost")

    @property
    def cells(self) -> list[Cell]:
        return [cell for literal in self.literals for cell in literal.cells if cell.char]

    def render(self) -> str:
        """Literals that stand side by side on one line become one, where their quotes allow."""
        merged: list[Literal] = []
        for literal in self.literals:
            last = merged[-1] if merged else None
            if last and "\n" not in literal.gap and last.form == literal.form:
                last.prefix = max(last.prefix, literal.prefix, key=len)
                last.cells += literal.cells
            elif any(cell.code for cell in literal.cells) or "#" in literal.gap:
                merged.append(Literal(literal.prefix, literal.quote, [*literal.cells], literal.gap or " "))
        return "".join((literal.gap if index else "") + literal.render() for index, literal in enumerate(merged))


def _comments(node: cst.CSTNode) -> int:
    return node.value.count("#") if isinstance(node, cst.Comment) else sum(map(_comments, node.children))


def _literals(node: cst.BaseExpression) -> list[Literal]:
    match node:
        case cst.SimpleString() if "b" not in node.prefix:
            return [Literal(node.value[: len(node.prefix)], node.quote, list(_cells(node.raw_value, node.prefix)))]
        case cst.FormattedString():
            cells = [cell for part in node.parts for cell in _formatted(part, node.prefix)]
            return [Literal(node.start[: len(node.prefix)], node.quote, cells)]
        case cst.ConcatenatedString():
            return _joined(_literals(node.left), code_of(node.whitespace_between), _literals(node.right))
        case cst.BinaryOperation(operator=cst.Add() as plus):
            return _added(node, [code_of(plus.whitespace_before), code_of(plus.whitespace_after)])
        case cst.BinaryOperation(operator=cst.Modulo()):
            return _filled(_literals(node.left), _PERCENT_FIELD, "%", _percent_values(node.right))
        case cst.Call(func=cst.Attribute(attr=cst.Name(value="format")) as method) if not any(
            it.star for it in node.args
        ):
            values = {it.keyword.value if it.keyword else str(index): it.value for index, it in enumerate(node.args)}
            return _filled(_literals(method.value), _BRACE_FIELD, "{}", values)
    raise Declined(_UNSUPPORTED)


def _joined(left: list[Literal], gap: str, right: list[Literal]) -> list[Literal]:
    right[0].gap = gap
    return left + right


def _added(node: cst.BinaryOperation, gaps: list[str]) -> list[Literal]:
    left, gap = _literals(node.left), max(gaps, key=lambda it: "\n" in it)
    if _starts_with_text(node.right):
        return _joined(left, gap, _literals(node.right))
    left[-1].cells.append(Cell(HOLE, _value_code(node.right), is_str=True))
    return left


def _starts_with_text(node: cst.BaseExpression) -> bool:
    match node:
        case cst.BinaryOperation(left=first) | cst.Call(func=cst.Attribute(value=first, attr=cst.Name(value="format"))):
            return _starts_with_text(first)
    return isinstance(node, cst.BaseString)


def _cells(code: str, prefix: str) -> Iterator[Cell]:
    for unit in re.findall("(?s)." if "r" in prefix else f"(?s){_ESCAPE}|.", code):
        if len(unit) > 1 and unit[1] not in "\n\\'\"abfnrtv01234567xuUN":
            yield from (Cell(char, char) for char in unit)
        elif (char := ast.literal_eval(f'"{unit}"') if len(unit) > 1 else unit) == HOLE:
            raise Declined(_UNSUPPORTED)
        else:
            yield Cell(char, unit)


def _formatted(part: cst.BaseFormattedStringContent, prefix: str) -> Iterator[Cell]:
    if isinstance(part, cst.FormattedStringText):
        yield from _cells(part.value.replace("{{", "{").replace("}}", "}"), prefix)
        return
    assert isinstance(part, cst.FormattedStringExpression)
    spec = "".join(map(code_of, part.format_spec or ()))
    if part.equal or part.conversion not in (None, "s") or spec not in ("", "d"):
        raise Declined("a value is formatted on its way into the SQL")
    yield Cell(HOLE, _value_code(part.expression), is_number=bool(spec))


def _value_code(node: cst.BaseExpression) -> str:
    if isinstance(node, cst.Tuple | cst.GeneratorExp | cst.NamedExpr | cst.Yield | cst.Lambda):
        raise Declined(_UNSUPPORTED)
    return code_of(node.with_changes(lpar=(), rpar=()))


def _percent_values(node: cst.BaseExpression) -> dict[str, cst.BaseExpression]:
    if not isinstance(node, cst.Tuple | cst.Dict):
        return {"0": node}
    values = {}
    for index, element in enumerate(node.elements):
        match element:
            case cst.Element():
                values[str(index)] = element.value
            case cst.DictElement(key=cst.SimpleString() as key):
                values[str(key.evaluated_value)] = element.value
            case _:
                raise Declined(_UNSUPPORTED)
    return values


def _filled(
    literals: list[Literal], pattern: str, special: str, values: dict[str, cst.BaseExpression]
) -> list[Literal]:
    """Turn the fields of a format string into holes. A special character stands for itself when it is doubled."""
    cells = [cell for literal in literals for cell in literal.cells if cell.char]
    text = "".join(cell.char for cell in cells)
    numbers = count()
    unused = set(values)
    for match in re.finditer(rf"{pattern}|(?P<lone>[{special}])(?P<twice>(?P=lone))?", text):
        first, *rest = cells[match.start() : match.end()]
        for cell in rest:
            cell.write("")
        if match["twice"]:
            continue
        key = match["key"] or str(next(numbers))
        if match["lone"] or key not in values:
            raise Declined(_UNSUPPORTED)
        first.char, first.code, first.is_number = HOLE, _value_code(values[key]), match["type"] == "d"
        unused.discard(key)
    if unused:
        raise Declined(_UNSUPPORTED)
    return literals
