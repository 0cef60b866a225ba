"""Assignment to names, attributes and items."""

from __future__ import annotations

import ast
from dataclasses import replace

from review_agent.python.flow.aliases import Path, Spelling, both_ways, linked, spelling_of, unlinked
from review_agent.python.flow.containers import element_of, item_of, with_element
from review_agent.python.flow.flags import FILLED
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.operations import Bind, Store
from review_agent.python.flow.origins import Located, Source, derive, merge
from review_agent.python.flow.pages import CONTENT_TYPE, set_content_type
from review_agent.python.flow.values import HOLE, Instance, Modelled, Size, Value, constant, join, join_all, sequence
from review_agent.python.index.mutations import has_setter
from review_agent.python.syntax.scope import last_name

_MOST_ITEMS = 40
_UNCHANGING = ("str", "bytes", "number")


def assign(frame: Frame, target: ast.expr, value: Value, statement: Located) -> None:
    if frame.state.aliases and (rebound := spelling_of(target)):
        frame.state.aliases = unlinked(frame.state.aliases, rebound.path)
    if isinstance(target, ast.Name):
        frame.state.variables[target.id] = value
        frame.rebound.add(target.id)
        if frame.is_root:
            note_binding(frame, statement, target.id, value)
            if frame.function is None:
                frame.emit(Store(target), statement, value)
    elif isinstance(target, ast.Tuple | ast.List):
        _unpack(frame, target, value, statement)
    elif isinstance(target, ast.Starred):
        assign(frame, target.value, value, statement)
    elif isinstance(target, ast.Attribute):
        holder = frame.eval(target.value)
        _note_store(frame, statement, target, holder, constant(target.attr), value)
        if _has_room(holder, value):
            mutate(frame, target.value, holder.with_item(f".{target.attr}", value))
    elif isinstance(target, ast.Subscript):
        holder, key = frame.eval(target.value), frame.eval(target.slice)
        _note_store(frame, statement, target, holder, key, value)
        mutate(frame, target.value, _with_entry(frame, holder, key, value)._replace(outcomes=FILLED))


def note_alias(frame: Frame, target: ast.expr, source: ast.expr, value: Value) -> None:
    """After `target = source`, both name one object."""
    if value.is_constant or value.type in _UNCHANGING or isinstance(value.type, Modelled):
        return
    if frame.handed_out and frame.handed_out[0] is (source.value if isinstance(source, ast.Await) else source):
        source = frame.handed_out[1]
    one, other = spelling_of(target), spelling_of(source)
    if one and other and one.path[0] in frame.state.variables and other.path[0] in frame.state.variables:
        frame.state.aliases = linked(frame.state.aliases, one, other)


def _has_room(holder: Value, item: Value) -> bool:
    return len(holder.items or ()) < _MOST_ITEMS or item.is_remote


def _with_entry(frame: Frame, holder: Value, key: Value, value: Value) -> Value:
    if key.is_constant and _has_room(holder, value):
        return holder.with_item(key.constant, value)
    holder = with_element(frame, holder, value)
    return holder.with_origins(merge(holder.origins, key.origins)) if holder.type == "dict" else holder


def _unpack(frame: Frame, target: ast.Tuple | ast.List, value: Value, statement: Located) -> None:
    star = next((index for index, part in enumerate(target.elts) if isinstance(part, ast.Starred)), len(target.elts))
    for index, part in enumerate(target.elts):
        if isinstance(value.type, Instance) and value.type.state:
            item = Value(derive(value.origins, str(index))) if index else value
        elif index < star:
            item = item_of(frame, value, constant(index), target)
        elif value.size == Size.EXACT and value.items and index == star == len(target.elts) - 1:
            item = sequence("list", list(value.items.values())[star:])
        else:
            item = element_of(frame, value, target)
            item = Value(type="list", element=item) if index == star else item
        assign(frame, part, item, statement)


def mutate(frame: Frame, node: ast.expr, value: Value) -> None:
    """Record that the object which `node` names has changed in place, under each of its names."""
    _write(frame, node, value)
    changed = spelling_of(node) if frame.state.aliases and not frame.is_repeating else None
    pending: list[Spelling] = [changed] if changed else []
    done: set[Path] = set()
    while pending:
        changed = pending.pop()
        done.add(changed.path)
        for one, other, is_certain in both_ways(frame.state.aliases):
            is_inside = changed.lies_in(one.path)
            if other.path in done or not (is_inside or one.lies_in(changed.path)):
                continue
            now = frame.quietly(one.node)
            # A change to its holder may have replaced the object, or left it alone.
            if is_inside or now.is_remote:
                _write(frame, other.node, now if is_inside and is_certain else join(frame.quietly(other.node), now))
                done.add(other.path)
                pending.append(other)


def _write(frame: Frame, node: ast.expr, value: Value) -> None:
    if isinstance(node, ast.Name):
        frame.state.variables[node.id] = value
        frame.mutated.add(node.id)
    elif isinstance(node, ast.Attribute) and _is_path(node.value):
        holder = frame.quietly(node.value)
        if not isinstance(holder.type, Modelled) and _has_room(holder, value):
            _write(frame, node.value, holder.with_item(f".{node.attr}", value))
    elif isinstance(node, ast.Subscript) and _is_path(node.value):
        _write(frame, node.value, _with_entry(frame, frame.quietly(node.value), frame.quietly(node.slice), value))
    elif isinstance(node, ast.Call) and (item := spelling_of(node)):
        _write(frame, item.node, value)


def _is_path(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute | ast.Subscript) and _is_path(node.value))


def _note_store(frame: Frame, statement: Located, target: ast.expr, holder: Value, key: Value, value: Value) -> None:
    is_item = isinstance(target, ast.Subscript)
    for sink in frame.knowledge.sinks.get(f"{holder.name}.{'[]' if is_item else key.text}=", ()):
        if sink.argument not in ("0", key.text.lower()):
            continue
        if sink.kind == CONTENT_TYPE:
            set_content_type(frame, sink, holder, value, statement)
        else:
            stored = join_all([key, value]) if sink.detail == "key too" else value
            fixed_part = key.text.replace(HOLE, "")
            frame.emit(replace(sink, key=fixed_part or HOLE * key.is_remote), statement, stored)
    if frame.is_root:
        for model in () if is_item else frame.knowledge.store_models:
            model(frame, holder, key.text, value, statement)
        if is_item or not _is_intercepted(frame, holder, key.text):
            frame.emit(Store(target), statement, value)
        label = (
            f"{last_name(target.value)} {key.text or last_name(target.slice)}"
            if isinstance(target, ast.Subscript)
            else key.text
        )
        note_binding(frame, statement, label, value)


def _is_intercepted(frame: Frame, holder: Value, name: str) -> bool:
    """Whether a setter or a library's hook decides what an attribute comes to hold."""
    ancestors = frame.project.ancestors(holder.type.class_) if isinstance(holder.type, Instance) else ()
    return any(
        has_setter(it, name, frame.knowledge.conventions["store hook"]) for it in ancestors if not isinstance(it, str)
    )


def note_binding(frame: Frame, node: Located, label: str, value: Value) -> None:
    """Tell the rules what name a marked value is given, since that shows its purpose."""
    if frame.is_root and any(origin.source is Source.MARK for origin in value.origins):
        frame.emit(Bind(label), node, value)
