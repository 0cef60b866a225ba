"""Show that a stretch of code writes nothing to the database, through every call that it makes."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Collection

from review_agent.fixes.codebase import Code, Codebase, bindings_in
from review_agent.fixes.edits import Declined
from review_agent.python.syntax.module import Class, Function, Module
from review_agent.python.syntax.scope import dotted, last_name

MUTATORS = frozenset(
    {"add", "append", "extend", "insert", "update", "remove", "discard", "clear", "pop", "setdefault", "sort"}
    | {"save", "delete", "set", "create", "commit"}
)
_CONTAINERS = frozenset({"list", "dict", "set", "defaultdict", "Counter", "OrderedDict", "deque"})
_QUERYING = frozenset(
    {"all", "filter", "exclude", "get", "first", "last", "count", "exists", "order_by", "values", "values_list"}
    | {"select_related", "prefetch_related", "annotate", "aggregate", "distinct", "query", "filter_by", "where"}
    | {"options", "limit", "offset", "one", "one_or_none", "unique", "fetchall", "desc", "asc", "in_"}
)
_OUTPUT = frozenset({"debug", "info", "warning", "error", "exception", "write", "writerow", "writerows"})
_CONVERTING = frozenset({"model_validate", "model_dump", "from_orm", "_asdict", "copy"})
_OF_VALUES = frozenset({"items", "keys", "isoformat", "strftime", "date", "total_seconds", "quantize", *dir(str)})
_READING_METHODS = (
    _QUERYING | _OUTPUT | _CONVERTING | _OF_VALUES | {"get_full_name", "get_username", "page", "get_page"}
)
_READING_LIBRARIES = (
    *("django.utils.", "django.urls.", "django.http.", "django.db.models.", "django.core.paginator."),
    *("django.shortcuts.", "django.template.loader.", "rest_framework.response."),
    *(
        "flask.jsonify",
        "flask.url_for",
        "flask.render_template",
        "sqlalchemy.select",
        "sqlalchemy.orm.",
        "sqlalchemy.func.",
    ),
)
_ACTING_MODULES = frozenset(
    {"sqlite3", "subprocess", "threading", "multiprocessing", "concurrent", "asyncio", "urllib"}
)
_ACTING_BUILTINS = frozenset({"setattr", "delattr", "exec", "eval", "next", "map", "filter"})
_MOST_FUNCTIONS = 30
_MAY_WRITE = "the rows may be written to while they are in use, and what was loaded early would be stale"


class ReadOnly:
    def __init__(self, codebase: Codebase, models: Collection[Module]) -> None:
        """A property in one of the `models` modules counts as a call."""
        self._codebase = codebase
        self._properties = [it for module in models for it in module.functions if _is_property(it)]
        self._entered: set[Function] = set()
        self.seen: list[Code] = []
        """Every attribute that the code reads."""

    def check(self, code: Code, known: Collection[ast.AST] = ()) -> None:
        """`known` are calls and assignments that do no harm. Raises `Declined`."""
        for node in ast.walk(code.node):
            match node:
                case ast.Yield() | ast.YieldFrom():
                    raise Declined("the loop yields, and its caller may write between rows")
                case ast.Attribute(ctx=ast.Load()):
                    self.seen.append(code.at(node))
                    self.enter(*(it for it in self._properties if it.name == node.attr))
                case ast.Attribute() if dotted(node.value) != "self" and node not in known:
                    raise Declined(_MAY_WRITE)
                case ast.Call() if node not in known and not self._only_reads(code.at(node), node):
                    raise Declined(_MAY_WRITE)

    def enter(self, *functions: Function) -> None:
        for function in functions:
            if function not in self._entered:
                self._entered.add(function)
                if len(self._entered) > _MOST_FUNCTIONS:
                    raise Declined("the loop calls too much to be sure that it only reads")
                for statement in function.node.body:
                    self.check(Code(function.module, statement))

    def _only_reads(self, code: Code, call: ast.Call) -> bool:
        codebase, name = self._codebase, last_name(call.func)
        callee = codebase.resolve(code.at(call.func))
        if isinstance(callee, Class):
            hooks = (codebase.project.class_member(callee, it) for it in ("__init__", "__post_init__"))
            self.enter(*(it for it in hooks if isinstance(it, Function)))
            return True
        if isinstance(callee, Function):
            self.enter(callee)
            return True
        if isinstance(callee, str) and name not in MUTATORS:
            package = callee.partition(".")[0]
            if callee.startswith(_READING_LIBRARIES) or package in sys.stdlib_module_names - _ACTING_MODULES:
                return True
        function = codebase.function_of(code)
        if not isinstance(call.func, ast.Attribute):
            is_builtin = callee is None and hasattr(builtins, name) and not (function and name in function.local_names)
            return is_builtin and name not in _ACTING_BUILTINS
        return self._method_only_reads(call, call.func, function.node if function else code.module.tree)

    def _method_only_reads(self, call: ast.Call, method: ast.Attribute, scope: ast.AST) -> bool:
        name, holder = method.attr, method.value
        if name in MUTATORS:
            # `orders[0].tags.add(tag)` goes through a row, although `orders` is a list.
            is_direct = not any(isinstance(it, ast.Attribute) and it.attr != "setdefault" for it in _chain(holder))
            return is_direct and is_fresh_container(scope, root_name(holder))
        if name in ("execute", "scalars", "scalar"):
            return not call.args or root_name(call.args[0]) == "select"
        if name in _READING_METHODS or name == "__init__" or (name.startswith("get_") and name.endswith("_display")):
            return True
        if name.removeprefix("a") in ("get_or_create", "update_or_create", "bulk_create", "bulk_update"):
            return False
        candidates = self._codebase.functions_named(name)
        self.enter(*candidates)
        return bool(candidates)


def _is_property(function: Function) -> bool:
    return any(last_name(it).endswith("property") for it in function.node.decorator_list)


def _chain(node: ast.AST) -> list[ast.AST]:
    """`a.b[0].c()` and each expression that it extends, down to `a`."""
    if isinstance(node, ast.Call):
        return [node, *_chain(node.func)]
    return [node, *_chain(node.value)] if isinstance(node, ast.Attribute | ast.Subscript | ast.Await) else [node]


def root_name(node: ast.AST) -> str:
    return dotted(_chain(node)[-1])


def is_fresh_container(scope: ast.AST, name: str) -> bool:
    """Whether a variable only ever holds a list, set or dict that the function made itself."""
    if any(isinstance(it, ast.Global | ast.Nonlocal) and name in it.names for it in ast.walk(scope)):
        return False
    values = [
        it.value if isinstance(it, ast.Assign | ast.AnnAssign) else None for it in bindings_in(scope).get(name, ())
    ]
    return bool(values) and all(
        isinstance(it, ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp)
        or (isinstance(it, ast.Call) and last_name(it) in _CONTAINERS)
        for it in values
    )
