from __future__ import annotations

from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Operation,
    Severity,
)


class LoosePermissions(EventRule):
    """Any user of the machine can rewrite a world-writable file. A file that is made first and restricted afterwards
    can be opened by others in between, and stays open for them.
    """

    id = "loose-permissions"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (732,)
    summary = "A file is open to other users of the machine"
    advice = "Give the narrowest mode when the file is made: `os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)`."
    aliases = ("S103", "B103")
    events = ("permission",)
    fires = (
        """
        import os

        def publish(path):
            os.chmod(path, 0o777)  # fires
        """,
    )
    silent = (
        """
        import os

        def publish(path):
            os.chmod(path, 0o644)
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        is_umask = event.sink is not None and event.sink.detail == "umask"
        if not is_umask:
            yield self.found(event, "Every user of the machine may write to this file")
        elif event.place.module.text.count("umask(") == 1 and "setsid(" not in event.place.module.text:
            yield self.found(event, "Files made from here on may be written by every user of the machine")
