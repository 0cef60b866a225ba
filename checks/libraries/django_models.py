"""Read a project's Django models: which classes are models, and how they are related."""

from __future__ import annotations

import ast
from typing import NamedTuple

from review_agent.rule.tables import (
    Class,
    Engine,
    FieldKind,
    Library,
    ModelField,
    ModelRelation,
    Models,
    Orm,
    Place,
    Project,
    Settings,
    Variable,
    last_name,
    library_name,
)

from .model_search import DJANGO_WORDS, classes_that_may_name, model_named

_TO_ONE = ("ForeignKey", "OneToOneField", "ParentalKey")
_TO_MANY = ("ManyToManyField", "GenericRelation", "TaggableManager")
_KINDS: dict[FieldKind, tuple[str, ...]] = {
    "number": ("IntegerField", "AutoField", "DecimalField", "FloatField"),
    "boolean": ("BooleanField",),
    "time": ("DateField", "TimeField", "DurationField"),
    "uuid": ("UUIDField",),
    "text": ("CharField", "TextField", "SlugField", "EmailField", "URLField", "IPAddressField", "FilePathField"),
    "json": ("JSONField", "ArrayField", "HStoreField"),
    "binary": ("BinaryField",),
    "file": ("FileField", "ImageField"),
    "other": ("Field",),
}
_USER = "django.contrib.auth.models.User"
_MODEL_BASES = ("Model", "AbstractUser", "AbstractBaseUser", "Page", "MP_Node", "Group")
_PLAIN_BASES = ("django.", "models.", "typing.", "abc.", "builtins.")


class Relation(NamedTuple):
    is_many: bool
    owner: Class
    target: ast.expr | Class | None
    is_joinable: bool = True
    back: str = ""
    """For a reverse relation, the field that points back. Django fills it in without a query."""

    def model(self, project: Project) -> Class | None:
        if isinstance(self.target, ast.Constant):
            return model_named(project, self.owner, str(self.target.value), is_model)
        found = project.resolve(self.owner.module, self.target) if isinstance(self.target, ast.expr) else self.target
        return found if isinstance(found, Class) else None


def is_model(project: Project, class_: Class) -> bool:
    def decide() -> bool:
        own = [base for base in project.ancestors(class_) if isinstance(base, Class)]
        if not any("django" in project.libraries_of(base.module) for base in own):
            return False
        bases = [base for base in project.outside_bases(class_) if not base.startswith(("pydantic", "db."))]
        return any(base.endswith(_MODEL_BASES) for base in bases)

    return project.memo(("django model", class_), decide, False)


def has_hooks(project: Project, model: Class | None, method: str) -> bool:
    """Whether the model overrides `save` or `delete`, or has a base from another package that may."""
    if model is None:
        return False
    is_extended = any("." in base and not base.startswith(_PLAIN_BASES) for base in project.outside_bases(model))
    return is_extended or project.class_member(model, method) is not None


def field_call(project: Project, model: Class, name: str) -> tuple[Class, ast.Call] | None:
    member = project.class_member(model, name)
    if isinstance(member, Variable) and member.owner:
        value = getattr(member.statements[-1], "value", None)
        return (member.owner, value) if isinstance(value, ast.Call) else None
    return None


def _argument(call: ast.Call, name: str, position: int | None = None) -> ast.expr | None:
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def relation_of(project: Project, model: Class, name: str) -> Relation | None:
    return project.memo(("django relation", model, name), lambda: _relation_of(project, model, name), None)


def _relation_of(project: Project, model: Class, name: str) -> Relation | None:
    if found := field_call(project, model, name):
        owner, call = found
        kind = last_name(call)
        if kind.endswith("GenericForeignKey"):
            return Relation(False, owner, None, is_joinable=False)
        if kind.endswith(_TO_ONE + _TO_MANY):
            target = _argument(call, "to", 0)
            is_self = isinstance(target, ast.Constant) and target.value == "self"
            return Relation(kind.endswith(_TO_MANY), owner, model if is_self else target, kind.endswith(_TO_ONE))
        return None
    if project.class_member(model, name) or name.startswith(("_", "get_")) or name.endswith("_id") or name in _OWN:
        return None
    return _reverse(project, model, name) or (Relation(True, model, None, False) if name.endswith("_set") else None)


_OWN = frozenset({"id", "pk", "save", "delete", "objects", "full_clean", "refresh_from_db", "clean", "DoesNotExist"})


def _reverse(project: Project, model: Class, name: str) -> Relation | None:
    for other in classes_that_may_name(project, model, name):
        for statement in other.node.body:
            if not (isinstance(statement, ast.Assign) and isinstance(call := statement.value, ast.Call)):
                continue
            kind, given = last_name(call), _argument(call, "related_name")
            is_one = kind.endswith("OneToOneField")
            back_name = getattr(given, "value", None) if given else other.name.lower() + ("" if is_one else "_set")
            if back_name != name or not kind.endswith(_TO_ONE + _TO_MANY):
                continue
            if Relation(False, other, _argument(call, "to", 0)).model(project) in project.ancestors(model):
                back = last_name(statement.targets[0]) if kind.endswith(_TO_ONE) else ""
                return Relation(not is_one, other, other, is_one, back)
    return None


def _column(engine: Engine, model: Class, name: str) -> ModelField | None:
    project = engine.project
    found = field_call(project, model, name)
    if found is None:
        return _implied_column(engine, model, name)
    owner, call = found
    spellings = library_name(project, owner.module, call), last_name(call)
    kinds = [kind for kind, endings in _KINDS.items() if any(it.endswith(endings) for it in spellings)]
    if not kinds or relation_of(project, model, name):
        return None
    kind = "choice" if kinds[0] == "text" and _argument(call, "choices") else kinds[0]
    return ModelField(name, kind, Place(owner.module, call), _is_on(call, "unique") or _is_on(call, "primary_key"))


def _is_on(call: ast.Call, option: str) -> bool:
    return getattr(_argument(call, option), "value", None) is True


def _implied_column(engine: Engine, model: Class, name: str) -> ModelField | None:
    """The primary key, and the column behind a foreign key."""
    project = engine.project
    if name in ("id", "pk"):
        members = (
            it
            for base in project.ancestors(model)
            if isinstance(base, Class)
            for it in project.scope(base.node).bindings
        )
        keys = [it for it in members if (found := field_call(project, model, it)) and _is_on(found[1], "primary_key")]
        if not keys:
            return ModelField(name, "number", Place(model.module, model.node), is_unique=True)
        key = engine.fact(Models).field(model, keys[0]) if name == "pk" else None
        return key and key._replace(name=name)
    declared = field_call(project, model, name.removesuffix("_id"))
    relation = _model_relation(engine, model, name.removesuffix("_id")) if declared else None
    if not declared or not relation or relation.is_many:
        return None
    key = engine.fact(Models).field(relation.target, "pk") if relation.target else None
    is_unique = last_name(declared[1]).endswith("OneToOneField")
    return ModelField(name, key.kind if key else "number", relation.place, is_unique, relation.target)


def _model_relation(engine: Engine, model: Class, name: str) -> ModelRelation | None:
    project = engine.project
    relation = relation_of(project, model, name)
    if relation is None:
        return None
    owner, named = relation.owner, relation.target
    target, outside = relation.model(project), ""
    if target is None and isinstance(named, ast.expr):
        outside = library_name(project, owner.module, named) or str(getattr(named, "value", ""))
        if outside.endswith(("AUTH_USER_MODEL", "get_user_model")):
            label = engine.fact(Settings).value("AUTH_USER_MODEL")
            target = model_named(project, owner, label, is_model) if isinstance(label, str) else None
            outside = "" if target else _USER
    declared = field_call(project, model, name)
    back = getattr(_argument(declared[1], "related_name"), "value", "") if declared else relation.back
    place = Place(owner.module, declared[1] if declared else owner.node)
    outside = _USER if outside == "auth.User" else outside
    return ModelRelation(name, target, relation.is_many, place, back if isinstance(back, str) else "", False, outside)


DJANGO_MODELS = Library(modules="", providers=(Orm("django", DJANGO_WORDS, is_model, _column, _model_relation),))
