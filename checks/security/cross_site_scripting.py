from __future__ import annotations

from dataclasses import replace

from review_agent.rule import Detection, InjectionRule, Severity, Site, Taint, facts

from .stored_input import stored_input

_PLACES = {
    "raw": "is printed without escaping",
    "raw in a script": "is printed in a script without escaping, where `</script>` ends it",
    "script": "is printed as part of a script's code, where escaping for HTML does not help",
    "handler": "is printed in an event handler, where the browser undoes the escaping",
    "unquoted": "is printed in a tag without quotes, where a space starts another attribute",
    "address": "is printed as a whole address, which may start with `javascript:`",
}
"""By the detail of a template's sink."""


class CrossSiteScripting(InjectionRule):
    """Input that reaches a page unescaped can hold a script, which then runs with the rights of
    whoever opens the page.

    Free text in a model's column counts as input. It is a hint if the column is meant to hold markup, is restricted, or
    is seen to be written only by administrators. In a template, escaping is also not enough in a script's code, in an
    event handler, in an unquoted attribute and at the start of a link.
    """

    id = "xss"
    severity = Severity.HIGH
    cwe = (79,)
    summary = "Remote input is sent as HTML without escaping"
    advice = "Render it through a template that escapes, or put it through `html.escape`."
    aliases = ("S308", "B308", "S703", "B703", "S704", "B704")
    sink = "html"
    target = "an HTML response"
    action = "it is sent as HTML"
    fires = (
        """
        from flask import Flask, request

        app = Flask(__name__)

        @app.get("/hello")
        def hello():
            return f"<p>Hello {request.args['name']}</p>"  # fires
        """,
    )
    silent = (
        """
        import html
        from flask import Flask, request

        app = Flask(__name__)

        @app.get("/hello")
        def hello():
            return f"<p>Hello {html.escape(request.args['name'])}</p>"

        @app.get("/echo")
        def echo():
            return {"name": request.args["name"]}
        """,
    )

    def route(self, taint: Taint, severity: Severity, message: str, source: Site | None) -> Detection:
        if place := _PLACES.get(taint.detail):
            message = message.replace(f"reaches {self.target}", place) if " before " not in message else message
        return super().route(taint, severity, message, source)

    def subject(self, taint: Taint) -> object:
        return taint.subject, taint.origin.key[-1], taint.detail

    def from_storage(self, taint: Taint) -> Detection | None:
        stored = stored_input(taint)
        if stored is None:
            return None
        found = self.route(taint, Severity.MEDIUM, f"The stored text `{stored.column}` reaches {self.target}", None)
        start = taint.origin.place.step(f"`{taint.origin.place.code()}` gives the row")
        trace = (start, *found.trace[1:]) if len(found.trace) > 1 else found.trace
        source = replace(stored.column.field.place.site(), code=str(stored.column))
        return replace(found, trace=trace, source=source, assumption=stored.assumption, doubt=stored.doubt)

    def doubt_if_remote(self, taint: Taint) -> str:
        if taint.event.operation.doubt:
            return taint.event.operation.doubt
        if taint.detail == "address" and taint.has(facts.REFERRER):
            return "A browser gives only web addresses as the referrer."
        if taint.detail == "streamed" and "<" not in taint.text and taint.origin.trail and not taint.is_spliced:
            return "A helper writes it out as it is, with no markup around it."
        return "The response may be given a content type other than HTML." if taint.has(facts.RETYPED) else ""
