from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Operation,
    Severity,
    regex,
)

_HTML = regex(r"""\.html?(?:\.j2|\.jinja2?)?["']|text/html|<(?:html|body|div|p|h1)>""")


class AutoescapeOff(EventRule):
    """Jinja2 escapes nothing unless it is told to, so any value in an HTML template can add a script to the page.

    Environments in modules that show no sign of HTML are left alone.
    """

    id = "autoescape-off"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (79,)
    summary = "HTML templates are rendered without autoescaping"
    advice = "Pass `autoescape=jinja2.select_autoescape()`."
    aliases = ("S701", "B701")
    events = ("autoescape",)
    fires = (
        """
        from jinja2 import Environment, FileSystemLoader

        def page(name):
            environment = Environment(loader=FileSystemLoader("templates"))  # fires
            return environment.get_template("page.html").render(name=name)
        """,
    )
    silent = (
        """
        from jinja2 import Environment, FileSystemLoader

        def server_config(name):
            return Environment(loader=FileSystemLoader("templates")).get_template("nginx.conf").render(name=name)
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        function = event.function
        near = function and (function.owner or function).node
        if _HTML.search(ast.unparse(near) if near else event.place.module.text) or _loads_pages(event):
            yield self.found(event, "This environment does not escape the values in its HTML templates")


def _loads_pages(event: Event[Operation]) -> bool:
    """A function that only makes the environment is judged by the module that uses it."""
    is_factory = event.function is not None and len(event.function.node.body) <= 2
    return is_factory and _HTML.search(event.place.module.text) is not None
