from __future__ import annotations

import ast

from review_agent.rule import Event, InjectionRule, Operation, Origin, Severity, Site


class OpenRedirect(InjectionRule):
    """A link to your site that forwards to any other lends your name to phishing and can leak tokens. A leading slash
    proves nothing, since `//host` is another site.

    The redirects that take their target from one helper are one finding.
    """

    id = "open-redirect"
    category = "security"
    severity = Severity.HIGH
    cwe = (601,)
    summary = "Remote input chooses where a redirect leads"
    advice = "Redirect only to your own hosts: compare the parsed URL's `netloc`, or choose from fixed targets."
    events = ("redirect",)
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

    def fears(self, origin: Origin) -> bool:
        """Going back to the referring page takes a visitor only where they have just been."""
        return not any(word in origin.place.code(200).lower() for word in ("referer", "referrer"))

    def cause(self, event: Event[Operation], origin: Origin) -> Site | None:
        """A helper that reads one named parameter is there to choose the target, so the check belongs in it."""
        is_elsewhere = origin.place.function is not event.place.function
        is_named = any(isinstance(node, ast.Constant) for node in ast.walk(origin.place.node))
        return origin.place.site() if is_elsewhere and is_named else None
