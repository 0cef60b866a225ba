from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Mend,
    Operation,
    Severity,
    last_name,
    statements,
    targets_of,
)


class ArchiveExtraction(EventRule):
    """A tar archive's members may be named `../../x`, or be links, and so overwrite any file that the process can
    write. Before Python 3.14 nothing stops them unless a filter is given.
    """

    id = "unsafe-archive-extraction"
    category = "security"
    severity = Severity.HIGH
    cwe = (22,)
    summary = "A tar archive is extracted without a filter"
    advice = 'Pass `filter="data"`.'
    aliases = ("S202", "B202")
    events = ("archive",)
    fires = (
        """
        import tarfile

        def unpack(path, folder):
            with tarfile.open(path) as archive:
                archive.extractall(folder)  # fires
        """,
    )
    silent = (
        """
        import tarfile

        def unpack(path, folder):
            with tarfile.open(path) as archive:
                archive.extractall(folder, filter="data")
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        if not any(origin.is_data for origin in event.value.all_origins()) or _inspects_members(event):
            return
        is_tar = event.sink is not None and event.sink.detail == "tar"
        found = self.found(
            event,
            "Members of this archive can be written outside the folder",
            Mend("tar-filter", event.place.site()) if is_tar else None,
        )
        yield found if is_tar else replace(found, severity=Severity.MEDIUM)


def _inspects_members(event: Event[Operation]) -> bool:
    """Whether the function has set a filter, or it or a helper reads the members and can refuse one."""
    own = [event.function] if event.function else []
    called = {last_name(node) for it in own for node in ast.walk(it.node) if isinstance(node, ast.Call)}
    helpers = [it for it in event.place.module.functions if it.name in called and "getmembers(" in ast.unparse(it.node)]
    if any(isinstance(node, ast.Raise) for helper in helpers for node in ast.walk(helper.node)):
        return True
    for statement in statements(event.function.node) if event.function else ():
        if any(last_name(target) == "extraction_filter" for target in targets_of(statement)):
            return True
        if isinstance(statement, ast.For) and statement.lineno <= event.place.node.lineno:
            reads = {last_name(node) for node in ast.walk(statement)}
            if reads & {"name", "getnames", "path"} and any(isinstance(it, ast.If) for it in statements(statement)):
                return True
    return False
