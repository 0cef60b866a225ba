from __future__ import annotations

from review_agent.rule import (
    HOLE,
    Event,
    InjectionRule,
    Operation,
    Origin,
    Severity,
    regex,
)

from .privileges import is_typed_at_a_console

_A_COMMAND = regex(r"(?:^|[._])(?:cmd|commands?|cmdline|cmdargs|command_line|script|hook)(?:$|\.)")


class ShellInjection(InjectionRule):
    """A shell reads `;`, `|` and `$(...)` in any text it is given, so whoever controls part of a command can run their
    own.
    """

    id = "shell-injection"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (78,)
    summary = "Untrusted data is built into a shell command"
    advice = "Pass a list of arguments without `shell=True`, or put each value through `shlex.quote`."
    aliases = ("S602", "B602", "S604", "B604", "S605", "B605", "S601", "B601", "S603", "B603", "S607", "B607")
    events = ("shell",)
    target = "a shell command"
    action = "the shell runs it"
    fires = (
        """
        import subprocess
        from flask import request

        def ping():
            subprocess.run("ping -c1 " + request.args["host"], shell=True)  # fires
        """,
        """
        import subprocess

        def archive(folder):
            subprocess.run(["sh", "-c", f"tar cf backup.tar {folder}"])  # fires
        """,
    )
    silent = (
        """
        import shlex
        import subprocess
        from flask import request

        def ping():
            subprocess.run(["ping", "-c1", request.args["host"]])
            subprocess.run("ping -c1 " + shlex.quote(request.args["host"]), shell=True)
        """,
    )

    def fears(self, origin: Origin) -> bool:
        return not is_typed_at_a_console(origin)

    def distrusts(self, event: Event[Operation], origin: Origin) -> bool:
        """A function that is given a whole command is there to run it. Those who build one are judged instead."""
        is_named_a_command = _A_COMMAND.search(origin.name) is not None
        is_runner = origin.kind == "parameter" and is_named_a_command and not event.value.text.strip(HOLE)
        return not is_runner
