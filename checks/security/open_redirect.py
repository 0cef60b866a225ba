import ast

from review_agent.rule import InjectionRule, Severity, Site, Taint, facts

_JUDGED_UNSEEN = "A test that is out of sight is assumed to allow other sites."


class OpenRedirect(InjectionRule):
    """A link to your site that forwards to any other lends your name to phishing and can leak tokens. A leading slash
    proves nothing, since `//host` is another site.

    The redirects that take their target from one helper are one finding.
    """

    id = "open-redirect"
    severity = Severity.HIGH
    cwe = (601,)
    summary = "Remote input chooses where a redirect leads"
    advice = "Redirect only to your own hosts: compare the parsed URL's `netloc`, or choose from fixed targets."
    sink = "redirect"
    target = "a redirect"
    action = "the browser is sent there"
    fires = (
        """
        from flask import redirect, request

        def done():
            target = request.args["next"]
            if target.startswith("/"):
                return redirect(target)  # fires
        """,
    )
    silent = (
        """
        from django.shortcuts import redirect
        from django.utils.http import url_has_allowed_host_and_scheme

        def done(request):
            target = request.GET["next"]
            if not url_has_allowed_host_and_scheme(target, allowed_hosts={request.get_host()}):
                target = "/"
            return redirect(target)
        """,
    )

    def doubt_if_remote(self, taint: Taint) -> str:
        return "The referring page is where the visitor has just been." if taint.has(facts.REFERRER) else ""

    def assumption(self, taint: Taint) -> str:
        return _JUDGED_UNSEEN if taint.has(facts.JUDGED) else super().assumption(taint)

    def cause(self, taint: Taint) -> Site | None:
        """A helper that reads one named parameter is there to choose the target, so the check belongs in it."""
        read = taint.origin.place
        is_named = any(isinstance(node, ast.Constant) for node in ast.walk(read.node))
        return read.site() if is_named and read.function is not taint.event.place.function else None
