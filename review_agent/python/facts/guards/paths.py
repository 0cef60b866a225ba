"""Walk a function's paths, and note what a request must satisfy to avoid each one that refuses it."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from review_agent.python.facts.guards.demands import (
    ALWAYS,
    NEVER,
    SOMETIMES,
    Demands,
    Refusal,
    asks_who,
    both,
    either,
)
from review_agent.python.facts.guards.meanings import INPUT, NONE, NOTHING, Closure, Instance, Meaning, chosen, part
from review_agent.python.flow.origins import Located, Place
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module
from review_agent.python.syntax.scope import dotted

if TYPE_CHECKING:
    from review_agent.python.facts.guards.reading import Reading

Mode = Literal["helper", "handler", "wrapper", "hook"]
"""Which returns refuse: none; an error's response; any but the wrapped view's result; any but None."""
_MOST_PASSES = 6


class Ending(NamedTuple):
    """How a block ends."""

    leaves: Demands = NEVER
    """When it returns without refusing."""
    goes_on: bool = True


class Branch(NamedTuple):
    ending: Ending
    taken: Demands
    reached: Demands
    variables: dict[str, Meaning]


_REFUSED = Ending(goes_on=False)
_PASSED = Ending(ALWAYS, goes_on=False)


class Paths:
    """One run through a function."""

    def __init__(
        self, reading: Reading, module: Module, function: Function | None, variables: dict[str, Meaning], mode: Mode
    ) -> None:
        self.reading = reading
        self.module = module
        self.function = function
        self.variables = variables
        self.mode = mode
        self.owner: Class | None = None
        """The class whose body is being read."""
        self.refusals: list[Refusal] = []
        self.has_served = False
        self.has_denied = False
        self.is_stopped = False
        """Whether the call just made never returns."""
        self._escapes = NEVER
        """What keeps a request from getting here, short of being refused."""
        self._reached = ALWAYS
        """What holds here."""
        self._exits: list[tuple[Demands, Meaning]] = []
        self._test: Located | None = None
        self._tried: list[Meaning] = []

    def eval(self, node: ast.expr) -> Meaning:
        value = self.reading.evaluate(self, node)
        if value.is_personal and isinstance(node, ast.Call | ast.Subscript):
            self._tried.append(value)
        return value

    def unless(self, escapes: Demands, node: ast.expr) -> Meaning:
        """Evaluate what some requests skip, such as the right side of an `or`."""
        outer, self._escapes = self._escapes, either(self._escapes, escapes)
        value = self.eval(node)
        self._escapes, self.is_stopped = outer, False
        return value

    def demand(self, demands: Demands, node: Located, is_denial: bool) -> None:
        """Requests that get here are refused unless they meet these."""
        self.has_denied |= is_denial
        self.reading.has_denied |= is_denial
        place = Place(self.module, self._test if demands == NEVER and self._test else node)
        self.reading.tests[place] = None
        refusals = [Refusal(it, place, is_denial) for it in either(self._escapes, demands) if asks_who(it)]
        self.refusals += refusals
        if is_denial:
            self.reading.denials[node] = self.reading.denials.get(node, False) or bool(refusals)

    def here(self, refusals: Sequence[Refusal]) -> tuple[Refusal, ...]:
        """A callee's refusals, as they stand at this call."""
        return tuple(it._replace(clause=it.clause | escape) for it in refusals for escape in self._escapes)

    def run(self, node: FunctionNode | ast.Lambda) -> Meaning | None:
        """What it returns. None if it never does."""
        if isinstance(node, ast.Lambda):
            return self.eval(node.body)
        if self._block(node.body).goes_on:
            self._exits.append((self._reached, NONE))
        if not self._exits:
            return None
        result = chosen(self._exits)
        answers = {value.answer for _, value in self._exits}
        if self.mode != "helper" or len(answers) < 2:
            return result
        passes = NEVER
        for reached, value in self._exits:
            passes = passes if value.answer else either(passes, reached or SOMETIMES)
        refusals = (Refusal(it, Place(self.module, node), "denial" in answers) for it in passes if asks_who(it))
        return result._replace(answer="", refusals=tuple(refusals))

    def _block(self, body: Sequence[ast.stmt]) -> Ending:
        leaves = NEVER
        for statement in body:
            ending = self._statement(statement) if self.reading.may_go_on() else self._leave(NOTHING)
            if self.is_stopped:
                ending, self.is_stopped = _REFUSED, False
            elif self.has_served and self.mode == "wrapper":
                ending, self.has_served = self._leave(Meaning("served")), False
            leaves = either(leaves, ending.leaves)
            if not ending.goes_on:
                return Ending(leaves, goes_on=False)
            self._escapes = either(self._escapes, ending.leaves)
        return Ending(leaves)

    def _leave(self, value: Meaning) -> Ending:
        self._exits.append((self._reached, value))
        return _PASSED

    def _statement(self, node: ast.stmt) -> Ending:
        match node:
            case ast.If():
                return self._if(node)
            case ast.Return():
                return self._return(node, self.eval(node.value) if node.value else NONE)
            case ast.Raise():
                answer = self.eval(node.exc).answer if node.exc else ""
                self.demand(NEVER, node, answer == "denial")
                return _REFUSED
            case ast.Assert():
                self.demand(self.eval(node.test).when(True), node, is_denial=False)
            case ast.Expr(ast.Yield(ast.expr() as yielded)):
                self._exits.append((self._reached, self.eval(yielded)))
            case ast.Expr():
                self.eval(node.value)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() if node.value:
                value = self.eval(node.value)
                for target in getattr(node, "targets", None) or [node.target]:  # type: ignore[union-attr]
                    self.assign(target, part(value, "") if isinstance(node, ast.AugAssign) else value)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.variables[node.name] = self.reading.defined(self, node)
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    value = self.eval(item.context_expr)
                    if item.optional_vars:
                        self.assign(item.optional_vars, value)
                return self._block(node.body)
            case ast.For() | ast.AsyncFor() | ast.While():
                return self._loop(node)
            case ast.Try():
                return self._try(node)
            case ast.Match():
                self.eval(node.subject)
                cases = [self._branch(it.body, SOMETIMES, SOMETIMES) for it in node.cases]
                return self._join([*cases, self._branch([], SOMETIMES, SOMETIMES)])
            case ast.Continue() | ast.Break():
                self._escapes = either(self._escapes, SOMETIMES)
        return Ending()

    def _return(self, node: ast.Return, value: Meaning) -> Ending:
        if self.is_stopped:
            return _REFUSED
        if self.mode != "helper" and not value.target:
            self.refusals += value.refusals
        refuses = {
            "helper": False,
            "handler": bool(value.answer),
            "wrapper": not self.has_served,
            "hook": value.constant is not None and not value.refusals,
        }
        if not refuses[self.mode]:
            self.has_served = False
            return self._leave(value)
        self.demand(NEVER, node, value.answer == "denial")
        return _REFUSED

    def assign(self, target: ast.expr, value: Meaning) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            is_matched = len(value.items) == len(target.elts) and not value.target
            for position, each in enumerate(target.elts):
                self.assign(each, value.items[position] if is_matched else value._replace(target=None, items=()))
        elif isinstance(target, ast.Attribute) and (name := dotted(target)):
            holder = self.variables.get(dotted(target.value), NOTHING)
            if isinstance(holder.target, Instance):
                holder.target.fields[target.attr] = value
            elif holder.role == "view" or isinstance(holder.target, Closure):
                self.reading.marks[target.attr] = value.constant
            else:
                self.variables[name] = value
                self.reading.stored.setdefault(name, []).append(value)

    def _if(self, node: ast.If) -> Ending:
        test = self.eval(node.test)
        if_true, if_false = test.when(True), test.when(False)
        if NEVER in (if_true, if_false):
            return self._block(node.orelse if if_true == NEVER else node.body)
        self.reading.tested |= if_true | if_false
        outer = self._test
        self._test = node.test if any(map(asks_who, if_true | if_false)) else outer
        first = self._branch(node.body, if_true, if_false)
        # A branch that itself refuses is no way round the other branch's check.
        second = self._branch(node.orelse, if_false, NEVER if first.ending == _REFUSED else if_true)
        if first.ending.goes_on or second.ending.goes_on or self._test is outer:
            self._test = outer if first.ending.leaves == NEVER else self._test
        return self._join([first, second])

    def _branch(self, body: Sequence[ast.stmt], taken: Demands, skipped: Demands) -> Branch:
        outer = self._escapes, self._reached, self.variables
        self._escapes, self._reached = either(self._escapes, skipped), both(self._reached, taken)
        self.variables = dict(self.variables)
        ending = self._block(body)
        branch = Branch(ending, taken, self._reached, self.variables)
        self._escapes, self._reached, self.variables = outer
        return branch

    def _join(self, branches: Sequence[Branch]) -> Ending:
        leaves = NEVER
        for branch in branches:
            leaves = either(leaves, both(branch.taken, branch.ending.leaves))
        open_ = [branch for branch in branches if branch.ending.goes_on]
        if len(open_) == 1:
            self._reached = open_[0].reached
        for name in {name: None for branch in open_ for name in branch.variables}:
            ways = [(it.taken, it.variables[name]) for it in open_ if name in it.variables]
            self.variables[name] = ways[0][1] if all(it is ways[0][1] for _, it in ways) else chosen(ways)
        return Ending(leaves, goes_on=bool(open_))

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> Ending:
        over = self.eval(node.test if isinstance(node, ast.While) else node.iter)
        is_listed = bool(over.items) and not over.target
        leaves = NEVER
        for element in over.items[:_MOST_PASSES] if is_listed else [part(over, "")]:
            if not isinstance(node, ast.While):
                self.assign(node.target, element)
            passed = self._branch(node.body, ALWAYS, NEVER)
            leaves = either(leaves, passed.ending.leaves)
            self.variables = passed.variables
        return Ending(SOMETIMES if leaves == ALWAYS else leaves)

    def _try(self, node: ast.Try) -> Ending:
        """A handler is avoided by whatever the body asks of the principal, as when a token is decoded."""
        refused, tried, left = len(self.refusals), len(self._tried), len(self._exits)
        body = self._branch([*node.body, *node.orelse], ALWAYS, NEVER)
        asked = [it for it in self._tried[tried:] if it.role == "tie" or it.is_identity]
        succeeds = asked[-1]._replace(outcomes=None).when(True) if asked else SOMETIMES
        inside, self.refusals = self.refusals[refused:], self.refusals[:refused]
        met = frozenset(it.clause for it in inside)
        self._exits[left:] = [(both(reached, met), value) for reached, value in self._exits[left:]]
        handlers = [self._branch(it.body, SOMETIMES, succeeds) for it in node.handlers]
        pairs = zip(node.handlers, handlers, strict=True)
        if not any(branch.ending != _REFUSED and self._catches_denials(it) for it, branch in pairs):
            self.refusals += inside
        return self._join([body, *handlers])

    def _catches_denials(self, handler: ast.ExceptHandler) -> bool:
        caught = self.eval(handler.type) if handler.type else NOTHING
        return self.mode != "handler" and (caught.answer == "denial" or caught.text == "HTTPException")


def parameters_of(closure: Closure, given: Sequence[Meaning], options: dict[str, Meaning]) -> dict[str, Meaning | None]:
    """What each parameter is given. None for those that are left to their defaults."""
    signature = closure.node.args
    names = [it.arg for it in (*signature.posonlyargs, *signature.args)]
    given = [*filter(None, [closure.receiver]), *given]
    bound: dict[str, Meaning | None] = {
        it: options.get(it) for it in (*names, *(it.arg for it in signature.kwonlyargs))
    }
    bound |= zip(names, given, strict=False)
    if signature.vararg:
        bound[signature.vararg.arg] = Meaning(items=tuple(given[len(names) :]))
    if signature.kwarg:
        bound[signature.kwarg.arg] = INPUT if "**" in options else NOTHING
    return bound
