from dataclasses import replace

from review_agent.rule import Event, FlowRule, Pass, Severity, Sink, Standing, labels_in

from ..libraries.tls import OFF_BY_DEFAULT
from .deployment import flags_set
from .purposes import verifies_when


class VerificationOff(FlowRule):
    """Without checking the certificate or host key, encryption protects nothing from whoever sits on the network: they
    can pose as the server and read or change everything, credentials included.
    """

    id = "tls-verification-off"
    category = "security"
    severity = Severity.HIGH
    cwe = (295,)
    summary = "A server's certificate or host key is not verified"
    advice = "Leave verification on, and name a private authority's certificate if you use one."
    aliases = ("S501", "B501", "S323", "B323", "S507", "B507")
    fires = (
        """
        import requests

        def prices(url):
            return requests.get(url, timeout=5, verify=False)  # fires
        """,
        """
        import ssl

        context = ssl.create_default_context()
        context.verify_mode = ssl.CERT_NONE  # fires
        """,
    )
    silent = (
        """
        import requests
        import ssl

        def prices(url, verify=True):
            return requests.get(url, timeout=5, verify=verify)

        def context_for(insecure):
            context = ssl.create_default_context()
            if insecure:
                context.verify_mode = ssl.CERT_NONE  # hint
            return context
        """,
    )

    def check(self, run: Pass) -> None:
        for event in run.sinks("tls"):
            if defaults := event.value.marks(OFF_BY_DEFAULT):
                site = replace(defaults[0].place.site(), code=defaults[0].path[0])
                trace = [defaults[0].place.step("it is off by default"), event.place.step("it is used")]
                run.report(site, event.operation.detail, trace=trace, assumption="Nothing overrides the default.")
            else:
                # Options that a function spreads into one of several calls are one defect.
                is_spread = any(it.arg is None for it in getattr(event.place.node, "keywords", ()))
                cause = event.function.site() if event.function and is_spread else None
                run.report(event, event.operation.detail, doubt=_doubt(run, event), cause=cause)
        # What reads such an option is out of sight, so only turning it off is reported.
        for site, value in flags_set(run, lambda name: verifies_when(name) is not None):
            standing = Standing.GUARDED if value is verifies_when(site.code) else Standing.UNGUARDED
            run.report(site, f"`{site.code}` is now {'on' if value else 'off'}", source=site, standing=standing)


def _doubt(run: Pass, event: Event[Sink]) -> str:
    for test in event.conditions:
        names = [*labels_in(test.place.node), *(origin.root.label for origin in test.value.origins)]
        if any(verifies_when(name) is not None for name in names):
            return f"It happens only as `{test.place.code()}` decides, which is the user's own choice."
    return "The code connects to read the certificate itself." if run.destinations("certificate read") else ""
