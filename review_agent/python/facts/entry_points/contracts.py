"""Tell by the libraries' contracts whether one function or statement is an entry point. Nothing here seeks callers."""

from __future__ import annotations

import ast
import re
import tomllib
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, dirname, join

from review_agent.python.facts.entry_points.kinds import HAND_RUN, Contract, EntryKind, EventLoops
from review_agent.python.facts.routes import Routes
from review_agent.python.facts.settings import Settings
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.library import expand
from review_agent.python.flow.origins import Place
from review_agent.python.index.naming import library_name
from review_agent.python.syntax.module import Function, Module, statements
from review_agent.python.syntax.scope import dotted, last_name

_CONSOLE_SCRIPT = re.compile(r"[\w.-]{1,80} ?= ?([\w.]{1,200}):([\w.]{1,80})")


class Contracts(Fact):
    def kind_of(self, function: Function) -> EntryKind | None:
        return self.project.memo(("entry kind", function), lambda: self._kind_of(function), None)

    def _kind_of(self, function: Function) -> EntryKind | None:
        if self.engine.fact(Routes).of(function):
            return "route"
        kind = next(self._declared(function), None)
        if kind == "start-up" and len(function.node.decorator_list) > 1:
            return None  # A second decorator, such as `repeat_every`, may run it again.
        if kind is None and (function.module.path, function.qualname) in self.console_scripts(function.module):
            kind = "command"
        return self._by_what_it_runs(kind, function.module, function.node)

    def _declared(self, function: Function) -> Iterator[EntryKind]:
        module = function.module
        for decorator in function.node.decorator_list:
            if kind := self._look_up("decorators", module, decorator):
                yield kind
        for contract in self._contracts:
            if contract.methods != "*" and function.name not in contract.methods.split():
                continue
            if function.owner:
                is_bound = not set(expand(contract.bases)).isdisjoint(self.project.outside_bases(function.owner))
            else:
                bound = self.project.scope(module.tree).bindings
                is_bound = bool(contract.globals) and all(name in bound for name in contract.globals.split())
            if is_bound:
                yield contract.kind

    def kind_at(self, module: Module, line: int) -> EntryKind:
        """Of a statement that is in no function."""
        top = next((node for node in module.tree.body if node.lineno <= line <= (node.end_lineno or 0)), None)
        if top and _is_main_block(top):
            return self._by_what_it_runs("script", module, top) or "script"
        return self.project.memo(("module kind", module), lambda: self._kind_of_module(module))

    def _kind_of_module(self, module: Module) -> EntryKind:
        has_a_sign = module.text.startswith("#!") or any(map(_is_main_block, module.tree.body))
        # Its statements run on import too, unless the file is only ever run.
        is_run = (has_a_sign or self._hands_on_arguments(module)) and not self.project.index.importers(module.path)
        is_run = is_run and not self._holds_settings(module)
        is_run = is_run or basename(module.path) == "__main__.py"
        kind = self._by_what_it_runs("script" if is_run else None, module, module.tree)
        if kind in HAND_RUN:
            return "start-up" if self._defines_live_code(module) else "script"
        return kind or "start-up"

    def _hands_on_arguments(self, module: Module) -> bool:
        """As in `main(sys.argv[1])`. Settings only test them, as in `TESTING = "test" in sys.argv`."""
        calls = [it for it in module.tree.body if isinstance(it, ast.Expr)] if "argv" in module.text else []
        names = (node for call in calls for node in ast.walk(call) if isinstance(node, ast.Attribute | ast.Name))
        return any(last_name(it) == "argv" and self.project.resolve(module, it) == "sys.argv" for it in names)

    def _holds_settings(self, module: Module) -> bool:
        settings = self.engine.fact(Settings)
        places = (Place(module, statement) for statement in module.tree.body)
        return settings.may_be_touched_by(module.path) and any(map(settings.is_read, places))

    def _defines_live_code(self, module: Module) -> bool:
        return any(self.kind_of(function) not in (None, *HAND_RUN) for function in module.functions)

    def _by_what_it_runs(self, kind: EntryKind | None, module: Module, block: ast.AST) -> EntryKind | None:
        """A command that starts a server is its start-up, and one that loops for ever is a worker."""
        if kind is not None and kind not in HAND_RUN:
            return kind
        calls = [node for node in _own_nodes(block) if isinstance(node, ast.Call) and last_name(node) in self._words]
        shown = {self._look_up("calls", module, call) for call in calls} - {None}
        if all(call.args for call in calls if self._look_up("calls", module, call) == "command"):
            shown.discard("command")  # `parser.parse_args(words)` may parse something other than the command line.
        if lasting := shown - HAND_RUN:
            return min(filter(None, lasting))
        if any(map(_never_ends, statements(block))):
            return "task"
        return kind or min(filter(None, shown), default=None)

    def registered_as(self, module: Module, call: ast.Call) -> EntryKind | None:
        return self._look_up("registrars", module, call)

    def runs_alone(self, module: Module, call: ast.Call) -> bool:
        return self._matches(module, call, "runners")

    def relays(self, module: Module, call: ast.Call) -> bool:
        return self._matches(module, call, "relays")

    def spawns(self, module: Module, call: ast.Call) -> bool:
        return self._matches(module, call, "spawners")

    def joins(self, module: Module, call: ast.Call) -> bool:
        return self._matches(module, call, "joiners")

    def _matches(self, module: Module, call: ast.Call, column: str) -> bool:
        names = {name for table in self.knowledge.providers(EventLoops) for name in expand(getattr(table, column))}
        spelt = library_name(self.project, module, call) or f"builtins.{dotted(call.func)}"
        return spelt in names or f"*.{last_name(call)}" in names

    def console_scripts(self, module: Module) -> frozenset[tuple[str, str]]:
        """The paths and names of the functions that the packages around a module install as commands."""
        found: frozenset[tuple[str, str]] = frozenset()
        folder = module.path
        while folder:
            folder = dirname(folder)
            found |= self.project.memo(("console scripts", folder), lambda: self._installed(folder))  # noqa: B023
        return found

    def _installed(self, folder: str) -> frozenset[tuple[str, str]]:
        project, manifest = self.project, join(folder, "pyproject.toml")
        try:
            document = tomllib.loads(project.text(manifest))
            tables = [document.get("project", {}), document.get("tool", {}).get("poetry", {})]
            lines = [f"script = {target}" for table in tables for target in table.get("scripts", {}).values()]
        except (tomllib.TOMLDecodeError, AttributeError):
            lines = []
        for name in ("setup.py", "setup.cfg"):
            listed = project.text(join(folder, name)).partition("console_scripts")[2]
            lines.append(listed.lstrip("\"':= [\n").partition("]")[0].partition("\n\n")[0])
        targets = _CONSOLE_SCRIPT.findall("\n".join(lines))
        located = [(project.layout.locate(manifest, module, 0), function) for module, function in targets]
        return frozenset((project.layout.file_of(place) or "", function) for place, function in located if place)

    def _look_up(self, column: str, module: Module, node: ast.expr) -> EntryKind | None:
        candidates = self._by_word.get((column, last_name(node)), ())
        name = library_name(self.project, module, node) if candidates else ""
        for wanted, kind, libraries in candidates:
            if wanted == name or (wanted[0] == "*" and self._is_from(libraries, module, name)):
                return kind
        return None

    def _is_from(self, libraries: frozenset[str], module: Module, name: str) -> bool:
        return name.partition(".")[0] in libraries or not libraries.isdisjoint(self.project.libraries_of(module))

    @cached_property
    def _contracts(self) -> list[Contract]:
        return self.knowledge.providers(Contract)

    @cached_property
    def _by_word(self) -> dict[tuple[str, str], list[tuple[str, EntryKind, frozenset[str]]]]:
        """By column and last name: the whole name, its kind, and the libraries that the contract speaks of."""
        found: dict[tuple[str, str], list[tuple[str, EntryKind, frozenset[str]]]] = {}
        for contract in self._contracts:
            columns = {column: expand(getattr(contract, column)) for column in ("decorators", "registrars", "calls")}
            libraries = frozenset(name.partition(".")[0] for names in columns.values() for name in names)
            for column, names in columns.items():
                for name in names:
                    found.setdefault((column, name.rpartition(".")[2]), []).append((name, contract.kind, libraries))
        return found

    @cached_property
    def _words(self) -> set[str]:
        return {word for column, word in self._by_word if column == "calls"}


def _is_main_block(node: ast.stmt) -> bool:
    test = node.test if isinstance(node, ast.If) else None
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Eq):
        return False
    return {dotted(side) or getattr(side, "value", "") for side in (test.left, *test.comparators)} == {
        "__name__",
        "__main__",
    }


def _own_nodes(block: ast.AST) -> Iterator[ast.AST]:
    for statement in statements(block):
        for child in ast.iter_child_nodes(statement):
            if isinstance(child, ast.expr | ast.withitem):
                yield from ast.walk(child)


def _never_ends(statement: ast.stmt) -> bool:
    is_open = isinstance(statement, ast.While) and isinstance(statement.test, ast.Constant) and statement.test.value
    return bool(is_open) and not any(isinstance(it, ast.Break | ast.Return) for it in statements(statement))
