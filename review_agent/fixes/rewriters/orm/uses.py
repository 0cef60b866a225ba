"""Follow a query to everything that uses it, and show that nothing is written while its rows are in use."""

from __future__ import annotations

import ast

from review_agent.fixes.codebase import Code, Codebase, bindings_in, positional_parameters
from review_agent.fixes.edits import Declined
from review_agent.fixes.effects import ReadOnly, root_name
from review_agent.python.index.project import Symbol
from review_agent.python.syntax.module import Class, Function, FunctionNode
from review_agent.python.syntax.scope import dotted, last_name

Loop = ast.For | ast.AsyncFor | ast.comprehension

KEEP_THE_ROWS = frozenset(
    {"all", "filter", "exclude", "order_by", "reverse", "select_related", "prefetch_related", "annotate", "distinct"}
    | {"using", "iterator", "where", "filter_by", "join", "outerjoin", "limit", "offset", "options", "scalars"}
    | {"unique", "fetchall", "page", "get_page"}
)
_PASS_THE_ROWS = frozenset(
    {"list", "tuple", "sorted", "reversed", "enumerate", "zip", "Paginator", "filter_queryset", "paginate_queryset"}
    | {"execute", "exec", "scalars"}
)
_GIVE_NO_ROWS = frozenset({"count", "exists", "len", "bool"})
_CONSUMERS = _GIVE_NO_ROWS | {
    "list",
    "tuple",
    "set",
    "dict",
    "sorted",
    "sum",
    "min",
    "max",
    "any",
    "all",
    "join",
    "extend",
}
_SHOW_THE_ROWS = ("django.shortcuts.render", "django.template.loader.render_to_string", "flask.render_template")
_VIEWS = ("rest_framework.", "django.views.")
_ESCAPES = "the query is also used where it cannot be followed"


class Uses:
    def __init__(self, codebase: Codebase, effects: ReadOnly, query: Code, is_django: bool) -> None:
        """Raises `Declined`."""
        self._codebase, self._effects = codebase, effects
        self._is_django = is_django
        self._followed: set[ast.AST] = set()
        self._variables: list[tuple[ast.AST, str]] = []
        self.clauses: list[ast.Call] = []
        """The methods that are called on the query later."""
        self.loops: list[Code] = []
        self._start(query)

    def _start(self, code: Code) -> None:
        """The rows enter a function here. All that runs from here to their last use must only read."""
        if code.node in self._followed:
            return
        first = self._statement(code)
        last = self._follow(code)
        function = self._codebase.function_of(code)
        block = function.node.body if function else code.module.tree.body
        if not any(isinstance(it, ast.ClassDef) and first in it.body for it in self._codebase.ancestors(code)):
            self._check_lines(code, block, first.lineno, last)

    def _check_lines(self, code: Code, block: list[ast.stmt], first: int, last: int) -> None:
        for statement in block:
            if first <= statement.lineno <= last:
                self._effects.check(code.at(statement), self._followed)
            elif statement.lineno < first <= (statement.end_lineno or 0):
                for part in ast.iter_child_nodes(statement):
                    self._check_lines(code, [part] if isinstance(part, ast.stmt) else _body(part), first, last)

    def _statement(self, code: Code) -> ast.stmt:
        return next(it for it in self._codebase.ancestors(code) if isinstance(it, ast.stmt))

    def _follow(self, code: Code) -> int:
        """The last line of this function on which the rows are in use."""
        node, parent = code.node, self._codebase.parent(code)
        here = self._statement(code).end_lineno or 0
        if node in self._followed:
            return here
        self._followed.add(node)
        match parent:
            case ast.For() | ast.AsyncFor() | ast.comprehension() if node is parent.iter:
                return self._loop(code.at(parent), parent)
            case ast.Await() | ast.Subscript(slice=ast.Slice()) | ast.Attribute(attr="object_list") | ast.Dict():
                return self._follow(code.at(parent))
            case ast.Attribute() if call := self._codebase.call_of(code.at(parent)):
                self.clauses.append(call)
                if parent.attr not in KEEP_THE_ROWS | _GIVE_NO_ROWS:
                    raise Declined("the query has a clause that does not go with an eager load")
                return self._follow(code.at(call)) if parent.attr in KEEP_THE_ROWS else here
            case ast.Call() | ast.keyword():
                return max(here, self._argument(code, parent))
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                return max(here, self._variable(code.at(parent), name))
            case ast.Return() if function := self._codebase.function_of(code):
                self._returned_by(function)
                return here
            case ast.If() | ast.UnaryOp(op=ast.Not()):
                return getattr(node, "lineno", here)
        raise Declined(_ESCAPES)

    def _loop(self, code: Code, loop: Loop) -> int:
        self.loops.append(code)
        whole = self._codebase.parent(code) if isinstance(loop, ast.comprehension) else loop
        if isinstance(whole, ast.GeneratorExp) and not self._is_consumed(code.at(whole)):
            raise Declined("the rows are read lazily, and the reader may write between them")
        names = {it.id for it in ast.walk(loop.target) if isinstance(it, ast.Name)}
        parts = list(ast.walk(whole))
        users = [self._codebase.parent(code.at(it)) for it in parts if dotted(it) in names and _is_read(it)]
        if self._is_django:
            # `row.label = ...` stays in memory. SQLAlchemy would flush it.
            self._followed.update(
                it
                for it in users
                if isinstance(it, ast.Attribute) and not it.attr.endswith(("id", "pk")) and not _is_read(it)
            )
        # A whole row, or its `row.items.all()`, may be kept, and so be in use until the function ends.
        lazy = (it for it in parts if isinstance(it, ast.Call) and last_name(it) == "all" and root_name(it) in names)
        if not all(isinstance(it, ast.Attribute) for it in users) or not all(
            self._is_consumed(code.at(it)) for it in lazy
        ):
            function = self._codebase.function_of(code)
            return function.last_line if function else len(code.module.lines)
        return self._statement(code.at(loop.iter)).end_lineno or 0

    def _is_consumed(self, code: Code) -> bool:
        """Whether something lazy is run where it stands."""
        parent = self._codebase.parent(code)
        return isinstance(parent, Loop) or (
            isinstance(parent, ast.Call | ast.Attribute) and last_name(parent) in _CONSUMERS
        )

    def is_sole_source(self) -> bool:
        """Whether the variables that hold the query never hold anything else."""
        bindings = (it for scope, name in self._variables for it in bindings_in(scope)[name])
        return all(getattr(it, "value", None) in self._followed for it in bindings)

    def _argument(self, code: Code, parent: ast.Call | ast.keyword) -> int:
        call = parent if isinstance(parent, ast.Call) else self._codebase.parent(code.at(parent))
        if not isinstance(call, ast.Call):
            raise Declined(_ESCAPES)
        callee, name = self._codebase.resolve(code.at(call.func)), last_name(call.func)
        if isinstance(callee, Function):
            by_position: dict[ast.AST, str] = dict(zip(call.args, positional_parameters(callee), strict=False))
            given = parent.arg if isinstance(parent, ast.keyword) else by_position.get(code.node)
            if given is None or given not in callee.parameters:
                raise Declined(_ESCAPES)
            self._variable(Code(callee.module, callee.node.body[0]), given)
            self._effects.enter(callee)
            # It may hand the rows back.
            function = self._codebase.function_of(code)
            return function.last_line if function else len(code.module.lines)
        if name in _PASS_THE_ROWS:
            return self._follow(code.at(call))
        if name in _GIVE_NO_ROWS or callee in _SHOW_THE_ROWS or self._is_serializer(callee) or name == "get_serializer":
            self._followed.add(call)
            return 0
        raise Declined(_ESCAPES)

    def _is_serializer(self, callee: Symbol | None) -> bool:
        bases = self._codebase.project.outside_bases(callee) if isinstance(callee, Class) else []
        return any(it.startswith("rest_framework.serializers.") for it in bases)

    def _variable(self, binding: Code, name: str) -> int:
        scope = next(
            it for it in self._codebase.ancestors(binding) if isinstance(it, FunctionNode | ast.ClassDef | ast.Module)
        )
        owner = binding.module.definitions.get(scope)
        if isinstance(owner, Class):
            self._member_of_view(owner, name)
            return 0
        if owner is None and set(self._codebase.paths_naming(name)) - {binding.module.path}:
            raise Declined(_ESCAPES)
        self._variables.append((scope, name))
        last = 0
        for use in ast.walk(scope):
            if isinstance(use, ast.Name) and use.id == name and _is_read(use):
                if self._codebase.function_of(binding.at(use)) is not owner:
                    raise Declined(_ESCAPES)
                last = max(last, self._follow(binding.at(use)))
        return last

    def _returned_by(self, function: Function) -> None:
        if function.owner and function.name == "get_queryset":
            self._member_of_view(function.owner, function.name)
            return
        for reference in self._codebase.references(function):
            call = self._codebase.call_of(reference)
            if call is None or any("cache" in ast.unparse(it) for it in function.node.decorator_list):
                raise Declined(_ESCAPES)
            self._start(reference.at(call))

    def _member_of_view(self, view: Class, name: str) -> None:
        """A generic view only lists its `queryset`, or takes one row. The project's own methods may do more."""
        codebase, project = self._codebase, self._codebase.project
        if name not in ("queryset", "get_queryset") or not any(
            it.startswith(_VIEWS) for it in project.outside_bases(view)
        ):
            raise Declined(_ESCAPES)
        family = dict.fromkeys(base for it in (view, *project.index.subclasses(view)) for base in project.ancestors(it))
        for class_ in (it for it in family if isinstance(it, Class)):
            for node in ast.walk(class_.node):
                if isinstance(node, ast.Attribute) and node.attr in ("queryset", "get_queryset") and _is_read(node):
                    use = Code(class_.module, node)
                    if dotted(node.value) in ("self", ""):
                        self._start(use.at(codebase.call_of(use) or node))


def _body(clause: ast.AST) -> list[ast.stmt]:
    return clause.body if isinstance(clause, ast.ExceptHandler | ast.match_case) else []


def _is_read(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)
