from review_agent.rule import InjectionRule, Severity


class ServerSideRequestForgery(InjectionRule):
    """Whoever chooses the host can make the server call internal services and cloud metadata endpoints, which trust
    it.

    Input after a fixed scheme and host is not reported.
    """

    id = "ssrf"
    severity = Severity.HIGH
    cwe = (918,)
    summary = "Remote input chooses the host of an outgoing request"
    advice = "Check the URL's host against an allow-list, or resolve it and refuse private addresses."
    aliases = ("S310", "B310")
    sink = "url"
    target = "the URL of an outgoing request"
    action = "the request is sent"
    fires = (
        """
        import requests
        from flask import request

        def preview():
            return requests.get(request.args["url"], timeout=5).json()  # fires
        """,
    )
    silent = (
        """
        from urllib.parse import urlparse
        import requests
        from flask import abort, request

        def preview():
            url = request.args["url"]
            if urlparse(url).hostname not in {"img.example.com"}:
                abort(400)
            requests.get(url, timeout=5)
            requests.get(f"https://api.example.com/users/{request.args['id']}", timeout=5)
        """,
    )
