"""GraphQL resolvers, whose arguments are remote: Graphene, Strawberry and Ariadne."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule.tables import (
    Class,
    Frame,
    Function,
    Handler,
    Library,
    Value,
    Variable,
    derive,
    facts,
    last_name,
    remote,
)

_MUTATIONS = ("mutate", "mutate_and_get_payload", "perform_mutation")
_TEXT = frozenset({"String", "ID", "JSONString", "GenericScalar", "Base64", "Upload"})
_NO_TEXT = frozenset({"Int", "BigInt", "Float", "Decimal", "Boolean", "Date", "DateTime", "Time", "UUID"})
_WRAPPERS = frozenset({"Argument", "NonNull", "List", "InputField", "Field"})
_UNTYPED = frozenset({facts.UNTYPED})


def _declarations(owner: Class, method: str) -> Iterator[tuple[str, ast.expr]]:
    """`host=String()` in the field that a method resolves, or `host = String()` in a mutation's `Arguments`."""
    for statement in owner.node.body:
        if isinstance(statement, ast.ClassDef) and statement.name in ("Arguments", "Input") and method in _MUTATIONS:
            yield from _assignments(statement)
    for name, field in _assignments(owner.node):
        if method == f"resolve_{name}" and isinstance(field, ast.Call):
            yield from ((keyword.arg or "", keyword.value) for keyword in field.keywords)


def _assignments(class_: ast.ClassDef) -> Iterator[tuple[str, ast.expr]]:
    return ((last_name(it.targets[0]), it.value) for it in class_.body if isinstance(it, ast.Assign))


def _as_declared(frame: Frame, value: Value, declared: ast.expr | None, is_nested: bool = False) -> Value:
    while isinstance(declared, ast.Call) and last_name(declared) in _WRAPPERS and declared.args:
        declared = declared.args[0]
    kind = last_name(declared) if declared else ""
    if kind in _TEXT:
        return value
    symbol = frame.project.resolve(frame.module, getattr(declared, "func", declared)) if declared else None
    is_choice = isinstance(symbol, Variable) or (
        isinstance(symbol, Class) and any(base.endswith("Enum") for base in frame.project.outside_bases(symbol))
    )
    learnt = facts.VALIDATED if kind in _NO_TEXT or is_choice else _UNTYPED
    typed = value.with_origins(tuple(it.knowing(learnt) for it in value.origins))
    for name, field in (
        _assignments(symbol.node) if isinstance(symbol, Class) and not is_choice and not is_nested else ()
    ):
        part = _as_declared(frame, Value(derive(value.origins, name)), field, is_nested=True)
        typed = typed.with_item(name, part).with_item(f".{name}", part)
    return typed


def _give_arguments(frame: Frame, function: Function | Class) -> None:
    """Graphene calls a resolver with its parent and `info`, and then the query's arguments by name."""
    if not isinstance(function, Function) or not function.owner or "info" not in function.parameters[1:3]:
        return
    if not function.name.startswith("resolve_") and function.name not in _MUTATIONS:
        return
    if not any(base.startswith("graphene") for base in frame.project.outside_bases(function.owner)):
        return
    declared, signature = dict(_declarations(function.owner, function.name)), function.node.args

    def given(name: str, node: ast.arg) -> Value:
        read = ast.copy_location(ast.Name(node.arg, ast.Load()), node)
        return _as_declared(frame, remote(frame, "graphql.arguments", read, name), declared.get(name))

    for argument in (*signature.args[function.parameters.index("info") + 1 :], *signature.kwonlyargs):
        frame.state.variables[argument.arg] = given(argument.arg, argument)
    if rest := signature.kwarg:
        named = {name: given(name, rest) for name in declared if name not in function.parameters}
        frame.state.variables[rest.arg] = given("", rest)._replace(type="dict", items=dict(named.items()))


GRAPHQL = Library(
    modules="graphene strawberry ariadne",
    definition=_give_arguments,
    handlers=(
        Handler(
            decorators="strawberry{,_django}.{field,mutation,subscription}",
            parameters="typed",
            converts=True,
            supplied="root info parent",
        ),
        Handler(
            decorators="ariadne.{Query,Mutation,Object,Subscription}Type.{field,source}",
            parameters="all",
            leading=2,
            assures=_UNTYPED,
        ),
    ),
)
