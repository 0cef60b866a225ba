"""What a loop's own text shows: what it assigns, and under which branches a place in it stands."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from review_agent.python.syntax.module import statements
from review_agent.python.syntax.scope import dotted, last_name, targets_of
from review_agent.python.syntax.uses import around, holds, mentions_of, names_in

_ADDING = frozenset({"append", "extend", "insert"})
_TAKING = frozenset({"pop", "popleft", "heappop", "popitem", "readline", "fetchone"})


class LoopSyntax:
    """Of a `for`, a `while`, a comprehension, or a call such as `sorted(key=...)`. Names are dotted, as spelt."""

    def __init__(self, node: ast.AST) -> None:
        self.node = node

    @cached_property
    def steps(self) -> list[ast.stmt]:
        return list(statements(self.node))

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in ast.walk(self.node) if isinstance(node, ast.Call)]

    @cached_property
    def actions(self) -> list[ast.Call]:
        """The calls that stand as statements: they are made for what they do, and not for what they return."""
        results = (step.value for step in self.steps if isinstance(step, ast.Expr))
        calls = (result.value if isinstance(result, ast.Await) else result for result in results)
        return [call for call in calls if isinstance(call, ast.Call)]

    @cached_property
    def clauses(self) -> list[ast.For | ast.AsyncFor | ast.comprehension]:
        return [self.node] if isinstance(self.node, ast.For | ast.AsyncFor) else getattr(self.node, "generators", [])

    @cached_property
    def variables(self) -> set[str]:
        """The names that it gives to its item."""
        keys = [it.value for it in getattr(self.node, "keywords", ()) if isinstance(it.value, ast.Lambda)]
        names = {argument.arg for key in keys for argument in key.args.args}
        return names.union(*(names_in(clause.target) for clause in self.clauses))

    @cached_property
    def changed(self) -> set[str]:
        """What it assigns, or may change by calling a method."""
        names = {dotted(getattr(call.func, "value", call)) for call in self.actions}
        for node in ast.walk(self.node):
            if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
                names.add(dotted(node.value if isinstance(node, ast.Subscript) else node))
        return names - {""}

    def changed_inside(self, iterable: ast.AST) -> set[str]:
        """Like `changed`, for one clause of a comprehension: what the clauses before it assign stays the same."""
        earlier = takewhile(lambda clause: clause.iter is not iterable, self.clauses[:-1])
        return self.changed.difference(*(names_in(clause.target) for clause in earlier))

    @property
    def takes_items(self) -> bool:
        """`while pending: pending.pop()` and the like, which may visit all of a graph."""
        return any(last_name(call) in _TAKING for call in self.calls)

    def adds_to(self, name: str) -> bool:
        is_extended = any(isinstance(it, ast.AugAssign) and dotted(it.target) == name for it in self.steps)
        return is_extended or any(dotted(it.func) == f"{name}.{way}" for it in self.calls for way in _ADDING)

    def assignments(self, name: str) -> list[ast.expr]:
        """The values that a plain `=` gives to a variable."""
        plain = (it for it in self.steps if isinstance(it, ast.Assign | ast.AnnAssign))
        return [it.value for it in plain if it.value and name in map(dotted, targets_of(it))]

    def target_of(self, value: ast.AST) -> str:
        """The variable that is given this very expression."""
        return next(
            (dotted(it.targets[0]) for it in self.steps if isinstance(it, ast.Assign) and it.value is value), ""
        )

    def starts_anew(self, name: str) -> bool:
        """Whether each pass has a new value in a variable, so that it does not grow from pass to pass."""
        values = [*self.assignments(name), *self.assignments(name.partition(".")[0])] if name else []
        is_cleared = any(dotted(call.func) == f"{name}.clear" for call in self.calls)
        return is_cleared or any(name not in names_in(value) for value in values)

    def keeps_short(self, name: str) -> bool:
        """Whether it cuts a collection down, acts when it passes a length, or fills it only up to one."""
        if any(isinstance(value, ast.Subscript) for value in self.assignments(name)):
            return True
        return any(
            isinstance(node, ast.Compare)
            and isinstance(node.ops[0], ast.Gt | ast.GtE)
            and isinstance(node.left, ast.Call)
            and (dotted(node.left.func), *map(dotted, node.left.args)) == ("len", name)
            and getattr(node.comparators[0], "value", None) not in (0, 1)
            for node in ast.walk(self.node)
        )

    def ends_by(self, name: str) -> bool:
        """Whether a `while` runs until a variable is full, or until a count of what is missing is zero."""
        if not isinstance(self.node, ast.While):
            return False
        first = next(_conjuncts(self.node.test))
        counts_down = isinstance(first, ast.Compare) and getattr(first.comparators[0], "value", None) == 0
        return counts_down or name in names_in(self.node.test)

    def is_from_its_item(self, node: ast.AST) -> bool:
        """Whether an expression uses the item, or a variable that is worked out from it."""
        names = names_in(node)
        behind = names.union(*(names_in(value) for name in names for value in self.assignments(name)))
        return not self.variables.isdisjoint(behind)

    @cached_property
    def filters(self) -> list[ast.expr]:
        """The tests that an item must pass for the loop to do anything with it."""
        if isinstance(self.node, ast.For | ast.AsyncFor):
            only, *others = self.node.body
            tests = [only.test] if isinstance(only, ast.If) and not others and not only.orelse else []
        else:
            tests = [test for generator in getattr(self.node, "generators", ()) for test in generator.ifs]
            is_a_search = isinstance(self.node, ast.GeneratorExp) and isinstance(
                self.node.elt, ast.Compare | ast.BoolOp
            )
            tests += [self.node.elt] if isinstance(self.node, ast.GeneratorExp) and is_a_search else []
        return [part for test in tests for part in _conjuncts(test)]

    def is_on_some_passes(self, node: ast.AST) -> bool:
        """Whether it stands in a branch whose test differs from pass to pass.

        `if item.key:` around a use of that same key does not count, since most items pass it.
        """
        used = {ast.dump(part) for part in ast.walk(node) if isinstance(part, ast.expr)}
        return any(
            not self.changed.isdisjoint(names_in(branch.test)) and not (holds_if and _subject(branch.test) in used)
            for branch, holds_if in branches_over(self.node, node)
        )

    def is_tried(self, node: ast.AST) -> bool:
        """Whether the loop handles a failure of it for each item."""
        return any(isinstance(outer, ast.Try) for outer in around(self.node, node))


def branches_over(block: ast.AST, node: ast.AST) -> list[tuple[ast.If, bool]]:
    """Each `if` of a block that decides whether a node runs, with the outcome under which it does."""
    tests = (outer for outer in around(block, node) if isinstance(outer, ast.If) and not holds(outer.test, node))
    return [(test, any(holds(step, node) for step in test.body)) for test in tests]


def are_alternatives(block: ast.AST, first: ast.AST, second: ast.AST) -> bool:
    """Whether two nodes stand in different branches of one `if`."""
    taken = dict(branches_over(block, first))
    return any(taken.get(test, outcome) != outcome for test, outcome in branches_over(block, second))


def always_runs(block: ast.AST, node: ast.expr | ast.stmt | ast.arg) -> bool:
    """Whether no branch, handler or earlier `return` of a function stands in the way of a node."""
    outers = around(block, node)
    tests = [it for it in outers if isinstance(it, ast.If | ast.IfExp) and not holds(it.test, node)]
    others = [it for it in outers if isinstance(it, ast.BoolOp | ast.Try | ast.Match)]
    exits = [it for it in statements(block) if isinstance(it, ast.Return) and (it.end_lineno or 0) < node.lineno]
    return not (tests or others or exits)


def follows_a_failure(block: ast.AST, node: ast.AST) -> bool:
    """Whether it stands in an `except` clause, or words an error that is raised."""
    return any(isinstance(outer, ast.ExceptHandler | ast.Raise) for outer in around(block, node))


def attributes_filtered_on(block: ast.AST, iterable: ast.AST) -> Iterator[str]:
    """`name` for `[it for it in iterable if it.name == wanted]`, and for a `for` that only tests the same."""
    for syntax in map(LoopSyntax, around(block, iterable)[-1:]):
        for test in syntax.filters if any(it.iter is iterable for it in syntax.clauses) else ():
            item, _, name = dotted(test.left if isinstance(test, ast.Compare) else test).rpartition(".")
            if item in syntax.variables and len(mentions_of(test, item)) == 1:
                yield name


def reads_only_keys(block: ast.AST, iterable: ast.AST) -> bool:
    """`[it.id for it in iterable]`, or the same in a set."""
    loop = next(reversed(around(block, iterable)), None)
    if not isinstance(loop, ast.ListComp | ast.SetComp | ast.GeneratorExp) or len(loop.generators) > 1:
        return False
    item = dotted(loop.generators[0].target)
    return not loop.generators[0].ifs and dotted(loop.elt) in (f"{item}.id", f"{item}.pk")


def _conjuncts(test: ast.expr) -> Iterator[ast.expr]:
    yield from test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]


def _subject(test: ast.expr) -> str:
    """`x` of the tests `x` and `x is not None`."""
    return ast.dump(test.left if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.IsNot) else test)
