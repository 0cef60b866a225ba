"""What an injection rule is asked about."""

from __future__ import annotations

import ast
from itertools import takewhile
from typing import NamedTuple

from review_agent.python.flow import facts
from review_agent.python.flow.events import Event
from review_agent.python.flow.library import Sink
from review_agent.python.flow.origins import ELEMENT, OPAQUE, REMOTE, Field, Origin, Source
from review_agent.python.flow.values import HOLE
from review_agent.python.syntax.scope import last_name
from review_agent.rule.passes import Pass

_MOST_FIELDS_NAMED = 3


class Taint(NamedTuple):
    """One origin of the value that reaches a sink."""

    run: Pass
    event: Event[Sink]
    origin: Origin

    def has(self, *wanted: str) -> bool:
        return self.origin.facts.issuperset(wanted)

    @property
    def detail(self) -> str:
        """What the library table says of the sink."""
        return self.event.operation.detail

    @property
    def text(self) -> str:
        """The known parts of the value, with `HOLE` for the others."""
        return self.event.value.text

    @property
    def is_remote(self) -> bool:
        return self.origin.source in REMOTE

    @property
    def is_through_unseen_call(self) -> bool:
        return OPAQUE in self.origin.path and self.has(facts.INDIRECT)

    @property
    def is_spliced(self) -> bool:
        return self.origin.built is not None

    @property
    def is_own_field(self) -> bool:
        """Whether it is read from a method's `self` or `cls`."""
        function = self.origin.place.function if self.origin.source is Source.PARAMETER else None
        if not function or not function.owner or "staticmethod" in map(last_name, function.node.decorator_list):
            return False
        return function.parameters[:1] == [self.origin.root.label]

    @property
    def is_handed_over(self) -> bool:
        """Whether the sink gets a parameter, or a field of `self`, as it is and with nothing around it."""
        is_whole = len([part for part in self.origin.path if part != ELEMENT]) <= self.is_own_field
        return self.origin.source is Source.PARAMETER and is_whole and not self.is_spliced and not self.text.strip(HOLE)

    @property
    def subject(self) -> tuple[object, ...]:
        """The same for all the parts of one parameter, of one field of `self`, or of one expression."""
        if self.origin.source is Source.PARAMETER:
            return self.origin.root.label, *self.origin.path[: self.is_own_field]
        return (self.origin.place.code(),)

    @property
    def label(self) -> str:
        """For a message: "`data.url`", or "`request.get_json()` (field `url`)"."""
        place, path = self.origin.place, self.origin.path
        fields = [part for part in path if isinstance(part, Field) and part.isidentifier()]
        if isinstance(place.node, ast.arg):
            leading = list(takewhile(fields.__contains__, path))[:_MOST_FIELDS_NAMED]
            if self.is_own_field and not leading:
                leading = [part for part in path[:1] if part.isidentifier()]  # An inherited method.
            return f"`{'.'.join([place.node.arg, *leading])}`"
        spelt = {getattr(node, "attr", None) or getattr(node, "value", None) for node in ast.walk(place.node)}
        rest = [field for field in fields if field not in spelt][:_MOST_FIELDS_NAMED]
        return f"`{place.code()}`" + (f" (field `{'.'.join(rest)}`)" if rest else "")
