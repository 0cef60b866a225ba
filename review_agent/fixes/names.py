"""What a name means at a line, and how an import can be spelt there."""

from __future__ import annotations

import ast
import posixpath
import sys
from functools import cached_property
from typing import NamedTuple

from review_agent.core.change import Snapshot
from review_agent.fixes.edits import Declined
from review_agent.python.syntax import scope
from review_agent.python.syntax.module import Module


class Import(NamedTuple):
    """`import module`, or with a member `from module import member`."""

    module: str
    member: str = ""

    @property
    def is_standard(self) -> bool:
        return self.module.partition(".")[0] in sys.stdlib_module_names


class Names:
    def __init__(self, module: Module, snapshot: Snapshot) -> None:
        self._module = module
        self._snapshot = snapshot
        self.top = scope.scope_of(module.tree)

    @cached_property
    def imported(self) -> frozenset[str]:
        """The qualified name of everything that the file imports, wherever it does."""
        blocks = [self._module.tree, *(function.node for function in self._module.functions)]
        return frozenset(
            _qualified(binding)
            for block in blocks
            for bindings in scope.scope_of(block).bindings.values()
            for binding in bindings
            if isinstance(binding, scope.Import)
        )

    def imports_any(self, *modules: str) -> bool:
        return any(f"{name}.".startswith(f"{module}.") for name in self.imported for module in modules)

    def _bindings(self, name: str, line: int) -> list[ast.AST | scope.Import]:
        function = self._module.function_at(line)
        if function and name in function.local_names:
            return [function.node]
        while function:
            if bindings := scope.scope_of(function.node).bindings.get(name):
                return [*bindings]
            function = function.parent
        return [*self.top.bindings.get(name, ())]

    def is_bound(self, name: str, line: int) -> bool:
        return bool(self._bindings(name, line))

    def qualified(self, node: ast.expr, line: int) -> str:
        first, dot, rest = scope.dotted(node).partition(".")
        match self._bindings(first, line):
            case [scope.Import() as binding]:
                return _qualified(binding) + dot + rest
        return ""

    def spelling(self, wanted: Import, line: int) -> tuple[str, bool]:
        """The name to write, and whether an import must be added for it. Raises `Declined`."""
        name = wanted.member or wanted.module
        bindings = self._bindings(name, line)
        if not bindings:
            self._check_addable(wanted)
            return name, True
        if len(bindings) == 1 and self._provides(bindings[0], wanted) and self._has_run(name, line):
            return name, False
        raise Declined(f"the name `{name}` means something else here, or is not always imported")

    def _provides(self, binding: ast.AST | scope.Import, wanted: Import) -> bool:
        if not isinstance(binding, scope.Import):
            here = self._module.path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            return isinstance(binding, ast.ClassDef) and f".{here}".endswith(f".{wanted.module}")
        # A project's class is often imported relatively, or through its package.
        return binding.name == wanted.member and (bool(wanted.member) or binding == scope.Import(wanted.module))

    def _has_run(self, name: str, line: int) -> bool:
        """An import under `if TYPE_CHECKING`, or further down, is of no use."""
        function = self._module.function_at(line)
        top = [it for it in self._module.tree.body if function or it.lineno < line]
        local = [it for it in function.node.body if it.lineno < line] if function else []
        return any(
            name in (dict(scope.imported_by(it)) if isinstance(it, ast.Import | ast.ImportFrom) else scope.bound_by(it))
            for it in (*top, *local)
        )

    def _check_addable(self, wanted: Import) -> None:
        package = wanted.module.partition(".")[0]
        if wanted.is_standard:
            if self._is_shadowed(package):
                raise Declined(f"the project has a module of its own named `{package}`")
        elif wanted.member and package not in ("sqlalchemy", "django") and not self._imports_from(wanted.module):
            raise Declined("importing another module of the project might make a cycle")

    def _imports_from(self, module: str) -> bool:
        return any(
            isinstance(it, ast.ImportFrom)
            and it.module
            and (module.endswith(f".{it.module}") if it.level else module == it.module)
            for it in self._module.tree.body
        )

    def _is_shadowed(self, package: str) -> bool:
        paths, folder = self._snapshot.paths(), posixpath.dirname(self._module.path)
        while folder and f"{folder}/__init__.py" in paths:
            folder = posixpath.dirname(folder)
        return any(
            posixpath.join(root, package + end) in paths for root in ("", folder) for end in (".py", "/__init__.py")
        )


def _qualified(binding: scope.Import) -> str:
    return "." * binding.level + ".".join(filter(None, (binding.module, binding.name)))
