"""Django forms and REST framework serializers that are given remote input: which fields they really restrict."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Class,
    Frame,
    Function,
    Instance,
    Library,
    Modelled,
    Origins,
    Value,
    about,
    derive,
    facts,
    last_name,
    record,
    verdict,
)

_FREE_TEXT = frozenset({"CharField", "URLField", "FileField", "ImageField", "JSONField", "ListField", "DictField"})
_MOST_FIELDS = 20
_UNSURE = frozenset({facts.UNSURE})


@record
class Validation(Modelled):
    """A form's `is_valid`. Its value's origins are those of the raw fields that the form restricts."""

    def method(self, frame: Frame, call: Call) -> Value | None:
        restricted = about((call.receiver or NOTHING).origins, facts.VALIDATED)
        if call.constant(None, "raise_exception") is True:
            frame.learn(restricted)
        return verdict((), restricted)


def _fields(frame: Frame, form: Class) -> dict[str, bool]:
    """Each declared field, and whether it lets any text through."""
    found: dict[str, bool] = {}
    for owner in (base for base in frame.project.ancestors(form) if isinstance(base, Class)):
        for statement in owner.node.body:
            if isinstance(statement, ast.Assign) and isinstance(field := statement.value, ast.Call):
                name = last_name(statement.targets[0])
                has_hook = any(frame.project.class_member(form, f"{verb}_{name}") for verb in ("clean", "validate"))
                has_hook = has_hook or _is_checked_with_others(frame, form, name)
                has_validators = any(keyword.arg == "validators" for keyword in field.keywords)
                found.setdefault(name, last_name(field) in _FREE_TEXT and not has_hook and not has_validators)
    return found


def _is_checked_with_others(frame: Frame, form: Class, name: str) -> bool:
    """Whether the check of the whole form names the field and can refuse."""
    checks = (frame.project.class_member(form, method) for method in ("clean", "validate"))
    texts = [ast.unparse(check.node) for check in checks if isinstance(check, Function)]
    return any(repr(name) in text and ("raise " in text or "add_error(" in text) for text in texts)


def bound_form(frame: Frame, call: Call) -> Value | None:
    instance = call.receiver.type if call.receiver else None
    data = call.argument(None, "data") or (call.first if call.name.startswith("django.") else NOTHING)
    if not isinstance(instance, Instance) or not data.is_remote:
        return None
    fields = _fields(frame, instance.class_)
    has_own_check = any(frame.project.class_member(instance.class_, name) for name in ("clean", "validate"))
    free = _UNSURE if has_own_check else facts.NONE
    items: dict[Hashable, Value] = {
        name: Value(derive(data.origins, name, free if is_free else facts.VALIDATED))
        for name, is_free in fields.items()
    }
    cleaned = Value(frame.unknown(call.node).origins, items=dict(list(items.items())[:_MOST_FIELDS]))
    restricted: Origins = tuple(it for name in fields if not fields[name] for it in derive(data.origins, name))
    form = Value(frame.unknown(call.node).origins, instance).with_item(".is_valid", Value(restricted, Validation()))
    return form.with_item(".cleaned_data", cleaned).with_item(".validated_data", cleaned)


FORMS = Library(modules="django", calls={"django.forms.{Form,ModelForm}.__init__": bound_form})
