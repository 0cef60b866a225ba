"""The expression that a mend points at, what surrounds it, and the rewrite that is made of it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, takewhile

import libcst as cst

from review_agent.core.detection import Mend, Site, TraceStep
from review_agent.core.records import record
from review_agent.fixes.codebase import Code, Codebase, bindings_in
from review_agent.fixes.edits import Declined
from review_agent.fixes.names import Import, Names
from review_agent.python.syntax.module import FunctionNode, Module


@dataclass(frozen=True, slots=True, order=True)
class Splice:
    """Replace the characters from `start` up to `end` of a module's text."""

    start: int
    end: int
    text: str

    def clashes(self, other: Splice) -> bool:
        return self != other and self.start < other.end and other.start < self.end


@record
class Rewrite:
    path: str
    splices: frozenset[Splice]
    imports: frozenset[Import]

    def clashes(self, other: Rewrite) -> bool:
        return self.path == other.path and any(one.clashes(two) for one in self.splices for two in other.splices)


class Source:
    """One file, shared by all its mends. libcst is slow, so `ast` finds the code and libcst parses only that."""

    def __init__(self, module: Module, codebase: Codebase) -> None:
        if "\r" in module.text:
            raise Declined("the file has a lone carriage return")
        self.module = module
        self.codebase = codebase
        self.names = Names(module, codebase.snapshot)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in module.lines)]

    def span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno or 0, node.end_col_offset or 0)

    def _offset(self, line: int, column: int) -> int:
        before = self.module.lines[line - 1].encode("utf-8")[:column]
        return self._line_starts[line - 1] + len(before.decode("utf-8", "ignore"))

    def ancestry(self, site: Site) -> list[ast.AST]:
        """From the module down to the outermost expression with exactly this extent."""
        wanted = (site.line, site.column, site.end_line, site.end_column)
        pending: list[list[ast.AST]] = [[self.module.tree]]
        while pending:
            path = pending.pop()
            node = path[-1]
            if (
                isinstance(node, ast.expr)
                and (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset) == wanted
            ):
                return path
            pending += ([*path, child] for child in ast.iter_child_nodes(node) if _may_hold(child, site.line))
        raise Declined("the code to rewrite was not found")


def _may_hold(node: ast.AST, line: int) -> bool:
    if not isinstance(node, ast.stmt):
        return True
    return min(it.lineno for it in (node, *getattr(node, "decorator_list", ()))) <= line <= (node.end_lineno or line)


class Target:
    """A rewriter reads the code through this, and records on it what is to change."""

    def __init__(self, source: Source, mend: Mend, trace: Sequence[TraceStep] = ()) -> None:
        self.source = source
        self.module = source.module
        self.codebase = source.codebase
        self.mend = mend
        self.trace = trace
        *outer, node = source.ancestry(mend.site)
        assert isinstance(node, ast.expr)
        self.node = node
        self.ancestors = outer[::-1]
        """The innermost first."""
        self._splices: set[Splice] = set()
        self._imports: set[Import] = set()

    @property
    def call(self) -> ast.Call:
        node = self.node
        if not isinstance(node, ast.Call):
            raise Declined("the code to rewrite is not a call")
        if any(isinstance(it, ast.Starred) for it in node.args) or any(it.arg is None for it in node.keywords):
            raise Declined("the call unpacks arguments that cannot be seen")
        return node

    @cached_property
    def scope(self) -> ast.AST:
        """The function, class or module in which it runs."""
        return next(it for it in self.ancestors if isinstance(it, FunctionNode | ast.ClassDef | ast.Module))

    @cached_property
    def bindings(self) -> dict[str, list[ast.AST]]:
        """For each name that is bound in that scope, the parameters and statements that bind it."""
        return bindings_in(self.scope)

    def at(self, node: ast.AST) -> Code:
        return Code(self.module, node)

    def assigned(self, name: str) -> Iterator[ast.expr]:
        for binding in self.bindings.get(name, ()):
            if isinstance(binding, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.NamedExpr) and binding.value:
                yield binding.value

    def qualified(self, node: ast.expr) -> str:
        """`yaml.load` for any spelling of it. Empty for what is not imported."""
        return self.source.names.qualified(node, self.node.lineno)

    def spell(self, qualified: str) -> str:
        """How to write a member of a module here, such as `hmac.compare_digest`. It is imported if need be."""
        module, _, member = qualified.rpartition(".")
        return f"{self._use(Import(module))}.{member}"

    def bring_in(self, qualified: str) -> None:
        """Make the last part of a qualified name usable here."""
        module, _, member = qualified.rpartition(".")
        self._use(Import(module, member) if module else Import(member))

    def _use(self, wanted: Import) -> str:
        name, is_missing = self.source.names.spelling(wanted, self.node.lineno)
        if is_missing:
            self._imports.add(wanted)
        return name

    def builtin(self, name: str) -> str:
        if self.source.names.is_bound(name, self.node.lineno):
            raise Declined(f"the name `{name}` means something else here")
        return name

    def code(self, node: ast.expr) -> str:
        start, end = self.source.span(node)
        return self.module.text[start:end]

    def concrete(self, node: ast.expr) -> cst.BaseExpression:
        """The node as libcst has it, with its layout and comments."""
        code = f"({self.code(node)})"
        try:
            # Columns are approximate where newer syntax was lowered.
            if ast.dump(ast.parse(code, mode="eval").body) == ast.dump(node):
                tree = cst.parse_expression(code)
                return tree.with_changes(lpar=tree.lpar[1:], rpar=tree.rpar[:-1])
        except (SyntaxError, cst.ParserSyntaxError):
            pass
        raise Declined("the code uses syntax that cannot be rewritten")

    def replace(self, node: ast.expr, new: cst.CSTNode | str) -> None:
        """Only the words that differ are recorded, so that a fix inside this one can be made with it."""
        text = new if isinstance(new, str) else code_of(new)
        old_words, new_words = (re.findall(r"(?s)\w+|.", it) for it in (self.code(node), text))
        same = len(_shared(old_words, new_words))
        head = len("".join(old_words[:same]))
        tail = len("".join(_shared(old_words[same:][::-1], new_words[same:][::-1])))
        start, end = self.source.span(node)
        self._splices.add(Splice(start + head, end - tail, text[head : len(text) - tail]))

    def append(self, node: ast.expr, text: str) -> None:
        end = self.source.span(node)[1]
        self._splices.add(Splice(end, end, text))

    def rewrite(self) -> Rewrite:
        fields = [it for it in self.ancestors if isinstance(it, ast.JoinedStr)]
        # Before Python 3.12 a field cannot hold its string's quotes, and `{x=}` prints its own code.
        if fields and (
            any(re.search(r"""["'\n!]""", it.text) for it in self._splices)
            or re.search(r"=\s*[}!:]", self.code(fields[-1]))
        ):
            raise Declined("the code stands inside an f-string")
        return Rewrite(self.module.path, frozenset(self._splices), frozenset(self._imports))


def _shared(one: list[str], other: list[str]) -> list[str]:
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]


def code_of(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)
