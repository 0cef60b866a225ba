from __future__ import annotations

from review_agent.rule import FlowRule, Pass, Severity

from .deployment import doubt_about_deployment, settings_given

_LOOPBACK = ("localhost", "127.0.0.1")


class DebugMode(FlowRule):
    """Debug pages show source code, settings and secrets to whoever causes an error, and Flask's lets them run code.

    Settings that the deployed module overrides are left alone. Those that are probably not deployed draw a hint.
    """

    id = "debug-mode"
    category = "security"
    severity = Severity.HIGH
    cwe = (489, 215)
    summary = "Debug mode is switched on"
    advice = "Read the switch from the environment, and leave it off by default."
    aliases = ("S201", "B201")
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
                DEBUG = True  # hint
                INSTALLED_APPS = []
                """,
        },
    )

    def check(self, run: Pass) -> None:
        for event in run.sinks("debug"):
            host = event.call.constant(0, "host", default="localhost") if event.call else None
            is_exposed = isinstance(host, str) and host not in _LOOPBACK
            doubt = doubt_about_deployment(event.place)
            if not is_exposed and event.call and not event.call.omits(0, "host"):
                doubt = "It listens on this machine only." if host in _LOOPBACK else "Its address is not known."
            run.report(event, event.operation.detail, severity=None if is_exposed else Severity.MEDIUM, doubt=doubt)
        for setting, _, doubt in settings_given(run, "DEBUG"):
            if setting.value is True:
                how = "on unless the environment turns it off" if setting.is_default else "always on"
                run.report(setting.place.site(), f"Debug mode is {how}", severity=Severity.MEDIUM, doubt=doubt)
