from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Operation,
    Severity,
    dotted,
    last_name,
    regex,
)

from .deployment import is_for_production

_ON_BY_DEFAULT = regex(r"(?i)\('\w{0,40}DEBUG', (?:default=)?'?(?:true|1|yes|on)\b")
_TURNS_IT_ROUND = regex(r"(?i)^not |== '(?:false|0)'|!= '(?:true|1)'")
_OVERRIDDEN = regex(r"settings/_?(?:base|common|defaults?)\.py$")


class DebugMode(EventRule):
    """Debug pages show source code, settings and secrets to whoever causes an error, and Flask's lets them run code.

    Files and classes that are named for development are left alone, as is the base of a package of settings.
    """

    id = "debug-mode"
    category = "security"
    severity = Severity.HIGH
    cwe = (489, 215)
    summary = "Debug mode is switched on"
    advice = "Read the switch from the environment, and leave it off by default."
    aliases = ("S201", "B201")
    events = ("debug", "store")
    fires = (
        """
        from flask import Flask

        app = Flask(__name__)
        app.run(host="0.0.0.0", debug=True)  # fires
        """,
        {
            "site/settings.py": """
                DEBUG = True  # fires
                INSTALLED_APPS = []
                """,
        },
    )
    silent = (
        {
            "site/settings_dev.py": """
                DEBUG = True
                INSTALLED_APPS = []
                """,
        },
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        if event.sink and event.call:
            host = event.call.constant(0, "host", default="localhost")
            is_exposed = isinstance(host, str) and host not in ("localhost", "127.0.0.1")
            found = self.found(event, event.sink.detail)
            # Naming the loopback address shows that it is meant for one's own machine.
            if (is_exposed or event.call.omits(0, "host")) and is_for_production(event):
                yield found if is_exposed else replace(found, severity=Severity.MEDIUM)
        elif event.value.constant is True and _is_the_switch(event) and is_for_production(event):
            yield replace(self.found(event, "Debug mode is always on"), severity=Severity.MEDIUM)
        elif _is_on_by_default(event) and _is_the_switch(event) and is_for_production(event):
            found = self.found(event, "Debug mode is on unless the environment turns it off")
            yield replace(found, severity=Severity.MEDIUM)


def _is_on_by_default(event: Event[Operation]) -> bool:
    value = getattr(event.place.node, "value", None)
    if value is None or last_name(event.detail).lower() != "debug":
        return False
    code = ast.unparse(value)
    return _ON_BY_DEFAULT.search(code) is not None and not _TURNS_IT_ROUND.search(code)


def _is_the_switch(event: Event[Operation]) -> bool:
    target = event.detail
    if isinstance(target, ast.Name):
        path = event.place.module.path
        return target.id == "DEBUG" and "settings" in path and not _OVERRIDDEN.search(path)
    return last_name(target).lower() == "debug" and dotted(target.value) in ("app", "app.config")
