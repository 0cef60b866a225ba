"""Read a project's SQLAlchemy and SQLModel classes: which are mapped, and how they are related."""

from __future__ import annotations

import ast
from typing import NamedTuple

from review_agent.rule.tables import Class, Function, Project, Variable, last_name

from .rows import classes_that_may_name, model_named

_EAGER = frozenset({"joined", "selectin", "subquery", "immediate", "noload", "raise", "raise_on_sql", False, None})
_COLLECTIONS = frozenset({"list", "List", "set", "Set", "WriteOnlyMapped", "DynamicMapped"})


class Relationship(NamedTuple):
    owner: Class
    target: Class | None
    is_many: bool
    lazy: object = "select"
    back: str = ""

    @property
    def is_eager(self) -> bool:
        return self.lazy in _EAGER


def is_mapped(project: Project, class_: Class) -> bool:
    def decide() -> bool:
        bases = project.outside_bases(class_)
        if any(base.endswith(("db.Model", "DeclarativeBase", "SQLModel")) for base in bases):
            return True
        return bool(bases) and any(project.class_member(class_, name) for name in ("__tablename__", "__table__"))

    return project.memo(("mapped", class_), decide, False)


def _option(call: ast.Call, name: str) -> ast.expr | None:
    for keyword in call.keywords:
        if keyword.arg == name:
            return keyword.value
        if keyword.arg == "sa_relationship_kwargs" and isinstance(keyword.value, ast.Dict):
            for key, value in zip(keyword.value.keys, keyword.value.values, strict=True):
                if getattr(key, "value", None) == name:
                    return value
    return None


def _literal(node: ast.expr | None, default: object = None) -> object:
    return node.value if isinstance(node, ast.Constant) else default


def declaration(project: Project, model: Class, name: str) -> tuple[Class, ast.Call, ast.expr | None] | None:
    """The class that declares an attribute, the call that makes it, and its annotation."""
    member = project.class_member(model, name)
    if isinstance(member, Function) and any(last_name(it) == "declared_attr" for it in member.node.decorator_list):
        owner, statement = member.owner, member.node.body[-1]
    elif isinstance(member, Variable):
        owner, statement = member.owner, member.statements[-1]
    else:
        return None
    value = getattr(statement, "value", None)
    return (owner, value, getattr(statement, "annotation", None)) if owner and isinstance(value, ast.Call) else None


def relationship_of(project: Project, model: Class, name: str) -> Relationship | None:
    def find() -> Relationship | None:
        if found := declaration(project, model, name):
            return _declared(project, model, *found) if last_name(found[1]).lower() == "relationship" else None
        is_free = not (name.startswith("_") or name == "query" or project.class_member(model, name))
        return _backref(project, model, name) if is_free else None

    return project.memo(("relationship", model, name), find, None)


def _target(project: Project, owner: Class, call: ast.Call, annotation: ast.expr | None) -> Class | None:
    named = call.args[0] if call.args else annotation
    if isinstance(named, ast.Lambda):
        named = named.body
    for node in ast.walk(named) if named else ():
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            words = node.value.replace("[", " ").replace("]", " ").replace("|", " ").split()
            found = next(filter(None, (model_named(project, owner, word) for word in words if word != "None")), None)
        else:
            symbol = project.resolve(owner.module, node) if isinstance(node, ast.Name | ast.Attribute) else None
            found = symbol if isinstance(symbol, Class) else None
        if found:
            return found
    return None


def _points_to(project: Project, model: Class, target: Class | None) -> bool:
    """Whether a model holds a foreign key to the target's table."""
    table = project.class_member(target, "__tablename__") if target else None
    named = _literal(getattr(table.statements[-1], "value", None)) if isinstance(table, Variable) else None
    prefix = f"{named or (target.name.lower() if target else '')}."
    keys = (
        str(_literal(node.args[0]))
        for base in project.ancestors(model)
        if isinstance(base, Class)
        for node in ast.walk(base.node)
        if isinstance(node, ast.Call) and node.args and last_name(node) == "ForeignKey"
    )
    return any(f".{prefix}" in f".{key}" for key in keys)


def _declared(
    project: Project, model: Class, owner: Class, call: ast.Call, annotation: ast.expr | None
) -> Relationship:
    target = _target(project, owner, call, annotation)
    if annotation:
        is_many = any(f"{name}[" in ast.unparse(annotation) for name in _COLLECTIONS)
    else:
        is_many = bool(_literal(_option(call, "uselist"), not _points_to(project, model, target)))
    back = _option(call, "back_populates") or _option(call, "backref")
    back = back.args[0] if isinstance(back, ast.Call) and back.args else back
    return Relationship(owner, target, is_many, _literal(_option(call, "lazy"), "select"), str(_literal(back, "")))


def _backref(project: Project, model: Class, name: str) -> Relationship | None:
    for other in classes_that_may_name(project, model, name):
        for statement in other.node.body:
            call = getattr(statement, "value", None)
            back = _option(call, "backref") if isinstance(call, ast.Call) else None
            given = back.args[0] if isinstance(back, ast.Call) and back.args else back
            if not isinstance(call, ast.Call) or _literal(given) != name:
                continue
            if _target(project, other, call, getattr(statement, "annotation", None)) in project.ancestors(model):
                options = back if isinstance(back, ast.Call) else ast.Call(call.func, [], [])
                is_many = _literal(_option(options, "uselist"), not _points_to(project, model, other))
                forward = last_name(getattr(statement, "target", None) or getattr(statement, "targets", [call])[0])
                return Relationship(model, other, bool(is_many), _literal(_option(options, "lazy"), "select"), forward)
    return None
