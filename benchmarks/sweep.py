"""Run the scripted comparison on generated changes of 1 to 200 files. Print a table, and draw docs/compare.svg."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from review_agent.compare.runs import Comparison, Run, compare
from review_agent.llm.connection import Connection
from review_agent.settings import Settings
from review_agent.sources.memory import change_between

SIZES = (1, 2, 5, 10, 20, 50, 100, 150, 200)
FIGURES: dict[str, Callable[[Run], int]] = {
    "Steps": lambda run: run.steps,
    "Model calls": lambda run: run.usage.llm_calls,
    "Input tokens, estimated": lambda run: run.usage.input_tokens,
}
_BEFORE = """\
import sqlite3

from flask import request


def count_{name}():
    connection = sqlite3.connect("shop.db")
    return connection.execute("SELECT count(*) FROM {name}").fetchone()
"""
_SOUND = """

def find_{name}():
    connection = sqlite3.connect("shop.db")
    return connection.execute("SELECT * FROM {name} WHERE id = ?", (request.args["id"],)).fetchall()
"""
_FAULTY = """

def totals_{name}():
    connection = sqlite3.connect("shop.db")
    owner = request.args["owner"]
    currency = "EUR"
    for row in connection.execute(f"SELECT id FROM {name} WHERE owner = '{{owner}}'").fetchall():
        yield connection.execute("SELECT sum(price) FROM items WHERE id = ?", (row[0],)).fetchone()
"""
_FAULTY_EVERY = 5
_PANEL, _LEFT, _WIDTH, _TOP, _HEIGHT = 300, 52, 196, 62, 170
_REACT, _PLANNED = "#c2410c", "#1d4ed8"


def measure(files: int) -> Comparison:
    """Each file gains a function. In every fifth it has a defect for each check step, which takes all four calls."""
    base, head = {}, {}
    for number in range(files):
        name, added = f"table_{number}", _SOUND if number % _FAULTY_EVERY else _FAULTY
        base[f"shop/{name}.py"] = _BEFORE.format(name=name).encode("utf-8")
        head[f"shop/{name}.py"] = (_BEFORE + added).format(name=name).encode("utf-8")
    return compare(change_between(base, head, "Add queries"), Settings(), Connection())


def table(points: Sequence[Comparison]) -> Iterator[str]:
    yield f"| Files | {' | '.join(FIGURES)} |"
    yield "|--:" * (len(FIGURES) + 1) + "|"
    for point in points:
        cells = (f"{figure(point.plan_execute):,} / {figure(point.react):,}" for figure in FIGURES.values())
        yield f"| {point.files} | {' | '.join(cells)} |"


def plot(points: Sequence[Comparison]) -> str:
    width, height = _PANEL * len(FIGURES), _TOP + _HEIGHT + 48
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12" fill="#374151" role="img">',
        "<title>Steps, model calls and input tokens by the number of changed files</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<path d="M{_LEFT} 16h22" stroke="{_PLANNED}" stroke-width="2"/>',
        _text(_LEFT + 28, 20, "Plan-and-execute", "start", _PLANNED),
        f'<path d="M{_LEFT + 160} 16h22" stroke="{_REACT}" stroke-width="2" stroke-dasharray="6 3"/>',
        _text(_LEFT + 188, 20, "ReAct, scripted: a lower bound", "start", _REACT),
    ]
    for index, (title, figure) in enumerate(FIGURES.items()):
        parts += [f'<g transform="translate({index * _PANEL + _LEFT} {_TOP})">', *_panel(points, title, figure), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _panel(points: Sequence[Comparison], title: str, figure: Callable[[Run], int]) -> Iterator[str]:
    lines = {
        _PLANNED: [figure(point.plan_execute) for point in points],
        _REACT: [figure(point.react) for point in points],
    }
    across, up = _ticks(points[-1].files), _ticks(max(map(max, lines.values())))
    yield f'<text y="-14" font-weight="bold">{title}</text>'
    for tick in up:
        y = _HEIGHT * (1 - tick / up[-1])
        yield f'<path d="M0 {y:.1f}h{_WIDTH}" stroke="#e5e7eb"/>' + _text(-6, y + 4, _short(tick), "end")
    yield from (_text(_WIDTH * tick / across[-1], _HEIGHT + 18, str(tick), "middle") for tick in across)
    yield _text(_WIDTH / 2, _HEIGHT + 36, "changed files", "middle")
    for colour, values in lines.items():
        places = [
            (_WIDTH * point.files / across[-1], _HEIGHT * (1 - value / up[-1]))
            for point, value in zip(points, values, strict=True)
        ]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        dashes = ' stroke-dasharray="6 3"' if colour == _REACT else ""
        yield f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"{dashes}/>'
        yield _text(places[-1][0] + 6, places[-1][1] + 4, _short(values[-1]), "start", colour)


def _ticks(largest: int) -> range:
    power = 10 ** max(0, math.floor(math.log10(largest / 4)))
    step = next(power * factor for factor in (1, 2, 5, 10) if 4 * power * factor >= largest)
    return range(0, largest + step, step)


def _short(value: int) -> str:
    return f"{value / 1000:.0f}k" if value >= 10_000 else f"{value:,}"


def _text(x: float, y: float, text: str, anchor: str, colour: str = "#374151") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{text}</text>'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path(__file__).parents[1] / "docs" / "compare.svg", metavar="FILE")
    options = parser.parse_args()
    points = [measure(files) for files in SIZES]
    print("Plan-and-execute / ReAct", "", *table(points), sep="\n")
    options.plot.write_text(plot(points), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
