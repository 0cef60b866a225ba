from __future__ import annotations

from review_agent.rule import Access, RoutePass, RouteRule, Severity, described, handler_site


class RequestForgery(RouteRule):
    """A browser sends the session's cookie with any request, so another site can act in a signed-in user's name.

    That is possible where a route which trusts the session is exempt from the CSRF check, or changes data on a GET,
    which no CSRF check covers. Deleting on a GET is a finding, and any other write on a GET is a hint.
    """

    id = "csrf"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (352,)
    summary = "A route that trusts the session can be set off from another site"
    advice = "Take only POST, and leave the CSRF check on."
    fires = (
        """
        from flask import Flask
        from flask_login import login_required

        app = Flask(__name__)

        @app.route("/notes/<int:key>/delete")
        @login_required
        def delete(key):  # fires
            find(key).delete()
        """,
    )
    silent = (
        """
        from flask import Flask
        from flask_login import login_required

        app = Flask(__name__)

        @app.post("/notes/<int:key>/delete")
        @login_required
        def delete(key):
            find(key).delete()
        """,
    )

    def check(self, run: RoutePass) -> None:
        for before, access in run.present():
            if not access.trusts_the_session:
                continue
            if before is None and access.lifted("csrf-exempt") and access.takes_submissions:
                self._check_exempt(run, access)
            elif (change := _change_on_get(run, access)) and change > _change_on_get(run, before, at_base=True):
                self._check_link(run, access)

    def _check_exempt(self, run: RoutePass, access: Access) -> None:
        activity = run.activity(access)
        if any(guard.kind == "csrf" for guard in access.guards):
            return
        doubt = "" if activity.writes else "It is not seen to change anything."
        if activity.proof:
            doubt = f"It works with `{activity.proof}`, which another site may not be able to supply."
        message = f"{described(access)} trusts the session, and is exempt from the CSRF check"
        run.report(
            handler_site(access, "exempt"), message, doubt=doubt, advice="Remove the exemption, and send the token."
        )

    def _check_link(self, run: RoutePass, access: Access) -> None:
        activity = run.activity(access)
        change = activity.deletes or activity.writes
        verb = "deletes" if activity.deletes else "writes"
        assert change
        doubt = "" if activity.deletes else "What it writes may be bookkeeping, such as a count of visits."
        if activity.proof:
            doubt = f"It works with `{activity.proof}`, which another site may not be able to supply."
        run.report(
            handler_site(access, "GET"),
            f"{described(access)} {verb} on a GET, which any link or image can send",
            doubt=doubt,
            trace=[access.handler.step("a GET reaches it with the user's session"), change.step("data is changed")],
        )


def _change_on_get(run: RoutePass, access: Access | None, at_base: bool = False) -> int:
    """2 for deleting, 1 for any other write."""
    if access is None or not access.is_reached_by_a_link:
        return 0
    activity = run.activity(access, at_base)
    return 0 if activity.needs_a_submission else bool(activity.writes) + bool(activity.deletes)
