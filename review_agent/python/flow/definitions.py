"""The values of things defined elsewhere: globals, class members, instance fields and annotations."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Mapping

from review_agent.python.flow import facts
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.origins import (
    ELEMENT,
    REMOTE,
    Origins,
    Place,
    Source,
    derive,
    knowing,
    merge,
    named_origin,
)
from review_agent.python.flow.principal import is_the_teams_principal, principal
from review_agent.python.flow.values import (
    COLLECTIONS,
    NO_CONSTANT,
    NOTHING,
    Instance,
    Routine,
    Size,
    Type,
    Value,
    constant,
    join_all,
)
from review_agent.python.index.mutations import is_changed_in_place, is_rebound, storing_methods
from review_agent.python.index.project import Symbol, Variable
from review_agent.python.syntax.module import Class, Function, Module
from review_agent.python.syntax.scope import dotted, last_name

FIELD_BUDGET = 1
"""Globals and fields are worked out with this budget, at which fields are not looked up in turn."""

_BUILTINS = frozenset(dir(builtins))
_KEPT = REMOTE | {Source.MARK, Source.PRINCIPAL}
"""The origins that a global or a field keeps, wherever it is read."""
_MOST_STORING_METHODS = 4
_LONG_METHOD = 35
_BUILTIN_TYPES = {
    **{name.lower(): name.lower() for name in ("str", "bytes", "list", "set", "dict", "tuple", "deque")},
    **{"frozenset": "set", "abstractset": "set", "mapping": "dict", "mutablemapping": "dict", "defaultdict": "dict"},
    **dict.fromkeys(("iterable", "iterator", "sequence", "collection", "generator"), "iterator"),
}


def global_value(frame: Frame, name: str, node: ast.expr) -> Value:
    symbol = frame.project.lookup(frame.module, name)
    if name in _BUILTINS and (symbol is None or (isinstance(symbol, str) and name not in _bound_names(frame))):
        return Value(type=f"builtins.{name}")
    if symbol is None:
        return NOTHING if name.startswith("__") or name.isupper() else frame.unknown(node, name)
    others = frame.project.other_meanings(frame.module, name)
    return join_all(symbol_value(frame, each, node) for each in (symbol, *others))


def callable_default(frame: Frame, module: Module, node: ast.expr | None) -> Value | None:
    """A parameter's default, if it names a function, a class or something of a library's."""
    symbol = frame.project.resolve(module, node) if isinstance(node, ast.Name | ast.Attribute) else None
    return symbol_value(frame, symbol, node) if node and isinstance(symbol, str | Class | Function) else None


def declared_fields(frame: Frame, class_: Class) -> list[str]:
    """The annotated attributes, in the order in which a dataclass takes them."""
    owners = [base for base in reversed(frame.project.ancestors(class_)) if isinstance(base, Class)]
    bindings = (binding for owner in owners for binding in frame.project.scope(owner.node).bindings.items())
    return list(dict.fromkeys(name for name, found in bindings if isinstance(found[0], ast.AnnAssign)))


def _bound_names(frame: Frame) -> Mapping[str, object]:
    return frame.project.scope(frame.module.tree).bindings


def symbol_value(frame: Frame, symbol: Symbol | None, node: ast.expr) -> Value:
    if symbol is None:
        return frame.unknown(node)
    if isinstance(symbol, str):
        name = frame.knowledge.canonical(symbol)
        if name in frame.knowledge.principals:
            return principal(frame, node)
        return constant(frame.knowledge.constants[name]) if name in frame.knowledge.constants else Value(type=name)
    if isinstance(symbol, Function):
        return Value(type=Routine.of(symbol), rivals=tuple(map(Routine.of, symbol.module.twins_of(symbol))))
    if isinstance(symbol, Variable):
        if is_the_teams_principal(frame.knowledge, symbol.module, symbol.name):
            return principal(frame, node)
        return frame.project.memo(("variable", symbol), lambda: _variable_value(frame, symbol), NOTHING)
    return Value(type=symbol, rivals=symbol.module.twins_of(symbol) if isinstance(symbol, Class) else ())


def _variable_value(user: Frame, variable: Variable) -> Value:
    frame = Frame(user.engine, variable.module, None, FIELD_BUDGET)
    frame.owner = variable.owner
    values: list[Value] = []
    for statement in variable.statements:
        value = _assigned(frame, statement, variable.name)
        if isinstance(statement, ast.AugAssign) or value.is_constant:
            frame.state.variables[variable.name] = value
        values.append(value)
    value = join_all(values)
    if value.items and not variable.owner and is_changed_in_place(variable.module, variable.name):
        value = _unsettled(value)
    if value.type in COLLECTIONS and not value.items and not value.element:
        # It starts empty, so it is filled somewhere else.
        value = frame.unknown(variable.statements[0], variable.name)._replace(type=value.type)
    elif value.constant is None and variable.owner is None:
        value = frame.unknown(variable.statements[0], variable.name)
    elif is_rebound(variable.module, variable.name):
        value = value._replace(constant=NO_CONSTANT, size=Size.UNKNOWN)
    elif variable.name.isupper() or variable.owner is None:
        # What a module sets up when it is imported comes from the program or its operator.
        value = value.with_origins(tuple(it for it in value.origins if it.source in _KEPT))
    return value


def _unsettled(value: Value) -> Value:
    """A collection that other code changes: what it was made with decides no branch."""
    items = value.items and {key: _unsettled(item) for key, item in value.items.items()}
    return value._replace(constant=NO_CONSTANT, items=items, size=max(value.size, Size.FEW))


def _assigned(frame: Frame, statement: ast.stmt, name: str) -> Value:
    if isinstance(statement, ast.AnnAssign):
        value = frame.eval(statement.value) if statement.value else frame.unknown(statement, name)
        return annotated(frame, statement.annotation, value)
    if isinstance(statement, ast.AugAssign):
        return frame.eval(ast.copy_location(ast.BinOp(statement.target, statement.op, statement.value), statement))
    if isinstance(statement, ast.Assign):
        value, target = frame.eval(statement.value), statement.targets[0]
        if not isinstance(target, ast.Tuple | ast.List):
            return value
        names = [dotted(element) for element in target.elts]
        if name in names and value.items and names.index(name) in value.items:
            return value.items[names.index(name)]
    return frame.unknown(statement, name)


def field_value(frame: Frame, receiver: Origins, class_: Class, name: str, declared: Value | None) -> Value | None:
    """An attribute of an instance, from everything that its class stores under that name."""
    stored = None
    frame.spend(FIELD_BUDGET + 1)
    if frame.budget > FIELD_BUDGET:
        stored = frame.project.memo(("field", class_, name), lambda: _stored(frame, class_, name), None)
    if stored is None and declared is None:
        return None
    value = join_all(filter(None, (stored, declared)))
    is_open = value.constant is None or (value.type in COLLECTIONS and not value.items and not value.element)
    if is_open:
        value = Value(derive(receiver, name), value.type)
    # Other code may set it too, so its constant decides no branch.
    value = _seen_from(value, derive(receiver, name))._replace(size=max(value.size, Size.FEW), outcomes=None)
    return value if value.string and stored is None else value._replace(constant=NO_CONSTANT)


def _seen_from(value: Value, attribute: Origins) -> Value:
    """A stored value with the storing method's own parameters renamed to the attribute."""
    kept = [origin for origin in value.origins if origin.source in _KEPT]
    if others := [origin for origin in value.origins if origin.is_data and origin.source not in _KEPT]:
        shared = frozenset.intersection(*(origin.facts for origin in others)) - {facts.INDIRECT, facts.HOT}
        built = next((origin.built for origin in others if origin.built), None)
        kept += [it._replace(built=it.built or built) for it in knowing(attribute or tuple(others), shared)]
    return value._replace(
        origins=merge(kept),
        items=value.items and {key: _seen_from(item, derive(attribute, str(key))) for key, item in value.items.items()},
        element=value.element and _seen_from(value.element, derive(attribute, ELEMENT)),
    )


def _stored(frame: Frame, class_: Class, name: str) -> Value | None:
    methods = [
        method
        for base in frame.project.ancestors(class_)
        if isinstance(base, Class)
        for method in storing_methods(base, name)
    ]
    methods.sort(key=lambda method: (method.name != "__init__", not method.mentions(frame.knowledge.signs)))
    found = [(method, _stored_by(frame, method, name)) for method in methods[:_MOST_STORING_METHODS]]
    values = [value for _, value in found if value]
    if not values:
        return None
    value = join_all(values)
    grows = any(stored and stored.element and stored.type is None for method, stored in found)
    return value._replace(size=Size.GROWS) if grows and value.type in COLLECTIONS else value


def _stored_by(frame: Frame, method: Function, name: str) -> Value | None:
    if method.length > _LONG_METHOD and method.name != "__init__" and not method.mentions(frame.knowledge.signs):
        return Value((named_origin(Place(method.module, method.node), Source.UNKNOWN, name),))
    return frame.engine.stores(method).get(name)


def annotated(
    frame: Frame, annotation: ast.expr, value: Value, module: Module | None = None, *, converts: bool = False
) -> Value:
    """A value with what its annotation adds: a type, or that it is a number or a choice and so harmless.

    Python enforces no hint, so remote input becomes a number only where a framework `converts` it.
    """
    if not converts and value.is_remote:
        hinted = annotated(frame, annotation, value, module, converts=True)
        return hinted if _is_as_exposed(hinted, value) else value
    node = _unwrapped(frame, annotation)
    if node is None or (value.type is not None and (value.element or value.type not in COLLECTIONS)):
        return value
    name = last_name(node.value if isinstance(node, ast.Subscript) else node)
    if name in frame.knowledge.conventions["number type"]:
        return value._replace(origins=knowing(value.origins, facts.HARMLESS), type="number")
    if name in frame.knowledge.conventions["address type"]:
        return value.with_origins(knowing(value.origins, facts.HARMLESS - {"url", "redirect"}))
    builtin = _BUILTIN_TYPES.get(name.lower())
    # A project may have a `Collection` or a `Sequence` of its own.
    if builtin and not (name.istitle() and isinstance(frame.project.resolve(module or frame.module, node), Class)):
        value = value._replace(type=value.type or builtin)
        inner = node.slice if isinstance(node, ast.Subscript) else None
        if inner is None or value.items or builtin == "tuple" or value.size == Size.EXACT:
            return value
        inner = inner.elts[-1 if builtin == "dict" else 0] if isinstance(inner, ast.Tuple) and inner.elts else inner
        element = annotated(frame, inner, Value(derive(value.origins, ELEMENT)), module, converts=converts)
        if element.type == "number" and builtin != "dict":
            return value._replace(origins=knowing(value.origins, facts.HARMLESS))
        return value._replace(element=element) if element.type not in (None, "str", "number") else value
    symbol = frame.project.resolve(module or frame.module, node, None if module else frame.function)
    if isinstance(symbol, Variable) and isinstance(alias := symbol.statements[0], ast.Assign):
        if isinstance(alias.value, ast.Subscript) and last_name(alias.value.value) in ("Annotated", "Literal"):
            inner = _unwrapped(frame, alias.value)
            return (
                annotated(frame, inner, value, symbol.module, converts=converts)
                if inner and last_name(inner) != name
                else value
            )
        return value
    return _of_type(frame, symbol, value)


def _is_as_exposed(hinted: Value, value: Value) -> bool:
    return all(new.facts == old.facts for new, old in zip(hinted.origins, value.origins, strict=True))


def _of_type(frame: Frame, symbol: Symbol | None, value: Value) -> Value:
    type_: Type = None
    if isinstance(symbol, Class):
        if is_enum(frame, symbol):
            return value.with_origins(knowing(value.origins, facts.HARMLESS))
        type_ = Instance(symbol)
    elif isinstance(symbol, str) and frame.knowledge.canonical(symbol) in frame.knowledge.owners:
        type_ = frame.knowledge.canonical(symbol)
    return value._replace(type=value.type or type_)


def is_enum(frame: Frame, class_: Class) -> bool:
    return any(base.endswith(frame.knowledge.conventions["enum"]) for base in frame.project.outside_bases(class_))


def _unwrapped(frame: Frame, node: ast.expr) -> ast.expr | None:
    """The one type that an annotation names besides None, if there is just one."""
    if isinstance(node, ast.Constant):
        try:
            return _unwrapped(frame, ast.parse(node.value, mode="eval").body) if isinstance(node.value, str) else None
        except (SyntaxError, ValueError):
            return None
    if isinstance(node, ast.BinOp):
        choices = [node.left, node.right]
    elif isinstance(node, ast.Subscript) and last_name(node.value) in frame.knowledge.conventions["type wrapper"]:
        choices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        choices = choices[:1] if last_name(node.value) == "Annotated" else choices
    else:
        return node
    real = [choice for choice in choices if not (isinstance(choice, ast.Constant) and choice.value is None)]
    return _unwrapped(frame, real[0]) if len(real) == 1 else None
