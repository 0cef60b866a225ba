"""Whether a change edits anything that some code depends on. Layout, comments and most type hints do not count."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from review_agent.core.change import Change
from review_agent.python.index.files import Files
from review_agent.python.index.project import Package, Project, Symbol, Variable
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module, statements
from review_agent.python.syntax.scope import last_name

Definition = Function | Class | Module
_MOST_DEFINITIONS = 1500
"""Past this many, the code is taken to depend on the change."""
_SPELLING_OF_HINTS = frozenset({"optional", "union", "none", "typing", "t"})


class Dependencies:
    """Follows names from the head side. It errs towards a dependency, since that keeps a finding."""

    def __init__(self, change: Change, base: Files, head: Files, reviewable: Callable[[str], bool]) -> None:
        self._base, self._head = Project(base, ()), Project(head, ())
        # What comes out of the tests was never reviewed, and so has no base side.
        self._old_paths = {
            it.path: it.old_path if it.old_path and reviewable(it.old_path) else None for it in change.files
        }
        self._new_paths = {file.old_path: file.path for file in change.files}
        self._needs: dict[tuple[Definition, bool], list[Definition] | None] = {}

    def unit_at(self, path: str, line: int) -> Definition | None:
        """The outermost function around a line, or else its class or module. None outside Python."""
        module = self._head.module(path) if path.endswith(".py") else None
        function = module and module.function_at(line)
        while function and function.parent:
            function = function.parent
        classes = [it for it in module.classes if it.node.lineno <= line <= (it.node.end_lineno or 0)] if module else []
        return function or next(iter(classes), module)

    def at_base(self, new: Definition) -> Definition | None:
        path = _module_of(new).path
        module = self._base.module(self._old_paths.get(path, path))
        if module is None or isinstance(new, Module):
            return module
        before, after = (
            [it for it in side.definitions.values() if it.qualname == new.qualname] for side in (module, new.module)
        )
        return before[after.index(new)] if len(before) == len(after) else None

    def is_only_renamed(self, new: Definition | None) -> bool:
        """Whether it is a function whose parameters and body stood in its file under a name that is now gone."""
        if not isinstance(new, Function) or self.at_base(new):
            return False
        module = self._base.module(self._old_paths.get(new.module.path, new.module.path))
        names = {it.qualname for it in new.module.functions}
        gone = (it for it in (module.functions if module else ()) if it.qualname not in names)
        return any(it.parameters == new.parameters and _shape(it.node.body) == _shape(new.node.body) for it in gone)

    def are_untouched(self, units: Iterable[Definition], *, with_built_bases: bool) -> bool:
        """Without `with_built_bases`, a base class that a call made at base, and nothing could read, is left out."""
        pending = list(dict.fromkeys(units))
        members = {node.attr for unit in pending for node in _nodes_of(unit) if isinstance(node, ast.Attribute)}
        seen = set(pending)
        while pending and len(seen) <= _MOST_DEFINITIONS:
            key = pending.pop(), with_built_bases
            if key not in self._needs:
                self._needs[key] = self._needed_by(*key)
            if (needed := self._needs[key]) is None:
                return False
            pending += [each for each in needed if each not in seen]
            seen.update(needed)
        return not pending and not self._edits_a_member(members)

    def _needed_by(self, new: Definition, with_built_bases: bool) -> list[Definition] | None:
        """None if the definition itself is edited, or a name in it means something else."""
        old = self.at_base(new)
        if old is None or _differs(_roots(old), _roots(new), _module_of(old), _module_of(new)):
            return None
        needed: list[Definition] = [new.owner] if isinstance(new, Function) and new.owner else []
        bases = new.node.bases if isinstance(new, Class) and not with_built_bases else []
        hints, followed = _hints_in(new), set()
        pending = [(old, new, node) for node in _nodes_of(new)]
        while pending:
            there, here, node = pending.pop()
            if not isinstance(node, ast.Name | ast.Attribute):
                continue
            then, now = _meaning(self._base, there, node), _meaning(self._head, here, node)
            if node in bases and isinstance(then, Variable) and isinstance(now, Class):
                continue
            if node not in hints and self._identity(then, at_base=True) != self._identity(now, at_base=False):
                return None
            if isinstance(now, Function | Class) and now.parent is None:
                needed.append(now)
            elif isinstance(now, Variable) and isinstance(then, Variable) and now not in followed:
                followed.add(now)
                if _differs(then.statements, now.statements, then.module, now.module):
                    return None
                pending += [(then.module, now.module, it) for each in now.statements for it in ast.walk(each)]
        return needed

    def _identity(self, symbol: Symbol | None, at_base: bool) -> Hashable:
        if symbol is None or isinstance(symbol, str | Package):
            return symbol
        path = self._new_paths.get(symbol.module.path, symbol.module.path) if at_base else symbol.module.path
        return type(symbol).__name__, path, symbol.name

    def _edits_a_member(self, names: set[str]) -> bool:
        """An attribute's owner is not always named: it may be a subclass, or a model that a string refers to."""
        paths = self._head.files.changed_holders(names) if names else set()
        paths |= {self._new_paths.get(it, it) for it in self._base.files.changed_holders(names)} if names else set()
        return any(
            _members(self._base.module(self._old_paths.get(path, path)), names)
            != _members(self._head.module(path), names)
            for path in sorted(paths)
            if self._head.role(path) == "source"
        )


def _module_of(definition: Definition) -> Module:
    return definition if isinstance(definition, Module) else definition.module


def _roots(definition: Definition) -> list[ast.stmt]:
    if not isinstance(definition, Module):
        return [definition.node]
    return [it for it in definition.tree.body if not isinstance(it, FunctionNode | ast.ClassDef)]


def _nodes_of(definition: Definition) -> Iterator[ast.AST]:
    return (node for root in _roots(definition) for node in ast.walk(root))


def _hints_in(definition: Definition) -> set[ast.AST]:
    hints = (getattr(node, field, None) for node in _nodes_of(definition) for field in ("annotation", "returns"))
    return {node for hint in hints if hint for node in ast.walk(hint)}


def _effects(module: Module) -> Hashable:
    """The statements of a module that call something, or store into an object."""

    def acts(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Assign):
            return not all(isinstance(target, ast.Name) for target in statement.targets)
        return isinstance(statement, ast.Expr | ast.Delete)

    return _shape(list(filter(acts, statements(module.tree))))


def _members(module: Module | None, names: set[str]) -> set[Hashable]:
    """The methods of these names, and the fields that are given a relation or an option under one of them."""
    found: set[Hashable] = set()
    for class_ in module.classes if module else ():
        for member in class_.node.body:
            if isinstance(member, FunctionNode):
                words = {member.name}
            elif isinstance(member, ast.Assign | ast.AnnAssign) and isinstance(member.value, ast.Call):
                nodes = list(ast.walk(member))
                words = {last_name(it) for it in nodes if isinstance(getattr(it, "ctx", None), ast.Store)}
                words |= {it.value for it in nodes if isinstance(it, ast.Constant) and isinstance(it.value, str)}
            else:
                continue
            if not names.isdisjoint(words):
                found.add((class_.qualname, _shape([member], in_class=True)))
    return found


def _differs(old: Iterable[ast.stmt], new: Iterable[ast.stmt], before: Module, after: Module) -> bool:
    """What a module's own statements do to its names, such as `app.config[...] = ...`, counts for all of it."""
    return before is not after and (_shape(old) != _shape(new) or _effects(before) != _effects(after))


def _meaning(project: Project, where: Definition, node: ast.expr) -> Symbol | None:
    """None for a local variable, whose assignments are read with its function."""
    inside = where if isinstance(where, Function) else None
    is_local = inside and isinstance(node, ast.Name) and node.id in inside.local_names
    return None if is_local else project.resolve(_module_of(where), node, inside)


def _shape(roots: Iterable[ast.stmt], in_class: bool = False) -> Hashable:
    """Code without its prose. Hints stay where a framework may enforce them: on fields and decorated functions."""
    words: list[object] = []
    pending: list[tuple[Any, bool]] = [(root, in_class) for root in roots]
    while pending:
        node, is_enforced = pending.pop()
        if isinstance(node, list):
            kept = [it for it in node if not (isinstance(it, ast.Expr) and isinstance(it.value, ast.Constant))]
            words.append(len(kept))
            pending += [(it, is_enforced) for it in kept]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue
        elif isinstance(node, ast.AnnAssign) and node.value and not is_enforced:
            pending.append((ast.Assign([node.target], node.value), False))
        elif isinstance(node, ast.AST):
            words.append(type(node))
            if isinstance(node, FunctionNode | ast.ClassDef):
                is_enforced = isinstance(node, ast.ClassDef) or bool(node.decorator_list)
            for field in node._fields:
                value = getattr(node, field, None)
                if field in ("annotation", "returns"):
                    words.append(_hint(value, is_enforced))
                elif field not in ("kind", "type_comment"):
                    pending.append((value, is_enforced and not (field == "body" and isinstance(node, FunctionNode))))
        else:
            words.append(repr(node))
    return tuple(words)


def _hint(node: ast.expr | None, is_enforced: bool) -> Hashable:
    """`Optional[List[int]]` is `list[int] | None`. A call, as in `Annotated[str, Depends(check)]`, always counts."""
    nodes = list(ast.walk(node)) if node else []
    calls = tuple(ast.dump(it) for it in nodes if isinstance(it, ast.Call))
    names = (repr(it.value) if isinstance(it, ast.Constant) else last_name(it) for it in nodes if is_enforced)
    return calls, frozenset(name.lower().strip("'") for name in names) - _SPELLING_OF_HINTS - {""}
