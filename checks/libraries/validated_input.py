"""Forms, serializers, schemas and parsers that are given remote input: which fields they really restrict."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator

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
    Routine,
    Trial,
    Value,
    about,
    derive,
    dotted,
    doubted,
    facts,
    last_name,
    record,
    remote,
    symbol_value,
    verdict,
)

from .request_models import reads_field

_FREE_TEXT = frozenset({"CharField", "URLField", "FileField", "ImageField", "JSONField", "ListField", "DictField"})
_FREE_TEXT |= {"StringField", "TextAreaField", "HiddenField", "SearchField", "Str", "String", "Url", "URL", "Raw"}
_FREE_TEXT |= {"PasswordField", "TelField", "MultipleFileField"}
_LENIENT = frozenset({"DataRequired", "InputRequired", "Required", "Optional", "Length", "URL", "EqualTo"})
_LENIENT |= {"FileRequired", "FileAllowed", "MinLengthValidator", "MaxLengthValidator", "URLValidator"}
_GIVEN_A_FORM = {"form_valid": "form_class", "perform_create": "serializer_class", "perform_update": "serializer_class"}
_MOST_FIELDS = 20


@record
class Validation(Modelled):
    """A form's `is_valid`. Its value's origins are the raw fields, each with what the form assures of it."""

    def method(self, frame: Frame, call: Call) -> Value | None:
        assured = {origin.key: origin.facts for origin in (call.receiver or NOTHING).origins}
        if call.constant(None, "raise_exception") is True:
            frame.learn(assured)
        return verdict((), assured)


def _fields(frame: Frame, form: Class) -> dict[str, facts.Facts]:
    """Each declared field, and what holds of it once the form has accepted it."""

    def read() -> dict[str, facts.Facts]:
        found: dict[str, facts.Facts] = {}
        for owner in (base for base in frame.project.ancestors(form) if isinstance(base, Class)):
            for statement in owner.node.body:
                name = last_name(statement.targets[0]) if isinstance(statement, ast.Assign) else ""
                if name and name not in found and isinstance(field := getattr(statement, "value", None), ast.Call):
                    is_free = _takes_any_text(field)
                    found[name] = facts.NONE.union(*_by_hooks(frame, form, name)) if is_free else facts.VALIDATED
        return found

    return frame.project.memo(("form fields", form), read, {})


def _takes_any_text(field: ast.Call) -> bool:
    options = {keyword.arg: keyword.value for keyword in field.keywords}
    if isinstance(child := options.get("child"), ast.Call):
        return _takes_any_text(child)
    given = [*filter(None, map(options.get, ("validators", "validate"))), *field.args[1:2]]
    validators = [validator for listed in given for validator in getattr(listed, "elts", [listed])]
    return last_name(field) in _FREE_TEXT and all(last_name(validator) in _LENIENT for validator in validators)


def _by_hooks(frame: Frame, form: Class, name: str) -> Iterator[facts.Facts]:
    """Run the form's own methods that its framework calls for this field, or for all fields."""
    owners = [base for base in frame.project.ancestors(form) if isinstance(base, Class)]
    for method in (it for owner in owners for it in owner.module.functions if it.owner is owner):
        hooked = [it for it in method.node.decorator_list if isinstance(it, ast.Call) and last_name(it) == "validates"]
        is_hooked = any(getattr(field, "value", None) == name for it in hooked for field in it.args)
        is_its_own = is_hooked or method.name in (f"clean_{name}", f"validate_{name}")
        if not is_its_own and not (method.name in ("clean", "validate") and reads_field(method, name)):
            continue
        trial, hook = Trial(frame, method.module, method.node), Value(type=Routine.of(method))
        field = Value(derive(trial.text.origins, name))
        this = Value(type=Instance(form, is_exact=True)).with_item(".cleaned_data", trial.text)
        # WTForms hands over the field, whose `data` is the text.
        result = trial.call(hook, [this, field.with_item(".data", field) if is_its_own else trial.text])
        replaces = is_its_own and result.constant is not None
        yield doubted(trial.kept_in(result, name) if replaces else trial.shown(name), hook, "" if is_its_own else name)


def _cleaned(frame: Frame, form: Class, data: Origins) -> dict[Hashable, Value]:
    fields = list(_fields(frame, form).items())[:_MOST_FIELDS]
    return {name: Value(derive(data, name, learnt)) for name, learnt in fields}


def _bound(frame: Frame, form: Class, data: Origins, node: ast.expr | ast.arg) -> Value:
    unknown = frame.unknown(node).origins
    cleaned = Value(unknown, items=_cleaned(frame, form, data))
    assured = tuple(it for name, learnt in _fields(frame, form).items() if learnt for it in derive(data, name, learnt))
    bound = Value(unknown, Instance(form)).with_item(".is_valid", Value(assured, Validation()))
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


def view_serializer(frame: Frame, call: Call) -> Value | None:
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
    return _wtform(frame, call, remote(frame, "flask.Request.form", call.node))


def _plain_wtform(frame: Frame, call: Call) -> Value | None:
    data = call.argument(0, "formdata", "data") or NOTHING
    return _wtform(frame, call, data) if data.is_remote else None


def _wtform(frame: Frame, call: Call, data: Value) -> Value | None:
    if (form := _class_of(call)) is None:
        return None
    cleaned = _cleaned(frame, form, data.origins)
    fields: dict[Hashable, Value] = {f".{name}": NOTHING.with_item(".data", value) for name, value in cleaned.items()}
    fields.setdefault(".data", Value(type="dict", items=cleaned))
    return Value(frame.unknown(call.node).origins, Instance(form), items=fields)


def _schema_load(frame: Frame, call: Call) -> Value | None:
    schema = _class_of(call)
    if schema is None or not call.first.is_remote or call.keywords.get("many"):
        return None
    if any(last_name(it) == "post_load" for method in schema.node.body for it in getattr(method, "decorator_list", ())):
        return None  # It makes an object of its own from the fields.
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
    return last_name(type_) not in ("str", "dict", "list", "FileStorage", "url") and not _only_reshapes_text(type_)


def _only_reshapes_text(converter: ast.expr) -> bool:
    """`str.strip`, or a lambda that calls nothing but such methods."""
    if isinstance(converter, ast.Lambda):
        return all(hasattr(str, last_name(it)) for it in ast.walk(converter.body) if isinstance(it, ast.Call))
    return dotted(converter).startswith("str.")


FORMS = Library(
    modules="django wtforms flask_wtf marshmallow",
    calls={
        "django.forms.{Form,ModelForm}.__init__": bound_form,
        "django.forms.{Form,ModelForm}.clean": lambda frame, call: ((call.receiver or NOTHING).items or {}).get(
            ".cleaned_data"
        ),
        "flask_wtf.{FlaskForm,form.FlaskForm,Form}.__init__": _flask_form,
        "wtforms.{Form,form.Form}.__init__": _plain_wtform,
        "marshmallow.Schema.load": _schema_load,
        "flask_{restful,restx}.reqparse.RequestParser.parse_args": _parsed_arguments,
    },
    read_whole="django.forms.{Form,ModelForm} flask_wtf.FlaskForm wtforms.Form marshmallow.Schema",
    definition=_hand_over_the_form,
)
