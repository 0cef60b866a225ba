from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Operation,
    Severity,
    last_name,
)

from .deployment import is_for_production
from .purposes import words

_SIGNS_IN = frozenset({"session", "sessionid", "sid", "auth", "token", "jwt", "remember"})
_SETTINGS = frozenset(
    {"SESSION_COOKIE_SECURE", "SESSION_COOKIE_HTTPONLY", "CSRF_COOKIE_SECURE", "REMEMBER_COOKIE_SECURE"}
)


class InsecureCookie(EventRule):
    """Without `Secure`, a browser also sends the cookie over plain HTTP, where anyone on the network can read it.

    It is reported when the flag is switched off, or left off a cookie whose name shows that it signs someone in.
    """

    id = "insecure-cookie"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (614, 1004)
    summary = "A cookie is sent without the Secure flag"
    advice = "Pass `secure=True`, and `httponly=True` unless scripts must read it."
    events = ("cookie", "store")
    fires = (
        """
        def sign_in(response, token):
            response.set_cookie("session", token)  # fires
        """,
    )
    silent = (
        """
        def sign_in(response, token):
            response.set_cookie("session", token, secure=True, httponly=True)
            response.set_cookie("theme", "dark")
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        if event.call:
            name, value = event.call.argument(0, "key", "name"), event.call.argument(1, "value")
            is_cleared = value is None or (value.is_constant and not value.constant)
            signs_in = name is not None and bool(set(words(name.text)) & _SIGNS_IN) and "srf" not in name.text
            is_a_flag = value is not None and value.text.lower() in ("true", "false", "0", "1")
            if not is_cleared and ((signs_in and not is_a_flag) or "secure" in event.call.keywords):
                yield self.found(event, "The cookie is also sent over plain HTTP")
        elif _switches_a_setting_off(event):
            found = self.found(event, f"`{last_name(event.detail)}` is switched off")
            yield replace(found, advice="Set it to `True` wherever the site is served over HTTPS.")


def _switches_a_setting_off(store: Event[Operation]) -> bool:
    """Not a default that the same settings turn on again for production."""
    name = last_name(store.detail)
    is_off = name in _SETTINGS and store.value.constant is False
    return is_off and is_for_production(store) and f"{name} = True" not in store.place.module.text
