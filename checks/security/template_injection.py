from review_agent.rule import InjectionRule, Severity, Taint


class TemplateInjection(InjectionRule):
    """A template is a program. Through `{{ ... }}` its author reaches Python's objects, and from them the operating
    system.
    """

    id = "template-injection"
    severity = Severity.CRITICAL
    cwe = (1336, 94)
    summary = "Untrusted data is compiled as a template"
    advice = "Keep the template fixed, and pass the data to it as a variable."
    aliases = ("S702", "B702")
    sink = "template"
    target = "a template's source"
    action = "it is compiled as a template"
    fires = (
        """
        from flask import render_template_string, request

        def greet():
            return render_template_string("<p>Hello " + request.args["name"] + "</p>")  # fires
        """,
    )
    silent = (
        """
        from flask import render_template_string, request

        def greet():
            return render_template_string("<p>Hello {{ name }}</p>", name=request.args["name"])
        """,
    )

    def reports_unknown(self, taint: Taint) -> bool:
        return taint.detail not in ("sandboxed", "remote only")

    def doubt_if_unknown(self, taint: Taint) -> str:
        is_meant = taint.is_handed_over and not taint.is_own_field
        return "It is handed over as a whole template. Whoever builds one is judged." if is_meant else ""

    def remote_severity(self, taint: Taint) -> Severity:
        return Severity.HIGH if taint.detail == "sandboxed" else self.severity
