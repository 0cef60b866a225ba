from __future__ import annotations

from collections import Counter

from review_agent.rule import (
    Access,
    Guard,
    Ownership,
    RoutePass,
    RouteRule,
    Severity,
    Siblings,
    described,
    handler_site,
    own_guards,
    short_name,
)

_FEWEST_SIBLINGS = 2
_SHARE_IF_IT_WRITES = 0.75
_SHARE = 0.9
_OPENING = """
from flask import Flask
from flask_login import login_required
import accounts

app = Flask(__name__)

@app.post("/ban/<key>")
@login_required
def ban(key):
    return accounts.ban(key)

@app.post("/unban/<key>")
@login_required
def unban(key):
    return accounts.unban(key)
"""


class UnguardedRoute(RouteRule):
    """A new route that lacks the check which the routes beside it share has most often had it forgotten.

    The routes beside it are those in the same file, behind the same router. A sign-in, a signed webhook, a health
    check and a route that is marked as public are told by what they read and write, and are not reported.
    """

    id = "unguarded-route"
    category = "security"
    severity = Severity.HIGH
    cwe = (306, 862)
    summary = "A new route lacks the login or permission check that its siblings have"
    advice = "Guard it as its siblings are, or say in a suppression why it is open."
    fires = (_OPENING + '\n@app.post("/erase/<key>")\ndef erase(key):  # fires\n    return accounts.erase(key)\n',)
    silent = (_OPENING + '\n@app.get("/health")\ndef health():\n    return "ok"\n',)

    def check(self, run: RoutePass) -> None:
        added = run.added()
        new = {access.route.handler for access in added}
        for access in added:
            guards = own_guards(access)
            if any(guard.kind != "login" for guard in guards) or access.lifted("public"):
                continue
            siblings = run.fact(Siblings).of(access.route)
            # Several new routes that forget the same check do not vouch for each other.
            old = [it for it in siblings if it.route.handler not in new]
            siblings = old if sum(bool(own_guards(it)) for it in old) >= _FEWEST_SIBLINGS else siblings
            if sum(bool(own_guards(it)) for it in siblings) >= _FEWEST_SIBLINGS:
                (self._check_permission if guards else self._check_login)(run, access, siblings)

    def _check_login(self, run: RoutePass, access: Access, siblings: list[Access]) -> None:
        activity, writes = run.activity(access), _changes_something(run, access)
        if not activity.does_work and not access.takes_a_login_for_granted:
            return
        # A site may well show to anyone what only its users can change.
        peers = [it for it in siblings if writes or it.takes_a_login_for_granted or not _changes_something(run, it)]
        # A permission class that it shares with them has chosen to let this route's requests through.
        shared = {applied.name for applied in access.applied}
        guarded = [
            it for it in peers if any(guard.name not in shared and guard.implies_login for guard in own_guards(it))
        ]
        open_ = [it for it in peers if not own_guards(it) and _counts_as_open(run, it, writes)]
        share = _SHARE_IF_IT_WRITES if writes or access.takes_a_login_for_granted else _SHARE
        if len(guarded) >= max(_FEWEST_SIBLINGS, share * (len(guarded) + len(open_))):
            doubt = _why_public(run, access, guarded) or _unread(access, guarded)
            self._report(run, access, "asks for no login", [(it, own_guards(it)[0]) for it in guarded], doubt, 306)

    def _check_permission(self, run: RoutePass, access: Access, siblings: list[Access]) -> None:
        signed_in = [it for it in siblings if own_guards(it)]
        asked = [(it, guard) for it in signed_in if (guard := _permission_of(it))]
        if len(asked) < max(_FEWEST_SIBLINGS, _SHARE * len(signed_in)):
            return
        commonest = Counter(guard.demands for _, guard in asked).most_common(1)[0]
        is_for_administrators = all(guard.is_for_administrators for _, guard in asked)
        doubt = _unread(access, [it for it, _ in asked])
        if access.looks_at_the_caller:
            doubt = "It works with whoever is signed in, and may only touch what is theirs."
        elif not run.activity(access).does_work:
            return
        elif not _changes_something(run, access) and not (
            is_for_administrators and commonest[1] > _FEWEST_SIBLINGS and run.activity(access).gives_rows
        ):
            doubt = doubt or "It only reads, which any user may be allowed to do."
        self._report(run, access, "asks only for a login", asked, doubt, 862)

    def _report(
        self, run: RoutePass, access: Access, lack: str, others: list[tuple[Access, Guard]], doubt: str, cwe: int
    ) -> None:
        here = handler_site(access, "unguarded")
        sibling, guard = min(others, key=lambda it: abs(it[0].handler.node.lineno - here.line))
        how = "checks in its body" if guard.level == "body" else f"has `{short_name(guard)}`"
        run.report(
            here,
            f"{described(access)} {lack}, unlike {len(others)} routes beside it: {described(sibling)} {how}",
            cwe=(cwe,),
            doubt=doubt,
            trace=[guard.place.step(f"{described(sibling)} is guarded"), access.handler.step("this one is not")],
        )


def _permission_of(access: Access) -> Guard | None:
    return next((it for it in own_guards(access) if it.kind == "permission" and not it.is_conditional), None)


def _changes_something(run: RoutePass, access: Access) -> bool:
    methods = access.route.methods
    return (bool(methods) and "GET" not in methods and access.takes_submissions) or bool(run.activity(access).writes)


def _counts_as_open(run: RoutePass, access: Access, among_writers: bool) -> bool:
    activity = run.activity(access)
    if among_writers and not _changes_something(run, access):
        return False
    return activity.does_work and not activity.proof


def _why_public(run: RoutePass, access: Access, guarded: list[Access]) -> str:
    activity = run.activity(access)
    if shared := access.shared_login:
        return f"`{short_name(shared)}` asks for a login, unless it spares this path."
    if access.takes_a_login_for_granted and not activity.proof:
        return "" if _changes_something(run, access) else "It only reads, and fails for want of a user."
    if access.expects_strangers:
        return "It tells signed-in users from others, so it seems to be public on purpose."
    if activity.proof:
        return f"It works with `{activity.proof}`, as a sign-in or a signed request does."
    if access.lifted("csrf-exempt"):
        return "It is exempt from CSRF protection, as a route for other servers is."
    if activity.writes or {"DELETE", "PUT", "PATCH"} & set(access.route.methods):
        return ""
    if key := run.fact(Ownership).link_key(access):
        return f"It picks its row by `{key}`, which may be a secret link or a public name."
    if access.looks_at_the_caller:
        return "It hands on whoever is calling, and may give a stranger only what is public."
    if activity.leaves_sight and _changes_something(run, access):
        return ""
    if not activity.gives_rows:
        return "It is not seen to change stored data, or to give any out."
    is_kept_private = any(
        activity.models & run.activity(it).models for it in guarded if not _changes_something(run, it)
    )
    return "" if is_kept_private else "No guarded route beside it reads the same model, which may be public."


def _unread(access: Access, siblings: list[Access]) -> str:
    """What its siblings have too is ruled out only if they add a guard to it: checks in their bodies may rely on it."""
    declares = [it for it in siblings if any(guard.level != "body" for guard in own_guards(it))]
    common = set.intersection(*({applied.name for applied in it.applied} for it in declares)) if declares else set()
    own = [
        it for it in access.applied if it.level != "body" and it.may_guard and not it.refusals and it.name not in common
    ]
    return f"`{short_name(own[0])}` may refuse in a way that could not be read." if own else ""
