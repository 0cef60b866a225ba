"""One side of a change as a whole program: names resolved across files, and class hierarchies."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cached_property
from posixpath import join
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from review_agent.core.change import Role
from review_agent.core.records import record
from review_agent.errors import Unreadable
from review_agent.python.index.files import Files
from review_agent.python.index.layout import Layout
from review_agent.python.index.words import nodes_on
from review_agent.python.syntax.module import Class, Function, Module
from review_agent.python.syntax.scope import Import, Scope, imported_by, scope_of

if TYPE_CHECKING:
    from review_agent.python.index.references import Index

T = TypeVar("T")
_MISSING: Any = object()
_VENDOR_PREFIX = re.compile(r"^\w+(?:\.\w+)?\.(?:_vendor|vendored|_vendored|extern)(?:\.|$)")
_INDENTED_IMPORT = re.compile(r"\n[ \t]+(?:from|import) ")


@record
class Package:
    """A module or package of the project. Its file is not read until a member is wanted."""

    location: str


class Variable(NamedTuple):
    """A name that a module or class body assigns."""

    module: Module
    owner: Class | None
    name: str
    statements: tuple[ast.stmt, ...]


Symbol = Function | Class | Package | Variable | str
"""A string is the qualified name of something outside the project."""


class Project:
    """Whatever is worked out without looking at a changed file is shared with the other side."""

    def __init__(self, files: Files, libraries: Collection[str], twin: Project | None = None) -> None:
        self.files = files
        self._libraries = libraries
        self._shared: dict[Hashable, Any] = twin._shared if twin else {}
        self._own: dict[Hashable, Any] = {}
        self._saw_change = False
        self._changed_names = {part for path in files.changed for part in path.removesuffix(".py").split("/")}
        self._twin = twin
        if twin:
            twin._twin = self

    def memo(self, key: Hashable, compute: Callable[[], T], on_cycle: T = _MISSING) -> T:
        """`compute()` once per key. `on_cycle` is the answer while it is still being computed."""
        found = self._shared.get(key, _MISSING)
        if found is not _MISSING:
            return cast(T, found)
        found = self._own.get(key, _MISSING)
        if found is not _MISSING:
            self._saw_change = True
            return cast(T, found)
        outer, self._saw_change = self._saw_change, False
        if on_cycle is not _MISSING:
            self._own[key] = on_cycle
        try:
            result = compute()
        finally:
            self._own.pop(key, None)
            saw_change, self._saw_change = self._saw_change, self._saw_change or outer
        (self._own if saw_change else self._shared)[key] = result
        return result

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.files.snapshot.paths(), self._libraries)

    @cached_property
    def index(self) -> Index:
        from review_agent.python.index.references import Index

        return Index(self)

    def role(self, path: str) -> Role:
        return self.files.role(path)

    def holders(self, *words: str) -> list[str]:
        """The Python files, tests apart, in which any of these identifiers stands. Ask for many words at once."""
        sides = (self, self._twin) if self._twin else (self,)
        self._saw_change |= any(side.files.changed_holders(words) for side in sides)
        return sorted(path for path in self.files.holders(words) if self.role(path) != "test")

    def module(self, path: str | None) -> Module | None:
        if path is None:
            return None
        self._saw_change |= path in self.files.changed
        try:
            return self.files.module(path)
        except Unreadable:
            return None

    def text(self, path: str) -> str:
        self._saw_change |= path in self.files.changed
        try:
            return self.files.text(path)
        except Unreadable:
            return ""

    def paths_like(self, pattern: re.Pattern[str]) -> list[str]:
        """The Python files whose paths match."""
        self._saw_change |= any(pattern.search(path) for path in self.files.changed)
        return [path for path in self.files.snapshot.paths() if path.endswith(".py") and pattern.search(path)]

    def files_named(self, name: str) -> Sequence[str]:
        """The paths, of files in any language, whose last part this is."""
        self._saw_change |= name in self._changed_names
        return self._paths_by_name.get(name, ())

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.files.snapshot.paths():
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found

    def scope(self, node: ast.AST) -> Scope:
        if node not in self._shared:
            self._shared[node] = scope_of(node)
        return cast(Scope, self._shared[node])

    def libraries_of(self, module: Module) -> frozenset[str]:
        """The top-level names that a module imports anywhere."""

        def find() -> frozenset[str]:
            indented = (module.text.count("\n", 0, it.end()) + 1 for it in _INDENTED_IMPORT.finditer(module.text))
            nodes = [*module.tree.body, *(node for node, *_ in nodes_on(module.tree, set(indented)))]
            imports = [
                it for node in nodes if isinstance(node, ast.Import | ast.ImportFrom) for _, it in imported_by(node)
            ]
            return frozenset(it.module.partition(".")[0] for it in imports if not it.level)

        return self.memo(("libraries", module), find)

    def other_meanings(self, module: Module, name: str) -> list[Symbol]:
        """What else of the project's a name is imported as, in other branches. A library's fall-back does not count."""
        bindings = self.scope(module.tree).bindings.get(name, ())
        others = [self.imported(module, it) for it in bindings[1:] if isinstance(it, Import)]
        return [it for it in others if isinstance(it, Function | Class | Package)]

    def lookup(self, module: Module, name: str) -> Symbol | None:
        """What a global name of a module stands for."""
        return self.memo(("lookup", module, name), lambda: self._lookup(module, name), None)

    def _lookup(self, module: Module, name: str) -> Symbol | None:
        scope = self.scope(module.tree)
        if bindings := scope.bindings.get(name):
            return self._symbol(module, None, name, bindings)
        outside = None
        for star in reversed(scope.stars):
            source = self.imported(module, star)
            if isinstance(source, Package):
                path = self._file_of(source.location)
                text = self.text(path) if path else ""
                if (name in text or "import *" in text) and (found := self.member(source, name)):
                    return found
            elif isinstance(source, str) and source.partition(".")[0] in self._libraries:
                outside = outside or f"{source}.{name}"
        return outside

    def _symbol(
        self, module: Module, owner: Class | None, name: str, bindings: Sequence[ast.stmt | Import]
    ) -> Symbol | None:
        last = bindings[-1]
        if not isinstance(last, Import) and last in module.definitions:
            definitions = [module.definitions[node] for node in bindings if node in module.definitions]
            return next((found for found in reversed(definitions) if not _is_accessor(found)), definitions[0])
        # Of `try: import a` and its fall-backs, the first is the one that is meant.
        if imports := [binding for binding in bindings if isinstance(binding, Import)]:
            return self.imported(module, imports[0])
        return Variable(module, owner, name, tuple(node for node in bindings if not isinstance(node, Import)))

    def imported(self, module: Module, target: Import) -> Symbol | None:
        if vendored := _VENDOR_PREFIX.match(target.module):
            return ".".join(filter(None, (target.module[vendored.end() :], target.name)))
        location = self.layout.locate(module.path, target.module, target.level)
        if self._twin and not self._changed_names.isdisjoint(target.module.split(".")):
            self._saw_change |= location != self._twin.layout.locate(module.path, target.module, target.level)
        if location is None:
            return None if target.level else ".".join(filter(None, (target.module, target.name)))
        return self.member(Package(location), target.name) if target.name else Package(location)

    def imports_of(self, module: Module) -> list[Import]:
        """Every import of a module, those inside functions too, with `import a.b` kept whole."""

        def collect() -> list[Import]:
            found = []
            for node in ast.walk(module.tree):
                if isinstance(node, ast.Import):
                    found += [Import(alias.name) for alias in node.names]
                elif isinstance(node, ast.ImportFrom):
                    found += [target for _, target in imported_by(node)]
            return found

        return self.memo(("imports", module), collect)

    def _file_of(self, location: str) -> str | None:
        changed = self.files.changed
        self._saw_change |= location + ".py" in changed or join(location, "__init__.py") in changed
        return self.layout.file_of(location)

    def module_of(self, package: Package) -> Module | None:
        return self.module(self._file_of(package.location))

    def member(self, package: Package, name: str) -> Symbol | None:
        module = self.module_of(package)
        inner = join(package.location, name)
        self._file_of(inner)
        bindings = self.scope(module.tree).bindings.get(name) if module else None
        if self.layout.file_of(inner) and (not bindings or bindings == [Import("", name, 1)]):
            return Package(inner)
        found = self.lookup(module, name) if module else None
        return found or (Package(inner) if self.layout.exists(inner) else None)

    def resolve(self, module: Module, node: ast.expr, inside: Function | None = None) -> Symbol | None:
        """What a dotted name stands for, without evaluating anything."""
        if isinstance(node, ast.Name):
            while inside:
                if bindings := self.scope(inside.node).bindings.get(node.id):
                    return self._symbol(module, None, node.id, bindings)
                inside = inside.parent
            return self.lookup(module, node.id)
        if isinstance(node, ast.Subscript):
            return self.resolve(module, node.value, inside)
        if isinstance(node, ast.Attribute):
            owner = self.resolve(module, node.value, inside)
            if isinstance(owner, str):
                return f"{owner}.{node.attr}"
            if isinstance(owner, Package):
                return self.member(owner, node.attr)
            if isinstance(owner, Class):
                return self.class_member(owner, node.attr)
        return None

    def ancestors(self, class_: Class) -> tuple[Class | str, ...]:
        """The class and its bases in lookup order. A base that cannot be resolved is given as it is spelt."""

        def linearise() -> tuple[Class | str, ...]:
            order: list[Class | str] = [class_]
            for node in class_.node.bases:
                base = self.resolve(class_.module, node, class_.parent)
                if isinstance(base, Class):
                    order += self.ancestors(base)
                else:
                    order.append(base if isinstance(base, str) else ast.unparse(node))
            # Keeping a class's last occurrence puts a shared base after its subclasses, as Python's order does.
            return (class_, *[base for base in reversed(dict.fromkeys(reversed(order))) if base is not class_])

        return self.memo(("ancestors", class_), linearise, (class_,))

    def own_member(self, class_: Class, name: str) -> Symbol | None:
        bindings = self.scope(class_.node).bindings.get(name)
        return self._symbol(class_.module, class_, name, bindings) if bindings else None

    def class_member(self, class_: Class, name: str, after: Class | None = None) -> Symbol | None:
        """A member as inheritance finds it. With `after`, as `super()` in that class finds it."""
        if after is None and (own := self.own_member(class_, name)):
            return own
        order = self.ancestors(class_)
        for base in order[order.index(after) + 1 if after in order else 1 :]:
            if isinstance(base, Class) and (found := self.own_member(base, name)):
                return found
        return None

    def outside_bases(self, class_: Class) -> list[str]:
        return [base for base in self.ancestors(class_) if isinstance(base, str)]


def _is_accessor(definition: Function | Class) -> bool:
    """Whether it is a property's setter or deleter, which shares its name with the getter."""
    decorators = definition.node.decorator_list
    return any(
        isinstance(node, ast.Attribute) and node.attr in ("setter", "deleter", "expression") for node in decorators
    )
