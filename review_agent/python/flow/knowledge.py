"""All the library tables and a team's own entries, indexed by qualified name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, get_args

from review_agent.core.team import TeamKnowledge
from review_agent.python.flow.facts import Facts, safe_for
from review_agent.python.flow.library import Check, Convention, Handler, Library, Sink, expand
from review_agent.python.flow.origins import Source

T = TypeVar("T")


class Knowledge:
    def __init__(self, libraries: Iterable[Library], team: TeamKnowledge) -> None:
        tables = [*libraries, _team_library(team)]
        self.modules = frozenset(module for table in tables for module in table.modules.split())
        self.aliases = _by_name(table.aliases for table in tables)
        self.returns = _by_name(table.returns for table in tables)
        self.marks = _by_name(table.marks for table in tables)
        self.constants = _by_name(table.constants for table in tables)
        self.calls = _by_name(table.calls for table in tables)
        self.holdings = _by_name(table.holdings for table in tables)
        self.signs = _names(table.signs for table in tables)
        self.conventions: dict[Convention, tuple[str, ...]] = {
            kind: tuple(_names(it.conventions.get(kind, "") for it in tables)) for kind in get_args(Convention)
        }
        self.restrictions = [table.restrictions for table in tables if table.restrictions]
        self.routed = _names(table.routed for table in tables)
        self.messages = _names(table.messages for table in tables)
        self.sources = _names(table.sources for table in tables) | self.routed | self.messages
        self.request_keys = _names(table.request_keys for table in tables)
        self.principals = _names(table.principals for table in tables)
        self.sessions = _names(table.sessions for table in tables)
        self.trusted = _names(table.trusted for table in tables)
        self.holders = _names(table.holders for table in tables)
        self._providers = [provider for table in tables for provider in table.providers]
        self._providers_by_kind: dict[type, list[Any]] = {}
        self._canonical = dict(self.aliases)
        self.read_whole = _names(table.read_whole for table in tables)
        self.reads = _names(table.reads for table in tables)
        self.gives = _by_name(table.gives for table in tables)
        self.decodes = _names(table.decodes for table in tables)
        self.passes = _names(table.passes for table in tables) | self.decodes
        self.converters = _facts_by_name(table.converters for table in tables)
        self.sanitisers = _facts_by_name(table.sanitisers for table in tables) | self.converters
        self.attribute_models = [table.attribute for table in tables if table.attribute]
        self.store_models = [table.store for table in tables if table.store]
        self.test_models = [table.test for table in tables if table.test]
        self.definition_models = [table.definition for table in tables if table.definition]
        self.costly_attributes = [table.costly_attribute for table in tables if table.costly_attribute]
        self.requests = [(frozenset(table.modules.split()), table.request) for table in tables if table.request]
        self.checks: dict[str, Check] = {
            name: check for table in tables for check in table.checks for name in expand(check.names)
        }
        self.sinks: dict[str, list[Sink]] = {}
        for sink in (sink for table in tables for sink in table.sinks):
            for name in expand(sink.names):
                self.sinks.setdefault(name, []).append(sink)
        self.handlers: list[Handler] = [handler for table in tables for handler in table.handlers]
        self.handler_decorators = _by_name({handler.decorators: handler} for handler in self.handlers)
        self.handler_bases = _by_name({handler.bases: handler} for handler in self.handlers)
        self.names = {*self.returns, *self.marks, *self.calls, *self.sanitisers, *self.checks, *self.sinks}
        self.names |= self.principals | self.sources | self.trusted | self.reads | self.passes | self.gives.keys()
        self.owners = (
            {name.rpartition(".")[0] for name in (*self.names, *self.aliases)} - {""} | self.sessions | {*self.holdings}
        )
        """The types and modules that have a member in some table."""
        self.team_names = [*team.sources, *(it.name for it in team.sinks), *(it.name for it in team.sanitisers)]
        self.team_names += team.access.principals
        self.access = team.access

    def remote_source(self, name: str) -> Source:
        return Source.MESSAGE if name in self.messages else Source.REQUEST

    def providers(self, kind: type[T]) -> list[T]:
        if kind not in self._providers_by_kind:
            self._providers_by_kind[kind] = [it for it in self._providers if isinstance(it, kind)]
        return self._providers_by_kind[kind]

    def canonical(self, name: str) -> str:
        """One name for a thing, however it was imported."""
        if name not in self._canonical:
            owner, dot, member = name.rpartition(".")
            spelt = f"{self.canonical(owner)}.{member}" if dot else name
            self._canonical[name] = self.aliases.get(spelt, spelt)
        return self._canonical[name]


def _team_library(team: TeamKnowledge) -> Library:
    return Library(
        modules="",
        sources=" ".join(team.sources),
        principals=" ".join(team.access.principals),
        sinks=tuple(Sink(sink.kind, sink.name, str(sink.argument)) for sink in team.sinks),
        sanitisers={entry.name: " ".join(entry.kinds) or "all" for entry in team.sanitisers},
    )


def _names(groups: Iterable[str]) -> frozenset[str]:
    return frozenset(name for group in groups for name in expand(group))


def _by_name(tables: Iterable[Mapping[str, T]]) -> dict[str, T]:
    return {name: entry for table in tables for names, entry in table.items() for name in expand(names)}


def _facts_by_name(tables: Iterable[Mapping[str, str]]) -> dict[str, Facts]:
    return _by_name({names: safe_for(kinds) for names, kinds in table.items()} for table in tables)
