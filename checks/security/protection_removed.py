from __future__ import annotations

from dataclasses import replace

from review_agent.rule import (
    Access,
    Edit,
    Loss,
    Models,
    Ownership,
    RoutePass,
    RouteRule,
    Severity,
    described,
    short_name,
    site_at,
)

_CSRF = (352,)
_MOST_NAMED = 3


class ProtectionRemoved(RouteRule):
    """A route that loses its login, permission or CSRF check still passes its tests, and now serves anyone.

    The check may be lost on the route, where it is registered, in a base class, a router or the settings, or inside
    the guard itself. One that has moved or is spelt differently is not reported. It is critical when a route that
    writes is left with no check at all.
    """

    id = "protection-removed"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (306, 862)
    summary = "A route loses its login, permission or CSRF check"
    advice = "Put the protection back, or say in a suppression why the route is safe without it."
    fires = (
        {
            "base/views.py": """
                from django.contrib.auth.decorators import login_required

                @login_required
                def invoices(request):
                    return None
                """,
            "views.py": """
                def invoices(request):  # fires
                    return None
                """,
        },
    )
    silent = (
        {
            "base/views.py": """
                from django.contrib.auth.decorators import login_required

                @login_required
                def invoices(request):
                    return None
                """,
            "views.py": """
                from django.contrib.auth.decorators import permission_required

                @permission_required("billing.view_invoice")
                def invoices(request):
                    return None

                def prices(request):
                    return None
                """,
        },
    )

    def check(self, run: RoutePass) -> None:
        by_edit: dict[tuple[Edit, bool], list[tuple[Access, Loss]]] = {}
        for access, loss, edit in run.losses():
            doubt = loss.doubt or (
                _needs_no_token(run, access) if loss.guard.kind == "csrf" else _why_harmless(run, access, loss)
            )
            by_edit.setdefault((edit, loss.guard.kind == "csrf"), []).append((access, loss._replace(doubt=doubt)))
        for (edit, is_csrf), found in by_edit.items():
            found = [each for each in found if not each[1].doubt] or found
            found.sort(key=lambda each: (not each[1].is_total, not _writes_for_anyone(run, *each)))
            access, loss = found[0]
            guard, subject = loss.guard, "CSRF protection" if is_csrf else "authentication"
            site = site_at(edit.place, edit.name, subject)
            if edit.is_a_router:
                site = replace(site, code=f"{site.code} {site.path}")  # Every file has its `router`.
            run.report(
                site,
                _message(edit, loss, [access for access, _ in found]),
                severity=Severity.CRITICAL if _writes_for_anyone(run, access, loss) else Severity.HIGH,
                cwe=_CSRF if is_csrf else self.cwe if loss.is_total else (862, 863),
                assumption=f"`{short_name(guard)}` is out of sight, and is assumed to be a guard." * guard.is_assumed,
                doubt=loss.doubt,
                trace=[
                    edit.place.step("the check is lost here"),
                    *(it.handler.step(f"{described(it)} relied on it") for it, _ in found[:_MOST_NAMED]),
                ],
            )


def _writes_for_anyone(run: RoutePass, access: Access, loss: Loss) -> bool:
    is_certain = loss.is_total and not loss.doubt and not access.who and not access.lifted("public")
    activity = run.activity(access) if is_certain else None
    return bool(activity and activity.writes and not activity.proof and access.route.layers)


def _why_harmless(run: RoutePass, access: Access, loss: Loss) -> str:
    """A route whose work cannot be seen is not taken to be harmless."""
    activity = run.activity(access)
    if activity.may_change_something:
        return ""
    if activity.holds_no_data and not loss.guard.is_for_administrators:
        return "The route only redirects, or gives a page no data to show."
    if access.route.methods != ("GET",) or not activity.models:
        return ""
    if loss.is_replaced and not any(map(run.fact(Models).is_user, activity.models)):
        return "It only reads, and is given another guard, so it seems to be opened on purpose."
    is_owned = any(map(run.fact(Ownership).has_an_owner, activity.models))
    return "" if is_owned or loss.guard.is_for_administrators else "It only reads rows that belong to no user."


def _needs_no_token(run: RoutePass, access: Access) -> str:
    activity = run.activity(access)
    only_reads = activity.gives_rows and not activity.may_change_something
    return access.why_it_needs_no_token or "The route is seen to read stored data, and not to change any." * only_reads


def _message(edit: Edit, loss: Loss, routes: list[Access]) -> str:
    guard = loss.guard
    asked = " or ".join(f"`{demand}`" for demand in sorted(guard.demands) if guard.kind == "permission")
    which = asked if guard.level == "body" or edit.is_inside_the_guard else f"`{short_name(guard)}`"
    what = {"csrf": "CSRF protection", "login": "authentication"}.get(guard.kind, "its access check")
    what += f" ({which})" if which and guard.kind != "csrf" else ""
    others = len({it.route.handler for it in routes}) - 1
    opened = described(routes[0]) + (f" and {others} other route{'s' * (others > 1)}" if others else "")
    effect = "another site" if guard.kind == "csrf" else "a stranger" if loss.is_total else "more users"
    if edit.is_inside_the_guard:
        return f"`{edit.name}` no longer enforces {what}, so {effect} can reach {opened}"
    return f"`{edit.name}` no longer has {what}, so {effect} can reach {opened}"
