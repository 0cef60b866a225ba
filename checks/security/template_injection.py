from __future__ import annotations

from review_agent.rule import (
    Event,
    InjectionRule,
    Operation,
    Origin,
    Severity,
    regex,
)

_CONFIGURED = regex(r"\b(?:settings|config)\b")
_A_TEMPLATE = regex(r"(?:^|_)(?:template|tmpl|tpl)$")


class TemplateInjection(InjectionRule):
    """A template is a program. Through `{{ ... }}` its author reaches Python's objects, and from them the operating
    system.
    """

    id = "template-injection"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (1336, 94)
    summary = "Untrusted data is compiled as a template"
    advice = "Keep the template fixed, and pass the data to it as a variable."
    aliases = ("S702", "B702")
    events = ("template",)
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

    def distrusts(self, event: Event[Operation], origin: Origin) -> bool:
        """Text that is handed over as a template, or to an environment that may be a sandbox, is meant as one."""
        if _is_sandboxed(event) or _CONFIGURED.search(origin.name):
            return False
        is_meant = _A_TEMPLATE.search(origin.name) and origin.kind == "parameter" and "." not in origin.name
        return origin.built is not None or not (is_meant or _has_a_borrowed_environment(event))

    def remote_severity(self, event: Event[Operation]) -> Severity:
        return Severity.HIGH if _is_sandboxed(event) else self.severity


def _is_sandboxed(event: Event[Operation]) -> bool:
    return event.sink is not None and event.sink.detail == "sandboxed"


def _has_a_borrowed_environment(event: Event[Operation]) -> bool:
    return (
        event.call is not None and event.call.method == "from_string" and "Environment(" not in event.place.module.text
    )
