from review_agent.rule import InjectionRule, Severity, Taint, facts


class CrossSiteScripting(InjectionRule):
    """Input that reaches a page unescaped can hold a script, which then runs with the rights of
    whoever opens the page.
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

    def doubt_if_remote(self, taint: Taint) -> str:
        if taint.detail == "streamed" and "<" not in taint.text and taint.origin.trail and not taint.is_spliced:
            return "A helper writes it out as it is, with no markup around it."
        return "The response may be given a content type other than HTML." if taint.has(facts.RETYPED) else ""
