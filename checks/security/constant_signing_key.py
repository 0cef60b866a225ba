import ast

from review_agent.rule import Comparison, Event, FlowRule, Pass, Place, Severity, Sink, TextFile, label_of

from .credentials.scan import credentials
from .credentials.values import Look, look
from .deployment import doubt_about_deployment, settings_given

_SETTINGS = ("SECRET_KEY", "JWT_SECRET_KEY", "WTF_CSRF_SECRET_KEY")
_BEYOND_GUESSING = 12


class ConstantSigningKey(FlowRule):
    """Whoever can read the code can forge any session or token that a key in it signs, however plain the key looks.

    A key is known by its use here. One that `hardcoded-secret` reports for its name and looks is not reported again.
    """

    id = "constant-signing-key"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (798, 321)
    summary = "Sessions or tokens are signed with a key that is in the code"
    advice = "Make a long random key, and read it from the environment or a secret store, with no default."
    fires = (
        """
        import jwt

        def issue(user):
            return jwt.encode({"sub": user}, "open sesame", algorithm="HS256")  # fires
        """,
    )
    silent = (
        """
        import os
        import jwt

        def issue(user):
            return jwt.encode({"sub": user}, os.environ["SIGNING_KEY"], algorithm="HS256")
        """,
    )

    def check(self, run: Pass) -> None:
        for event in run.sinks("signing-key"):
            if isinstance(event.value.constant, str | bytes) and not event.chain:
                _report(run, event.place, event.value.text, event.operation.detail, _doubt(run, event))
        for use in settings_given(run, *_SETTINGS):
            if isinstance(key := use.setting.value, str):
                fallback = (
                    "It is only the fallback for a variable of the environment." if use.setting.is_default else ""
                )
                _report(run, use.setting.place, key, "signs sessions", use.doubt or fallback)


def _doubt(run: Pass, event: Event[Sink]) -> str:
    checks = [*run.destinations("verified"), *run.events(Comparison)]
    if event.operation.detail == "signs messages" and not any(it.value.is_made_at(event.place) for it in checks):
        return "The result is not seen to be checked, and a fixed key may only keep two uses of a hash apart."
    return event.operation.doubt or doubt_about_deployment(event.place)


def _report(run: Pass, place: Place, key: str, use: str, doubt: str) -> None:
    names = {
        label_of(node) for node in ast.walk(place.node) if isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    }
    names |= {node.arg or "" for node in ast.walk(place.node) if isinstance(node, ast.keyword)}
    if not key or any(any(credentials(TextFile("app.py", f"{name} = {key!r}"))) for name in names):
        return
    is_real = look(key) is Look.RANDOM and len(key) >= _BEYOND_GUESSING
    severity = Severity.CRITICAL if is_real else Severity.HIGH
    run.report(place.site(), f"The key that {use} is a constant in the code", severity=severity, doubt=doubt)
