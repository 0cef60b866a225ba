from __future__ import annotations

import ast

from review_agent.rule import (
    Event,
    InjectionRule,
    Operation,
    Origin,
    Severity,
    dotted,
    regex,
)

_CONFIGURED = regex(r"\.(?:settings|config)\.")
_IMPORT_HOOKS = ("load_module", "exec_module")
_DEFINITION = regex(r"\s{0,80}(?:def|class|lambda|import|from|async def) ")


class CodeInjection(InjectionRule):
    """`eval` and `exec` run their text with all the rights of the process. Emptying `__builtins__`
    does not confine it.
    """

    id = "code-injection"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (94, 95)
    summary = "Untrusted data is run as Python code"
    advice = "Use `ast.literal_eval` or `json.loads` for data, and a dictionary or `getattr` to choose by name."
    aliases = ("S102", "B102", "S307", "B307", "PGH001", "W0123", "W0122")
    events = ("code",)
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

    def distrusts(self, event: Event[Operation], origin: Origin) -> bool:
        """A loader runs a whole program in a namespace of its own, and a generator writes a definition for it."""
        call = event.call
        if event.function and event.function.name in _IMPORT_HOOKS:
            return False
        if _DEFINITION.match(event.value.text) or _CONFIGURED.search(origin.name):
            return False
        namespaces = call.node.args[1:] if call else []
        if any(dotted(node).startswith("self.") for node in namespaces):
            return False  # A console, which keeps its user's variables.
        # Whoever tries to confine the code expects it to come from a stranger.
        is_confined = any("__builtins__" in ast.unparse(node) for node in namespaces)
        return not (call and call.method == "exec" and namespaces and origin.built is None) or is_confined
