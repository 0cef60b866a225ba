"""How long a collection is, as far as the code shows."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple, get_args

from review_agent.python.facts.entry_points import EntryPoints
from review_agent.python.flow.events import Loop
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.operations import Invoke
from review_agent.python.flow.origins import DEEPER, ELEMENT, OPAQUE, Origin, Place, Source
from review_agent.python.flow.values import NOTHING, Modelled, Size, Value
from review_agent.python.index.references import Reference
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import last_name
from review_agent.python.syntax.uses import behind

Kind = Literal[
    "constant",
    "configuration",
    "children",  # One row's or one object's.
    "capped",
    "unknown",
    "attribute",  # What `self` keeps.
    "gathered",  # Filled by a loop, or made in some way from rows, a file or a reply.
    "argument",
    "selection",  # The rows that a value picks: one user's, or those with given ids.
    "file",
    "request",
    "table",
]
"""From the shortest."""

_RANKS = {kind: rank for rank, kind in enumerate(get_args(Kind))}
_DOUBTS = {
    "constant": "The program's text fixes the length of `{}`.",
    "configuration": "`{}` is part of the program or of its settings.",
    "children": "`{}` belongs to one row or object, and such collections are mostly short.",
    "capped": "`{}` is cut to a fixed length.",
}
_BY_SIZE: dict[Size, Kind] = {
    Size.EXACT: "constant",
    Size.FEW: "constant",
    Size.CHILDREN: "children",
    Size.CAPPED: "capped",
}
_SAME_LENGTH = frozenset({ELEMENT, DEEPER, "values", "#", "len", "()", "split", "read", "readlines", "all"})
"""Steps of an access path that lead to no part of a value, but to another view of all of it."""
_VIEWS = frozenset({"range", "len", "enumerate", "zip", "sorted", "reversed", "list", "set", "tuple"})
_VIEWING_METHODS = frozenset({"items", "keys", "values", "copy", "all"})
_DATA = (Source.ROW, Source.FILE, Source.REPLY)
_MOST_CALLERS = 5
_FURTHEST_CALLER = 3


class Extent(NamedTuple):
    kind: Kind
    code: str = ""
    """The collection that shows it, which may stand in a caller."""

    @property
    def rank(self) -> int:
        return _RANKS[self.kind]

    @property
    def is_data(self) -> bool:
        """Whether it is seen to grow with a table, a file or a request."""
        return self.rank > _RANKS["argument"]

    @property
    def is_long(self) -> bool:
        """Data, or an argument that no caller is seen to keep short."""
        return self.rank >= _RANKS["argument"]

    @property
    def doubt(self) -> str:
        """For a short one, why it is."""
        return _DOUBTS.get(self.kind, "").format(self.code)

    @property
    def assumption(self) -> str:
        return "" if self.doubt or self.is_data else f"Nothing in sight limits the length of `{self.code}`."


class Extents(Fact):
    def of_loop(self, loop: Loop) -> Extent:
        """How many passes it makes."""
        return self.of(loop.over, loop.place) if loop.over else Extent("unknown", loop.place.code(40))

    def of(self, value: Value, place: Place, depth: int = 0) -> Extent:
        """`place` is the expression that has the value. A parameter is as long as what its callers pass."""
        code = place.code(40)
        if value.size in _BY_SIZE:
            return Extent(_BY_SIZE[value.size], code)
        if isinstance(value.type, Modelled):
            return Extent("selection" if value.type.is_a_selection else "table", code)
        # `[f(row, limit) for row in rows]` is as long as `rows`. `limit` says nothing about its length.
        inside = [(it, it.path[: it.path.index(ELEMENT)]) for it in value.all_origins() if ELEMENT in it.path]
        counted = [(it, it.path) for it in value.all_origins() if "#" in it.path or "values" in it.path]
        sources = [(it, it.path) for it in value.origins if it.is_data] or inside or counted
        found = [self._of_origin(origin, path, value, place, depth) for origin, path in sources if origin.is_data]
        longest = max(found, key=lambda it: it.rank, default=Extent("unknown", code))
        if longest.is_long and (shorter := _by_its_form(place, longest, value)):
            return Extent(shorter, code)
        is_gathered = value.size == Size.GROWS or any(
            it.source in _DATA or "all" in it.path for it in value.all_origins()
        )
        return Extent("gathered", code) if longest.kind == "unknown" and is_gathered else longest

    def _of_origin(self, origin: Origin, path: tuple[str, ...], value: Value, place: Place, depth: int) -> Extent:
        code, parts = place.code(40), [step for step in path if step not in _SAME_LENGTH]
        if origin.source is Source.CONFIGURATION or any(it.endswith("__") for it in parts):
            return Extent("configuration", code)
        if OPAQUE in parts:
            return Extent("unknown", code)
        if origin.is_remote:
            return Extent("request", code)
        function = origin.place.function if origin.source is Source.PARAMETER else None
        if function and function.owner and origin.root.label in ("self", "cls") and len(parts) <= 1:
            return Extent("argument" if value.size == Size.GROWS else "attribute", code)
        if origin.source is Source.ROW and origin not in value.origins:
            return Extent("table", code)
        if parts:
            is_a_part = value.size != Size.GROWS and origin.source is not Source.REPLY and not _is_computed(place)
            return Extent("children" if is_a_part else "unknown", code)
        if function:
            return self._of_parameter(function, origin.root.label, depth)
        return Extent(
            "table" if origin.source is Source.ROW else "file" if origin.source is Source.FILE else "unknown", code
        )

    def _of_parameter(self, function: Function, name: str, depth: int) -> Extent:
        anything = Extent("argument", name)
        if (keywords := function.node.args.kwarg) and keywords.arg == name:
            return Extent("constant", name)

        def ask_callers() -> Extent:
            callers = self.project.index.callers(function)
            references = [it for it in callers.references if it.function is not function]
            if not 0 < len(references) <= _MOST_CALLERS:
                return anything
            passed = [self._passed(it, function, name, depth) or anything for it in references]
            longest = max((it if it.doubt or it.is_data else anything for it in passed), key=lambda it: it.rank)
            is_open = not callers.is_whole or self.engine.fact(EntryPoints).is_exported(function)
            return anything if is_open and not longest.is_data else longest

        if depth >= _FURTHEST_CALLER or self.engine.depth != "project":
            return anything
        return self.project.memo(("extent", function, name, depth), ask_callers, anything)

    def _passed(self, reference: Reference, function: Function, name: str, depth: int) -> Extent | None:
        unit, call = reference.function, reference.call
        while unit and unit.parent:
            unit = unit.parent
        for event in self.engine.analyse(unit or reference.module).events if call else ():
            if isinstance(event.operation, Invoke) and event.place.node is call and event.operation.callee is function:
                value = (event.value.items or {}).get(name, NOTHING)
                if value.constant is None:
                    return Extent("constant", name)
                return self.of(value, Place(reference.module, _argument(call, function, name)), depth + 1)
        return None

    def is_lookup_table(self, model: Class) -> bool:
        """Whether the program itself makes a model's rows, from constants: `Status(name="open")` and so on."""

        def decide() -> bool:
            references = self.project.index.callers(model).references
            calls = [(it, it.parents[0]) for it in references if isinstance(it.parents[0], ast.Call)]
            given = [(it, [keyword.value for keyword in call.keywords]) for it, call in calls if call.keywords]
            fixed = [it for it, values in given if all(isinstance(value, ast.Constant) for value in values)]
            return len(fixed) > 1 and all(it in fixed for it, _ in given if it.call)

        return self.project.memo(("lookup table", model), decide, False)


def _argument(call: ast.Call, function: Function, name: str) -> ast.expr:
    names = function.parameters[bool(function.owner and function.parameters[0] in ("self", "cls")) :]
    given = {**dict(zip(names, call.args, strict=False)), **{it.arg: it.value for it in call.keywords if it.arg}}
    return given.get(name, call)


def _by_its_form(place: Place, whole: Extent, value: Value) -> Kind | None:
    """`wanted - present` is only what has changed, and `groups[key]` is one entry of a file or an argument."""
    node = behind(place.block, place.node) if isinstance(place.node, ast.expr) else place.node
    node = node.values[0] if isinstance(node, ast.BoolOp) else node
    method = last_name(node) if isinstance(node, ast.Call) else ""
    if method == "difference" or (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) and value.type == "set"):
        return "gathered"
    is_an_entry = method == "get" or (isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice))
    return "children" if is_an_entry and whole.kind in ("file", "argument") and value.size != Size.GROWS else None


def _is_computed(place: Place) -> bool:
    """`reply.chunks()` is what a method gives, where `reply.chunks` and `reply.get("chunks")` are parts."""
    node, scope = place.node, place.block
    while isinstance(node, ast.expr):
        if isinstance(node, ast.Name) and (value := behind(scope, node)) is not node:
            node = value
        elif not isinstance(node, ast.Call):
            break
        elif isinstance(node.func, ast.Attribute) and node.func.attr in _VIEWING_METHODS:
            node = node.func.value
        elif isinstance(node.func, ast.Name) and node.func.id in _VIEWS and node.args:
            node = node.args[-1 if node.func.id == "range" else 0]
        else:
            return last_name(node) != "get"
    return isinstance(node, ast.Await)
