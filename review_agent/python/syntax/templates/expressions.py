"""Parse what stands inside a tag. Django's expressions are, but for `filter:argument`, a part of Jinja's."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Callable
from typing import TypeVar

from review_agent.python.syntax.templates.nodes import Filter, Invocation, Lookup, Variable
from review_agent.python.syntax.templates.tokens import Dialect, TemplateError

Node = TypeVar("Node", bound=ast.expr | ast.stmt | ast.keyword)
Arguments = tuple[list[ast.expr], list[ast.keyword]]

_WORD = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|(?<!\.)\d++\.\d++|\w++|[=!<>]=|\*\*|//|\S""", re.DOTALL)
_CONSTANTS = {"True": True, "False": False, "None": None}
_JINJA_CONSTANTS = _CONSTANTS | {"true": True, "false": False, "none": None}
_COMPARISONS = {"==": ast.Eq, "!=": ast.NotEq, "<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "in": ast.In}
_SUMS = {"+": ast.Add, "-": ast.Sub}
_PRODUCTS = {"*": ast.Mult, "/": ast.FloorDiv, "//": ast.FloorDiv, "%": ast.Mod, "**": ast.Pow}
"""`/` only ever divides here. In Python it may join paths."""
_AFTER_A_TEST = frozenset({"and", "or", "else", "if", "is", "in", "not", "recursive"})


class Source:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self.text = text
        self.dialect = dialect
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def placed(self, node: Node, start: int, end: int) -> Node:
        node.lineno, node.end_lineno = first, last = [bisect_right(self._line_starts, it) for it in (start, end)]
        node.col_offset, node.end_col_offset = start - self._line_starts[first - 1], end - self._line_starts[last - 1]
        return node


class Words:
    """The words of one tag, read from left to right."""

    def __init__(self, source: Source, start: int, end: int) -> None:
        self._source = source
        self._is_jinja = source.dialect == "jinja"
        self._words = list(_WORD.finditer(source.text, start, end))
        self._at = 0
        self._end = end

    def peek(self, ahead: int = 0) -> str:
        return self._words[self._at + ahead][0] if self._at + ahead < len(self._words) else ""

    def take(self, *words: str) -> bool:
        """Move past these words, if they come next."""
        is_there = all(self.peek(ahead) == word for ahead, word in enumerate(words))
        self._at += len(words) * is_there
        return is_there

    def expect(self, word: str) -> None:
        if self.peek() != word:
            raise self._unexpected()
        self._at += bool(word)

    def name(self) -> str:
        if not (name := self.peek()).replace("_", "a").isalnum():
            raise self._unexpected()
        self._at += 1
        return name

    def _unexpected(self) -> TemplateError:
        return TemplateError(f"unexpected `{self.peek()[:20]}`" if self.peek() else "a tag ends too soon", self._start)

    @property
    def _start(self) -> int:
        return self._words[self._at].start() if self.peek() else self._end

    def _since(self, start: int, node: Node) -> Node:
        return self._source.placed(node, start, max(start, self._words[self._at - 1].end()))

    def target(self) -> ast.expr:
        """What `for` or `set` assigns to."""
        start = self._start
        parts: list[ast.expr] = []
        while not parts or (self.take(",") and self.peek() != "in"):
            if self.take("("):
                parts.append(self.target())
                self.expect(")")
                continue
            parts.append(self._since(self._start, ast.Name(self.name(), ast.Store())))
            if self.take("."):
                holder = ast.copy_location(Variable(getattr(parts.pop(), "id", ""), ast.Load()), self._nothing(start))
                parts.append(self._since(start, ast.Attribute(holder, self.name(), ast.Store())))
        return parts[0] if len(parts) == 1 else self._since(start, ast.Tuple(parts, ast.Store()))

    def _nothing(self, start: int) -> ast.expr:
        return self._since(start, ast.Constant(None))

    def expressions(self) -> ast.expr:
        """One, or a tuple without brackets."""
        start, parts = self._start, [self.expression()]
        if self.peek() != ",":
            return parts[0]
        while self.take(",") and self.peek() not in ("", ")"):
            parts.append(self.expression())
        return self._since(start, ast.Tuple(parts, ast.Load()))

    def expression(self) -> ast.expr:
        start, node = self._start, self.condition()
        while self._is_jinja and self.take("if"):
            test = self.condition()
            otherwise = self.expression() if self.take("else") else self._nothing(start)
            node = self._since(start, ast.IfExp(test, node, otherwise))
        return node

    def condition(self) -> ast.expr:
        return self._joined("or", ast.Or(), lambda: self._joined("and", ast.And(), self._negation))

    def _joined(self, word: str, operator: ast.boolop, operand: Callable[[], ast.expr]) -> ast.expr:
        start, parts = self._start, [operand()]
        while self.take(word):
            parts.append(operand())
        return parts[0] if len(parts) == 1 else self._since(start, ast.BoolOp(operator, parts))

    def _negation(self) -> ast.expr:
        start = self._start
        if self.take("not"):
            return self._since(start, ast.UnaryOp(ast.Not(), self._negation()))
        node = self._sum()
        while operator := self._comparison():
            node = self._since(start, ast.Compare(node, [operator], [self._sum()]))
        return node

    def _comparison(self) -> ast.cmpop | None:
        if kind := _COMPARISONS.get(self.peek()):
            self._at += 1
            return kind()
        if self.take("not", "in"):
            return ast.NotIn()
        return ast.IsNot() if self.take("is", "not") else ast.Is() if self.take("is") else None

    def _sum(self) -> ast.expr:
        return self._arithmetic(_SUMS, self._concatenation) if self._is_jinja else self.filtered()

    def _concatenation(self) -> ast.expr:
        start = self._start
        parts: list[ast.expr] = []
        while not parts or self.take("~"):
            parts.append(self._arithmetic(_PRODUCTS, self.filtered))
        texts: list[ast.expr] = [ast.copy_location(ast.FormattedValue(part, -1, None), part) for part in parts[1:]]
        if not texts:
            return parts[0]
        return self._since(start, ast.JoinedStr([self._since(start, ast.FormattedValue(parts[0], -1, None)), *texts]))

    def _arithmetic(self, operators: dict[str, type[ast.operator]], operand: Callable[[], ast.expr]) -> ast.expr:
        start, node = self._start, operand()
        while kind := operators.get(self.peek()):
            self._at += 1
            node = self._since(start, ast.BinOp(node, kind(), operand()))
        return node

    def filtered(self) -> ast.expr:
        start, node = self._start, self._operand()
        while True:
            if self.take("|"):
                node = self._filter(start, node)
            elif self._is_jinja and self.take("is"):
                node = self._test(start, node)
            else:
                return node

    def _filter(self, start: int, subject: ast.expr) -> ast.expr:
        name = self.name()
        while self._is_jinja and self.take("."):
            name = self.name()
        func = self._since(start, ast.Name(name, ast.Load()))
        arguments, keywords = self.arguments() if self._is_jinja and self.take("(") else ([], [])
        if not self._is_jinja and self.take(":"):
            arguments = [self._operand()]
        return self._since(start, Filter(func, [subject, *arguments], keywords))

    def _test(self, start: int, subject: ast.expr) -> ast.expr:
        """`x is not divisibleby 3` becomes `not x|is_divisibleby(3)`."""
        is_negated, func = self.take("not"), self._since(start, ast.Name(f"is_{self.name()}", ast.Load()))
        arguments, keywords = self.arguments() if self.take("(") else ([], [])
        following = self.peek()
        if (
            not arguments
            and following not in _AFTER_A_TEST
            and (following[:1].isalnum() or following[:1] in [*"\"'[{"])
        ):
            arguments = [self._operand()]
        test = self._since(start, Filter(func, [subject, *arguments], keywords))
        return self._since(start, ast.UnaryOp(ast.Not(), test)) if is_negated else test

    def _operand(self) -> ast.expr:
        start = self._start
        if self.take("-") or self.take("+"):
            return self._since(start, ast.UnaryOp(ast.USub(), self._operand()))
        node = self._since(start, self._atom())
        while True:
            if self.take("."):
                while not self._is_jinja and self.take("."):
                    pass  # Django looks up an empty name, and finds nothing.
                node = self._since(start, Lookup(node, self.name(), ast.Load()))
            elif (self._is_jinja or getattr(node, "id", "") == "_") and self.take("("):
                node = self._since(start, Invocation(node, *self.arguments()))
            elif self._is_jinja and self.take("["):
                node = self._since(start, ast.Subscript(node, self._index(), ast.Load()))
            else:
                return node

    def _atom(self) -> ast.expr:
        word = self.peek()
        if len(word) > 1 and word[0] in "\"'":
            self._at += 1
            while self._is_jinja and len(self.peek()) > 1 and self.peek()[0] in "\"'":
                word, self._at = word[:-1] + self.peek()[1:], self._at + 1
            return ast.Constant(word[1:-1])
        if word.isascii() and word.replace(".", "").isdigit() and len(word) < 20:
            self._at += 1
            return ast.Constant(float(word) if "." in word else int(word))
        if self._is_jinja and self.take("("):
            inside = ast.Tuple([], ast.Load()) if self.peek() == ")" else self.expressions()
            self.expect(")")
            return inside
        if self._is_jinja and self.take("["):
            return ast.List(self._listed("]", self.expression), ast.Load())
        if self._is_jinja and self.take("{"):
            parts = self._listed("}", self.expression, ":")
            return ast.Dict([key for key, _ in zip(parts[::2], parts[1::2], strict=False)], parts[1::2])
        constants = _JINJA_CONSTANTS if self._is_jinja else _CONSTANTS
        return ast.Constant(constants[name]) if (name := self.name()) in constants else Variable(name, ast.Load())

    def _listed(self, closing: str, item: Callable[[], Node], separator: str = ",") -> list[Node]:
        found = []
        while not self.take(closing):
            found.append(item())
            if self.peek() != closing and not self.take(separator):
                self.expect(",")
        return found

    def _index(self) -> ast.expr:
        start, bounds = self._start, list[ast.expr | None]()
        while not bounds or self.take(":"):
            bounds.append(None if self.peek() in (":", "]") else self.expressions())
        self.expect("]")
        return (
            bounds[0] if len(bounds) == 1 and bounds[0] else self._since(start, ast.Slice(*[*bounds, None, None][:3]))
        )

    def arguments(self) -> Arguments:
        """After the opening bracket."""
        return _sorted(self._listed(")", self._argument))

    def spaced_arguments(self, *until: str) -> Arguments:
        """Those of a tag: `book.pk size="small"`."""
        found = []
        while self.peek() and (self.peek() not in until or self.peek(1) == "="):
            found.append(self._argument())
            self.take(",")
        return _sorted(found)

    def _argument(self) -> ast.expr | ast.keyword:
        start, value = self._start, self.expression if self._is_jinja else self.filtered
        if self.take("*"):
            return self._since(start, ast.Starred(value(), ast.Load()))
        if self.take("**"):
            return self._since(start, ast.keyword(None, value()))
        if self.peek(1) != "=":
            return value()
        name = self.name()
        self.expect("=")
        return self._since(start, ast.keyword(name, value()))


def _sorted(found: list[ast.expr | ast.keyword]) -> Arguments:
    return [it for it in found if isinstance(it, ast.expr)], [it for it in found if isinstance(it, ast.keyword)]
