from review_agent.rule import FlowRule, Pass, Severity


class LoosePermissions(FlowRule):
    """Any user of the machine can rewrite a world-writable file."""

    id = "loose-permissions"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (732,)
    summary = "A file is open to other users of the machine"
    advice = "Give the narrowest mode when the file is made: `os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)`."
    aliases = ("S103", "B103")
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

    def check(self, run: Pass) -> None:
        for event in run.sinks("permission"):
            run.report(event, event.operation.detail)
        opened, created = run.destinations("umask opened"), run.sinks("creation-mode")
        for event in created:
            run.report(event, event.operation.detail, doubt="" if opened else "The umask mostly takes that away.")
        doubt = "A daemon clears its mask to choose each mode itself." if run.destinations("detached") else ""
        for event in () if created or run.destinations("umask set") else opened:
            run.report(event, "Files made from here on may be written by every user of the machine", doubt=doubt)
