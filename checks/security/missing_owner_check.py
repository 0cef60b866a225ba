from __future__ import annotations

from dataclasses import replace

from review_agent.rule import (
    Class,
    Define,
    Fetch,
    FlowRule,
    Function,
    Guards,
    Joins,
    Ownership,
    Pass,
    Place,
    Severity,
    Site,
    Standing,
)

from ..libraries.database_operations import Query

_MODELS = """
    from django.conf import settings
    from django.db import models

    class Invoice(models.Model):
        customer = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    """
_VIEWS = """
    from django.contrib.auth.decorators import login_required
    from django.shortcuts import get_object_or_404, render
    from models import Invoice

    @login_required
    def show(request, pk):
        invoice = get_object_or_404(Invoice, pk=pk, customer=request.user)
        return render(request, "invoice.html", {"invoice": invoice})

    @login_required
    def cancel(request, pk):
        %s
    """
_TIED_TO = {
    "user": "whoever is signed in",
    "tenant": "the caller or their tenant",
    "parent": "the object whose access is checked",
}


class MissingOwnerCheck(FlowRule):
    """Anyone who can reach the route can put another id in the request, and so read or change someone else's data. It
    is reported only where the route had a check before, or where its siblings have one for the same model.
    """

    id = "missing-owner-check"
    category = "security"
    severity = Severity.HIGH
    cwe = (639,)
    summary = "An object is fetched by an id from the request and never tied to whoever asks"
    advice = "Limit the query to the rows that the caller may use, or test the row and refuse before it is used."
    fires = ({"models.py": _MODELS, "app.py": _VIEWS % "get_object_or_404(Invoice, pk=pk).delete()  # fires"},)
    silent = ({"models.py": _MODELS, "app.py": _VIEWS % "request.user.invoice_set.get(pk=pk).delete()"},)

    def check(self, run: Pass) -> None:
        ownership = run.fact(Ownership)
        for event in run.events(Define):
            for view in ownership.views_at(event.place):
                for fetch in () if run.fact(Guards).is_public_view(view) else ownership.fetches(view):
                    self._judge(run, view, fetch)
        for query in run.events(Query):
            for idle in () if query.chain else run.fact(Joins).idle_filters(query.place):
                model, parent = idle.model.name, idle.parent.name
                message = f"The filter on `{parent}` does not limit which `{model}` is found: the two are never joined"
                run.report(idle.place.site(), message, advice=f"Filter by the foreign key of `{model}`, or add a join.")

    def _judge(self, run: Pass, view: Function | Class, fetch: Fetch) -> None:
        site = _site(view, fetch, run.fact(Ownership).declared_rights(view))
        if fetch.tie:
            # What the server holds is the caller's only where the route asks who is calling.
            if fetch.tie.is_sure and (fetch.tie.to != "tenant" or run.fact(Ownership).asks_who(view)):
                run.report(site, "", standing=Standing.GUARDED)
            return
        what = f"The {fetch.noun} that `{fetch.key}` picks"
        start = Place(view.module, view.node).step(f"the route takes `{fetch.key}` from the request")
        trace = [start, fetch.query.step("any row can be fetched")]
        lost = f"{what} is no longer tied to whoever asks"
        run.report(site, lost, standing=Standing.UNGUARDED, trace=trace)

        def contrast(run: Pass) -> None:
            if other := run.fact(Ownership).precedent(view, fetch):
                name, steps = (
                    other.view.qualname,
                    [start, other.tie.place.step(f"`{other.view.qualname}` has the check")],
                )
                message = (
                    f"{what} can be anyone's: `{name}` ties it to {_TIED_TO[other.tie.to]}, and this route does not"
                )
                run.report(site, message, trace=[*steps, trace[1]], doubt=other.doubt)

        run.unless_on_both_sides((site.function, site.code, fetch.noun, fetch.is_changed), contrast)


def _site(view: Function | Class, fetch: Fetch, rights: int) -> Site:
    """It is the same fetch however the query is spelt, so that one which loses its filter pairs with what it was.

    Behind one more guard it is another, since the check may have moved there.
    """
    return replace(fetch.place.site(), function=view.qualname, code=f"fetch by {fetch.key} behind {rights}")
