"""The `re` module: what a match shows about a string, and where patterns are run."""

from __future__ import annotations

import ast
import re
from dataclasses import field
from typing import Literal

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Cost,
    Frame,
    Library,
    Modelled,
    Place,
    Sink,
    Value,
    about,
    about_hosts,
    both,
    derive,
    facts,
    facts_for,
    facts_of_match,
    facts_without,
    knowing,
    last_name,
    merge,
    read_pattern,
    record,
)

_SUBJECT_POSITION = {"sub": 1, "subn": 1}
_FLAGS_POSITION = {"compile": 1, "sub": 4, "subn": 4, "split": 3}
_RUNS = "match fullmatch search sub subn split findall finditer"


@record
class PatternMatch(Cost):
    """A constant pattern runs on the event's value."""

    pattern: Pattern
    method: str

    def mode(self, is_chosen: bool) -> Literal["match", "fullmatch", "search"]:
        """Retrying at each position adds a degree to most patterns, which matters only if someone chooses the text."""
        if self.method == "fullmatch":
            return "fullmatch"
        return "search" if is_chosen and self.method != "match" else "match"


@record
class Pattern(Modelled):
    text: str | None
    """None if it is not a constant."""
    flags: int
    place: Place = field(repr=False)

    def attribute(self, frame: Frame, value: Value, name: str, node: ast.expr) -> Value | None:
        return Value(type=BoundMethod(self, name)) if name in _RUNS.split() else None

    def method(self, frame: Frame, call: Call) -> Value | None:
        if call.method not in _RUNS.split():
            return None
        subject = call.argument(_SUBJECT_POSITION.get(call.method, 0), "string") or NOTHING
        if self.text is not None:
            frame.emit(PatternMatch(self, call.method), call.node, subject, call)
        if call.method in _SUBJECT_POSITION:
            return self._substituted(subject, call.argument(0, "repl") or NOTHING)
        shape = read_pattern(self.text, self.flags) if self.text is not None else None
        inside = facts_for(shape.alphabet) if shape and call.method != "split" else facts.NONE
        parts = derive(subject.origins, "match", inside)
        if call.method not in ("match", "fullmatch", "search"):
            return Value(parts, "list" if call.method != "finditer" else None)
        if shape is None:
            return Value(parts, outcomes=(about(subject.origins, facts.HARMLESS), {}))
        matched = about(subject.origins, facts_of_match(shape, call.method))
        absent = facts_without(shape.alphabet) if shape.is_class and call.method == "search" else facts.NONE
        hosts = about_hosts(subject.origins) if shape.ends or call.method == "fullmatch" else {}
        return Value(parts, outcomes=(both(matched, hosts), about(subject.origins, absent)))

    def _substituted(self, subject: Value, replacement: Value) -> Value:
        shape = read_pattern(self.text, self.flags) if self.text is not None else None
        learnt = facts.NONE
        if shape and shape.is_class and not (shape.starts or shape.ends):
            learnt = facts_without(shape.alphabet - set(replacement.text.replace("\\", "")))
        return Value(merge(knowing(subject.origins, learnt), replacement.origins), "str", text=subject.text)


@record
class BoundMethod(Modelled):
    """As in `is_name = re.compile("[a-z]+").fullmatch`."""

    pattern: Pattern
    name: str

    def method(self, frame: Frame, call: Call) -> Value | None:
        return self.pattern.method(frame, Call(call.node, "", self.name, None, call.arguments, call.keywords))


def _flags(call: Call) -> int:
    position = _FLAGS_POSITION.get(call.method, 2)
    nodes = [*call.node.args[position : position + 1], *(it.value for it in call.node.keywords if it.arg == "flags")]
    flags = 0
    while nodes:
        node = nodes.pop()
        nodes += [getattr(node, side) for side in ("left", "right") if hasattr(node, side)]
        flags |= re.RegexFlag.__members__.get(last_name(node), 0)
    return flags


def _compiled(frame: Frame, call: Call) -> Value:
    source = call.argument(0, "pattern") or NOTHING
    if frame.statement_call is call.node and call.name == "re.compile":
        frame.withdraw(call.node, _COMPILES)  # A pattern that is thrown away is only being checked.
    if isinstance(source.type, Pattern):
        return source
    text = source.text if isinstance(source.constant, str | bytes) else None
    return Value(type=Pattern(text, _flags(call), frame.place(call.node)))


def _run(frame: Frame, call: Call) -> Value | None:
    pattern = _compiled(frame, call).type
    assert isinstance(pattern, Pattern)
    return pattern.method(frame, Call(call.node, call.name, call.name[3:], None, call.arguments[1:], call.keywords))


_FUNCTIONS = "re.{" + _RUNS.replace(" ", ",") + "}"
_COMPILES = Sink("regex", f"re.compile {_FUNCTIONS}", "0 pattern")
RE = Library(
    modules="re",
    sanitisers={"re.escape": "regex"},
    sinks=(_COMPILES,),
    calls={"re.compile": _compiled, _FUNCTIONS: _run},
)
