from review_agent.rule import InjectionRule, Severity


class RegexInjection(InjectionRule):
    """Whoever writes a pattern can write one that takes hours to match, and hold a worker for that long with one
    request.
    """

    id = "regex-injection"
    severity = Severity.MEDIUM
    cwe = (1333,)
    summary = "Remote input is compiled as a regular expression"
    advice = "Put it through `re.escape`, or search for it as plain text."
    sink = "regex"
    target = "a regular expression"
    action = "it is compiled"
    reports_lost_guards = False
    fires = (
        """
        import re
        from flask import request

        def search(lines):
            return [line for line in lines if re.search(request.args["q"], line)]  # fires
        """,
    )
    silent = (
        """
        import re
        from flask import request

        def search(lines):
            return [line for line in lines if re.search(re.escape(request.args["q"]), line)]
        """,
    )
