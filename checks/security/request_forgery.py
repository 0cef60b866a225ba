from __future__ import annotations

from review_agent.rule import Access, Ownership, RoutePass, RouteRule, Severity, Siblings, described, handler_site

_FEWEST_FOR_A_HABIT = 2
_DELETES = 2


class RequestForgery(RouteRule):
    """A browser sends the session's cookie with any request, so another site can act in a signed-in user's name.

    That is possible where a route which trusts the session is exempt from the CSRF check, or changes data on a GET,
    which no CSRF check covers. Deleting what the request picks is a finding on a GET, and any other write is a hint.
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
        if any(guard.kind == "csrf" for guard in access.guards):
            return
        message = f"{described(access)} trusts the session, and is exempt from the CSRF check"
        advice = "Remove the exemption, and send the token."
        run.report(handler_site(access, "exempt"), message, doubt=_why_exempt(run, access), advice=advice)

    def _check_link(self, run: RoutePass, access: Access) -> None:
        activity = run.activity(access)
        deletion = run.fact(Ownership).deletion(access) if activity.deletes else None
        change = deletion or activity.writes
        assert change
        doubt = "" if deletion else "What it writes may be bookkeeping, such as a count of visits."
        alike = [it for it in run.fact(Siblings).of(access.route) if deletion and _change_on_get(run, it) == _DELETES]
        if len(alike) >= _FEWEST_FOR_A_HABIT:
            doubt = f"{len(alike)} routes beside it do the same, so the project may rely on its cookie's SameSite."
        run.report(
            handler_site(access, "GET"),
            f"{described(access)} {'deletes' if deletion else 'writes'} on a GET, which any link or image can send",
            doubt=_has_a_proof(run, access) or doubt,
            trace=[access.handler.step("a GET reaches it with the user's session"), change.step("data is changed")],
        )


def _why_exempt(run: RoutePass, access: Access) -> str:
    activity = run.activity(access)
    if not (activity.writes or (activity.commands and activity.needs_a_submission)):
        return "It is not seen to change anything."
    peers = [it for it in run.fact(Siblings).of(access.route) if it.trusts_the_session and it.takes_submissions]
    exempt = sum(bool(it.lifted("csrf-exempt")) for it in peers)
    if exempt >= max(_FEWEST_FOR_A_HABIT, len(peers) / 2):
        return "It is exempt along with other routes, which may be an API that browsers do not call with a session."
    return access.why_it_needs_no_token or _has_a_proof(run, access)


def _has_a_proof(run: RoutePass, access: Access) -> str:
    proof = run.activity(access).proof
    return f"It works with `{proof}`, which another site may not be able to supply." if proof else ""


def _change_on_get(run: RoutePass, access: Access | None, at_base: bool = False) -> int:
    """`_DELETES` for deleting, 1 for any other write."""
    if access is None or not access.is_reached_by_a_link:
        return 0
    activity = run.activity(access, at_base)
    return 0 if activity.needs_a_submission else bool(activity.writes) + bool(activity.deletes)
