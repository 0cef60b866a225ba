from __future__ import annotations

from review_agent.rule import Call, FlowRule, Pass, Severity, words

from .deployment import settings_given

_SIGNS_IN = frozenset({"session", "sessionid", "sid", "auth", "token", "jwt", "remember"})
_SETTINGS = frozenset(
    {"SESSION_COOKIE_SECURE", "SESSION_COOKIE_HTTPONLY", "CSRF_COOKIE_SECURE", "REMEMBER_COOKIE_SECURE"}
)


class InsecureCookie(FlowRule):
    """Without `Secure`, a browser also sends the cookie over plain HTTP, where anyone on the network can read it.

    It is reported when the flag is switched off, or left off a cookie whose name shows that it signs someone in.
    """

    id = "insecure-cookie"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (614, 1004)
    summary = "A cookie is sent without the Secure flag"
    advice = "Pass `secure=True`, and `httponly=True` unless scripts must read it."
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

    def check(self, run: Pass) -> None:
        for event in run.sinks("cookie"):
            if event.call and _needs_the_flag(event.call):
                run.report(event, "The cookie is also sent over plain HTTP")
        for setting, _, doubt in settings_given(run, *_SETTINGS):
            if setting.value is False:
                doubt = doubt or ("The environment can turn it on." if setting.is_default else "")
                advice = "Set it to `True` wherever the site is served over HTTPS."
                run.report(setting.place.site(), f"`{setting.name}` is switched off", advice=advice, doubt=doubt)


def _needs_the_flag(call: Call) -> bool:
    name, value = call.argument(0, "key", "name"), call.argument(1, "value")
    if value is None or (value.is_constant and not value.constant):
        return False
    signs_in = name is not None and bool(set(words(name.text)) & _SIGNS_IN) and "srf" not in name.text
    return (signs_in and value.text.lower() not in ("true", "false", "0", "1")) or "secure" in call.keywords
