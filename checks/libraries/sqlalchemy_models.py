"""Read a project's SQLAlchemy and SQLModel classes: which are mapped, and how they are related."""

from __future__ import annotations

import ast
from typing import NamedTuple

from review_agent.rule.tables import (
    Class,
    Engine,
    FieldKind,
    Function,
    Library,
    ModelField,
    ModelRelation,
    Models,
    Orm,
    Place,
    Project,
    Variable,
    last_name,
)

from .model_search import SQLALCHEMY_WORDS, classes_that_may_name, model_named

_EAGER = frozenset({"joined", "selectin", "subquery", "immediate", "noload", "raise", "raise_on_sql", False, None})
_TYPES: dict[FieldKind, str] = {
    "number": "int integer biginteger smallinteger bigint float double numeric decimal",
    "boolean": "bool boolean",
    "time": "date datetime time timestamp timedelta interval",
    "uuid": "uuid guid",
    "choice": "enum literal",
    "text": "str string text unicode unicodetext varchar char emailstr",
    "json": "json jsonb array dict list",
    "binary": "bytes largebinary blob pickletype",
}
_KINDS = {name: kind for kind, names in _TYPES.items() for name in names.split()}
_COLUMNS = ("Column", "mapped_column", "Field", "deferred")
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
        if any(_has_a_built_base(project, it) for it in project.ancestors(class_) if isinstance(it, Class)):
            return True
        own = [base.node for base in project.ancestors(class_) if isinstance(base, Class)]
        has_a_base = bool(bases) or any(last_name(it) == "as_declarative" for node in own for it in node.decorator_list)
        return has_a_base and any(project.class_member(class_, name) for name in ("__tablename__", "__table__"))

    return project.memo(("mapped", class_), decide, False)


def _has_a_built_base(project: Project, class_: Class) -> bool:
    """`Base = declarative_base()`, or the same from a registry's `generate_base()`."""
    bases = (project.resolve(class_.module, node, class_.parent) for node in class_.node.bases)
    values = (getattr(it, "value", None) for base in bases if isinstance(base, Variable) for it in base.statements)
    return any(isinstance(it, ast.Call) and last_name(it) in ("declarative_base", "generate_base") for it in values)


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
            found = next(
                filter(None, (model_named(project, owner, word, is_mapped) for word in words if word != "None")), None
            )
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


def _column(engine: Engine, model: Class, name: str) -> ModelField | None:
    member = engine.project.class_member(model, name)
    if found := declaration(engine.project, model, name):
        owner, call, annotation = found
        if last_name(call) not in _COLUMNS:
            return None
    elif isinstance(member, Variable) and member.owner and isinstance(last := member.statements[-1], ast.AnnAssign):
        owner, call, annotation = member.owner, ast.Call(last.target, [], []), last.annotation
        if name.startswith("_") or last_name(getattr(annotation, "value", annotation)) == "ClassVar":
            return None
    else:
        return None
    typed = [node for part in (*call.args, annotation) if part for node in ast.walk(part)]
    kinds = (_kind_of(engine.project, owner, node) for node in typed if isinstance(node, ast.Name | ast.Attribute))
    is_unique = any(_literal(_option(call, option)) is True for option in ("primary_key", "unique"))
    target = _referred(engine, call)
    key = engine.fact(Models).field(target, "id") if target else None
    kind = next(filter(None, kinds), key.kind if key else "other")
    return ModelField(name, kind, Place(owner.module, call if found else call.func), is_unique, target)


def _kind_of(project: Project, owner: Class, node: ast.expr) -> FieldKind | None:
    symbol = project.resolve(owner.module, node)
    if isinstance(symbol, Class):
        return "choice" if any(base.endswith("Enum") for base in project.outside_bases(symbol)) else None
    return _KINDS.get(last_name(node).lower())


def _referred(engine: Engine, column: ast.Call) -> Class | None:
    """The model whose table a foreign key names."""
    keys = [it.args[0] for it in column.args if isinstance(it, ast.Call) and last_name(it) == "ForeignKey" and it.args]
    label = _literal(keys[0] if keys else _option(column, "foreign_key"))
    if not isinstance(label, str) or "." not in label:
        return None
    table = label.split(".")[-2]
    return next((it for it in engine.fact(Models).all() if _is_table_of(engine.project, table, it)), None)


def _is_table_of(project: Project, table: str, model: Class) -> bool:
    member = project.own_member(model, "__tablename__")
    if isinstance(member, Variable):
        return _literal(getattr(member.statements[-1], "value", None)) == table
    return model.name.lower() == table.replace("_", "")


def _model_relation(engine: Engine, model: Class, name: str) -> ModelRelation | None:
    found = relationship_of(engine.project, model, name)
    if found is None:
        return None
    declared = declaration(engine.project, model, name)
    place = Place(found.owner.module, declared[1] if declared else found.owner.node)
    return ModelRelation(name, found.target, found.is_many, place, found.back, found.is_eager)


SQLALCHEMY_MODELS = Library(
    modules="", providers=(Orm("sqlalchemy", SQLALCHEMY_WORDS, is_mapped, _column, _model_relation),)
)
