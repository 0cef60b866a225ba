"""The project's ORM models, with their fields and relations, whichever library maps them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from review_agent.python.flow.engine import Engine
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.origins import Place
from review_agent.python.index.project import Project
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import last_name

_LISTENS = ("listens_for", "receiver")
FieldKind = Literal["number", "boolean", "time", "uuid", "choice", "text", "json", "binary", "file", "other"]
_USER_BASES = ("auth.models.User", "AbstractUser", "AbstractBaseUser", "PermissionsMixin", "UserMixin")


class ModelField(NamedTuple):
    """A column."""

    name: str
    kind: FieldKind
    place: Place
    is_unique: bool = False
    """True of a primary key too."""
    refers_to: Class | None = None
    """For a foreign key's own column, such as `author_id`, the model that it points to."""


class ModelRelation(NamedTuple):
    name: str
    target: Class | None
    """None for a model from outside the project."""
    is_many: bool
    place: Place
    back: str = ""
    """The attribute of the target that leads back, if it is known."""
    is_eager: bool = False
    """Whether the model itself has it loaded with every row."""
    library_target: str = ""
    """The qualified name of a target from outside the project, such as `django.contrib.auth.models.User`."""


class Orm(NamedTuple):
    """What a library table provides."""

    name: str
    words: str
    """Every file that starts a family of models holds one of these identifiers."""
    is_model: Callable[[Project, Class], bool]
    field: Callable[[Engine, Class, str], ModelField | None]
    relation: Callable[[Engine, Class, str], ModelRelation | None]


class Models(Fact):
    def orm_of(self, class_: Class) -> Orm | None:
        """None if the class is no model."""
        return next((orm for orm in self.knowledge.providers(Orm) if orm.is_model(self.project, class_)), None)

    def is_user(self, model: Class) -> bool:
        """Whether its rows are those who sign in, going by a library's base class or by what libraries ask of one."""
        is_derived = any(it.endswith(_USER_BASES) for it in self.project.outside_bases(model))
        return is_derived or self.project.class_member(model, "is_authenticated") is not None

    def all(self) -> tuple[Class, ...]:
        """Abstract ones too. It parses every file that may hold one."""

        def collect() -> tuple[Class, ...]:
            words = [word for orm in self.knowledge.providers(Orm) for word in orm.words.split()]
            paths = [path for path in self.project.holders(*words) if self.project.role(path) != "migration"]
            modules = [self.project.module(path) for path in paths if "class " in self.project.text(path)]
            seeds = [class_ for module in modules if module for class_ in module.classes if self.orm_of(class_)]
            return tuple(dict.fromkeys([*seeds, *self.project.index.subclasses(*seeds)]))

        return self.project.memo("models", collect, ())

    def field(self, model: Class, name: str) -> ModelField | None:
        orm = self.orm_of(model)
        return orm and self.project.memo(
            ("model field", model, name), lambda: orm.field(self.engine, model, name), None
        )

    def kind_of(self, model: Class, name: str) -> FieldKind | None:
        return found.kind if (found := self.field(model, name)) else None

    def hooks(self, model: Class) -> list[Function]:
        """The methods that may run when a row is made or saved: `save`, and whatever a decorator registers."""
        bases = [base for base in self.project.ancestors(model) if isinstance(base, Class)]
        methods = [it for base in bases for it in base.module.functions if it.owner is base]
        listeners = [
            it for it in model.module.functions if any(last_name(node) in _LISTENS for node in it.node.decorator_list)
        ]
        return [it for it in methods if it.name == "save" or it.node.decorator_list] + listeners

    def relation(self, model: Class, name: str) -> ModelRelation | None:
        """One that the model declares or inherits, or the way back of another model's."""
        orm = self.orm_of(model)
        return orm and orm.relation(self.engine, model, name)

    def fields(self, model: Class) -> list[ModelField]:
        """Its own and those that it inherits."""
        names = dict.fromkeys([*self._members(model), *(f"{it.name}_id" for it in self.relations(model))])
        return [found for name in names if (found := self.field(model, name))]

    def relations(self, model: Class) -> list[ModelRelation]:
        """Those that it declares or inherits."""
        return [found for name in dict.fromkeys(self._members(model)) if (found := self.relation(model, name))]

    def _members(self, model: Class) -> Iterator[str]:
        for base in reversed(self.project.ancestors(model)):
            if isinstance(base, Class):
                yield from self.project.scope(base.node).bindings
