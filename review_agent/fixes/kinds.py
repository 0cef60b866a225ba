"""The types that a value may have, read from its assignments, its annotations and its function's callers."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from typing import Literal

from review_agent.fixes.calls import argument
from review_agent.fixes.codebase import Code, Codebase, bindings_in, positional_parameters
from review_agent.fixes.edits import Declined
from review_agent.fixes.narrowing import is_never_none
from review_agent.python.index.project import Symbol, Variable
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import dotted, last_name

Kind = Literal["request", "digits", "ascii", "digest", "str", "bytes", "int", "float", "none", "unknown"]
"""The first five are strings: as a client sent it, two sorts of literal, hexadecimal or Base64 text, and any other."""
Kinds = frozenset[Kind]

ASCII: Kinds = frozenset({"digits", "ascii", "digest"})
STRINGS: Kinds = ASCII | {"request", "str"}
NUMBERS: Kinds = frozenset({"int", "float"})
_UNKNOWN: Kinds = frozenset({"unknown"})

_MOST_STEPS = 200
_REQUEST_PART = (
    r"(?:^|\.)(?:request|req)\.(?:args|form|values|headers|cookies|query|query_params|match_info|GET|POST|COOKIES)$"
)
_TORNADO_FIELDS = ("self.get_argument", "self.get_query_argument", "self.get_body_argument")
_ROUTES = frozenset({"route", "get", "post", "put", "patch", "delete"})
_CONVERTERS: dict[str, Kind] = {
    **dict.fromkeys(("", "str", "string", "slug", "path"), "request"),
    "int": "int",
    "float": "float",
}
_TYPES: dict[str, Kind] = {"str": "str", "bytes": "bytes", "int": "int", "float": "float"}
_BUILTINS: dict[str, Kind] = {**_TYPES, "input": "request", "len": "int"}
_FUNCTIONS: dict[str, Kind] = {
    **dict.fromkeys(("secrets.token_hex", "secrets.token_urlsafe"), "digest"),
    **dict.fromkeys(("base64.b64encode", "base64.b64decode", "base64.urlsafe_b64encode"), "bytes"),
    **dict.fromkeys(("secrets.token_bytes", "hmac.digest"), "bytes"),
    **dict.fromkeys(("json.dumps", "urllib.parse.unquote"), "str"),
}
_METHODS: dict[str, Kind] = {"hexdigest": "digest", "digest": "bytes", "isoformat": "str", "strftime": "str"}
_SAME_KIND = frozenset({"strip", "lstrip", "rstrip", "lower", "upper", "title", "removeprefix", "removesuffix"})


class Inference:
    """One question about one value."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._open: set[ast.AST] = set()
        self.sources: list[ast.expr] = []
        """Every expression that the value was seen to come from."""

    def kinds(self, code: Code) -> Kinds:
        node = code.node
        if not isinstance(node, ast.expr) or len(self.sources) > _MOST_STEPS:
            return _UNKNOWN
        if node in self._open:
            return frozenset()  # `name = name.strip()` adds nothing to what `name` may be.
        self.sources.append(node)
        self._open.add(node)
        try:
            return self._of_expression(code)
        except Declined:
            return _UNKNOWN
        finally:
            self._open.remove(node)

    def _any_of(self, code: Code, nodes: Iterable[ast.AST]) -> Kinds:
        return frozenset(kind for node in nodes for kind in self.kinds(code.at(node)))

    def _of_expression(self, code: Code) -> Kinds:
        match node := code.node:
            case ast.Constant(value=str(text)):
                return _only("digits" if re.fullmatch("[0-9]+", text) else "ascii" if text.isascii() else "str")
            case ast.Constant(value=value):
                return _only("none" if value is None else _TYPES.get(type(value).__name__, "unknown"))
            case ast.JoinedStr():
                parts = self._any_of(
                    code, (it.value if isinstance(it, ast.FormattedValue) else it for it in node.values)
                )
                return _only("digest" if "digest" in parts and parts <= ASCII else "str")
            case ast.BinOp():
                return _of_operation(node.op, self.kinds(code.at(node.left)), self.kinds(code.at(node.right)))
            case ast.BoolOp(op=ast.Or(), values=[*first, last]):
                return (self._any_of(code, first) - {"none"}) | self.kinds(code.at(last))
            case ast.IfExp():
                return self._any_of(code, (node.body, node.orelse))
            case ast.Name():
                found = self._of_name(code)
                return found - {"none"} if "none" in found and is_never_none(self._codebase, code) else found
            case ast.Attribute():
                return self._of_attribute(code, node)
            case ast.Subscript(slice=ast.Slice()):
                return frozenset("ascii" if it == "digest" else it for it in self.kinds(code.at(node.value)) - {"none"})
            case ast.Subscript():
                return self._of_item(code.at(node.value))
            case ast.Call():
                return self._of_call(code, node)
        return _UNKNOWN

    def _of_item(self, holder: Code) -> Kinds:
        if self._codebase.resolve(holder) == "os.environ":
            return _only("str")
        match self._local_bindings(holder):
            case [ast.Assign(targets=[ast.Name()], value=value)]:
                holder = holder.at(value)
        return _only("request") if re.search(_REQUEST_PART, dotted(holder.node)) else _UNKNOWN

    def _of_call(self, code: Code, call: ast.Call) -> Kinds:
        name, callee = last_name(call.func), self._codebase.resolve(code.at(call.func))
        if isinstance(callee, Function):
            return self._of_result(callee)
        if callee == "os.getenv":
            return self._or_default(code, call, _only("str"))
        if isinstance(callee, str) and callee in _FUNCTIONS:
            return _only(_FUNCTIONS[callee])
        if not isinstance(call.func, ast.Attribute):
            self._any_of(code, call.args)
            is_builtin = callee is None and not self._local_bindings(code.at(call.func))
            return _only(_BUILTINS.get(name, "unknown")) if is_builtin else _UNKNOWN
        holder = code.at(call.func.value)
        if name == "get":
            return self._or_default(code, call, self._of_item(holder))
        if dotted(call.func) in _TORNADO_FIELDS:
            return _only("request") | self._any_of(code, filter(None, [argument(call, 1, "default")]))
        if name in _SAME_KIND:
            kinds = self.kinds(holder) - {"none"}
            return frozenset({"str", "bytes"}) if "unknown" in kinds else kinds
        if name in ("encode", "decode"):
            # `jwt.encode(claims)` is no string's method.
            is_codec = callee is None and all(isinstance(it, ast.Constant) for it in call.args)
            return _only("bytes" if name == "encode" else "str") if is_codec else _UNKNOWN
        return _only(_METHODS.get(name, "unknown"))

    def _or_default(self, code: Code, call: ast.Call, present: Kinds) -> Kinds:
        if converter := argument(call, 2, "type"):
            present = _only(_TYPES.get(dotted(converter), "unknown"))
        default = argument(call, 1, "default")
        return present | (self.kinds(code.at(default)) if default else _only("none"))

    def _of_result(self, function: Function) -> Kinds:
        node, code = function.node, Code(function.module, function.node)
        if node.decorator_list or isinstance(node, ast.AsyncFunctionDef):
            return _UNKNOWN
        returned = self._any_of(code, (it.value or it for it in ast.walk(node) if isinstance(it, ast.Return)))
        if node.returns:
            return _annotated(node.returns)
        return returned if isinstance(node.body[-1], ast.Return) else _UNKNOWN

    def _local_bindings(self, code: Code) -> list[ast.AST]:
        function = self._codebase.function_of(code)
        while function and function.parent:
            function = function.parent
        is_local = function and isinstance(code.node, ast.Name) and code.node.id in function.local_names
        return bindings_in(function.node).get(dotted(code.node), []) if function and is_local else []

    def _of_name(self, code: Code) -> Kinds:
        if bindings := self._local_bindings(code):
            return frozenset(kind for binding in bindings for kind in self._of_binding(code.at(binding)))
        return self._of_symbol(self._codebase.resolve(code))

    def _of_binding(self, code: Code) -> Kinds:
        match node := code.node:
            case ast.arg():
                return self._of_parameter(code, node)
            case ast.AnnAssign():
                found = self.kinds(code.at(node.value)) if node.value else _UNKNOWN
                return _annotated(node.annotation) if "unknown" in found else found
            case ast.Assign(value=value) | ast.NamedExpr(value=value):
                is_unpacked = any(not isinstance(it, ast.Name) for it in getattr(node, "targets", ()))
                return _UNKNOWN if is_unpacked else self.kinds(code.at(value))
        return _UNKNOWN

    def _of_symbol(self, symbol: Symbol | None) -> Kinds:
        if not isinstance(symbol, Variable) or re.search(rf"\bglobal\b.*\b{symbol.name}\b", symbol.module.text):
            return _UNKNOWN
        # A library's base class may turn the attribute into something else, as `Enum` and an ORM's do.
        if symbol.owner and self._codebase.project.outside_bases(symbol.owner):
            return _UNKNOWN
        return frozenset(kind for it in symbol.statements for kind in self._of_binding(Code(symbol.module, it)))

    def _of_attribute(self, code: Code, node: ast.Attribute) -> Kinds:
        codebase, project = self._codebase, self._codebase.project
        symbol = codebase.resolve(code)
        if symbol == f"django.conf.settings.{node.attr}":
            modules = codebase.modules(codebase.paths_matching(rf"(?m)^\s*{node.attr}\b *[:=]", node.attr))
            return (
                frozenset(kind for it in modules for kind in self._of_symbol(project.lookup(it, node.attr))) or _UNKNOWN
            )
        match self._local_bindings(code.at(node.value)):
            case [ast.arg(annotation=ast.Name() | ast.Attribute() as annotation)]:
                owner = project.resolve(code.module, annotation)
                field = project.class_member(owner, node.attr) if isinstance(owner, Class) else None
                if isinstance(field, Variable) and isinstance(declared := field.statements[-1], ast.AnnAssign):
                    return _annotated(declared.annotation)
        return self._of_symbol(symbol)

    def _of_parameter(self, code: Code, parameter: ast.arg) -> Kinds:
        function, signature = self._codebase.function_of(code), self._codebase.parent(code)
        if not function or signature is not function.node.args or parameter.arg not in function.parameters:
            return _UNKNOWN
        declared = _annotated(parameter.annotation) if parameter.annotation else _UNKNOWN
        default = _default_of(function.node.args, parameter)
        # As in FastAPI's `name: str = Query(None)`.
        given = argument(default, 0, "default") if isinstance(default, ast.Call) else default
        is_stated = isinstance(given, ast.Constant) and given.value is not ...
        defaults = self.kinds(code.at(given)) if given and is_stated else frozenset()
        if (pattern := _route_of(function)) is not None:
            sent: Kinds = frozenset("request" if it == "str" else it for it in declared)
            return (_in_pattern(pattern, parameter.arg) or sent) | defaults
        try:
            passed = self._passed(function, parameter.arg, default)
        except Declined:
            passed = _UNKNOWN
        # An annotation speaks for the callers that cannot be read, and does not overrule those that can.
        return passed if "unknown" not in passed else (passed - _UNKNOWN) | declared | defaults

    def _passed(self, function: Function, name: str, default: ast.expr | None) -> Kinds:
        """What every caller in the project passes. Unknown if there is none, or the function is handed on."""
        names, references = positional_parameters(function), self._codebase.references(function)
        is_wrapped = any(dotted(it) not in ("staticmethod", "classmethod") for it in function.node.decorator_list)
        found: set[Kind] = {"unknown"} if is_wrapped or not references else set()
        for reference in references:
            call, around = self._codebase.call_of(reference), self._codebase.parent(reference)
            if isinstance(around, ast.Call) and self._codebase.resolve(reference.at(around.func)) == "django.urls.path":
                found |= _in_pattern(ast.unparse(argument(around, 0, "route") or around.func), name) or _UNKNOWN
                continue
            if (
                not call
                or any(isinstance(it, ast.Starred) for it in call.args)
                or not all(k.arg for k in call.keywords)
            ):
                return _UNKNOWN
            given = argument(call, names.index(name) if name in names else None, name)
            found |= self.kinds(reference.at(given) if given else Code(function.module, default or function.node))
        return frozenset(found)


def _only(kind: Kind) -> Kinds:
    return frozenset({kind})


def _of_operation(operator: ast.operator, left: Kinds, right: Kinds) -> Kinds:
    both = (left | right) - {"none"}
    if both == {"int"} and isinstance(operator, ast.Add | ast.Sub | ast.Mult | ast.FloorDiv | ast.Mod):
        return _only("int")
    if isinstance(operator, ast.Add) and (both == {"bytes"} or ("digest" in both and both <= ASCII)):
        return _only("bytes" if both == {"bytes"} else "digest")
    if isinstance(operator, ast.Add | ast.Mod) and left and left <= STRINGS:
        return _only("str")
    return _UNKNOWN


def _annotated(annotation: ast.expr) -> Kinds:
    if isinstance(annotation, ast.Subscript) and last_name(annotation.value) == "Annotated":
        annotation = getattr(annotation.slice, "elts", [annotation.slice])[0]
    words = set(re.findall(r"\w+", ast.unparse(annotation))) - {"typing", "Union"}
    return frozenset("none" if it in ("None", "Optional") else _TYPES.get(it, "unknown") for it in words)


def _default_of(signature: ast.arguments, parameter: ast.arg) -> ast.expr | None:
    positional = zip(reversed([*signature.posonlyargs, *signature.args]), reversed(signature.defaults), strict=False)
    return dict([*positional, *zip(signature.kwonlyargs, signature.kw_defaults, strict=True)]).get(parameter)


def _in_pattern(pattern: str, name: str) -> Kinds:
    """What a URL's pattern, such as `/orders/<int:id>`, gives a parameter. Nothing if it does not name it."""
    field = re.search(rf"<(?:(\w+):)?{name}>", pattern)
    return _only(_CONVERTERS.get(field[1] or "", "unknown")) if field else frozenset()


def _route_of(function: Function) -> str | None:
    for decorator in function.node.decorator_list:
        match decorator:
            case ast.Call(func=ast.Attribute(attr=verb), args=[ast.Constant(value=str(path)), *_]) if verb in _ROUTES:
                return path if path[:1] in ("", "/") else None
    return None
