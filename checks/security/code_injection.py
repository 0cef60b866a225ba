import re

from review_agent.rule import ELEMENT, Field, InjectionRule, Severity, Source, Taint, facts

_DEFINITION = re.compile(r"\s{0,80}(?:def|class|lambda|import|from|async def) ")


class CodeInjection(InjectionRule):
    """`eval` and `exec` run their text with all the rights of the process. Emptying `__builtins__`
    does not confine it. Some libraries evaluate their expressions in the same way, and importing a module runs it.
    """

    id = "code-injection"
    severity = Severity.CRITICAL
    cwe = (94, 95)
    summary = "Untrusted data is run as Python code"
    advice = "Use `ast.literal_eval` or `json.loads` for data, and a dictionary or `getattr` to choose by name."
    aliases = ("S102", "B102", "S307", "B307", "PGH001", "W0123", "W0122")
    sink = "code"
    target = "`eval` or `exec`"
    action = "it is run as code"
    fires = (
        """
        from flask import request

        def calculate():
            return {"result": eval(request.form["expression"])}  # fires
        """,
    )
    silent = (
        """
        import ast
        from flask import request

        def calculate(model):
            model.eval()
            exec(open("version.py").read())
            return {"result": ast.literal_eval(request.form["expression"])}
        """,
    )

    def reports_unknown(self, taint: Taint) -> bool:
        # Running a whole file is done on purpose: it is a plug-in or a setting. Reading data with `eval` is not.
        origin = taint.origin
        is_a_part = any(part == ELEMENT or isinstance(part, Field) for part in origin.path)
        is_evaluated = taint.event.call is not None and taint.event.call.method == "eval"
        is_program = origin.root[:2] == (Source.FILE, "file") and not (is_a_part and is_evaluated)
        return taint.detail not in ("remote only", "import") and not is_program

    def reports_remote(self, taint: Taint) -> bool:
        return taint.detail != "import" or not taint.has(facts.PREFIXED)

    def remote_severity(self, taint: Taint) -> Severity:
        """Choosing a module runs only code that is there already."""
        return Severity.HIGH if taint.detail == "import" else self.severity

    def doubt_if_unknown(self, taint: Taint) -> str:
        if _DEFINITION.match(taint.text):
            return "The text is a definition that the program generates."
        is_whole_program = taint.detail == "own namespace" and not taint.is_spliced
        return "It runs whole in a namespace of its own, as in a loader or a console." if is_whole_program else ""
