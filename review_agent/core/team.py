"""What a team tells the flow analysis about its own code. Names are qualified, such as `shop.db.run`."""

from __future__ import annotations

from dataclasses import field
from typing import Literal, get_args

from review_agent.core.policy import AccessPolicy
from review_agent.core.records import record

SinkKind = Literal[
    "sql",
    "nosql",
    "shell",
    "argument",
    "code",
    "template",
    "ldap",
    "xpath",
    "deserialise",
    "path",
    "url",
    "redirect",
    "html",
    "xml",
    "session",
    "regex",
]
SINK_KINDS: tuple[SinkKind, ...] = get_args(SinkKind)


@record
class TeamSink:
    name: str
    kind: SinkKind
    argument: int | str = 0
    """The dangerous argument: its position from 0, or its keyword."""


@record
class TeamSanitiser:
    name: str
    kinds: tuple[SinkKind, ...]
    """The sinks for which its result is safe."""


@record
class TeamKnowledge:
    sources: tuple[str, ...] = ()
    """Functions whose result, and attributes whose value, is remote input."""
    sinks: tuple[TeamSink, ...] = ()
    sanitisers: tuple[TeamSanitiser, ...] = ()
    access: AccessPolicy = field(default_factory=AccessPolicy)
