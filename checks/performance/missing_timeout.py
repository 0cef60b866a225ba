from __future__ import annotations

import ast

from review_agent.rule import FlowRule, Mend, Pass, Place, Severity, dotted, uses

_PLAIN = {"requests.Session", "requests.adapters.HTTPAdapter"}


class MissingTimeout(FlowRule):
    """Requests and urllib wait for ever by default, so one server that stops answering holds a worker until the process
    is restarted. httpx and aiohttp have timeouts of their own.

    It is a hint in a project that already makes many requests without one.
    """

    id = "missing-timeout"
    category = "performance"
    severity = Severity.LOW
    cwe = (1088, 400)
    summary = "An HTTP call can wait for ever"
    advice = "Pass `timeout=` with a number of seconds."
    aliases = ("S113", "B113")
    fires = (
        """
        import requests

        def rates(url):
            return requests.get(url).json()  # fires
        """,
    )
    silent = (
        """
        import httpx
        import requests

        def rates(url, **options):
            return requests.get(url, timeout=10), requests.get(url, **options), httpx.get(url)
        """,
    )

    def check(self, run: Pass) -> None:
        for event in run.sinks("timeout"):
            call, place = event.call, event.place
            if call is None or any(url.text.startswith("file:") for url in call.inputs()):
                continue
            if call.name.startswith("requests.Session.") and not _is_a_plain_session(run, place, call.node):
                continue
            # Requests overrides the sockets' default with none.
            if not (call.name.startswith("urllib.") and _sets_the_default_of_sockets(run, place)):
                mend = Mend("request-timeout", place.site())
                run.report(event, "This request has no timeout", mend=mend, habit="made requests with no timeout")


def _sets_the_default_of_sockets(run: Pass, place: Place) -> bool:
    calls = (it for it in ast.walk(place.module.tree) if isinstance(it, ast.Call))
    return any(run.library_name(place, it.func) == "socket.setdefaulttimeout" for it in calls)


def _is_a_plain_session(run: Pass, place: Place, call: ast.Call) -> bool:
    """One that is made elsewhere, is of a subclass, or is given an adapter or a `request` may time out by itself."""
    name = dotted(session := getattr(call.func, "value", call))
    scope = place.block if place.function and name in place.function.local_names else place.module.tree
    made = uses.values_of(scope, name) or [session]
    mounts = (it for it in ast.walk(scope) if isinstance(it, ast.Call) and dotted(it.func) == f"{name}.mount")
    adapters = [uses.behind(scope, adapter) for mount in mounts for adapter in mount.args[1:]]
    classes = {run.library_name(place, it.func) if isinstance(it, ast.Call) else "" for it in (*made, *adapters)}
    return classes <= _PLAIN and not uses.values_of(scope, f"{name}.request")
