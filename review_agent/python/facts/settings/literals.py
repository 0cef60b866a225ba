"""Work out a setting's expression as plain data, for an empty environment."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from enum import Enum
from typing import Any

from review_agent.python.syntax.scope import last_name


class _Unknown(Enum):
    VALUE = "unknown"


UNKNOWN_VALUE = _Unknown.VALUE
"""It also stands for each part of a list or a dictionary that cannot be worked out."""

_LONGEST = 10_000
_TRUE_WORDS = ("true", "1", "yes", "on", "y", "t")
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.In: lambda part, whole: part in whole,
    ast.NotIn: lambda part, whole: part not in whole,
}
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "bool": bool,
    "int": int,
    "str": lambda value: value if isinstance(value, str) else UNKNOWN_VALUE,
    "list": list,
    "tuple": list,
    "strtobool": lambda text: text.lower() in _TRUE_WORDS,
}
_TEXT_METHODS = ("lower", "upper", "casefold", "strip")


class Literals:
    """Tuples and sets come out as lists."""

    def __init__(self, look_up: Callable[[ast.expr], tuple[Any, bool]]) -> None:
        """`look_up` gives a name's value, and whether that is only a default."""
        self._look_up = look_up
        self.is_default = False
        """Whether anything read so far depends on the environment."""

    def of(self, node: ast.expr) -> Any:
        try:
            return self._of(node)
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
            return UNKNOWN_VALUE

    def _known(self, node: ast.expr) -> Any:
        value = self._of(node)
        if value is UNKNOWN_VALUE:
            raise ValueError
        return value

    def _of(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name() | ast.Attribute():
                value, is_default = self._look_up(node)
                self.is_default |= is_default
                return value
            case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
                return [item for element in elements for item in self._items(element)][:_LONGEST]
            case ast.Dict(keys, values):
                return self._dictionary(keys, values)
            case ast.UnaryOp(ast.Not(), operand):
                return not self._known(operand)
            case ast.BinOp(left, ast.Add() | ast.BitOr() as sign, right):
                return _joined(self.of(left), sign, self.of(right))
            case ast.BoolOp(sign, [*others, last]):
                decisive = (it for it in map(self._known, others) if bool(it) is isinstance(sign, ast.Or))
                return next(iter([*decisive][:1] or [self._of(last)]))
            case ast.Compare(left, [sign], [right]):
                return _COMPARISONS[type(sign)](self._known(left), self._known(right))
            case ast.IfExp(test, body, orelse):
                return self._of(body if self._known(test) else orelse)
            case ast.Subscript(whole, key):
                return self._known(whole)[self._known(key)]
            case ast.Call():
                return self._call(node)
        return UNKNOWN_VALUE

    def _items(self, node: ast.expr) -> list[Any]:
        if not isinstance(node, ast.Starred):
            return [self.of(node)]
        return value if isinstance(value := self.of(node.value), list) else [UNKNOWN_VALUE]

    def _dictionary(self, keys: list[ast.expr | None], values: list[ast.expr]) -> dict[Any, Any]:
        found: dict[Any, Any] = {}
        for key, node in zip(keys, values, strict=True):
            value = self.of(node)
            found |= {self.of(key): value} if key else value if isinstance(value, dict) else {UNKNOWN_VALUE: value}
        return found

    def _call(self, call: ast.Call) -> Any:
        name = last_name(call)
        if isinstance(call.func, ast.Attribute) and name in _TEXT_METHODS and not call.args:
            return getattr(self._known(call.func.value), name)()
        variable = next((it for it in call.args[:2] if _names_a_variable(it)), None)
        if variable is not None:
            return self._default(call, call.args[call.args.index(variable) + 1 :])
        if name == "dict" and not call.args:
            return {keyword.arg or UNKNOWN_VALUE: self.of(keyword.value) for keyword in call.keywords}
        return _CONVERSIONS[name](self._known(call.args[0]))

    def _default(self, call: ast.Call, rest: list[ast.expr]) -> Any:
        """Of a call such as `os.getenv("DEBUG", "0")`, `env.bool("DEBUG", True)` or `config("DEBUG", default=1)`."""
        self.is_default = True
        options = {keyword.arg: keyword.value for keyword in call.keywords}
        given = options.get("default") or next(iter(rest), None)
        if given is None:
            return None if last_name(call) in ("get", "getenv") else UNKNOWN_VALUE
        value = self._of(given)
        is_flag = "bool" in last_name(options.get("cast", call)).lower()
        return value.lower() in _TRUE_WORDS if is_flag and isinstance(value, str) else value


def _names_a_variable(node: ast.expr) -> bool:
    text = node.value if isinstance(node, ast.Constant) else None
    return isinstance(text, str) and text.isupper() and text.isidentifier()


def _joined(left: Any, sign: ast.operator, right: Any) -> Any:
    if isinstance(left, list) or isinstance(right, list):
        return [item for side in (left, right) for item in (side if isinstance(side, list) else [side])][:_LONGEST]
    if isinstance(sign, ast.BitOr):
        return left | right
    return (left + right)[:_LONGEST] if isinstance(left, str) else left + right
