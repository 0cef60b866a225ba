"""Templates that run one another: `extends` and its blocks, `include`, and macros."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from dataclasses import field

from review_agent.core.records import record
from review_agent.python.flow.events import Call, Event
from review_agent.python.flow.frame import Frame, Paid
from review_agent.python.flow.operations import Operation
from review_agent.python.flow.origins import Hop, Located
from review_agent.python.flow.statements import run_block, runs
from review_agent.python.flow.templates import may_matter, printing, template_path
from review_agent.python.flow.templates.frames import Blocks, TemplateFrame
from review_agent.python.flow.values import NOTHING, Modelled, Value, refined
from review_agent.python.index.templates import words_of
from review_agent.python.syntax.templates.nodes import Block, Include, Macro, MacroImport, Scope, Template


def render_page(
    frame: Frame, node: Located, path: str, context: Mapping[str, Value], escapes: bool, is_sent: bool = True
) -> None:
    if template := _template_for(frame, path, context):
        count = len(frame.events)
        hop = Hop(frame.place(node), f"`{path.rpartition('/')[2]}` is rendered")
        known = frame.state.known
        _run_template(frame, template, {name: refined(it, known) for name, it in context.items()}, escapes, {}, hop)
        if not is_sent and not template.has_markup:
            frame.events[count:] = map(printing.as_plain_text, frame.events[count:])


def run_alone(frame: Frame) -> list[Event[Operation]]:
    """With no context: what a template does with the request and the principal, its macros too."""
    template = frame.module
    assert isinstance(template, Template)
    _run_template(frame, template, {}, True, {}, None)
    for macro in template.definitions_of_macros:
        if isinstance(macro, Macro):
            _run_macro(frame, template, macro, {}, None)
    return [it if template.has_markup or it.value.is_remote else printing.as_plain_text(it) for it in frame.events]


def _template_for(frame: Frame, path: str | None, context: Mapping[str, Value]) -> Template | None:
    """None if it reads nothing that may matter, which spares parsing it."""
    words = words_of(frame.project, path) if path else frozenset()
    is_wanted = any(name in words and name != "request" and _is_data(value) for name, value in context.items())
    template = frame.project.module(path) if is_wanted else None
    return template if isinstance(template, Template) else None


def _is_data(value: Value) -> bool:
    return not isinstance(value.type, Macros) and may_matter(value)


def _run_template(
    caller: Frame, template: Template, context: Mapping[str, Value], escapes: bool, below: Blocks, hop: Hop | None
) -> None:
    """`below` holds the blocks of the templates that extend this one."""
    frame = TemplateFrame(caller, template, {**context, **_macros_of(template)}, escapes)
    frame.blocks = {**below, **{it.name: [*below.get(it.name, ()), (template, it)] for it in template.blocks}}
    if template.parent is None:
        frame.run(template.body)
    else:
        frame.run([it for it in template.body if isinstance(it, ast.Assign)])
        variables = frame.state.variables
        parent = _template_for(frame, template_path(frame, frame.eval(template.parent)), variables)
        if parent and all(parent is not each for versions in frame.blocks.values() for each, _ in versions):
            _run_template(frame, parent, variables, escapes, frame.blocks, None)
        else:
            # Out of sight, or with nothing to add, the parent is taken to show each block once.
            for versions in frame.blocks.values():
                if not _is_nested(*versions[-1]):
                    _run_block(frame, versions, None)
    frame.hand_back(hop)


def _is_nested(template: Template, block: Block) -> bool:
    start, end = (block.lineno, block.col_offset), (block.end_lineno or 0, block.end_col_offset or 0)
    others = (((it.lineno, it.col_offset), (it.end_lineno or 0, it.end_col_offset or 0)) for it in template.blocks)
    return any(first < start and end < last for first, last in others)


@runs(Block)
def _block(frame: TemplateFrame, node: Block) -> None:
    _run_block(frame, frame.blocks.get(node.name) or [(frame.template, node)], node)


def show_inherited(frame: TemplateFrame, node: ast.expr) -> None:
    if frame.inherited:
        _run_block(frame, frame.inherited, node)


def _run_block(caller: TemplateFrame, versions: Sequence[tuple[Template, Block]], node: Located | None) -> None:
    template, block = versions[0]
    frame = TemplateFrame(caller, template, caller.state.variables, caller.escapes)
    frame.blocks, frame.inherited = caller.blocks, versions[1:]
    frame.run(block.body)
    is_a_call = node and caller.loops and template is not caller.template
    frame.hand_back(Hop(caller.place(node), f"the block `{block.name}` is shown") if node and is_a_call else None)


@runs(Include)
def _include(frame: TemplateFrame, node: Include) -> None:
    given = {str(keyword.arg): frame.eval(keyword.value) for keyword in node.keywords}
    context = given if node.is_isolated else {**frame.state.variables, **given}
    if path := template_path(frame, frame.eval(node.template)):
        # Django's `autoescape` tag reaches into what is included. Jinja's does not.
        is_set = node.escapes is not None and frame.template.dialect == "django"
        render_page(frame, node, path, context, bool(node.escapes) if is_set else frame.escapes)


@runs(Scope)
def _scope(frame: TemplateFrame, node: Scope) -> None:
    outer, paid = {name: frame.state.variables.get(name) for name in node.names}, frame.paid
    frame.paid = Paid.ELSEWHERE if node.is_cached else paid
    count = len(frame.events)
    run_block(frame, node.body)
    if node.is_cached:
        frame.events[count:] = [it for it in frame.events[count:] if it.operation.family[0] != "LazyLoad"]
    frame.paid = paid
    for name, value in outer.items():
        frame.state.variables.pop(name, None)
        frame.state.variables.update({name: value} if value else {})


@record
class Macros(Modelled):
    """A macro, or with no name all those of a template. Its file is not read until it is called with data."""

    home: Template = field(repr=False)
    definition: Macro | MacroImport = field(repr=False)

    def method(self, frame: Frame, call: Call) -> Value:
        template, macro = self.home, self.definition
        if isinstance(macro, MacroImport):
            path = template_path(frame, frame.eval(macro.template)) if any(map(_is_data, call.inputs())) else None
            other, name = frame.project.module(path), macro.name or call.method
            if not isinstance(other, Template):
                return NOTHING
            template = other
            macro = next((it for it in other.definitions_of_macros if isinstance(it, Macro) and it.name == name), macro)
        if isinstance(macro, Macro):
            names = [str(parameter.arg) for parameter in macro.parameters]
            given = {**dict(zip(names, call.arguments, strict=False)), **call.keywords}
            hop = Hop(frame.place(call.node), f"the macro `{macro.name}` is called")
            _run_macro(frame, template, macro, given, hop)
        return NOTHING


def _macros_of(template: Template) -> dict[str, Value]:
    found = template.definitions_of_macros
    return {it.name if isinstance(it, Macro) else it.alias: Value(type=Macros(template, it)) for it in found}


def _run_macro(caller: Frame, template: Template, macro: Macro, given: Mapping[str, Value], hop: Hop | None) -> None:
    context = caller.state.variables if caller.module is template else {}
    escapes = caller.escapes if isinstance(caller, TemplateFrame) else True
    frame = TemplateFrame(caller, template, {**context, **_macros_of(template)}, escapes)
    defaults = {str(it.arg): frame.eval(it.value) if hop else NOTHING for it in macro.parameters}
    frame.state.variables |= defaults | dict(given)
    frame.run(macro.body)
    frame.hand_back(hop)
