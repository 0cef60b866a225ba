from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Enclosing,
    Event,
    EventRule,
    Loop,
    Operation,
    Severity,
    Size,
    dotted,
    last_name,
    regex,
    statements,
    targets_of,
)

from .loops import (
    is_made_in,
    is_short_by_name,
    limits_the_length_of,
    runs_over_a_parameter,
    runs_over_data,
    trace_from,
    variables_of,
)

_PIECES = regex(r"chunk|block|page|batch|row|record|iter_|stream|^range$")


class RebuiltEachPass(EventRule):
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
    events = ("rebuild", "sort", "concatenate", "store")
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

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        if event.kind == "rebuild" and event.call:
            if event.value.size > Size.FEW and _sums_the_input(event):
                found = self.found(event, "`sum` copies all that it has gathered for each list that it adds")
                yield replace(found, advice="Use `list(itertools.chain.from_iterable(lists))`.")
            return
        enclosing = next((it for it in reversed(event.loops) if not it.loop.is_bounded), None)
        if enclosing is None or is_short_by_name(last_name(enclosing.loop.place.node)):
            return
        name = (
            event.detail
            if event.kind == "sort"
            else _enlarged(event.detail)
            if event.kind == "store"
            else _accumulator(event, enclosing.loop)
        )
        if not name or name in variables_of(enclosing.loop) or is_made_in(enclosing.loop, event.place, name):
            return
        if event.kind == "rebuild" and not _gathers_data(event, enclosing.loop):
            return
        if event.kind != "sort":
            message, cost = f"Each pass copies all of `{name}`, so the loop is quadratic", "it is copied"
            advice = "Append to a `bytearray`, or join the parts once." if event.value.type == "bytes" else ""
        elif _is_sorted_again(event, enclosing):
            message, cost = f"Each pass sorts all of `{name}` again", "it is sorted"
            advice = "Sort once, outside the loop, or keep the order with `heapq` or `bisect.insort`."
        else:
            return
        yield Detection(
            self.id, self.severity, event.place.site(), message, advice, trace=trace_from(enclosing, event, cost)
        )


def _sums_the_input(event: Event[Operation]) -> bool:
    """Whether there is a list for each row, or for each item of a parameter, and not for an object's few parts."""
    lists = next(iter(getattr(event.place.node, "args", ())), event.place.node)
    source = lists.generators[0].iter if isinstance(lists, ast.GeneratorExp | ast.ListComp) else lists
    is_given = event.function is not None and dotted(source) in event.function.parameters
    return is_given or any(it.is_remote or it.name.startswith("rows@") for it in event.value.all_origins())


def _gathers_data(event: Event[Operation], loop: Loop) -> bool:
    """Tuples are built this way on purpose, for keys and for a few arguments."""
    if runs_over_data(loop):
        return True
    if "tuple" in (event.value.type, getattr(event.detail, "type", None)):
        return False
    if loop.over is None or runs_over_a_parameter(loop):
        return True
    return any(_PIECES.search(name) for name in (last_name(loop.place.node), *variables_of(loop)))


def _enlarged(target: ast.expr) -> str:
    """The frame of `frame.loc[len(frame)] = row`, which pandas copies to make room."""
    if not isinstance(target, ast.Subscript) or last_name(target.value) != "loc":
        return ""
    name = dotted(target.value).removesuffix(".loc")
    return name if ast.unparse(target.slice) in (f"len({name})", f"len({name}.index)") else ""


def _accumulator(event: Event[Operation], loop: Loop) -> str:
    """The variable that the operation both reads and replaces, if the copy cannot be avoided."""
    node = event.place.node
    if isinstance(node, ast.AugAssign):
        is_copied = event.value.type in ("bytes", "tuple") and not _is_drained(dotted(node.target), loop)
        # Padding and packing add a byte or two to a field that stays short.
        is_field = isinstance(node.value, ast.Constant) or last_name(node.value) == "pack"
        return dotted(node.target) if is_copied and not is_field else ""
    if event.kind == "rebuild" and event.value.type not in ("list", "tuple", "bytes") and event.detail.type != "list":
        return ""
    for statement in statements(loop.node):
        if isinstance(statement, ast.Assign) and statement.value is node:
            name = dotted(statement.targets[0])
            parts = [node.left, node.right] if isinstance(node, ast.BinOp) else ast.walk(node)
            return name if name in map(dotted, parts) and not _is_drained(name, loop) else ""
    return ""


def _is_drained(name: str, loop: Loop) -> bool:
    """A buffer that the loop also cuts down, or fills only to a given length, does not grow without bound."""
    if isinstance(loop.node, ast.While) and (
        name in map(dotted, ast.walk(loop.node.test)) or _counts_down(loop.node.test)
    ):
        return True
    return limits_the_length_of(name, loop) or any(
        isinstance(statement, ast.Assign)
        and name in map(dotted, targets_of(statement))
        and not isinstance(statement.value, ast.BinOp)
        and last_name(statement.value) not in ("concat", "append", "concatenate", "vstack", "hstack")
        for statement in statements(loop.node)
    )


def _is_cut_down(name: str, loop: Loop) -> bool:
    """`best = sorted(best)[:10]`, or a test of its length."""
    return limits_the_length_of(name, loop) or any(
        isinstance(it, ast.Assign) and dotted(it.targets[0]) == name and isinstance(it.value, ast.Subscript)
        for it in statements(loop.node)
    )


def _counts_down(test: ast.expr) -> bool:
    test = test.values[0] if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else test
    return isinstance(test, ast.Compare) and getattr(test.comparators[0], "value", None) == 0


def _is_sorted_again(event: Event[Operation], enclosing: Enclosing) -> bool:
    value = event.value
    if any(keyword.arg == "reverse" and dotted(keyword.value) for keyword in getattr(event.place.node, "keywords", ())):
        return False  # A stable sort by one column after another.
    if value.size == Size.GROWS:
        return not event.chain and not _is_cut_down(event.detail, enclosing.loop)
    is_same = not enclosing.loop.varies(value) and enclosing.loop.over is not None and not event.chain
    has_key = any(keyword.arg == "key" for keyword in getattr(event.place.node, "keywords", ()))
    return is_same and not has_key and value.size == Size.UNKNOWN and any(it.is_data for it in value.all_origins())
