"""Go through a settings module or class from top to bottom, and keep what each name holds at the end."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from review_agent.python.facts.settings.literals import UNKNOWN_VALUE, Literals
from review_agent.python.flow.origins import Place
from review_agent.python.index.project import Package, Project, Variable
from review_agent.python.syntax.module import Class, Module
from review_agent.python.syntax.scope import imported_by, last_name


class Setting(NamedTuple):
    name: str
    value: Any
    """Plain data, or `UNKNOWN_VALUE`."""
    place: Place
    """The statement that last gave it a value."""
    is_default: bool = False
    """The environment may give it another."""
    is_conditional: bool = False
    """The statement stands under a test that cannot be decided, or that the environment decides."""
    otherwise: Setting | None = None
    """What it holds if a conditional statement does not run."""

    @property
    def possibilities(self) -> list[Setting]:
        found = [self]
        while found[-1].otherwise:
            found.append(found[-1].otherwise)
        return found


class Evaluated(NamedTuple):
    settings: dict[str, Setting]
    statements: frozenset[ast.AST]
    """All that gave a value, those that were overridden too."""


def evaluate(project: Project, block: Module | Class) -> Evaluated:
    def run() -> Evaluated:
        evaluation = Evaluation(project)
        evaluation.run_block(block)
        return Evaluated(evaluation.settings, frozenset(evaluation.statements))

    return project.memo(("evaluated settings", block), run, Evaluated({}, frozenset()))


class Evaluation:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.settings: dict[str, Setting] = {}
        self.statements: set[ast.AST] = set()

    def run_block(self, block: Module | Class) -> None:
        if isinstance(block, Module):
            self._run(block, block.tree.body, False)
            return
        for base in reversed(self._project.ancestors(block)):
            if isinstance(base, Class):
                self._run(base.module, base.node.body, False)

    def take(self, block: Module | Class, is_conditional: bool) -> None:
        """As a star import does."""
        other = evaluate(self._project, block)
        self.statements |= other.statements
        for setting in other.settings.values():
            for each in reversed(setting.possibilities):
                self._store(each._replace(is_conditional=is_conditional or each.is_conditional))

    def assign(self, name: str, node: ast.expr, place: Place, is_conditional: bool) -> None:
        literals = self._literals(place.module)
        self._store(Setting(name, literals.of(node), place, literals.is_default, is_conditional))

    def _store(self, setting: Setting) -> None:
        self.statements.add(setting.place.node)
        earlier = self.settings.get(setting.name) if setting.is_conditional else None
        self.settings[setting.name] = setting._replace(otherwise=earlier)

    def _literals(self, module: Module) -> Literals:
        def look_up(node: ast.expr) -> tuple[Any, bool]:
            found = self.settings.get(node.id) if isinstance(node, ast.Name) else None
            if found is None and isinstance(symbol := self._project.resolve(module, node), Variable):
                found = evaluate(self._project, symbol.owner or symbol.module).settings.get(symbol.name)
            return (found.value, found.is_default or found.is_conditional) if found else (UNKNOWN_VALUE, False)

        return Literals(look_up)

    def _run(self, module: Module, body: Sequence[ast.stmt], is_conditional: bool) -> None:
        for statement in body:
            if isinstance(statement, ast.If):
                self._branch(module, statement, is_conditional)
            elif isinstance(statement, ast.Try):
                self._run(module, [*statement.body, *statement.orelse], is_conditional)
                self._run(module, [it for handler in statement.handlers for it in handler.body], True)
            elif isinstance(statement, ast.With | ast.For | ast.While):
                self._run(module, statement.body, is_conditional or not isinstance(statement, ast.With))
            elif isinstance(statement, ast.ImportFrom):
                self._import(module, statement, is_conditional)
            else:
                for name, node in _assignments(statement):
                    self.assign(name, node, Place(module, statement), is_conditional)
                self._change(module, statement, is_conditional)

    def _branch(self, module: Module, statement: ast.If, is_conditional: bool) -> None:
        literals = self._literals(module)
        test = literals.of(statement.test)
        likely, other = (statement.body, statement.orelse) if test else (statement.orelse, statement.body)
        is_open = test is UNKNOWN_VALUE or literals.is_default
        if is_open:
            self._run(module, other, True)
        else:
            self.statements.update(node for statement in other for node in ast.walk(statement))
        self._run(module, likely, is_conditional or is_open)

    def _import(self, module: Module, statement: ast.ImportFrom, is_conditional: bool) -> None:
        for name, target in imported_by(statement):
            if name == "*":
                source = self._project.imported(module, target._replace(name=""))
                if isinstance(source, Package) and (other := self._project.module_of(source)):
                    self.take(other, is_conditional)
                continue
            symbol = self._project.imported(module, target) if name.isupper() else None
            others = evaluate(self._project, symbol.module).settings if isinstance(symbol, Variable) else {}
            if found := others.get(target.name):
                self._store(found._replace(name=name, is_conditional=is_conditional or found.is_conditional))

    def _change(self, module: Module, statement: ast.stmt, is_conditional: bool) -> None:
        """`MIDDLEWARE.remove(...)`, `REST_FRAMEWORK["KEY"] = ...` and the like."""
        literals = self._literals(module)
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(whole, method), arguments, [])) if method in _CHANGES:
                given = [literals.of(argument) for argument in arguments]
            case ast.Assign([ast.Subscript(whole, key)], value):
                method, given = "__setitem__", [literals.of(key), literals.of(value)]
            case _:
                return
        keys: list[Any] = []
        while isinstance(whole, ast.Subscript):
            keys.insert(0, literals.of(whole.slice))
            whole = whole.value
        if isinstance(whole, ast.Name) and (old := self.settings.get(whole.id)):
            changed = _changed(old.value, keys, method, given)
            is_default = old.is_default or old.is_conditional or literals.is_default
            self._store(Setting(old.name, changed, Place(module, statement), is_default, is_conditional))


_CHANGES = ("append", "extend", "insert", "remove", "pop", "update", "setdefault", "clear")


def _changed(value: Any, keys: list[Any], method: str, given: list[Any]) -> Any:
    """A copy with the change made at `keys`."""
    try:
        copy = value.copy()
        if keys:
            copy[keys[0]] = _changed(copy[keys[0]], keys[1:], method, given)
        elif method == "insert" and given[0] is UNKNOWN_VALUE:
            copy.append(given[1])
        elif method == "extend":
            copy = (copy + (given[0] if isinstance(given[0], list) else [UNKNOWN_VALUE]))[:1000]
        else:
            getattr(copy, method)(*given)
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        return UNKNOWN_VALUE
    return copy


def _assignments(statement: ast.stmt) -> Iterator[tuple[str, ast.expr]]:
    match statement:
        case ast.Assign(targets, value):
            yield from ((last_name(target), value) for target in targets if isinstance(target, ast.Name))
        case ast.AnnAssign(ast.Name(name), _, value) if value:
            yield name, value
        case ast.AugAssign(ast.Name(name) as target, sign, value):
            yield name, ast.BinOp(target, sign, value)
