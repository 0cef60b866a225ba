"""Forms and serializers that are made from a model: which of its fields they take and give, and who uses them."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_agent.python.facts.models import Models
from review_agent.python.facts.ownership.queries import Queries
from review_agent.python.facts.ownership.recording import Recording
from review_agent.python.facts.routes.terms import Reader, Term
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.library import expand
from review_agent.python.flow.origins import Place, Source
from review_agent.python.flow.values import Instance, Value
from review_agent.python.index.project import Variable
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import last_name

_USER_MODELS = ("auth.models.User", "get_user_model", "AbstractUser", "PermissionsMixin")
_WRITING = frozenset({"create", "update", "partial_update", "post", "put", "patch"})
_USER_FIELDS = ("password", "is_superuser", "is_staff", "groups", "user_permissions")
_CLOSING_FIELDS = ("ReadOnlyField", "SerializerMethodField", "HiddenField", "StringRelatedField")


class FormKind(NamedTuple):
    """What a library's table provides. Classes go by their last names."""

    bases: str
    creating_views: str
    updating_views: str
    update_hooks: str
    """The methods of such a view that can overrule what was sent."""
    chooser: str = ""
    """The method by which a view picks one form of several."""
    data_keyword: str = ""
    """Without this keyword, an instance only shows a row. Empty for a form that always takes input."""


class OpenField(NamedTuple):
    name: str
    is_listed: bool
    """False where it comes in by `__all__` or by not being excluded."""
    is_written: bool
    is_shown: bool
    is_a_user: bool
    """Whether it is a foreign key to the user model."""


class ModelForm(NamedTuple):
    class_: Class
    kind: FormKind
    place: Place
    """The statement that chooses the fields."""
    fields: list[OpenField]
    is_of_users: bool


class ModelForms(Fact):
    def at(self, place: Place) -> ModelForm | None:
        """The form that this class is, or whose `Meta` it is."""
        found = place.module.definitions[place.node]
        if not isinstance(found, Class):
            return None
        outer = found.qualname.removesuffix(".Meta")
        class_ = next(it for it in found.module.classes if it.qualname == outer)
        bases = {it.rpartition(".")[2] for it in self.project.outside_bases(class_)}
        kind = next((it for it in self.knowledge.providers(FormKind) if not bases.isdisjoint(expand(it.bases))), None)
        return self._read(class_, kind) if kind else None

    def model_of(self, value: Value) -> Class | None:
        """Of a row or a query."""
        if isinstance(value.type, Instance):
            return value.type.class_ if self.engine.fact(Models).orm_of(value.type.class_) else None
        rows = self.engine.fact(Queries).rows_of(value)
        return rows.model if rows else None

    def columns(self, model: Class | None, is_of_users: bool = False) -> dict[str, bool]:
        """The names that can be set, each with whether it refers to a user."""
        models, found = self.engine.fact(Models), dict[str, bool]()
        if is_of_users or (model and any(it.endswith(_USER_MODELS) for it in self.project.outside_bases(model))):
            found |= dict.fromkeys(_USER_FIELDS, False)
        for field in models.fields(model) if model else ():
            if not _has_option(field.place.node, "editable", False):
                found[field.name] = bool(field.refers_to and models.is_user(field.refers_to))
        for relation in models.relations(model) if model else ():
            found.pop(f"{relation.name}_id", None)
            is_a_user = (
                models.is_user(relation.target) if relation.target else relation.library_target.endswith(".User")
            )
            if not _has_option(relation.place.node, "editable", False):
                found[relation.name] = is_a_user and not relation.is_many
        return found

    def _option(self, holder: Class, name: str) -> Term | None:
        member = self.project.class_member(holder, name)
        value = getattr(member.statements[-1], "value", None) if isinstance(member, Variable) else None
        return Term(member.module, value) if value and isinstance(member, Variable) else None

    def _names(self, option: Term | None) -> list[str] | None:
        """None if one of them cannot be read."""
        if option is None:
            return []
        parts = getattr(option.node, "elts", None)
        if isinstance(option.node, ast.Constant):
            parts = [option.node]
        names = [getattr(it, "value", None) for it in parts] if parts is not None else [None]
        return [str(it) for it in names] if all(isinstance(it, str) for it in names) else None

    def _read(self, class_: Class, kind: FormKind) -> ModelForm | None:
        meta = self.project.class_member(class_, "Meta")
        meta = meta if isinstance(meta, Class) else class_
        named, chosen = self._option(meta, "model"), self._option(meta, "fields") or self._option(meta, "exclude")
        listed, left_out, fixed = (
            self._names(self._option(meta, it)) for it in ("fields", "exclude", "read_only_fields")
        )
        if not named or not chosen or chosen.module is not class_.module or listed is None or left_out is None:
            return None
        model = Reader(self.project).resolve(named)
        called = last_name(model.node) if isinstance(model, Term) else model if isinstance(model, str) else ""
        is_of_users = called.endswith(_USER_MODELS) or (
            isinstance(model, Class) and self.engine.fact(Models).is_user(model)
        )
        is_all = listed in ([], ["__all__"])
        fields = []
        for name, is_a_user in self.columns(
            model if isinstance(model, Class) else None, called.endswith(_USER_MODELS)
        ).items():
            if name not in left_out and (is_all or name in listed) and not self._is_handled(class_, name, "__init__"):
                options = [it.node for it in (self._option(class_, name), *self._extra(meta, name)) if it]
                is_fixed = fixed is None or name in fixed or any(map(_is_closed, options))
                is_shown = bool(kind.data_keyword) and not any(_has_option(it, "write_only", True) for it in options)
                is_written = not is_fixed and not self._is_handled(class_, name)
                is_shown = is_shown and not self._is_handled(class_, name, "to_representation", "get_fields")
                fields.append(OpenField(name, not is_all, is_written, is_shown, is_a_user))
        return ModelForm(class_, kind, Place(chosen.module, chosen.node), fields, is_of_users)

    def _extra(self, meta: Class, name: str) -> Iterator[Term]:
        extra = self._option(meta, "extra_kwargs")
        if extra and isinstance(extra.node, ast.Dict):
            pairs = zip(extra.node.keys, extra.node.values, strict=True)
            yield from (extra.at(value) for key, value in pairs if getattr(key, "value", None) == name)

    def _is_handled(self, class_: Class, field: str, *only: str) -> bool:
        """Whether the class's own code has a say about the field: it drops it, validates it or sets it."""
        owners = [it for it in self.project.ancestors(class_) if isinstance(it, Class)]
        methods = [it for owner in owners for it in owner.module.functions if it.owner is owner]
        methods = [it for it in methods if (it.name in only if only else it.name != "to_representation")]
        return any(it.name in (f"validate_{field}", f"clean_{field}") or _names_field(it, field) for it in methods)

    def users(self, form: ModelForm) -> list[tuple[Function | Class, bool]] | None:
        """The views that use it, each with whether it takes input by it. None if nothing refers to it."""
        references = self.project.index.callers(form.class_).references
        if self._derives_from(form.class_, f"{form.kind.creating_views} {form.kind.updating_views}") and not references:
            return [(form.class_, True)]
        found: dict[Function | Class, bool] = {}
        for reference in references:
            outermost = next((it for it in reversed(reference.parents) if isinstance(it, ast.ClassDef)), None)
            around = reference.module.definitions[outermost] if outermost else None
            if reference.call and reference.function:
                keywords = [it.arg for it in reference.call.keywords]
                takes = not form.kind.data_keyword or form.kind.data_keyword in keywords
                found[reference.function] = found.get(reference.function, False) or takes
            elif isinstance(around, Class) and not reference.call:
                writes = self._derives_from(around, f"{form.kind.creating_views} {form.kind.updating_views}")
                takes = writes and self._is_for_writing(around, form, reference.parents)
                found[around] = found.get(around, False) or takes
        return list(found.items()) if references else None

    def _is_for_writing(self, view: Class, form: ModelForm, parents: Sequence[ast.AST]) -> bool:
        """A view that chooses among forms is seen to take input only by those that it chooses for a write."""
        if any(isinstance(it, ast.keyword) for it in parents):
            return False  # An option of one action, which uses it as its own code says.
        if not any(self.project.class_member(view, it) for it in form.kind.chooser.split()):
            return True
        tests = [node for it in parents if isinstance(it, ast.If) for node in ast.walk(it.test)]
        return any(isinstance(it, ast.Constant) and str(it.value).lower() in _WRITING for it in tests)

    def _derives_from(self, view: Class, bases: str) -> bool:
        return not {it.rpartition(".")[2] for it in self.project.outside_bases(view)}.isdisjoint(expand(bases))

    def owner_set_in(self, view: Function | Class, form: ModelForm, field: str) -> Place | None:
        """Where an updating view takes a field for the owner, if it then lets the form overwrite it."""
        if not isinstance(view, Class) or not self._derives_from(view, form.kind.updating_views):
            return None
        hooks = (self.project.class_member(view, name) for name in form.kind.update_hooks.split())
        if any(isinstance(it, Function) and _names_field(it, field) for it in hooks):
            return None
        for method in (it for it in view.module.functions if it.owner is view and _names_field(it, field)):
            run = Recording(self.engine, method)
            given = (it.value for it in ast.walk(method.node) if isinstance(it, ast.keyword) and it.arg == field)
            for node in given:
                if any(it.source is Source.PRINCIPAL for it in run[node].origins):
                    return Place(method.module, node)
        return None


def _names_field(method: Function, field: str) -> bool:
    spellings = (getattr(it, part, None) for it in ast.walk(method.node) for part in ("attr", "arg", "value"))
    return any(it == field for it in spellings if isinstance(it, str))


def _has_option(node: ast.AST, name: str, value: bool) -> bool:
    """As a keyword of a call, or an entry of a dictionary."""
    if isinstance(node, ast.Dict):
        pairs = [(getattr(key, "value", None), it) for key, it in zip(node.keys, node.values, strict=True)]
    else:
        pairs = [(it.arg, it.value) for it in getattr(node, "keywords", ())]
    return any(key == name and getattr(it, "value", None) is value for key, it in pairs)


def _is_closed(declared: ast.AST) -> bool:
    is_nested = last_name(declared).endswith("Serializer")
    is_off = _has_option(declared, "read_only", True) or _has_option(declared, "disabled", True)
    return is_off or is_nested or last_name(declared) in _CLOSING_FIELDS
