"""What the performance rules ask about the loops around an event."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from review_agent.rule import (
    Enclosing,
    Event,
    Loop,
    Modelled,
    Operation,
    Place,
    TraceStep,
    Value,
    dotted,
    last_name,
    regex,
    without_repeats,
)

_VIEWS = frozenset({"range", "enumerate", "items", "keys", "values", "sorted", "list", "reversed", "zip"})
_NOT_PER_ITEM = regex(
    r"batch|chunk|retr(?:y|ies)|attempt|(?<![a-z])tries|pages|paginat|partition|shard|window", re.IGNORECASE
)
_WHOLE_FILE = regex(r"file@[^.]*(?:\.(?:read\w{0,5}|split\w{0,5}|\(\))){0,4}")
_OF_THE_PROGRAM = regex(
    r"(?:^|_)(?:models|tables|fields|columns|apps|aliases|databases|classes|statements|headers|attrs|attributes|properties"
    r"|options|plugins|flags|args|arguments|params|kwargs|settings|extensions|locales|languages|formats|scopes|providers"
    r"|backends|engines|types|checks|errors|excluded?|excludes|ignored?|include|forms|formsets|panels|choices|actions|schema"
    r"|blacklist|whitelist|filters?_?|patterns|rules|handlers|permissions|fixtures?|proxies|tools|tenants|modules|mods"
    r"|workers|dirs|directories|pk_set|(?:field|column)_ids|(?:param|parameter|arg)_list)(?:_list|_names|_to_[a-z]{1,20})?$"
)
"""Collections that a program's text or settings fill, and that stay short however much data there is."""


def is_per_item(loop: Loop) -> bool:
    """Whether a loop runs once per item of data, and not per batch, attempt or part of the program."""
    if loop.over is None or loop.is_bounded:
        return False
    if getattr(loop.over.type, "model", None) or _is_a_record(loop.element):
        return True  # Rows of a model that is called Page or Batch are rows like any other.
    iterable = loop.place.node
    names = [last_name(iterable), last_name(getattr(loop.node, "target", iterable))]
    if isinstance(iterable, ast.Subscript) or (isinstance(iterable, ast.Call) and names[0] in _VIEWS):
        names += [last_name(node) for node in ast.walk(iterable)]
    if isinstance(loop.over.type, Modelled):
        return not any(_NOT_PER_ITEM.search(name) for name in names[1:2])
    names.append(f"{names[1]}s" if names[1].islower() else "")
    return not any(_NOT_PER_ITEM.search(name) or is_short_by_name(name) for name in names)


def _is_a_record(item: Value) -> bool:
    class_ = getattr(item.type, "class_", None)
    return class_ is not None and any(last_name(base) in ("Model", "Base") for base in class_.node.bases)


def runs_over_data(loop: Loop) -> bool:
    """Whether it runs over rows, the lines of a file or remote input."""
    over = loop.over
    if over is None:
        return False
    is_file = any(_WHOLE_FILE.fullmatch(origin.name) for origin in over.all_origins())
    return is_file or isinstance(over.type, Modelled) or over.is_remote


def follows_rows(loop: Loop) -> bool:
    """Whether it runs over rows, or over something that was gathered from them."""
    over = loop.over or Value()
    return isinstance(over.type, Modelled) or any(origin.name.startswith("rows@") for origin in over.all_origins())


def follows_the_input(loop: Loop) -> bool:
    """Whether it runs over data, or over what its function is given."""
    origins = loop.over.all_origins() if loop.over else ()
    return runs_over_data(loop) or any(
        it.kind == "parameter" and not it.name.startswith(("self", "cls")) for it in origins
    )


def runs_over_a_parameter(loop: Loop) -> bool:
    function = loop.place.function
    return function is not None and dotted(_viewed(loop.place.node)) in function.parameters


def variables_of(loop: Loop) -> set[str]:
    """The names that a loop, a comprehension or a sort's key gives to its item."""
    clauses = getattr(loop.node, "generators", [loop.node])
    targets = [getattr(clause, "target", ast.Pass()) for clause in clauses]
    keys = [it.value for it in getattr(loop.node, "keywords", ()) if isinstance(it.value, ast.Lambda)]
    of_keys = {argument.arg for key in keys for argument in key.args.args}
    return of_keys | {it.id for target in targets for it in ast.walk(target) if isinstance(it, ast.Name)}


def calls_under(enclosing: Enclosing, event: Event[Operation]) -> Sequence[tuple[Place, str]]:
    """The calls from a loop down to the operation."""
    places = [hop.place for hop in event.chain]
    return event.chain[places.index(enclosing.at) :] if enclosing.at in places else ()


def is_part_of_a_record(loop: Loop) -> bool:
    """Whether it runs over one field of something, such as `entry["aliases"]`, which is seldom long."""
    node = _viewed(loop.place.node)
    node = node.values[0] if isinstance(node, ast.BoolOp) else node
    if (loop.over and loop.over.is_remote) or dotted(node).rpartition(".")[0] == "self":
        return False
    return isinstance(node, ast.Subscript | ast.Attribute) or (isinstance(node, ast.Call) and last_name(node) == "get")


def _viewed(node: ast.AST) -> ast.AST:
    """`rows` of `enumerate(rows)`, `rows.items()` and `range(len(rows))`."""
    while isinstance(node, ast.Call) and last_name(node) in (*_VIEWS, "len", "split", "splitlines"):
        if not isinstance(node.func, ast.Attribute) and not node.args:
            break
        node = node.func.value if isinstance(node.func, ast.Attribute) else node.args[0]
    return node


def is_short_by_name(name: str) -> bool:
    return (len(name) > 2 and name.isupper()) or _OF_THE_PROGRAM.search(name.rpartition(".")[2]) is not None


def varying_loop(event: Event[Operation]) -> Enclosing | None:
    """The innermost per-item loop on whose item the event depends."""
    return next((it for it in reversed(event.loops) if is_per_item(it.loop) and it.loop.varies(event.value)), None)


def long_loop(event: Event[Operation]) -> Enclosing | None:
    """The innermost loop whose number of passes the program does not bound."""
    return next((it for it in reversed(event.loops) if it.loop.over is None or is_per_item(it.loop)), None)


def trace_from(
    enclosing: Enclosing, event: Event[Operation], cost: str, before: TraceStep | None = None
) -> tuple[TraceStep, ...]:
    """The loop, each call on the way, and the costly operation."""
    head = enclosing.loop.place
    steps = [head.step(f"the loop runs over `{head.code(40)}`" if enclosing.loop.over else "the loop repeats")]
    steps += [place.step(note) for place, note in calls_under(enclosing, event)]
    return without_repeats([*filter(None, [before]), *steps, event.place.step(cost)])


def item_name(loop: Loop) -> str:
    model = getattr(getattr(loop.over and loop.over.type, "state", None), "model", "row")
    model = model if getattr(loop.over and loop.over.type, "has_rows", True) else "row"
    is_query = isinstance(loop.place.node, ast.Call) and loop.over and isinstance(loop.over.type, Modelled)
    return model if model != "row" or is_query else f"item of `{loop.place.code(40)}`"


def changed_in(loop: Loop) -> set[str]:
    """The variables that a loop assigns, or may change by calling a method or being handed on."""
    names = set()
    for node in ast.walk(loop.node):
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            names.add(dotted(node.value if isinstance(node, ast.Subscript) else node))
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            names.add(dotted(getattr(node.value.func, "value", node.value)))
    return names


def is_made_in(loop: Loop, place: Place, name: str) -> bool:
    """Whether each pass starts with a new value of a variable, so that it does not grow from pass to pass."""
    if place.module is not loop.place.module or not name:
        return False
    root = name.partition(".")[0]
    for node in ast.walk(loop.node):
        if isinstance(node, ast.Call) and dotted(node.func) == f"{name}.clear":
            return True
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            stored = {dotted(part) for target in targets for part in (target, *getattr(target, "elts", ()))}
            if stored & {name, root} and name not in map(dotted, ast.walk(node.value)):
                return True
    return False


def limits_the_length_of(name: str, loop: Loop) -> bool:
    """Whether a loop acts when a collection passes a length, which keeps it short."""
    return any(
        isinstance(node, ast.Compare)
        and isinstance(node.ops[0], ast.Gt | ast.GtE)
        and ast.unparse(node.left) == f"len({name})"
        and getattr(node.comparators[0], "value", None) not in (0, 1)
        for node in ast.walk(loop.node)
    )
