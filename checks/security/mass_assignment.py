from __future__ import annotations

import ast
from dataclasses import replace

from review_agent.rule import (
    ELEMENT,
    Class,
    Define,
    Event,
    FlowRule,
    ModelForm,
    ModelForms,
    Operation,
    Origin,
    Ownership,
    Pass,
    Severity,
    Source,
    Spread,
    Value,
    facts,
    last_name,
)

from ..libraries.database_operations import Write
from .purposes import grants_rights

_WHOLE = frozenset({"dict", "copy", "to_dict", "decode", "()"})
"""Steps of an access path that leave a request's body whole."""
_ITS_KEYS = _WHOLE | {"items", "keys", "lists", ELEMENT, "0"}
_FORM = """
    from django import forms
    from django.contrib.auth.models import User

    class Profile(forms.ModelForm):
        class Meta:
            model = User
            %s
    """
_BEHIND_A_PERMISSION = "The route asks for a permission, whose holders may be meant to set every field."


class MassAssignment(FlowRule):
    """The client chooses which fields are written, and not only their values. It can then make itself an
    administrator, or give a row to another owner.
    """

    id = "mass-assignment"
    category = "security"
    severity = Severity.HIGH
    cwe = (915,)
    summary = "A request can set a field that grants rights or names an owner"
    advice = "List the fields that a client may set, and make the rest read-only."
    fires = (_FORM % 'fields = "__all__"  # fires',)
    silent = (_FORM % 'fields = ["first_name", "email"]',)

    def check(self, run: Pass) -> None:
        forms = run.fact(ModelForms)
        for sink in run.sinks("attribute"):
            row, name = sink.value.contents()
            self._check_data(run, sink, forms.model_of(row), name, _ITS_KEYS)
        for made in run.events(Spread):
            self._check_data(run, made, made.operation.class_, made.value, _WHOLE)
        for write in run.events(Write):
            if (call := write.call) and call.receiver and not write.chain and call.method in ("create", "update"):
                self._check_data(run, write, forms.model_of(call.receiver), call.more_keywords or call.first, _WHOLE)
        for event in run.events(Define):
            if form := forms.at(event.place):
                self._check_form(run, form)

    def _check_data(
        self, run: Pass, event: Event[Operation], model: Class | None, names: Value, steps: frozenset[str]
    ) -> None:
        origin = next((it for it in names.origins if _is_unfiltered(it, steps)), None)
        if origin is None or model is None:
            return
        columns = run.fact(ModelForms).columns(model)
        exposed = [name for name, is_a_user in columns.items() if is_a_user or grants_rights(name)]
        handler = origin.place.function
        if not exposed:
            doubt = "The model has no field that grants rights or names an owner."
        elif _is_screened(event):
            doubt = "Some names are tested or taken out first."
        else:
            doubt = _BEHIND_A_PERMISSION if handler and run.fact(Ownership).is_privileged(handler) else ""
        among = f", `{exposed[0]}` among them" if exposed else ""
        trace = [*origin.steps("the request names the fields"), event.place.step("they are set")]
        if columns:
            message = f"The request can set any field of `{model.name}`{among}"
            run.report(event, message, trace=trace, source=origin.place.site(), doubt=doubt)

    def _check_form(self, run: Pass, form: ModelForm) -> None:
        open_ = [
            it for it in form.fields if it.is_written and (it.is_a_user or grants_rights(it.name, form.is_of_users))
        ]
        users = run.fact(ModelForms).users(form) if open_ else []
        writers = [view for view, takes in users or () if takes and not run.fact(Ownership).is_for_administrators(view)]
        site = form.place.site()
        for field in open_:
            lets, source = f"`{form.class_.name}` lets a request set `{field.name}`", replace(site, code=field.name)
            if field.is_a_user:
                for place in filter(None, (run.fact(ModelForms).owner_set_in(it, form, field.name) for it in writers)):
                    trace = [place.step(f"`{field.name}` is the owner"), form.place.step("an update can overwrite it")]
                    run.report(site, f"{lets}, and so give a row to another user", source=source, trace=trace)
            elif users is None:
                doubt = "Nothing uses it yet." if field.is_listed or form.kind.data_keyword else ""
                assumption = "No view in sight uses it. It is taken to be meant for ordinary users."
                run.report(site, f"{lets}, which grants rights", source=source, assumption=assumption, doubt=doubt)
            elif writers:
                doubt = "" if any(map(run.fact(Ownership).is_open_to_any_user, writers)) else _BEHIND_A_PERMISSION
                run.report(site, f"{lets}, which grants rights", source=source, doubt=doubt)


def _is_unfiltered(origin: Origin, steps: frozenset[str]) -> bool:
    """Whether it is the body as the client wrote it, and not what a schema has made of it."""
    hint = getattr(origin.place.node, "annotation", None)
    is_raw = hint is None or last_name(hint).lower() in ("dict", "mapping", "any")
    is_free = origin.is_remote and facts.CHECKED not in origin.facts
    return origin.source is Source.REQUEST and is_raw and is_free and steps.issuperset(origin.path)


def _is_screened(event: Event[Operation]) -> bool:
    """Whether the function refuses some names, or drops some entries. Which ones is for a reader to judge."""
    tests = [it for condition in event.conditions for it in ast.walk(condition.place.node)]
    if any(isinstance(it, ast.Compare) and isinstance(it.ops[0], ast.In | ast.NotIn) for it in tests):
        return True
    nodes = ast.walk(event.function.node) if event.function else ()
    return any(isinstance(it, ast.Delete) or (isinstance(it, ast.Attribute) and it.attr == "pop") for it in nodes)
