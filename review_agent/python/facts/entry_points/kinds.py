"""What an entry point is, and how a library table describes its own."""

from __future__ import annotations

from typing import Literal, NamedTuple

from review_agent.python.syntax.module import Function, Module

EntryKind = Literal["route", "consumer", "task", "command", "script", "migration", "start-up", "public"]
LIVE: frozenset[EntryKind] = frozenset({"route", "consumer", "task"})
"""They run again and again, with nobody watching."""
HAND_RUN: frozenset[EntryKind] = frozenset({"command", "script", "migration"})


class EntryPoint(NamedTuple):
    kind: EntryKind
    module: Module
    function: Function | None = None
    """None for the module's own statements."""

    @property
    def name(self) -> str:
        return self.function.qualname if self.function else self.module.path


class Reach(NamedTuple):
    entries: tuple[EntryPoint, ...]
    is_whole: bool
    """False if something else may reach it too."""

    @property
    def kinds(self) -> frozenset[EntryKind]:
        return frozenset(entry.kind for entry in self.entries)

    @property
    def is_live(self) -> bool:
        return not LIVE.isdisjoint(self.kinds)


class Contract(NamedTuple):
    """How a library is told to call a function. Names are written as in `Library`.

    A name that starts with `*.` counts on any object, in a module that imports the library.
    """

    kind: EntryKind
    decorators: str = ""
    bases: str = ""
    methods: str = ""
    """What it calls, or `*`: methods of a subclass of `bases`, or functions of a module that sets `globals`."""
    globals: str = ""
    registrars: str = ""
    """Calls that are handed the function."""
    calls: str = ""
    """Calls that make whoever makes them an entry point, as parsing the command line does."""


class EventLoops(NamedTuple):
    runners: str
    """Calls that run one coroutine on a loop of its own."""
    relays: str = ""
    """Calls that only wait for the coroutine, or run the function, that they are handed."""
    spawners: str = ""
    """Calls after which other work shares the loop."""
    joiners: str = ""
    """Those of the spawners whose work has ended once they have been awaited."""
