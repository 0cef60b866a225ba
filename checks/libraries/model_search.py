"""Find the model that a string names, and the models that may point at another."""

from __future__ import annotations

from collections.abc import Callable

from review_agent.rule.tables import Class, Library, Project, Variable, last_name

DJANGO_WORDS = "Model AbstractUser AbstractBaseUser ForeignKey OneToOneField ManyToManyField ParentalKey related_name"
SQLALCHEMY_WORDS = "Model DeclarativeBase SQLModel __tablename__ __table__ relationship Relationship backref"


def _model_files(project: Project) -> dict[str, str]:
    """The texts of the files that may declare a model or a relation. One search serves a whole review."""

    def search() -> dict[str, str]:
        paths = project.holders(*DJANGO_WORDS.split(), *SQLALCHEMY_WORDS.split())
        return {path: project.text(path) for path in paths if project.role(path) != "migration"}

    return project.memo("model files", search)


def _classes_in(project: Project, paths: list[str]) -> list[Class]:
    return [class_ for path in dict.fromkeys(paths) if (module := project.module(path)) for class_ in module.classes]


def model_named(project: Project, near: Class, label: str, is_model: Callable[[Project, Class], bool]) -> Class | None:
    """The model that a string such as `"Author"` or `"shop.Author"` means."""
    app, _, name = label.rpartition(".")
    if name == "self":
        return near
    if not app and isinstance(found := project.lookup(near.module, name), Class):
        return found
    classes = project.memo(("models named", name), lambda: _candidates(project, name), list[Class]())
    home = near.module.path.split("/")[:-1]

    def nearness(class_: Class) -> tuple[bool, bool, int, bool]:
        folders = class_.module.path.removesuffix(".py").split("/")
        shared = next((at for at, pair in enumerate(zip(home, folders, strict=False)) if pair[0] != pair[1]), len(home))
        return is_model(project, class_), app.rpartition(".")[2] in folders, 0 if app else shared, "models" in folders

    best = [class_ for class_ in classes if nearness(class_) == max(map(nearness, classes))]
    return best[0] if len(best) == 1 else None


def _candidates(project: Project, name: str) -> list[Class]:
    paths = [path for path, text in _model_files(project).items() if f"class {name}(" in text]
    classes = [it for it in _classes_in(project, paths) if it.qualname == name]
    return classes or [it for it in project.index.classes_named(name) if project.role(it.module.path) != "migration"]


def classes_that_may_name(project: Project, model: Class, back_name: str) -> list[Class]:
    """The classes that may give a model a reverse relation of this name."""
    files = _model_files(project)
    lowered = project.memo("lowered model files", lambda: [text.lower() for text in _model_files(project).values()])
    implied = f"class {back_name.removesuffix('_set')}("
    paths = [
        path
        for (path, text), lower in zip(files.items(), lowered, strict=True)
        if implied in lower or _gives_a_back_name(text, back_name)
    ]
    return _classes_in(project, [model.module.path, *paths])


def _gives_a_back_name(text: str, name: str) -> bool:
    befores = (part[-40:] for quote in "'\"" for part in text.split(f"{quote}{name}{quote}")[:-1])
    return any(before.rstrip("=( \n\t").endswith(("related_name", "backref")) for before in befores)


def may_be_a_relation(project: Project, name: str) -> bool:
    """Whether some model may have a relation, or a property, of this name."""
    files = _model_files(project)
    if name.endswith("_set") or any(_gives_a_back_name(text, name) for text in files.values()):
        return True
    paths = [path for path, text in files.items() if any(f" {name}{after}" in text for after in ("(", " =", ":"))]
    return any(_declares(project, class_, name) for class_ in _classes_in(project, paths))


def _declares(project: Project, class_: Class, name: str) -> bool:
    member = project.own_member(class_, name)
    if not isinstance(member, Variable):
        return member is not None
    maker = last_name(getattr(member.statements[-1], "value", None) or member.statements[-1])
    return any(part in maker for part in ("Key", "ToOne", "ToMany", "elation"))


MODELS = Library(modules="", signs="objects query", costly_attribute=may_be_a_relation)
