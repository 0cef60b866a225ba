"""Walk from a function up through its callers to the entry points."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from typing import Literal

from review_agent.python.facts.entry_points.contracts import Contracts
from review_agent.python.facts.entry_points.kinds import HAND_RUN, LIVE, EntryKind, EntryPoint, Reach
from review_agent.python.flow.fact import Fact
from review_agent.python.index.references import Reference
from review_agent.python.syntax.module import Function, Module
from review_agent.python.syntax.scope import last_name

_MOST_FUNCTIONS = 40
"""A function with more callers than this, direct or not, is general code."""
_TRANSPARENT = frozenset({"staticmethod", "classmethod", "property", "cached_property", "abstractmethod", "override"})
_TRANSPARENT |= {"cache", "lru_cache", "wraps", "contextmanager", "asynccontextmanager", "atomic"}
"""Decorators that hand the function to nobody."""

EventLoop = Literal["shared", "own", "unknown"]


class EntryPoints(Fact):
    def of(self, function: Function) -> EntryPoint | None:
        """If a library's contract makes the function itself an entry point. It seeks no callers."""
        kind = self._contracts.kind_of(function)
        return EntryPoint(kind, function.module, function) if kind else None

    def at(self, module: Module, line: int) -> EntryPoint:
        """What runs a statement that is in no function: a script, or start-up."""
        return EntryPoint(self._contracts.kind_at(module, line), module)

    def reaching(self, function: Function) -> Reach:
        def collect() -> Reach:
            found = list(dict.fromkeys(self._walk(function)))
            return Reach(tuple(filter(None, found)), None not in found)

        return self.project.memo(("reaching", function), collect, Reach((), False))

    def only(self, function: Function, kinds: Collection[EntryKind] = HAND_RUN) -> tuple[EntryPoint, ...]:
        """The entry points, if all are known and of these kinds. Cheaper than `reaching`, since it stops early."""

        def collect() -> tuple[EntryPoint, ...]:
            found = []
            for entry in self._walk(function):
                if entry is None or entry.kind not in kinds:
                    return ()
                found.append(entry)
            return tuple(dict.fromkeys(found))

        return self.project.memo(("only reached by", function, frozenset(kinds)), collect, ())

    def is_live(self, function: Function) -> bool:
        """Whether a route, a consumer or a task of the product reaches it. An example's own do not count."""
        entries = (entry for entry in self._walk(function) if entry and entry.kind in LIVE)
        return any(self.is_part_of_the_product(entry.module.path) for entry in entries)

    def is_part_of_the_product(self, path: str) -> bool:
        """Whether a file is source, or source imports it, directly or not."""
        paths = [path]
        for each in paths:
            if self.project.role(each) == "source":
                return True
            if len(paths) < _MOST_FUNCTIONS:
                paths += [module.path for module in self.project.index.importers(each) if module.path not in paths]
        return False

    def has_known_callers(self, function: Function) -> bool:
        """Whether it is only ever called, by name, from the project's own code."""
        if self.of(function) or not self._is_in_sight(function) or self.is_exported(function):
            return False
        callers = self.project.index.callers(function)
        references = [it for it in callers.references if it.function is not function]
        return callers.is_whole and bool(references) and all(it.call and it.is_certain for it in references)

    def is_installed(self, entry: EntryPoint) -> bool:
        """Whether it belongs to a package that installs a command, so that it runs on its users' machines."""
        homes = [self._package_of(path) for path, _ in self._contracts.console_scripts(entry.module)]
        return self._package_of(entry.module.path) in homes

    def _package_of(self, path: str) -> str:
        parts, layout = path.split("/"), self.project.layout
        folders = ("/".join(parts[:count]) for count in range(1, len(parts)))
        return next((folder for folder in folders if layout.file_of(folder)), path)

    def loop_of(self, coroutine: Function) -> EventLoop:
        """`shared` if it runs beside other work, as on a server; `own` if it is all that its loop has to do."""
        return self.project.memo(("event loop", coroutine), lambda: self._loop_of(coroutine), "unknown")

    def _loop_of(self, coroutine: Function) -> EventLoop:
        if (entry := self.of(coroutine)) and entry.kind in LIVE:
            return "shared"
        callers = self.project.index.callers(coroutine)
        loops: set[EventLoop] = set() if callers.is_whole and self._is_in_sight(coroutine) else {"unknown"}
        if entry and entry.kind in HAND_RUN:
            loops = {"own"}
        for reference in callers.references[:_MOST_FUNCTIONS]:
            if reference.function is not coroutine:
                loop = self._loop_at(reference)
                loops.add("unknown" if loop == "shared" and not reference.is_certain else loop)
        return "shared" if "shared" in loops else "own" if loops == {"own"} else "unknown"

    def _loop_at(self, reference: Reference) -> EventLoop:
        module, caller = reference.module, reference.function
        for parent in reference.parents[bool(reference.call) :]:
            if isinstance(parent, ast.Await | ast.AsyncFor | ast.withitem) and caller:
                return self.loop_of(caller)
            if isinstance(parent, ast.Call) and self._contracts.runs_alone(module, parent):
                return "own"
            if isinstance(parent, ast.Call) and self._contracts.registered_as(module, parent) in LIVE:
                return "shared"
            if not isinstance(parent, ast.Call) or not self._contracts.relays(module, parent):
                break
        return "shared" if caller and self.loop_of(caller) == "shared" else "unknown"

    @property
    def _contracts(self) -> Contracts:
        return self.engine.fact(Contracts)

    def _walk(self, start: Function) -> Iterator[EntryPoint | None]:
        """Nearest first. None stands for callers that cannot be seen."""
        seen = {start}
        pending = [(start, True)]
        for function, is_certain in pending:
            for found, is_sure in self._step(function):
                if isinstance(found, Function):
                    if len(seen) >= _MOST_FUNCTIONS:
                        yield None
                    elif found not in seen:
                        seen.add(found)
                        pending.append((found, is_certain and is_sure))
                else:
                    # A call that matches only by name is no proof that the code is live.
                    yield found if found and ((is_certain and is_sure) or found.kind in HAND_RUN) else None

    def _step(self, function: Function) -> Iterator[tuple[EntryPoint | Function | None, bool]]:
        """What stands one call above a function, each with whether that is certain."""
        if entry := self.of(function):
            yield entry, True
            if entry.kind not in HAND_RUN or (function.owner and self.project.outside_bases(function.owner)):
                return
        callers = self.project.index.callers(function)
        references = [it for it in callers.references if it.function is not function]
        if not entry:
            is_used = any(it.is_certain for it in references)
            if (not is_used and not function.name.startswith("_")) or self.is_exported(function):
                yield EntryPoint("public", function.module, function), True
            if not callers.is_whole or not self._is_in_sight(function) or (not references and function.name[0] == "_"):
                yield None, True
        for reference in references:
            if reference.call or not entry:
                yield self._user(reference, function), reference.is_certain

    def _user(self, reference: Reference, function: Function) -> EntryPoint | Function | None:
        module = reference.module
        is_read = any(last_name(it).endswith("property") for it in function.node.decorator_list)
        if not reference.call and not is_read:
            taker = next((it for it in reference.parents[:3] if isinstance(it, ast.Call)), None)
            if taker and (kind := self._contracts.registered_as(module, taker)):
                return EntryPoint(kind, function.module, function)
            if not taker or not (self._contracts.relays(module, taker) or self._contracts.runs_alone(module, taker)):
                return None
        if any(isinstance(parent, ast.Lambda) for parent in reference.parents):
            return None
        return reference.function or self.at(module, reference.node.lineno)

    def _is_in_sight(self, function: Function) -> bool:
        """False if a decorator may have handed it to a registry."""
        return all(last_name(decorator) in _TRANSPARENT for decorator in function.node.decorator_list)

    def is_exported(self, function: Function) -> bool:
        """Whether its module's `__all__`, or its package, offers it to other programs."""
        name, project = function.qualname.partition(".")[0], self.project
        if function.parent or function.name.startswith("_"):
            return False
        listed = project.scope(function.module.tree).bindings.get("__all__", ())
        nodes = (node for statement in listed if isinstance(statement, ast.stmt) for node in ast.walk(statement))
        if any(isinstance(node, ast.Constant) and node.value == name for node in nodes):
            return True
        path = function.module.path.rpartition("/")[0] + "/__init__.py"
        package = project.module(path) if path != function.module.path and name in project.text(path) else None
        return package is not None and project.lookup(package, name) is project.lookup(function.module, name)
