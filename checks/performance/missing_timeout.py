from __future__ import annotations

import ast

from review_agent.rule import FlowRule, Mend, Pass, Place, Severity, dotted, uses


class MissingTimeout(FlowRule):
    """Requests and urllib wait for ever by default, so one server that stops answering holds a worker until the process
    is restarted. httpx and aiohttp have timeouts of their own.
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
                run.report(event, "This request has no timeout", mend=Mend("request-timeout", place.site()))


def _sets_the_default_of_sockets(run: Pass, place: Place) -> bool:
    calls = (it for it in ast.walk(place.module.tree) if isinstance(it, ast.Call))
    return any(run.library_name(place, it.func) == "socket.setdefaulttimeout" for it in calls)


def _is_a_plain_session(run: Pass, place: Place, call: ast.Call) -> bool:
    """One that is made elsewhere, is of a subclass, or is given an adapter or a `request` may time out by itself."""
    session, tree = getattr(call.func, "value", call), place.module.tree
    name = dotted(session)
    made = uses.values_of(place.block, name) or uses.values_of(tree, name) or [session]
    if not all(isinstance(it, ast.Call) and run.library_name(place, it.func) == "requests.Session" for it in made):
        return False
    if not uses.mentions_of(tree, f"{name}.mount"):
        return not uses.values_of(tree, f"{name}.request")
    mounts = (it for it in ast.walk(tree) if isinstance(it, ast.Call) and dotted(it.func) == f"{name}.mount")
    adapters = [
        it for mount in mounts for given in mount.args[1:] for it in uses.values_of(tree, dotted(given)) or [given]
    ]
    return all(run.library_name(place, getattr(it, "func", it)) == "requests.adapters.HTTPAdapter" for it in adapters)
