"""Shows the plan's steps while they run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from review_agent.core.plan import Plan
from review_agent.report.escaping import one_line
from review_agent.report.lines import STATUS_STYLES
from review_agent.report.terminal import console_on, is_terminal, writable
from review_agent.report.wording import duration

if TYPE_CHECKING:
    from rich.table import Table


@contextmanager
def step_progress(stream: TextIO) -> Iterator[Callable[[Plan], None]]:
    """Gives a function to call with each new state of the plan. Only a terminal shows it, and keeps no trace."""
    if not is_terminal(stream):
        yield lambda plan: None
        return

    from rich.live import Live

    with Live(console=console_on(stream), transient=True, refresh_per_second=8, redirect_stdout=False) as live:
        yield lambda plan: live.update(_table(plan, stream), refresh=True)


def _table(plan: Plan, stream: TextIO) -> Table:
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    for step in plan.steps:
        status = Text(step.status, STATUS_STYLES[step.status])
        table.add_row(
            Text(writable(one_line(step.name), stream)),
            Spinner("line", status) if step.status == "running" else status,
            Text(duration(step.duration_sec) if step.status in ("done", "failed") else "", "dim"),
            Text(writable(one_line(step.result), stream)),
        )
    return table
