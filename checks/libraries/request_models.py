"""What pydantic assures of a field that holds remote input, by its pattern and by its validators."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from review_agent.rule.tables import (
    Class,
    Frame,
    Function,
    Instance,
    Library,
    Module,
    Routine,
    Trial,
    Value,
    Variable,
    annotated,
    derive,
    doubted,
    facts,
    facts_of_match,
    last_name,
    read_pattern,
)

_OF_ONE_FIELD = ("field_validator", "validator")
_OF_ALL_FIELDS = ("model_validator", "root_validator")
_IN_A_HINT = ("AfterValidator", "BeforeValidator", "PlainValidator")


def restrictions(frame: Frame, module: Module, declaration: Iterable[ast.AST]) -> facts.Facts:
    """From the nodes of a field's or a parameter's hint and default. FastAPI's `enum=` only documents."""
    learnt = facts.NONE
    for node in declaration:
        if isinstance(node, ast.keyword) and node.arg in ("pattern", "regex"):
            text = Trial(frame, module, node.value).frame.eval(node.value).string
            pattern = read_pattern(text, 0) if text else None
            learnt |= facts_of_match(pattern, "search") | {facts.CHECKED} if pattern else {facts.UNSURE}
        elif isinstance(node, ast.Call) and last_name(node) in _IN_A_HINT and node.args:
            trial = Trial(frame, module, node)
            validator = trial.frame.eval(node.args[0])
            learnt |= doubted(trial.kept_in(trial.call(validator, [trial.text])), validator)
    return learnt


def _by_validators(frame: Frame, model: Class, name: str) -> Iterator[facts.Facts]:
    owners = [base for base in frame.project.ancestors(model) if isinstance(base, Class)]
    for method in (it for owner in owners for it in owner.module.functions if it.owner is owner):
        for decorator in method.node.decorator_list:
            trial, validator = Trial(frame, method.module, decorator), Value(type=Routine.of(method))
            fields = [getattr(it, "value", None) for it in getattr(decorator, "args", ())]
            is_static = method.parameters[:1] not in (["cls"], ["self"])
            given = [trial.text] if is_static or method.parameters == ["self"] else [Value(type=model), trial.text]
            if last_name(decorator) in _OF_ONE_FIELD and (name in fields or "*" in fields):
                yield doubted(trial.kept_in(trial.call(validator, given)), validator)
            elif last_name(decorator) in _OF_ALL_FIELDS and reads_field(method, name):
                trial.call(validator, given)
                yield doubted(trial.shown(name), validator, name)


def reads_field(method: Function, name: str) -> bool:
    return any(name in (getattr(it, "attr", None), getattr(it, "value", None)) for it in ast.walk(method.node))


def _field(frame: Frame, value: Value, name: str, node: ast.expr) -> Value | None:
    model = value.type.class_ if isinstance(value.type, Instance) and value.is_remote else None
    member = frame.project.class_member(model, name) if model else None
    if not model or not isinstance(member, Variable) or not isinstance(field := member.statements[-1], ast.AnnAssign):
        return None

    def assured() -> facts.Facts:
        alias = frame.project.resolve(member.module, field.annotation)
        declaration = [*ast.walk(field), *(ast.walk(alias.statements[0]) if isinstance(alias, Variable) else ())]
        return restrictions(frame, member.module, declaration).union(*_by_validators(frame, model, name))

    learnt = frame.project.memo(("assured", model, name), assured, facts.NONE)
    return annotated(frame, field.annotation, Value(derive(value.origins, name, learnt)), member.module, converts=True)


REQUEST_MODELS = Library(
    modules="pydantic",
    attribute=_field,
    restrictions=restrictions,
    conventions={
        "number type": "UUID4 PositiveInt NonNegativeInt StrictInt conint confloat",
        "address type": "IPvAnyAddress IPvAnyNetwork",
        "dumps fields": "model_dump",
    },
)
