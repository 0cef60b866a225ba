from __future__ import annotations

from review_agent.rule import (
    InjectionRule,
    Severity,
)


class CrossSiteScripting(InjectionRule):
    """Input that reaches a page unescaped can hold a script, which then runs with the rights of whoever opens the page."""

    id = "xss"
    category = "security"
    severity = Severity.HIGH
    cwe = (79,)
    summary = "Remote input is sent as HTML without escaping"
    advice = "Render it through a template that escapes, or put it through `html.escape`."
    aliases = ("S308", "B308", "S703", "B703", "S704", "B704")
    events = ("html",)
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
