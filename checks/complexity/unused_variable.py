from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from review_agent.rule import Detection, FunctionNode, Module, ParsedFile, Severity, SyntaxRule

_DELIBERATE = re.compile(r"_|(?:unused|dummy)(?:_|\d*$)|ignored?$")
_READS_ALL_LOCALS = frozenset({"locals", "vars", "eval", "exec"})
_READS_THE_FRAME = frozenset({"f_locals", "currentframe", "_getframe"})
_KEPT_ALIVE_BY_ITS_NAME = frozenset(
    {"create_task", "ensure_future", "TemporaryDirectory", "NamedTemporaryFile", "QApplication", "QCoreApplication"}
)
_Assignment = ast.Assign | ast.AnnAssign | ast.NamedExpr


class UnusedVariable(SyntaxRule):
    """A value that is assigned and never read is either left over, and misleads the reader, or was meant to be used,
    and then the code has a bug.

    Unpacked tuples, loop variables, `as` targets and names that start with an underscore are left alone.
    """

    id = "unused-variable"
    category = "complexity"
    severity = Severity.LOW
    cwe = (563,)
    summary = "A local variable is assigned and never read"
    advice = "Use the value, or remove the assignment and keep only a call that is needed for its effect."
    aliases = ("F841", "W0612")
    fires = (
        """
        def shipping(order):
            weight = order.weight * 2  # fires
            return 5 if order.express else 0
        """,
    )
    silent = (
        """
        def greeter(user):
            name = user.name
            first, last = user.roles
            return lambda: f"{name} {first}"

        def context(user):
            title = user.title
            return locals()
        """,
    )

    def check(self, file: ParsedFile) -> Iterator[Detection]:
        for function in file.module.functions:
            if not file.touches(function.first_line, function.last_line):
                continue
            for target, assignment in _Scope(function.node).unread(file.module):
                site = replace(file.module.site(target), code=file.module.site(assignment).code)
                yield Detection(self.id, self.severity, site, f"`{target.id}` is assigned and never read")


class _Scope:
    def __init__(self, function: FunctionNode) -> None:
        self.read: set[str] = set()
        self.bound = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        self.outer: set[str] = set()
        self.assignments: list[tuple[ast.Name, _Assignment]] = []
        self.strings: list[str] = []
        self.reads_everything = False
        pending: list[tuple[ast.AST, bool]] = [(node, True) for node in function.body]
        while pending:
            node, own = pending.pop()
            inside = own and not isinstance(node, (ast.ClassDef, ast.Lambda))
            for child in self._visit(node, own):
                if type(child) is ast.Name and type(child.ctx) is ast.Load:  # A third of all nodes.
                    self.read.add(child.id)
                elif child._fields:
                    pending.append((child, inside))

    def _visit(self, node: ast.AST, own: bool) -> list[ast.AST]:
        """Record one node and return its children. `own` is false inside a nested class or lambda."""
        match node:
            case ast.Name(ctx=ast.Store()):
                if own:
                    self.bound.add(node.id)
                return []
            case ast.Name(id=name) | ast.AugAssign(target=ast.Name(id=name)):
                self.read.add(name)
            case ast.Constant(value=str(text)):
                self.strings.append(text)
            case ast.Call(func=ast.Name(id=name)) if name in _READS_ALL_LOCALS:
                self.reads_everything |= name != "vars" or not node.args
            case ast.Attribute(attr=name) if name in _READS_THE_FRAME:
                self.reads_everything = True
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                self.outer.update(names)
            case ast.comprehension():
                return [node.iter, *node.ifs]
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                inner = _Scope(node)
                self.read |= (inner.read - inner.bound) | inner.outer
                self.strings += inner.strings
                return [node.args, *node.decorator_list, *filter(None, [node.returns])]
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr() if own and node.value:
                self._assign(node)
        if isinstance(node, ast.arg | ast.AnnAssign):
            self._read_quoted(node.annotation)
        return list(ast.iter_child_nodes(node))

    def _assign(self, node: _Assignment) -> None:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        self.assignments += [(target, node) for target in targets if isinstance(target, ast.Name)]

    def _read_quoted(self, annotation: ast.expr | None) -> None:
        for node in ast.walk(annotation) if annotation else ():
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.read.update(re.findall(r"\w+", node.value))

    def unread(self, module: Module) -> Iterator[tuple[ast.Name, _Assignment]]:
        """The first assignment to each name that nothing reads."""
        if self.reads_everything:
            return
        settled = self.read | self.outer
        for target, assignment in sorted(self.assignments, key=lambda pair: (pair[0].lineno, pair[0].col_offset)):
            if target.id not in settled and not self._has_purpose(target.id, assignment, module):
                settled.add(target.id)
                yield target, assignment

    def _has_purpose(self, name: str, assignment: _Assignment, module: Module) -> bool:
        match assignment.value:
            case ast.Call(func=ast.Name(id=callee) | ast.Attribute(attr=callee)) if callee in _KEPT_ALIVE_BY_ITS_NAME:
                return True
            case ast.Constant(value=None):
                return True  # The usual way to let go of an object.
        if _DELIBERATE.match(name):
            return True
        # pandas reads `@name` from the caller's frame, and these two libraries read a bare name.
        sigil = r"\b" if "duckdb" in module.text or "numexpr" in module.text else "@"
        return any(re.search(rf"{sigil}{name}\b", text) for text in self.strings if name in text)
