"""Read set-up code without running it: follow a name to what it was given, and fold strings and lists."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from posixpath import join
from typing import NamedTuple

from review_agent.python.index.project import Package, Project
from review_agent.python.syntax.module import Class, Function, Module, statements
from review_agent.python.syntax.scope import Import, dotted, last_name

UNREAD = "…"
"""Stands in a pattern for text that is only known when the program runs."""
_DEEPEST = 24
_MOST_STEPS = 20_000
"""For one question. A few lines such as `b = a + a` could otherwise take for ever."""
_MOST_ELEMENTS = 2000
_LONGEST_TEXT = 2000
_FIELD = re.compile(r"\{\{|\}\}|\{(\w{0,40})\}")
_PERCENT = re.compile(r"%%|%(?:\((\w{1,40})\))?[sd]")
_KEEP_TEXT = frozenset({"compile", "str", "gettext_lazy", "gettext", "escape"})
_KEEP_ELEMENTS = frozenset({"list", "tuple", "sorted", "reversed"})

Loop = ast.For | ast.comprehension


class Term(NamedTuple):
    """An expression, with what is needed to say what its names mean."""

    module: Module
    node: ast.expr
    inside: Function | None = None
    bound: tuple[tuple[Function | None, str, Term], ...] = ()
    """What parameters and loop variables hold, each with the function that it belongs to."""
    calls: tuple[ast.expr, ...] = ()
    """The calls that were followed to get here, innermost first."""

    def at(self, node: ast.expr) -> Term:
        return Term(self.module, node, self.inside, self.bound, self.calls)

    def binding(self, target: ast.expr, value: Term, reader: Reader) -> Term:
        if isinstance(target, ast.Name):
            return self._replace(bound=(*self.bound, (self.inside, target.id, value)))
        term = self
        for part, element in zip(getattr(target, "elts", ()), reader.elements(value), strict=False):
            term = term.binding(part, element, reader)
        return term


class _Variable(NamedTuple):
    home: Term
    name: str
    block: ast.AST
    assignments: Sequence[ast.stmt]
    """Those that come before the use."""


Meaning = Term | Function | Class | Package | str | None
"""A string is the qualified name of something outside the project, or in a file that the reader may not open."""


class Reader:
    def __init__(self, project: Project, may_open: Callable[[str], bool] = lambda path: True) -> None:
        self.project = project
        self._may_open = may_open
        self._depth = 0
        self._steps = 0
        self._sought: set[tuple[Package, str]] = set()

    def resolve(self, term: Term) -> Meaning:
        """What a name or attribute stands for. Any other expression stands for itself."""
        found = self._step(term)
        for _ in range(_DEEPEST):
            if isinstance(found, _Variable):
                given = [value for it in found.assignments if (value := _assigned(it, found.name))]
                found = self._step(found.home.at(given[-1])) if given else None
            else:
                return found
        return None

    def _is_spent(self) -> bool:
        self._steps = self._steps + 1 if self._depth else 0
        return self._depth > _DEEPEST or self._steps > _MOST_STEPS

    def _step(self, term: Term) -> Meaning | _Variable:
        if self._is_spent():
            return None
        self._depth += 1
        try:
            if isinstance(term.node, ast.Name):
                return self._name(term, term.node.id)
            if isinstance(term.node, ast.Attribute):
                return self._member(self.resolve(term.at(term.node.value)), term.node.attr) or term
            return term
        finally:
            self._depth -= 1

    def _name(self, term: Term, name: str) -> Meaning | _Variable:
        scope = term.inside
        while True:
            block = scope.node if scope else term.module.tree
            before = term.node if scope is term.inside else None
            found = self._in_block(term._replace(inside=scope), block, name, before)
            given = [value for owner, each, value in term.bound if owner is scope and each == name]
            is_reassigned = scope and name in scope.parameters and isinstance(found, _Variable)
            if given and not is_reassigned:
                return self._step(given[-1])
            if found:
                return found
            if scope is None:
                return self._starred(term.module, name)
            if name in scope.parameters:
                return scope.owner if scope.owner and name in ("self", "cls") else term
            scope = scope.parent

    def _in_block(self, home: Term, block: ast.AST, name: str, use: ast.expr | None = None) -> Meaning | _Variable:
        bindings = self.project.scope(block).bindings.get(name, ())
        own = [it for it in bindings if not isinstance(it, Import) and (not use or (it.end_lineno or 0) < use.lineno)]
        if own and own[-1] in home.module.definitions:
            return home.module.definitions[own[-1]]
        target = next((it for it in bindings if isinstance(it, Import)), None)
        if target and all(isinstance(it, ast.AugAssign) or _is_none(it) for it in own):
            return self._imported(home.module, target)
        return _Variable(home, name, block, own) if own else None

    def _starred(self, module: Module, name: str) -> Meaning | _Variable:
        for star in reversed(self.project.scope(module.tree).stars):
            source = self.project.imported(module, star)
            if isinstance(source, Package) and (found := self._member(source, name)) and found != f"?.{name}":
                return found
        outside = self.project.lookup(module, name) if self.project.scope(module.tree).stars else None
        return outside if isinstance(outside, str) else None

    def _imported(self, module: Module, target: Import) -> Meaning | _Variable:
        source = self.project.imported(module, target._replace(name=""))
        if isinstance(source, Package) and self.project.layout.file_of(source.location) == module.path:
            return Package(join(source.location, target.name))  # `from . import views` in `__init__.py`
        if not isinstance(source, Package | str):
            return None
        return self._member(source, target.name) if target.name else source

    def _member(self, owner: Meaning, name: str) -> Meaning | _Variable:
        if isinstance(owner, str):
            return f"{owner}.{name}"
        if isinstance(owner, Term) and isinstance(owner.node, ast.Call):
            made = self.resolve(owner.at(owner.node.func))
            return self._member(made, name) if isinstance(made, Class) else None
        if isinstance(owner, Class):
            return self._class_member(owner, name)
        if not isinstance(owner, Package) or (owner, name) in self._sought or self._is_spent():
            return None
        layout, inner = self.project.layout, join(owner.location, name)
        path = layout.file_of(owner.location)
        if path and not self._may_open(path):
            return Package(inner) if layout.file_of(inner) else f"?.{name}"
        self._depth += 1
        self._sought.add((owner, name))
        try:
            module = self.project.module_of(owner)
            found = module and self._in_block(Term(module, ast.Name(name)), module.tree, name)
            if not found and module and not layout.file_of(inner):
                found = self._starred(module, name)
        finally:
            self._depth -= 1
            self._sought.remove((owner, name))
        if found:
            return found
        submodule = self.project.member(owner, name)
        return submodule if isinstance(submodule, Package) else None

    def _class_member(self, class_: Class, name: str) -> Meaning | _Variable:
        for base in self.project.ancestors(class_):
            if not isinstance(base, Class):
                continue
            if found := self._in_block(Term(base.module, ast.Name(name), base.parent), base.node, name):
                return found
            methods = (it for it in base.module.functions if it.owner is base)
            for method in methods if f"self.{name}" in base.module.text else ():
                for statement in statements(method.node):
                    if value := _assigned(statement, f"self.{name}"):
                        return self._step(Term(base.module, value, method))
        return None

    def setting(self, class_: Class, name: str) -> Term | None:
        """What a class or one of its bases assigns to an attribute."""
        found = self._class_member(class_, name)
        value = _assigned(found.assignments[-1], name) if isinstance(found, _Variable) else None
        return found.home.at(value) if value and isinstance(found, _Variable) else None

    def global_elements(self, package: Package, name: str) -> list[Term]:
        found = self._member(package, name)
        return self._elements_of(found) if isinstance(found, _Variable) else []

    def arguments(self, call: Term) -> list[Term]:
        """The positional ones, or a tuple's elements, with `*pair` spread out."""
        return self._spread(call, getattr(call.node, "elts", None) or getattr(call.node, "args", ()))

    def argument(self, call: Term, which: str) -> Term | None:
        for word in which.split():
            if word.isdigit():
                given = self.arguments(call)
                found = given[int(word)] if int(word) < len(given) else None
            else:
                found = next((call.at(it.value) for it in getattr(call.node, "keywords", ()) if it.arg == word), None)
            if found and not (isinstance(found.node, ast.Constant) and found.node.value is None):
                return found
        return None

    def entered(self, call: Term, function: Function) -> Term:
        """A place inside a function, as this call leaves its parameters."""
        given = function.node.args
        positional = [it.arg for it in (*given.posonlyargs, *given.args)]
        start = Term(function.module, call.node, function.parent)
        defaults = [*zip(positional[::-1], given.defaults[::-1], strict=False)]
        defaults += [(it.arg, node) for it, node in zip(given.kwonlyargs, given.kw_defaults, strict=True) if node]
        values = {name: start.at(node) for name, node in defaults}
        skipped = bool(function.owner) and positional[:1] in (["self"], ["cls"])
        values |= zip(positional[skipped:], self.arguments(call), strict=False)
        values |= {it.arg: call.at(it.value) for it in getattr(call.node, "keywords", ()) if it.arg}
        bound = (*call.bound, *((function, name, value) for name, value in values.items()))
        return Term(function.module, call.node, function, bound, (call.node, *call.calls))

    def results(self, call: Term) -> list[Term]:
        """What a call of one of the project's functions may return."""
        callee = self.resolve(call.at(call.node.func)) if isinstance(call.node, ast.Call) else None
        if not isinstance(callee, Function) or call.node in call.calls or len(call.calls) > 4:
            return []
        inside = self.entered(call, callee)
        return [inside.at(it.value) for it in statements(callee.node) if isinstance(it, ast.Return) and it.value]

    def passes(self, term: Term, loops: Sequence[Loop]) -> list[Term]:
        """A term once for each pass of the loops around it. A loop over what is not known makes one pass."""
        terms = [term]
        for loop in loops:
            terms = [
                bound
                for each in terms
                for bound in [each.binding(loop.target, it, self) for it in self._iterated(each.at(loop.iter))]
                or [each]
            ][:_MOST_ELEMENTS]
        return terms

    def _iterated(self, term: Term) -> list[Term]:
        whole = self.resolve(term)
        return [it for it in self.elements(term) if it != term and it != whole]

    def elements(self, term: Term) -> list[Term]:
        """All that a list may hold. A part that cannot be taken apart, such as `router.urls`, is one element."""
        if self._is_spent():
            return []
        self._depth += 1
        try:
            found = self._step(term)
            if isinstance(found, _Variable):
                return self._elements_of(found)
            return self._parts(found) if isinstance(found, Term) else [term]
        finally:
            self._depth -= 1

    def _parts(self, term: Term) -> list[Term]:
        node = term.node
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            return self._spread(term, node.elts)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return self.elements(term.at(node.left)) + self.elements(term.at(node.right))
        if isinstance(node, ast.IfExp):
            return self.elements(term.at(node.body)) + self.elements(term.at(node.orelse))
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            return self.passes(term.at(node.elt), node.generators)
        if isinstance(node, ast.Call) and dotted(node.func) in _KEEP_ELEMENTS and node.args:
            return self.elements(term.at(node.args[0]))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not node.args:
            table = self.resolve(term.at(node.func.value)) if node.func.attr in ("items", "values") else None
            if isinstance(table, Term) and isinstance(table.node, ast.Dict):
                pairs = [(key, value) for key, value in zip(table.node.keys, table.node.values, strict=True) if key]
                if node.func.attr == "values":
                    return [table.at(value) for _, value in pairs]
                return [table.at(ast.copy_location(ast.Tuple([*pair]), pair[0])) for pair in pairs]
        return [term]

    def _spread(self, term: Term, nodes: Sequence[ast.expr]) -> list[Term]:
        return [
            element
            for node in nodes
            for element in (self.elements(term.at(node.value)) if isinstance(node, ast.Starred) else [term.at(node)])
        ]

    def _elements_of(self, variable: _Variable) -> list[Term]:
        home, name, block, assignments = variable
        found: list[Term] = []
        body = getattr(block, "body", ())
        start = max((it.lineno for it in assignments if it in body and _assigned(it, name)), default=0)
        for statement in (it for it in assignments if it.lineno >= start):
            if value := _assigned(statement, name):
                found += self.elements(home.at(value))
            elif isinstance(statement, ast.AugAssign):
                found += self.elements(home.at(statement.value))
        later = [it for it in self.project.scope(block).bindings[name] if not isinstance(it, Import)]
        end = next((it.lineno for it in later if it not in assignments and _assigned(it, name)), None)
        for call in _additions(block, name) if f"{name}." in home.module.text else ():
            if start < call.lineno and (end is None or call.lineno < end):
                added = home.at(call.args[-1])
                found += self.elements(added) if last_name(call) == "extend" else [added]
        return list(dict.fromkeys(found))[:_MOST_ELEMENTS]

    def constant(self, term: Term | None) -> object:
        found = self.resolve(term) if term else None
        return found.node.value if isinstance(found, Term) and isinstance(found.node, ast.Constant) else None

    def text(self, term: Term | None) -> str:
        if term is None:
            return ""
        if self._is_spent():
            return UNREAD
        self._depth += 1
        try:
            found = self.resolve(term)
            return self._folded(found)[:_LONGEST_TEXT] if isinstance(found, Term) else UNREAD
        finally:
            self._depth -= 1

    def _folded(self, term: Term) -> str:
        node = term.node
        if isinstance(node, ast.Constant):
            return "" if node.value is None else str(node.value)
        if isinstance(node, ast.JoinedStr):
            return "".join(self.text(term.at(part)) for part in node.values)
        if isinstance(node, ast.FormattedValue):
            return self.text(term.at(node.value))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return self.text(term.at(node.left)) + self.text(term.at(node.right))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
            given = iter(self._spread(term, node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]))
            return _PERCENT.sub(
                lambda it: "%" if it[0] == "%%" else UNREAD if it[1] else self._text_or_unread(next(given, None)),
                self.text(term.at(node.left)),
            )
        return self._called(term, node) if isinstance(node, ast.Call) else UNREAD

    def _text_or_unread(self, term: Term | None) -> str:
        return self.text(term) if term else UNREAD

    def _called(self, term: Term, node: ast.Call) -> str:
        if isinstance(node.func, ast.Attribute) and node.func.attr == "format":
            positions = map(str, range(len(node.args) + 100))
            return _FIELD.sub(
                lambda it: (
                    it[0][0]
                    if it[1] is None
                    else self._text_or_unread(self.argument(term, it[1] or next(positions, "")))
                ),
                self.text(term.at(node.func.value)),
            )
        if isinstance(node.func, ast.Attribute) and node.func.attr == "join" and len(node.args) == 1:
            return self.text(term.at(node.func.value)).join(map(self.text, self.elements(term.at(node.args[0]))))
        if isinstance(node.func, ast.Attribute) and node.func.attr in ("strip", "lstrip", "rstrip"):
            strip = getattr(self.text(term.at(node.func.value)), node.func.attr)
            return str(strip(self.text(self.argument(term, "0")) or None))
        callee = self.resolve(term.at(node.func))
        if isinstance(callee, str | None) and (callee or dotted(node.func)).rpartition(".")[2] in _KEEP_TEXT:
            return self._text_or_unread(self.argument(term, "0"))
        with suppress(ValueError):
            [result] = self.results(term)
            return self.text(result)
        return UNREAD


def _assigned(statement: ast.stmt, name: str) -> ast.expr | None:
    if isinstance(statement, ast.Assign) and name in map(dotted, statement.targets):
        return statement.value
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Tuple):
        pairs = zip(getattr(statement.targets[0], "elts", ()), statement.value.elts, strict=False)
        return next((value for target, value in pairs if dotted(target) == name), None)
    return statement.value if isinstance(statement, ast.AnnAssign) and dotted(statement.target) == name else None


def _is_none(statement: ast.stmt) -> bool:
    """As in the fall-back of an import that may fail."""
    value = getattr(statement, "value", None)
    return isinstance(value, ast.Constant) and value.value is None


def _additions(block: ast.AST, name: str) -> Iterator[ast.Call]:
    adders = (f"{name}.append", f"{name}.extend", f"{name}.insert")
    for statement in statements(block):
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(call, ast.Call) and call.args and dotted(call.func) in adders:
            yield call
