from review_agent.rule import InjectionRule, Severity


class ArgumentInjection(InjectionRule):
    """Without a shell, a value can still choose the program, or start with `-` and be read as an option. Programs such
    as git, ssh, tar and curl have options that run commands or write files.
    """

    id = "argument-injection"
    severity = Severity.HIGH
    cwe = (88, 78)
    summary = "Remote input chooses a program or one of its options"
    advice = 'Fix the program\'s name, and put `"--"` before values from outside or refuse those that start with `-`.'
    aliases = ("S603", "B603", "S606", "B606")
    sink = "argument"
    target = "a program's command line"
    action = "the program runs"
    fires = (
        """
        import subprocess
        from flask import request

        def clone():
            subprocess.run(["git", "clone", request.form["url"]])  # fires
        """,
    )
    silent = (
        """
        import subprocess
        from flask import request

        def clone():
            subprocess.run(["git", "clone", "--", request.form["url"]])
        """,
    )
