"""The standard library's ways of packing values together: named tuples, namespaces, `replace` and `partial`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace

from review_agent.rule.tables import NOTHING, Call, Frame, Instance, Library, Modelled, Value, dispatch, record

_FUNCTION = ".func"


def _with_fields(holder: Value, fields: Mapping[str, Value]) -> Value:
    for name, value in fields.items():
        holder = holder.with_item(f".{name}", value)
    return holder


@record
class TupleType(Modelled):
    """What `namedtuple` returns."""

    fields: tuple[str, ...]

    def method(self, frame: Frame, call: Call) -> Value | None:
        if call.method != "__call__":
            return None
        rest = call.more_keywords or call.more_arguments or NOTHING
        values = {name: call.argument(position, name) or rest for position, name in enumerate(self.fields)}
        items: dict[Hashable, Value] = dict(enumerate(values.values()))
        return _with_fields(Value(items=items), values)


def _named_tuple(frame: Frame, call: Call) -> Value | None:
    given = call.argument(1, "field_names") or NOTHING
    names = given.string.replace(",", " ").split() if given.string else [it.text for it in given.contents()]
    return Value(type=TupleType(tuple(names))) if names and all(names) else None


def _namespace(frame: Frame, call: Call) -> Value:
    return _with_fields(Value(call.more_keywords.origins if call.more_keywords else ()), call.keywords)


def _replaced(frame: Frame, call: Call) -> Value | None:
    original = call.receiver or NOTHING if call.method == "_replace" else call.first
    return _with_fields(original, call.keywords) if original.items or isinstance(original.type, Instance) else None


@record
class Partial(Modelled):
    """Its value's items are the function, the leading arguments by position, and the keywords by name."""

    def method(self, frame: Frame, call: Call) -> Value | None:
        kept = dict((call.receiver or NOTHING).items or {})
        function = kept.pop(_FUNCTION, None)
        if call.method != "__call__" or function is None:
            return None
        arguments = [*(value for key, value in kept.items() if isinstance(key, int)), *call.arguments]
        keywords = {**{key: value for key, value in kept.items() if isinstance(key, str)}, **call.keywords}
        method = function.name.rpartition(".")[2]
        return dispatch(
            frame, replace(call, method=method, receiver=None, arguments=arguments, keywords=keywords), function
        )


def _partial(frame: Frame, call: Call) -> Value | None:
    if len(call.inputs()) == 1 or call.first.type is None:
        return call.first if call.first.type else None
    items: dict[Hashable, Value] = {_FUNCTION: call.first}
    items.update(enumerate(call.arguments[1:]))
    items.update(call.keywords.items())
    return Value(type=Partial(), items=items)


RECORDS = Library(
    modules="collections dataclasses functools types",
    calls={
        "collections.namedtuple": _named_tuple,
        "types.SimpleNamespace argparse.Namespace": _namespace,
        "dataclasses.replace copy.replace attr.evolve attrs.evolve *._replace": _replaced,
        "functools.partial": _partial,
    },
)
