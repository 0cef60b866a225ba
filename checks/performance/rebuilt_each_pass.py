from __future__ import annotations

import ast

from review_agent.rule import (
    Event,
    FlowRule,
    Operation,
    Pass,
    Place,
    Rebuild,
    Severity,
    Size,
    Sort,
    Store,
    dotted,
    last_name,
    uses,
)

from .loops import Repeat, innermost

_JOINING = ("concat", "append", "concatenate", "vstack", "hstack")


class RebuiltEachPass(FlowRule):
    """`items = items + [x]`, `data += chunk` on bytes and `pd.concat` all copy everything gathered so far, and
    sorting reads it all again. Done on each pass, the work grows with the square of the result.

    `+=` on a list or a string is left alone.
    """

    id = "rebuilt-each-pass"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (407,)
    summary = "A growing collection is copied or sorted on each pass"
    advice = "Collect the parts in a list, and join them once after the loop."
    aliases = ("RUF017",)
    fires = (
        """
        def flatten(groups):
            items = []
            for group in groups:
                items = items + group  # fires
            return items
        """,
        """
        import pandas

        def load(paths):
            table = pandas.DataFrame()
            for path in paths:
                table = pandas.concat([table, pandas.read_csv(path)])  # fires
            return table
        """,
    )
    silent = (
        """
        def flatten(groups):
            items = []
            for group in groups:
                items += sorted(group)
            return items
        """,
    )

    def check(self, run: Pass) -> None:
        for addition in run.events(Rebuild):
            types = (addition.value.type, addition.operation.added and addition.operation.added.type)
            if addition.call:
                _check_sum(run, addition, addition.call.node.args[0])
            elif types[0] in ("list", "tuple", "bytes") or types[1] == "list":
                _check_copy(run, addition, _accumulator(addition), needs_data="tuple" in types)
        for join in run.sinks("concatenate"):
            _check_copy(run, join, _accumulator(join))
        for store in run.events(Store):
            _check_copy(run, store, _enlarged(store.operation.target))
        for sort in run.events(Sort):
            name = sort.operation.variable
            if name and not sort.chain and (repeat := _carrying(run, sort, name)) and _is_sorted_again(repeat):
                advice = "Sort once, outside the loop, or keep the order with `heapq` or `bisect.insort`."
                _report(run, repeat, f"Each pass sorts all of `{name}` again", "it is sorted", advice)


def _report(run: Pass, repeat: Repeat, message: str, cost: str, advice: str) -> None:
    extent, trace = repeat.extent, repeat.trace(cost)
    run.report(repeat.event, message, advice=advice, trace=trace, assumption=extent.assumption, doubt=extent.doubt)


def _carrying(run: Pass, event: Event[Operation], name: str) -> Repeat | None:
    """The loop that carries a variable from pass to pass, and lets it grow."""
    repeat = innermost(run, event) if name else None
    if repeat is None or name in (syntax := repeat.loop.syntax).variables:
        return None
    return None if syntax.starts_anew(name) or syntax.keeps_short(name) or syntax.ends_by(name) else repeat


def _check_sum(run: Pass, event: Event[Operation], lists: ast.expr) -> None:
    extent = run.extent_of(event.value, Place(event.place.module, lists))
    if extent.is_long:
        message = "`sum` copies all that it has gathered for each list that it adds"
        advice = "Use `list(itertools.chain.from_iterable(lists))`."
        run.report(event, message, advice=advice, assumption=extent.assumption)


def _check_copy(run: Pass, event: Event[Operation], name: str, needs_data: bool = False) -> None:
    """Tuples are built this way on purpose, for keys and for a few arguments."""
    repeat = _carrying(run, event, name)
    if repeat is None or repeat.extent.kind == "attribute" or (needs_data and not repeat.extent.is_data):
        return
    # A buffer that the loop also sets to something else is drained.
    if all(isinstance(it, ast.BinOp) or last_name(it) in _JOINING for it in repeat.loop.syntax.assignments(name)):
        advice = "Append to a `bytearray`, or join the parts once." if event.value.type == "bytes" else ""
        _report(run, repeat, f"Each pass copies all of `{name}`, so the loop is quadratic", "it is copied", advice)


def _accumulator(event: Event[Operation]) -> str:
    """The variable that the operation both reads and replaces, if the copy cannot be avoided."""
    node = event.place.node
    if isinstance(node, ast.AugAssign):
        # Padding and packing add a byte or two to a field that stays short.
        is_field = isinstance(node.value, ast.Constant) or last_name(node.value) == "pack"
        return dotted(node.target) if event.value.type in ("bytes", "tuple") and not is_field else ""
    name = event.loops[-1].loop.syntax.target_of(node) if event.loops else ""
    read = {dotted(node.left), dotted(node.right)} if isinstance(node, ast.BinOp) else uses.names_in(node)
    return name if name in read else ""


def _enlarged(target: ast.expr) -> str:
    """The frame of `frame.loc[len(frame)] = row`, which pandas copies to make room."""
    if not isinstance(target, ast.Subscript) or last_name(target.value) != "loc" or last_name(target.slice) != "len":
        return ""
    name = dotted(target.value).removesuffix(".loc")
    return name if name in uses.names_in(target.slice) else ""


def _is_sorted_again(repeat: Repeat) -> bool:
    value, options = repeat.event.value, {it.arg: it.value for it in getattr(repeat.event.place.node, "keywords", ())}
    if "reverse" in options and dotted(options["reverse"]):
        return False  # A stable sort by one column after another.
    is_same = repeat.loop.over is not None and not repeat.loop.varies(value) and "key" not in options
    has_data = value.size == Size.UNKNOWN and any(it.is_data for it in value.all_origins())
    return value.size == Size.GROWS or (is_same and has_data)
