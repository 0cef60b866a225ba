from review_agent.rule import InjectionRule, Severity, Taint


class ShellInjection(InjectionRule):
    """A shell reads `;`, `|` and `$(...)` in any text it is given, so whoever controls part of a command can run their
    own.
    """

    id = "shell-injection"
    severity = Severity.CRITICAL
    cwe = (78,)
    summary = "Untrusted data is built into a shell command"
    advice = "Pass a list of arguments without `shell=True`, or put each value through `shlex.quote`."
    aliases = ("S602", "B602", "S604", "B604", "S605", "B605", "S601", "B601", "S603", "B603", "S607", "B607")
    sink = "shell"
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

    def reports_unknown(self, taint: Taint) -> bool:
        return True

    def doubt_if_unknown(self, taint: Taint) -> str:
        return "It is handed over as a whole command. Whoever builds one is judged." if taint.is_handed_over else ""
