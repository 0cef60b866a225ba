"""Parse syntax that is newer than the interpreter.

Each newer construct is overwritten with older syntax of exactly the same size, so `ast` gives everything else its true
line and column. Where a construct holds code, an empty list stands in for it and its node is grafted on afterwards.
"""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import TypeVar

from review_agent.python.syntax.lexing import CLOSERS, OPENERS, Field, LexError, Text, Token, tokens
from review_agent.python.syntax.older_nodes import merging_comprehension, replace_nodes, starred, template_call

_Node = TypeVar("_Node", bound=ast.AST)
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_ESCAPE = re.compile(r"\\(?:N\{[\w -]*+\}|x\w\w|u\w{4}|U\w{8}|[0-7]{1,3}|[\0-\x7f])")
_NAME = re.compile(rb"[A-Za-z_\x80-\xff]")
_STATEMENT_BREAKS = (b"\n", b";", b":")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp)


def parse_newer(text: str) -> ast.Module:
    """Raises `SyntaxError` if the text is not valid in any version that is known here."""
    return _Lowering(text.encode("utf-8"), 1, 0).parse()


class _Lowering:
    """Lowers a module, or a piece of one that starts at this line and column."""

    def __init__(self, source: bytes, line: int, column: int) -> None:
        self._source = source
        self._origin = line, column
        self._line_starts = [0, *(found.end() for found in re.finditer(b"\n", source))]
        self._masked = bytearray(source)
        self._grafts: dict[tuple[int, int], ast.expr] = {}
        self._unpackings: dict[tuple[int, int], bytes] = {}
        try:
            self._tokens = list(tokens(source))
        except LexError as error:
            raise self._error(str(error), error.offset) from None
        self._partners = _partners(self._tokens)

    def parse(self) -> ast.Module:
        self._mask_statements()
        self._mask_strings()
        try:
            tree = ast.parse(self._masked.decode("utf-8"))
        except SyntaxError as error:
            error.lineno = (error.lineno or 1) + self._origin[0] - 1
            raise
        if self._origin != (1, 0):
            _move(tree, *self._origin)
        if self._grafts or self._unpackings:
            replace_nodes(tree, self._grafted)
        if misplaced := [*self._grafts, *self._unpackings]:
            raise SyntaxError("invalid syntax", ("", min(misplaced)[0], 0, ""))
        return tree

    def _grafted(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.List):
            graft = self._grafts.get(place := (node.lineno, node.col_offset))
            if graft and isinstance(node.ctx, ast.Load) != isinstance(graft, ast.Name):
                return self._grafts.pop(place)
        elif isinstance(node, _COMPREHENSIONS) and (stars := self._unpackings.pop((node.lineno, node.col_offset), b"")):
            if stars == b"**":
                return merging_comprehension(node.elt, node.generators, node)
            node.elt = starred(node.elt)
        return node

    def _mask_statements(self) -> None:
        for index, token in enumerate(self._tokens):
            if token.text in (b"def", b"class"):
                self._mask_type_parameters(index)
            elif token.text == b"except":
                self._mask_exception_list(index)
            elif token.text == b"for" and token.depth:
                self._mask_unpacking(index)
            elif token.text == b"type" and self._starts_statement(index):
                self._mask_alias(index)
            elif token.text == b"lazy" and self._starts_statement(index):
                self._mask_lazy_import(index)
            elif token.text == b"case" and self._starts_statement(index):
                self._mask_plus_signs(index)

    def _mask_type_parameters(self, index: int) -> None:
        """`def f[T](x)` becomes `def f(   x)`: the parenthesis moves up, as the parameters may span lines."""
        close = self._type_parameters_end(index + 2)
        if close is None:
            return
        start = self._tokens[index + 2].start
        if self._text(close + 1) == b"(":
            self._overwrite(start, self._tokens[close + 1].end, b"(")
        elif self._text(index) == b"class":
            self._overwrite(start, self._tokens[close].end, b"(", b")")

    def _mask_alias(self, index: int) -> None:
        """`type X[T] = value` becomes `X = value`."""
        last = self._type_parameters_end(index + 2) or index + 1
        if self._text(index + 1).decode("utf-8").isidentifier() and self._text(last + 1) == b"=":
            name = self._tokens[index + 1]
            target = self._placed(ast.Name(name.text.decode("utf-8"), ast.Store()), name.start, name.end)
            self._graft(self._tokens[index].start, self._tokens[last].end, target)

    def _type_parameters_end(self, index: int) -> int | None:
        listed = self._text(index + 1) in (b"*", b"**") or _NAME.match(self._text(index + 1))
        return self._partners.get(index) if self._text(index) == b"[" and listed else None

    def _mask_lazy_import(self, index: int) -> None:
        if self._text(index + 1) in (b"import", b"from"):
            start, keyword = self._tokens[index].start, self._tokens[index + 1]
            if b"\n" not in self._source[start : keyword.start]:
                self._overwrite(start, keyword.end, keyword.text)

    def _mask_exception_list(self, index: int) -> None:
        """`except A, B:` becomes `except (A, B):`."""
        first = index + 1 + (self._text(index + 1) == b"*")
        clause = list(self._outermost(first, (b":", b"\n", b"except")))
        if any(self._text(at) == b"," for at in clause) and all(self._text(at) != b"as" for at in clause):
            start, end = self._tokens[first].start, self._tokens[clause[-1]].end
            if end - start > 1:
                self._graft(start, end, self._placed(self._expression(start, end), start, end))

    def _mask_plus_signs(self, index: int) -> None:
        """`case +1:` becomes `case  1:`."""
        clause = list(self._outermost(index + 1, (b":", b"\n", b";", b"if")))
        if not clause or self._text(clause[-1] + 1) not in (b":", b"if"):
            return
        for at in range(index + 1, clause[-1]):
            if self._text(at) == b"+" and (at == index + 1 or self._text(at - 1) in (*OPENERS, b",", b"|", b"=", b":")):
                self._overwrite(self._tokens[at].start, self._tokens[at].end)

    def _mask_unpacking(self, index: int) -> None:
        """`[*items for ...]` loses its star, which is put back in the tree."""
        opener = self._partners.get(index)
        if opener is None:
            return
        stars = self._tokens[opener + 1]
        if stars.text == b"*" or (stars.text == b"**" and self._text(opener) == b"{"):
            self._overwrite(stars.start, stars.end)
            self._unpackings[self._place(self._tokens[opener].start)] = stars.text

    def _mask_strings(self) -> None:
        remaining = (token for token in self._tokens if token.text or self._masked[token.end - 1] in b"'\"")
        for is_string, group in groupby(remaining, lambda token: not token.text):
            run = list(group) if is_string else []
            if any(token.parts is not None for token in run):
                self._graft(run[0].start, run[-1].end, self._string(run))

    def _string(self, run: list[Token]) -> ast.expr:
        """The node for adjacent string literals, of which at least one has fields."""
        start, end = run[0].start, run[-1].end
        templates = {b"t" in token.prefix for token in run}
        if len(templates) > 1 or any(b"b" in token.prefix for token in run):
            raise self._error("cannot mix these kinds of string literal", start)
        parts: list[Text | Field | str] = []
        for token in run:
            if token.parts is None:
                parts.append(str(ast.literal_eval(self._expression(token.start, token.end))))
            else:
                parts += token.parts
        joined = self._joined(parts, start, end)
        return template_call(joined.values, joined) if True in templates else joined

    def _joined(self, parts: list[Text | Field | str], start: int, end: int) -> ast.JoinedStr:
        pieces: list[str | ast.expr] = []
        for part in parts:
            if isinstance(part, Field):
                pieces += [part.echo.decode("utf-8"), self._field(part)]
            else:
                pieces.append(part if isinstance(part, str) else self._unescaped(part, start))
        values: list[ast.expr] = []
        for is_text, group in groupby(pieces, lambda piece: isinstance(piece, str)):
            if not is_text:
                values += (piece for piece in group if isinstance(piece, ast.expr))
            elif text := "".join(map(str, group)):
                values.append(self._placed(ast.Constant(text), start, end))
        return self._placed(ast.JoinedStr(values), start, end)

    def _field(self, field: Field) -> ast.expr:
        if not self._source[field.start + 1 : field.expression_end].strip():
            raise self._error("f-string: empty expression", field.start)
        value = self._expression(field.start + 1, field.expression_end)
        spec = None if field.spec is None else self._joined([*field.spec], field.start, field.end)
        conversion = field.conversion or (b"r" if field.echo and spec is None else b"")
        node = ast.FormattedValue(value, conversion[0] if conversion else -1, spec)
        return self._placed(node, field.start, field.end)

    def _unescaped(self, text: Text, offset: int) -> str:
        written = text.content.decode("utf-8")
        try:
            return written if text.raw else _ESCAPE.sub(lambda m: m[0].encode().decode("unicode_escape"), written)
        except UnicodeError:
            raise self._error("invalid escape in a string", offset) from None

    def _expression(self, start: int, end: int) -> ast.expr:
        line, column = self._place(start)
        piece = b"(%b)" % self._source[start:end]
        statements = _Lowering(piece, line, column - 1).parse().body
        if len(statements) != 1 or not isinstance(statements[0], ast.Expr):
            raise self._error("invalid syntax", start)
        return statements[0].value

    def _outermost(self, index: int, stops: tuple[bytes, ...]) -> Iterator[int]:
        """The tokens from here that are outside all brackets, up to the first of `stops`."""
        while index < len(self._tokens) and self._text(index) not in stops:
            yield index
            index = self._partners.get(index, len(self._tokens)) if self._text(index) in OPENERS else index + 1

    def _starts_statement(self, index: int) -> bool:
        return not self._tokens[index].depth and (not index or self._text(index - 1) in _STATEMENT_BREAKS)

    def _text(self, index: int) -> bytes:
        return self._tokens[index].text if index < len(self._tokens) else b""

    def _graft(self, start: int, end: int, node: ast.expr) -> None:
        self._overwrite(start, end, b"[", b"]")
        self._grafts[self._place(start)] = node

    def _overwrite(self, start: int, end: int, first: bytes = b"", last: bytes = b"") -> None:
        self._masked[start:end] = first + self._source[start + len(first) : end - len(last)].translate(_BLANKS) + last

    def _place(self, offset: int) -> tuple[int, int]:
        row = bisect_right(self._line_starts, offset) - 1
        return self._origin[0] + row, offset - self._line_starts[row] + (0 if row else self._origin[1])

    def _placed(self, node: _Node, start: int, end: int) -> _Node:
        places = (*self._place(start), *self._place(end))
        for name, value in zip(("lineno", "col_offset", "end_lineno", "end_col_offset"), places, strict=True):
            setattr(node, name, value)
        return node

    def _error(self, message: str, offset: int) -> SyntaxError:
        return SyntaxError(message, ("", self._place(offset)[0], 0, ""))


def _partners(found: list[Token]) -> dict[int, int]:
    """By index: the closing bracket of each opening one, and the opening bracket around each `for`."""
    partners = {}
    open_brackets = []
    for index, token in enumerate(found):
        if token.text in OPENERS:
            open_brackets.append(index)
        elif token.text in CLOSERS and open_brackets:
            partners[open_brackets.pop()] = index
        elif token.text == b"for" and open_brackets:
            partners[index] = open_brackets[-1]
    return partners


def _move(tree: ast.AST, line: int, column: int) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.expr | ast.keyword | ast.arg) and node.end_lineno and node.end_col_offset is not None:
            node.col_offset += column if node.lineno == 1 else 0
            node.end_col_offset += column if node.end_lineno == 1 else 0
            node.lineno += line - 1
            node.end_lineno += line - 1
