"""The table of routes and their guards, in words that every format shares, as JSON, and as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from review_agent.core.routes import GuardRow, RouteRow, RouteTable
from review_agent.core.words import counted
from review_agent.report.escaping import one_line
from review_agent.report.lines import Line, Span, cells
from review_agent.report.wording import clipped

MOST_ROWS = 20
"""In a review's text and Markdown. JSON and HTML have them all."""
_LONGEST_NAME = 100
_MOST_GUARDS = 6
_WIDEST_PATTERN = 48
_CHANGE_STYLES = {"added": "green", "removed": "dim", "changed": "yellow"}


def route_to_json(row: RouteRow) -> dict[str, Any]:
    return {
        "pattern": row.pattern,
        "methods": list(row.methods),
        "handler": row.handler,
        "path": row.path,
        "line": row.line,
        "change": row.change,
        "guards": _guards_to_json(row.guards),
        "guards_before": _guards_to_json(row.guards_before) if row.change == "changed" else None,
        "public": row.public,
    }


def table_to_json(table: RouteTable) -> dict[str, Any]:
    return {
        "schema_version": 1,
        "routes": [route_to_json(row) for row in table.routes],
        "gaps": [{"path": gap.path, "reason": gap.reason} for gap in table.gaps],
    }


def _guards_to_json(guards: Iterable[GuardRow]) -> list[dict[str, Any]]:
    return [
        {
            "kind": it.kind,
            "name": it.name,
            "demands": [*it.demands],
            "conditional": it.conditional,
            "assumed": it.assumed,
        }
        for it in guards
    ]


def shown(rows: Iterable[RouteRow]) -> list[RouteRow]:
    """A view's rows that differ only in their method become one. What a reviewer must see comes first."""
    merged: dict[object, RouteRow] = {}
    for row in rows:
        owner, _, _ = row.handler.rpartition(".")
        view = owner if owner.rpartition(".")[2][:1].isupper() else row.handler
        key = row.pattern, view, row.change, row.guards, row.guards_before, row.public, bool(row.methods)
        first = merged.get(key, row)
        merged[key] = replace(first, methods=tuple(dict.fromkeys((*first.methods, *row.methods))))
    return sorted(merged.values(), key=_urgency)


def _urgency(row: RouteRow) -> int:
    if row.change == "changed":
        return 2 if set(row.guards_before) <= set(row.guards) else 0
    return (1 if is_open(row) else 3) if row.change == "added" else 4


def is_open(row: RouteRow) -> bool:
    """Whether nothing asks who is calling, and the settings do not say that this is meant."""
    return not row.public and all(guard.kind == "csrf" for guard in row.guards)


def tally(rows: Iterable[RouteRow]) -> str:
    counts = Counter(row.change for row in rows)
    return ", ".join(f"{counts[it]:,} {it}" for it in ("added", "changed", "removed") if counts[it])


def methods(row: RouteRow) -> str:
    return clipped(",".join(row.methods), _LONGEST_NAME) or "ANY"


def pattern(row: RouteRow) -> str:
    return clipped(row.pattern, 2 * _LONGEST_NAME)


def guards(row: RouteRow) -> str:
    """As in "login `login_required`; lost: permission `staff_only` (is_staff)". Names are in backticks."""
    kept = [it for it in row.guards if row.change != "changed" or it in row.guards_before]
    gained = [it for it in row.guards if it not in kept]
    lost = [it for it in row.guards_before if it not in row.guards]
    state = "public by the settings" if row.public else "no login or permission found" if is_open(row) else ""
    parts = (
        lost and f"lost {_listed(lost)}",
        gained and f"gained {_listed(gained)}",
        state,
        kept and (f"keeps {_listed(kept)}" if row.change == "changed" else _listed(kept)),
    )
    return "; ".join(part for part in parts if part)


def _listed(guards: Sequence[GuardRow]) -> str:
    words = list(dict.fromkeys(map(_described, sorted(guards, key=lambda it: it.kind == "csrf"))))
    return ", ".join(words[:_MOST_GUARDS]) + (f" and {len(words) - _MOST_GUARDS} more" if words[_MOST_GUARDS:] else "")


def _described(guard: GuardRow) -> str:
    if guard.kind == "csrf":
        return "csrf"
    *_, owner, name = ["", *guard.name.split(".")]
    asked = f": {' or '.join(guard.demands)}" if guard.demands else ""
    code = clipped(f"{owner}.{name}{asked}" if owner[:1].isupper() else name + asked, _LONGEST_NAME).replace("`", "'")
    doubts = [word for word, holds in (("conditional", guard.conditional), ("assumed", guard.assumed)) if holds]
    return f"{guard.kind} `{code}`" + (f" ({', '.join(doubts)})" if doubts else "")


def table_lines(rows: Sequence[RouteRow], most: int | None = None) -> Iterator[Line]:
    """Two lines for each route, since a pattern, a place and a list of guards do not fit on one."""
    merged = shown(rows)
    listed = merged[:most]
    routes = [one_line(f"{methods(row)} {pattern(row)}") for row in listed]
    width = min(max(map(cells, routes), default=0), _WIDEST_PATTERN)
    for row, route in zip(listed, routes, strict=True):
        lead = Span(f"  {row.change:<7}  ", _CHANGE_STYLES[row.change]) if row.change else Span("  ")
        place = Span(f"{one_line(row.path)}:{row.line}", "cyan")
        yield [lead, Span(route + " " * (width - cells(route)) + "  ", "bold"), place]
        style = "yellow" if is_open(row) and row.change != "removed" else ""
        yield [Span(" " * (len(lead.text) + 2)), Span(one_line(guards(row)), style)]
    if rest := len(merged) - len(listed):
        yield [Span(f"  and {rest:,} more, which `review-agent routes` lists", "dim")]


def page_lines(table: RouteTable) -> Iterator[Line]:
    """All that `review-agent routes` prints."""
    yield from table_lines(table.routes)
    if table.routes:
        yield []
    for gap in table.gaps:
        yield [Span("Not read: ", "bold magenta"), Span(one_line(f"{gap.path}: {gap.reason}"))]
    if not table.is_whole:
        nothing = "The change adds no route, removes none and alters no guard. `--all` lists every route."
        yield [Span(f"Routes: {tally(table.routes)}." if table.routes else nothing, "bold")]
    elif table.routes:
        unguarded = sum(map(is_open, table.routes))
        yield [Span(f"{counted(len(table.routes), 'route')}, {unguarded:,} with no guard found.", "bold")]
    else:
        yield [Span("No route was found.", "bold")]
