"""Forms, serializers, schemas and parsers that are given remote input: which fields they really restrict."""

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
    dotted,
    facts,
    last_name,
    only_reshapes_text,
    record,
    remote,
    symbol_value,
    verdict,
)

_FREE_TEXT = frozenset({"CharField", "URLField", "FileField", "ImageField", "JSONField", "ListField", "DictField"})
_FREE_TEXT |= {"StringField", "TextAreaField", "HiddenField", "SearchField", "Str", "String", "Url", "URL", "Raw"}
_LENIENT = frozenset({"DataRequired", "InputRequired", "Required", "Optional", "Length", "URL"})
_GIVEN_A_FORM = {"form_valid": "form_class", "perform_create": "serializer_class", "perform_update": "serializer_class"}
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
                has_hook = has_hook or f"validates({name!r})" in owner.module.text.replace('"', "'")
                found.setdefault(name, _takes_any_text(field) and not has_hook)
    return found


def _takes_any_text(field: ast.Call) -> bool:
    options = {keyword.arg: keyword.value for keyword in field.keywords}
    if isinstance(child := options.get("child"), ast.Call):
        return _takes_any_text(child)
    given = [*filter(None, map(options.get, ("validators", "validate"))), *field.args[1:2]]
    validators = [validator for listed in given for validator in getattr(listed, "elts", [listed])]
    return last_name(field) in _FREE_TEXT and all(last_name(validator) in _LENIENT for validator in validators)


def _is_checked_with_others(frame: Frame, form: Class, name: str) -> bool:
    """Whether the check of the whole form names the field and can refuse."""
    checks = (frame.project.class_member(form, method) for method in ("clean", "validate"))
    texts = [ast.unparse(check.node) for check in checks if isinstance(check, Function)]
    return any(repr(name) in text and ("raise " in text or "add_error(" in text) for text in texts)


def _cleaned(frame: Frame, form: Class, data: Origins) -> dict[Hashable, Value]:
    has_own_check = any(frame.project.class_member(form, name) for name in ("clean", "validate"))
    free = _UNSURE if has_own_check else facts.NONE
    fields = list(_fields(frame, form).items())[:_MOST_FIELDS]
    return {name: Value(derive(data, name, free if is_free else facts.VALIDATED)) for name, is_free in fields}


def _bound(frame: Frame, form: Class, data: Origins, node: ast.expr | ast.arg) -> Value:
    unknown = frame.unknown(node).origins
    cleaned = Value(unknown, items=_cleaned(frame, form, data))
    restricted = tuple(it for name, is_free in _fields(frame, form).items() if not is_free for it in derive(data, name))
    bound = Value(unknown, Instance(form)).with_item(".is_valid", Value(restricted, Validation()))
    return bound.with_item(".cleaned_data", cleaned).with_item(".validated_data", cleaned)


def _class_of(call: Call) -> Class | None:
    instance = call.receiver.type if call.receiver else None
    return instance.class_ if isinstance(instance, Instance) else None


def bound_form(frame: Frame, call: Call) -> Value | None:
    form = _class_of(call)
    data = call.argument(None, "data") or (call.first if call.name.startswith("django.") else NOTHING)
    return _bound(frame, form, data.origins, call.node) if form and data.is_remote else None


def _declared(frame: Frame, view: Class | None, setting: str, node: ast.expr) -> Class | None:
    is_plain = view and not frame.project.class_member(view, f"get_{setting}")
    member = frame.project.class_member(view, setting) if view and is_plain else None
    form = symbol_value(frame, member, node).type if member else None
    return form if isinstance(form, Class) else None


def _view_serializer(frame: Frame, call: Call) -> Value | None:
    data = call.keywords.get("data", NOTHING)
    form = _declared(frame, _class_of(call), "serializer_class", call.node) if data.is_remote else None
    return _bound(frame, form, data.origins, call.node) if form else None


def _hand_over_the_form(frame: Frame, definition: Function | Class) -> None:
    """A generic view calls these methods with its form, once that has accepted the request."""
    if not isinstance(definition, Function) or definition.name not in _GIVEN_A_FORM:
        return
    for parameter in definition.node.args.args[1:2]:
        node = ast.copy_location(ast.Name(parameter.arg, ast.Load()), parameter)
        if form := _declared(frame, definition.owner, _GIVEN_A_FORM[definition.name], node):
            data = remote(frame, "django.http.HttpRequest.POST", node).origins
            frame.state.variables[parameter.arg] = _bound(frame, form, data, parameter)


def _flask_form(frame: Frame, call: Call) -> Value | None:
    """It reads the request by itself."""
    if (form := _class_of(call)) is None:
        return None
    cleaned = _cleaned(frame, form, remote(frame, "flask.Request.form", call.node).origins)
    fields: dict[Hashable, Value] = {f".{name}": NOTHING.with_item(".data", value) for name, value in cleaned.items()}
    return Value(frame.unknown(call.node).origins, Instance(form), items=fields)


def _schema_load(frame: Frame, call: Call) -> Value | None:
    schema = _class_of(call)
    if schema is None or not call.first.is_remote or "post_load" in schema.module.text or call.keywords.get("many"):
        return None
    return Value(frame.unknown(call.node).origins, items=_cleaned(frame, schema, call.first.all_origins()))


def _parsed_arguments(frame: Frame, call: Call) -> Value:
    """The arguments that were added to this parser with choices, or with a type that is not text, are restricted."""
    arguments = remote(frame, call.name, call.node)
    parser = dotted(getattr(call.node.func, "value", call.node))
    is_local = parser in frame.state.variables and frame.function
    for node in ast.walk(frame.function.node if is_local and frame.function else frame.module.tree):
        if isinstance(node, ast.Call) and dotted(node.func) == f"{parser}.add_argument" and node.args:
            options = {keyword.arg: keyword.value for keyword in node.keywords}
            if "choices" in options or ("type" in options and _converts(options["type"])):
                name = str(getattr(node.args[0], "value", ""))
                frame.learn(about(derive(arguments.origins, name), facts.VALIDATED))
    return arguments


def _converts(type_: ast.expr) -> bool:
    return last_name(type_) not in ("str", "dict", "list", "FileStorage", "url") and not only_reshapes_text(type_)


FORMS = Library(
    modules="django wtforms flask_wtf marshmallow",
    calls={
        "django.forms.{Form,ModelForm}.__init__": bound_form,
        "*.get_serializer": _view_serializer,
        "flask_wtf.FlaskForm.__init__": _flask_form,
        "marshmallow.Schema.load": _schema_load,
        "flask_{restful,restx}.reqparse.RequestParser.parse_args": _parsed_arguments,
    },
    read_whole="django.forms.{Form,ModelForm} flask_wtf.FlaskForm marshmallow.Schema",
    definition=_hand_over_the_form,
)
