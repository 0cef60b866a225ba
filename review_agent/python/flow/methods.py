"""The methods of strings and collections, which are also assumed of objects whose type is not known."""

from __future__ import annotations

import ast
from collections.abc import Callable

from review_agent.python.flow import facts
from review_agent.python.flow.alphabets import facts_without
from review_agent.python.flow.containers import collected, element_of, item_of, with_element
from review_agent.python.flow.events import Call
from review_agent.python.flow.expressions import appended
from review_agent.python.flow.flags import FILLED
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.guards import (
    about_resolved,
    if_all_listed,
    intersection,
    membership,
    string_test,
    verdict,
)
from review_agent.python.flow.operations import Lookup, Scan, Shift, Sort
from review_agent.python.flow.origins import derive, knowing, merge
from review_agent.python.flow.stores import mutate, note_binding
from review_agent.python.flow.strings import brace_format, joined
from review_agent.python.flow.values import (
    COLLECTIONS,
    NO_CONSTANT,
    NONE,
    NOTHING,
    Instance,
    Size,
    Value,
    constant,
    join,
    join_all,
    origins_of,
    sequence,
)
from review_agent.python.syntax.scope import dotted

Method = Callable[[Frame, Call, Value], Value | None]
_METHODS: dict[str, Method] = {}
_FOLDED = frozenset({"lower", "upper", "strip", "lstrip", "rstrip", "replace", "title", "removeprefix", "removesuffix"})


def builtin_method(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if result := string_test(call, receiver):
        return result
    if call.method in _FOLDED and receiver.string is not None and not call.keywords:
        texts = [argument.string for argument in call.arguments]
        if None not in texts and len(receiver.text) * max(map(len, map(str, texts)), default=1) < 8000:
            try:
                return constant(getattr(receiver.string, call.method)(*texts))
            except TypeError:
                return None
    if call.method in frame.knowledge.conventions["dumps fields"] or (
        call.method == "dict" and isinstance(receiver.type, Instance)
    ):
        # The keys are the names of the object's fields.
        return Value(type="dict", element=Value(receiver.all_origins()), size=Size.FEW)
    method = _get if call.method in frame.knowledge.conventions["gets item"] else _METHODS.get(call.method)
    return method(frame, call, receiver) if method else None


def _method(names: str) -> Callable[[Method], Method]:
    def register(method: Method) -> Method:
        _METHODS.update(dict.fromkeys(names.split(), method))
        return method

    return register


def _holder(call: Call) -> ast.expr:
    return call.node.func.value if isinstance(call.node.func, ast.Attribute) else call.node.func


@_method("lower upper casefold title capitalize strip lstrip rstrip removeprefix removesuffix encode decode translate")
def _same_text(frame: Frame, call: Call, receiver: Value) -> Value:
    origins = receiver.origins
    if call.method == "encode" and receiver.string is not None:
        return constant(receiver.string.encode("latin-1", "replace"))
    if call.method in ("strip", "lstrip") and "/" in call.first.text:
        origins = knowing(origins, frozenset({facts.UNROOTED}))
    type_ = {"encode": "bytes", "decode": "str"}.get(call.method, receiver.name or "str")
    return Value(origins, type_, text=receiver.text)


@_method("replace")
def _replace(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if len(call.arguments) != 2:
        return None
    old, new = call.arguments
    learnt = facts.NONE
    if old.text == "'" and new.is_constant:
        learnt = frozenset({facts.NO_QUOTE, facts.CHECKED})
    elif old.text == "</" and new.text == "<\\/":
        learnt = facts.safe_for("html")  # How JSON is made safe to stand in a script.
    elif old.text == '"' and new.text == '""':
        learnt = facts.safe_for("sql")
    elif old.is_constant and new.is_constant and old.text not in new.text:
        learnt = frozenset({facts.NO_PARENT}) if old.text == ".." else facts_without([old.text])
    elif old.name.startswith("os."):
        learnt = facts.safe_for("path")
    inserted = tuple(origin._replace(built=origin.built or frame.place(call.node)) for origin in new.all_origins())
    return Value(merge(knowing(receiver.origins, learnt), inserted), receiver.name or "str", text=receiver.text)


@_method("split rsplit splitlines partition rpartition")
def _split(frame: Frame, call: Call, receiver: Value) -> Value:
    is_plain = call.method == "split" and not call.keywords and len(call.arguments) == bool(call.first.string)
    if receiver.string is not None and is_plain and len(pieces := receiver.string.split(call.first.string)) <= 40:
        return sequence("list", map(constant, pieces))
    is_whole = len(call.arguments) == 1 and call.method in ("split", "rsplit") and call.first.is_constant
    learnt = facts_without([call.first.text]) - {facts.CHECKED} if is_whole else facts.NONE
    parts = Value(derive(receiver.origins, "split", learnt), "list", size=Size.FEW)
    if call.method in ("rsplit", "rpartition") and call.first.is_constant:
        last = Value(derive(receiver.origins, "last", facts_without([call.first.text]) - {facts.CHECKED}), "str")
        positions = (-1, 2) if call.method == "rpartition" else (-1, 1) if call.constant(1) == 1 else (-1,)
        return parts._replace(type="tuple", items=dict.fromkeys(positions, last))
    return parts


@_method("format format_map substitute safe_substitute")
def _format(frame: Frame, call: Call, receiver: Value) -> Value:
    arguments, keywords, rest = call.arguments, call.keywords, call.more_keywords or call.more_arguments or NOTHING
    if call.method != "format" and call.arguments:
        items = call.first.items or {}
        arguments, keywords = (), {**{str(key): item for key, item in items.items()}, **keywords}
        rest = call.first.element or Value(call.first.origins)
    return brace_format(frame, receiver, arguments, keywords, rest, call.node)


@_method("join")
def _join(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if len(call.arguments) != 1 or not call.node.args or (receiver.type is None and receiver.origins):
        return None
    return joined(frame, receiver, call.first, element_of(frame, call.first, call.node.args[0]), call.node)


@_method("find rfind hex hexdigest isoformat strftime timestamp total_seconds bit_length")
def _harmless(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if call.method == "find" and receiver.type != "str" and not receiver.is_remote:
        return None
    return Value(derive(receiver.origins, call.method, facts.HARMLESS), "number" if "find" in call.method else "str")


@_method("resolve")
def _resolve(frame: Frame, call: Call, receiver: Value) -> Value | None:
    return None if call.arguments else Value(knowing(receiver.origins, frozenset({facts.RESOLVED})), "pathlib.Path")


@_method("relative_to")
def _relative_to(frame: Frame, call: Call, receiver: Value) -> Value:
    frame.learn(about_resolved(receiver.origins))
    return receiver


@_method("index count remove")
def _search(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if receiver.type == "list":
        frame.emit(Scan(dotted(_holder(call))), call.node, receiver)
        if call.method == "remove":
            mutate(frame, _holder(call), _shrunk(receiver))
    elif receiver.type == "set" and frame.loops and frame.is_root:
        frame.emit(Lookup(), call.node, NOTHING)
    return verdict(call.origins())._replace(outcomes=None) if call.arguments else None


def _disordered(holder: Value) -> Value:
    if not holder.items:
        return holder
    return holder._replace(items=None, element=join_all(holder.contents()), size=max(holder.size, Size.FEW))


def _shrunk(holder: Value) -> Value:
    """Whether it is empty no longer shows whether anything was added."""
    return _disordered(holder)._replace(outcomes=None)


@_method("clear")
def _clear(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if receiver.type not in COLLECTIONS:
        return None
    mutate(frame, _holder(call), _shrunk(receiver))
    return NOTHING


@_method("get setdefault")
def _get(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if not call.arguments:
        return None
    found = item_of(frame, receiver, call.first, call.node)
    converter = call.argument(2, "type")
    if converter and (learnt := frame.knowledge.sanitisers.get(converter.name)):
        return Value(knowing(found.origins, learnt), "number")
    if receiver.size == Size.EXACT and call.first.is_constant:
        if call.first.constant in (receiver.items or {}):
            return found
        found = call.argument(1, "default") or NONE
    elif receiver.type != "dict" and not receiver.origins and not receiver.contents():
        return None
    else:
        default = call.argument(1, "default") or NONE
        found = join(found, default)
        is_table = receiver.size <= Size.FEW and not receiver.all_origins()
        if is_table and default.truth() is False:
            type_ = None if found.type == "number" else found.type  # Or it would be taken for a boolean.
            found = found._replace(type=type_, outcomes=(membership(call.first, receiver)[0], {}))
    if call.method == "setdefault":
        holder = receiver.with_item(call.first.constant, found) if call.first.is_constant else None
        mutate(frame, _holder(call), holder or with_element(frame, receiver, found))
    return found


@_method("pop popleft popitem")
def _pop(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if receiver.type not in ("list", "deque", "set") and call.arguments:
        return _get(frame, call, receiver)
    if receiver.type == "list" and call.first.constant == 0:
        frame.emit(Shift(dotted(_holder(call))), call.node, receiver)
    index = call.first.constant if call.arguments else 0 if call.method == "popleft" else -1
    parts = list((receiver.items or {}).values())
    if receiver.size == Size.EXACT and isinstance(index, int) and -len(parts) <= index < len(parts) and not frame.loops:
        popped = parts.pop(index)
        mutate(frame, _holder(call), sequence(receiver.name, parts))
        return popped
    if parts or receiver.outcomes:
        mutate(frame, _holder(call), _shrunk(receiver))
    return element_of(frame, receiver, call.node)._replace(constant=NO_CONSTANT)


@_method("append add appendleft insert put put_nowait")
def _add(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if not call.arguments or (receiver.type not in COLLECTIONS and call.method not in ("append", "add")):
        return None
    added = call.arguments[-1]
    if call.method == "insert" and receiver.type == "list" and call.first.constant == 0:
        frame.emit(Shift(dotted(_holder(call))), call.node, receiver)
    if receiver.size == Size.EXACT and not frame.loops and call.method in ("append", "add"):
        changed = appended(receiver, sequence("list", [added]))
    elif receiver.size == Size.EXACT and not frame.loops and call.first.constant == 0:
        changed = appended(sequence(receiver.name, [added]), receiver)
    else:
        changed = with_element(frame, receiver if call.method == "append" else _disordered(receiver), added)
    mutate(frame, _holder(call), changed._replace(outcomes=FILLED))
    return NONE if receiver.type else NOTHING


@_method("extend")
def _extend(frame: Frame, call: Call, receiver: Value) -> Value:
    more = collected(frame, call.first, "list", call.node)
    if frame.loops:
        changed = with_element(frame, receiver, element_of(frame, more, call.node))
    else:
        changed = appended(receiver, more)._replace(type=receiver.type)
    mutate(frame, _holder(call), changed)
    return NOTHING


@_method("update")
def _update(frame: Frame, call: Call, receiver: Value) -> Value | None:
    for name, value in call.keywords.items():
        note_binding(frame, call.node, name, value)
    if receiver.type not in COLLECTIONS:
        return None
    items = {**(receiver.items or {}), **(call.first.items or {})}
    items.update(call.keywords.items())
    changed = receiver._replace(items=items)
    if call.arguments and call.first.size != Size.EXACT:
        changed = with_element(frame, changed, call.first.element or Value(call.first.origins))
        changed = changed._replace(size=max(changed.size, call.first.size))
    mutate(frame, _holder(call), changed)
    return NOTHING


@_method("sort reverse")
def _reorder(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if receiver.type != "list":
        return None
    if call.method == "sort":
        frame.emit(Sort(dotted(_holder(call))), call.node, receiver)
    mutate(frame, _holder(call), _disordered(receiver))
    return NOTHING


@_method("keys values items lists iteritems itervalues")
def _view(frame: Frame, call: Call, receiver: Value) -> Value | None:
    if call.arguments:
        return None
    key = Value(derive(receiver.origins, "[]"))
    plain = Value(derive(receiver.origins, "values"))
    value = join_all(receiver.contents()) if receiver.type == "dict" and receiver.contents() else plain
    if receiver.type is None and receiver.contents():
        value = join_all([plain, *receiver.contents()])
    element = key if call.method == "keys" else value if "values" in call.method else sequence("tuple", [key, value])
    size = max(receiver.size, Size.FEW) if origins_of([receiver]) else Size.FEW
    return Value(type="iterator", element=element, size=size)


@_method("copy to_dict dict")
def _copy(frame: Frame, call: Call, receiver: Value) -> Value | None:
    return receiver if call.method == "copy" else Value(receiver.all_origins(), "dict")


@_method("intersection")
def _intersection(frame: Frame, call: Call, receiver: Value) -> Value | None:
    return intersection(frame, receiver, call.first, call.node) if len(call.arguments) == 1 else None


@_method("issubset issuperset difference")
def _set_test(frame: Frame, call: Call, receiver: Value) -> Value | None:
    part, whole = (call.first, receiver) if call.method == "issuperset" else (receiver, call.first)
    shown = if_all_listed(frame, part, whole, call.node)
    if call.method == "difference":
        return _disordered(receiver)._replace(outcomes=({}, shown))
    return verdict(call.origins(), shown)
