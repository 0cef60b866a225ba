from __future__ import annotations

import re
from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Mend,
    Operation,
    Severity,
    dotted,
    regex,
)

_MAKES_A_SESSION = regex(r"(?:\bSession|requests\.session)\(\)")
_IMPORTS_THE_REAL_ONE = regex(r"(?m)^ {0,24}(?:import requests\b|from requests import [\w, (]{0,200}Session)")
_FILE_URL = regex(r"""\(f?["']file://""")
_SETS_A_DEFAULT = regex(r"\.request = |\.mount\([^\n]{0,200}[tT]imeout|\[.timeout.\] = |setdefault\(.timeout")


class MissingTimeout(EventRule):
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
    events = ("timeout",)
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

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        # What a wrapper is given is judged in the wrapper, which may have a default of its own.
        is_urllib = event.call is not None and event.call.name.startswith("urllib.")
        # Requests overrides the sockets' default with none.
        if event.chain or (is_urllib and "setdefaulttimeout" in event.place.module.text):
            return
        if not _may_have_a_default(event) and not _reads_a_file(event):
            yield self.found(event, "This request has no timeout", Mend("request-timeout", event.place.site()))


def _reads_a_file(event: Event[Operation]) -> bool:
    """Whether it is given a `file:` URL, or its session has just been given an adapter for those."""
    line = event.place.node.lineno
    return any(_FILE_URL.search(text) for text in event.place.module.lines[max(0, line - 2) : line])


def _may_have_a_default(event: Event[Operation]) -> bool:
    """A session that is made elsewhere, is a subclass or is given an adapter may time out by itself."""
    text = event.place.module.text
    is_session = event.call is not None and event.call.name.startswith("requests.Session.")
    is_plain = _MAKES_A_SESSION.search(text) and _IMPORTS_THE_REAL_ONE.search(text)
    holder = dotted(getattr(event.call.node.func, "value", event.call.node)) if event.call else ""
    if holder.startswith("self."):
        is_plain = is_plain and re.search(rf"{re.escape(holder)} = (?:requests\.)?[Ss]ession\(\)", text)
    return is_session and (not is_plain or bool(_SETS_A_DEFAULT.search(text)))
