"""The state of one page while its templates are interpreted."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import field

from review_agent.core.records import mutable
from review_agent.python.flow import facts
from review_agent.python.flow.budget import counts_costs
from review_agent.python.flow.events import Event
from review_agent.python.flow.frame import Frame, State
from review_agent.python.flow.operations import Operation
from review_agent.python.flow.origins import Hop
from review_agent.python.flow.statements import run_block
from review_agent.python.flow.templates import TemplateLanguage
from review_agent.python.flow.values import Value
from review_agent.python.syntax.templates.nodes import Block, Template

Blocks = Mapping[str, Sequence[tuple[Template, Block]]]
"""The versions of each block, from the template that was asked for up to its parents."""

_DEEPEST = 12
_MOST_RUNS = 300


@mutable
class Page:
    """What all the templates of one render share."""

    runs: dict[Hashable, object] = field(default_factory=dict)
    """Each holds the values whose ids are in its key, so that no other value gets such an id."""


class TemplateFrame(Frame):
    """A template sees its caller's own values, and not a summary's slots: a context is too wide and deep for those."""

    def __init__(self, caller: Frame, template: Template, variables: Mapping[str, Value], escapes: bool) -> None:
        super().__init__(caller.engine, template, template.functions[0], caller.budget)
        outer = caller if isinstance(caller, TemplateFrame) else None
        self.caller = caller
        self.template = template
        self.escapes = escapes
        self.page: Page = outer.page if outer else Page()
        self.open_bodies: tuple[Sequence[ast.stmt], ...] = outer.open_bodies if outer else ()
        self.blocks: Blocks = {}
        self.inherited: Sequence[tuple[Template, Block]] = ()
        """Inside a block, the versions that it overrides."""
        self.state = State(dict(variables), caller.state.known)
        self.counts_costs = counts_costs(caller, template.tree)

    @property
    def language(self) -> TemplateLanguage:
        return next(it for it in self.knowledge.providers(TemplateLanguage) if it.dialect == self.template.dialect)

    def run(self, body: Sequence[ast.stmt]) -> None:
        """Nothing runs inside itself, or twice in one page with the very same values."""
        given = {name: value for name, value in self.state.variables.items() if value.all_origins()}
        key = id(body), id(self.blocks or None), self.caller.loops, *((name, id(it)) for name, it in given.items())
        is_spent = len(self.open_bodies) >= _DEEPEST or len(self.page.runs) >= _MOST_RUNS
        is_repeat = key in self.page.runs and not self.counts_costs
        if not (is_spent or is_repeat or any(body is other for other in self.open_bodies)):
            self.page.runs[key] = given, self.blocks
            self.open_bodies += (body,)
            for statement in body:
                run_block(self, [statement])  # A filter that only raises ends no more than its own statement.

    def hand_back(self, hop: Hop | None = None) -> None:
        """Give the caller what happened here."""
        self.caller.spend(self.needs)
        for event in self.events:
            if _is_of_use(event):
                self.caller.record(_through(event, hop) if hop else event)


def _is_of_use(event: Event[Operation]) -> bool:
    """A template's own tests and sums are not for the rules about Python's lists and strings."""
    kind = event.operation.family[0]
    return not event.place.module.is_template or kind in facts.SINK_KINDS or kind not in _PYTHONIC


_PYTHONIC = frozenset({"Scan", "Shift", "Sort", "Lookup", "ItemComparison"})


def _through(event: Event[Operation], hop: Hop) -> Event[Operation]:
    """The step into a page stands in a trace before the steps that are taken inside it."""
    value = event.value
    if event.operation.family[0] in facts.SINK_KINDS and not hop.place.module.is_template:
        origins = []
        for origin in value.origins:
            trail = origin.trail
            at = next((index for index, it in enumerate(trail) if it.place.module.is_template), len(trail))
            is_given = not origin.place.module.is_template
            origins.append(origin._replace(trail=(*trail[:at], hop, *trail[at:])) if is_given else origin)
        value = value.with_origins(tuple(origins))
    return event._replace(value=value, chain=(hop, *event.chain))
