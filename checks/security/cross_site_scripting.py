from __future__ import annotations

from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    InjectionRule,
    Operation,
    Severity,
    regex,
)

_SETS_TYPE = regex(r"""[Cc]ontent-[Tt]ype["'](?:\] =|,) |\.(?:mimetype|content_type) = """)


class CrossSiteScripting(InjectionRule):
    """Input that reaches a page unescaped can hold a script, which then runs with the rights of
    whoever opens the page.
    """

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

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        is_streamed = event.sink is not None and event.sink.detail == "streamed"
        is_markup = "<" in event.value.text or not any(
            origin.trail for origin in event.value.origins if not origin.built
        )
        if (is_markup or not is_streamed) and not _sets_another_type(event) and not _is_made_plain(event):
            yield from super().check_event(event)


def _is_made_plain(event: Event[Operation]) -> bool:
    """`Markup(text).striptags()` gives plain text again."""
    node = event.place.node
    line = event.place.module.lines[(node.end_lineno or node.lineno) - 1].encode()
    return line[node.end_col_offset :].startswith((b".unescape(", b".striptags("))


def _sets_another_type(event: Event[Operation]) -> bool:
    """Whether the function names a content type, and HTML is not among those that it names."""
    function = event.function
    text = "\n".join(function.module.lines[function.first_line : function.last_line]) if function else ""
    return bool(_SETS_TYPE.search(text)) and "text/html" not in text and not (event.sink and event.sink.advice)
