"""Evaluate code for what it means to access control: who is asking, and which calls refuse them."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from review_agent.python.facts.guards import calls, names
from review_agent.python.facts.guards.demands import ALWAYS, NEVER, Clause, both, either
from review_agent.python.facts.guards.meanings import (
    NOTHING,
    Closure,
    Meaning,
    answer_for,
    chosen,
    compared,
    negated,
    part,
    strongest,
    unseen_result,
    with_outcomes,
)
from review_agent.python.facts.guards.paths import Paths
from review_agent.python.facts.guards.protections import catalogue_of
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.origins import Place
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module

_MOST_STATEMENTS = 1500


class Reading:
    """The state that the functions of one guard share."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.project = engine.project
        self.knowledge = engine.knowledge
        self.catalogue = catalogue_of(engine.knowledge)
        self.running: list[ast.AST] = []
        self.stored: dict[str, list[Meaning]] = {}
        """What was assigned to attributes, by their spelling, such as `g.user`."""
        self.unseen: set[str] = set()
        """The calls out of sight that were given the principal."""
        self.called: set[str] = set()
        """The qualified names of all that it called. They are noted only for a team that has a policy."""
        self.marks: dict[str, object] = {}
        """What a decorator sets on the view, for a hook to read."""
        self.tested: set[Clause] = set()
        """What the branches hang on."""
        self.followed: dict[Function, None] = {}
        self.uses_session = False
        self.is_selective = False
        """Whether the request's method or headers were looked at."""
        self.tests: dict[Place, None] = {}
        self.denials: dict[ast.AST, bool] = {}
        """The statements that deny a request, each with whether its reason was seen to be about who asks."""
        self.has_denied = False
        """Whether some path answers with a denial, for whatever reason."""
        self.reads_the_principal = False
        """Whether one of its attributes was read."""
        self.has_asked = False
        """Whether the principal was looked at."""
        self.method = ""
        """The request's, where only one is being considered."""
        self._statements = 0

    def may_go_on(self) -> bool:
        self._statements += 1
        return self._statements < _MOST_STATEMENTS

    def at(self, module: Module, inside: Function | None = None, owner: Class | None = None) -> Paths:
        """For an expression that stands outside any run, such as a decorator."""
        paths = Paths(self, module, inside, {}, "helper")
        paths.owner = owner
        return paths

    def defined(self, paths: Paths, node: FunctionNode) -> Meaning:
        """A nested function, with its decorators."""
        function = paths.module.definitions.get(node)
        assert isinstance(function, Function)
        value = Meaning(target=Closure(paths.module, node, function, tuple(paths.variables.items())))
        for decorator in reversed(node.decorator_list):
            wrapped = calls.call(paths, decorator, paths.eval(decorator), [value], {})
            value = wrapped if isinstance(wrapped.target, Closure) else value
        return value

    def evaluate(self, paths: Paths, node: ast.expr) -> Meaning:
        value = self._meaning(paths, node)
        self.has_asked |= value.is_personal
        self.uses_session |= value.is_personal and not value.is_token
        self.is_selective |= value.role in ("method", "headers")
        return value

    def _meaning(self, paths: Paths, node: ast.expr) -> Meaning:
        match node:
            case ast.Constant():
                return Meaning(constant=node.value)
            case ast.Name():
                return names.variable(paths, node)
            case ast.Attribute():
                return names.attribute(paths, paths.eval(node.value), node.attr, node)
            case ast.Subscript():
                return names.item(paths.eval(node.value), paths.eval(node.slice))
            case ast.Call():
                return calls.evaluate(paths, node)
            case ast.Await() | ast.Starred():
                return paths.eval(node.value)
            case ast.NamedExpr():
                paths.assign(node.target, value := paths.eval(node.value))
                return value
            case ast.UnaryOp(ast.Not() | ast.Invert()):
                return negated(paths.eval(node.operand))
            case ast.BoolOp():
                return _combined(paths, node.values, isinstance(node.op, ast.And))
            case ast.Compare():
                return _tested(paths.eval(node.left), node.ops[0], paths.eval(node.comparators[0]))
            case ast.IfExp():
                return _conditional(paths, node)
            case ast.Lambda():
                return Meaning(target=Closure(paths.module, node, paths.function, tuple(paths.variables.items())))
            case ast.List() | ast.Tuple() | ast.Set():
                return _collection(paths, node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return _comprehension(paths, node)
            case ast.BinOp():
                return _operation(paths.eval(node.left), node.op, paths.eval(node.right))
        inner = [paths.eval(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        found = part(strongest(inner), "")
        # A string such as `f"hello {user}"` is not the principal.
        return found if found.is_token or not found.is_personal else NOTHING


def _combined(paths: Paths, nodes: Sequence[ast.expr], is_and: bool) -> Meaning:
    values: list[Meaning] = []
    every, one = ALWAYS, NEVER  # For `and`: all are true, and one is false.
    for node in nodes:
        values.append(paths.unless(one, node))
        every, one = both(every, values[-1].when(is_and)), either(one, values[-1].when(not is_and))
    result = strongest(values)
    if (
        not is_and
        and result.is_token
        and all((it.is_identity or not it.is_personal) and not it.outcomes for it in values)
    ):
        return result  # `header or parameter`
    return with_outcomes(result, *((every, one) if is_and else (one, every)))


def _conditional(paths: Paths, node: ast.IfExp) -> Meaning:
    test = paths.eval(node.test)
    paths.reading.tested |= test.when(True) | test.when(False)
    ways = [
        (test.when(outcome), paths.unless(test.when(not outcome), branch))
        for outcome, branch in ((True, node.body), (False, node.orelse))
        if test.when(outcome) != NEVER
    ]
    return chosen(ways) if ways else NOTHING


def _collection(paths: Paths, node: ast.List | ast.Tuple | ast.Set) -> Meaning:
    items: list[Meaning] = []
    for element in node.elts:
        value = paths.eval(element)
        items += value.items or [value] if isinstance(element, ast.Starred) else [value]
    # `return "No entry", 403`
    answer = answer_for(items[1].constant).answer if isinstance(node, ast.Tuple) and len(items) in (2, 3) else ""
    return Meaning(items=tuple(items), answer=answer or next((it.answer for it in items[:1]), ""))


def _comprehension(paths: Paths, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Meaning:
    loop = node.generators[0]
    over, items = paths.eval(loop.iter), []
    for element in over.items if over.items and not over.target else [part(over, "")]:
        paths.assign(loop.target, element)
        items.append(paths.eval(node.elt))
        tests = [paths.eval(test) for test in loop.ifs]
        if any(test.is_personal for test in tests):
            return part(strongest([*tests, over]), "")
    return Meaning(items=tuple(items)) if over.items else part(strongest(items), "")._replace(items=tuple(items))


def _operation(left: Meaning, operator: ast.operator, right: Meaning) -> Meaning:
    if isinstance(operator, ast.BitOr | ast.BitAnd) and (left.target or right.target):
        # `IsOwner | IsAdminUser`
        return Meaning(target=f"operator.{type(operator).__name__}", items=(left, right))
    if isinstance(operator, ast.Add) and (left.items or right.items) and not (left.target or right.target):
        return Meaning(items=left.items + right.items)
    if isinstance(operator, ast.BitAnd | ast.Sub):
        return unseen_result("has", left, [right])
    return unseen_result("get", NOTHING, [left, right])


def _tested(left: Meaning, operator: ast.cmpop, right: Meaning) -> Meaning:
    if right.role in ("session", "headers") and isinstance(operator, ast.In | ast.NotIn):
        found = names.item(right, left)  # `"user_id" in session`
        return negated(found) if isinstance(operator, ast.NotIn) else found
    return compared(left, operator, right)
