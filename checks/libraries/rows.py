"""What the database tables share: result sets, rows, and what has been loaded with them."""

from __future__ import annotations

import ast
from dataclasses import field, replace
from typing import NamedTuple

from review_agent.rule.tables import (
    Call,
    Class,
    Frame,
    Instance,
    Library,
    Modelled,
    Origins,
    Place,
    Project,
    Shift,
    Size,
    Source,
    Value,
    derive,
    facts,
    merge,
    record,
    regex,
)

from .database_operations import Waste

EVERYTHING = "*"
"""Among loaded relations: options that cannot be read, which may load anything."""
ORDERED = "~"
_CLASS = regex(r"\nclass (\w+)\(")
_BACK_NAMES = [regex(word + r"""\s*[=(]\s*['"](\w+)['"]""") for word in ("related_name", "backref")]
_MEMBER = regex(r"\n {4}(?:def (\w+)|(\w+)(?:: [^=\n]{1,80})? = [\w.]{0,40}(?:Key|ToOne|ToMany|elation))")
_SMALL_PROJECT = 200
_MODEL_FILE = regex(r"(?:^|/)(?:\w*models?\w{0,60}|db|orm|tables|entities)(?:/|\.py$)")


@record
class Loaded:
    """The state of a row that is one of many: where they were queried, and what came with them."""

    orm: str
    place: Place = field(repr=False)
    model: str
    relations: frozenset[tuple[str, ...]] = frozenset()
    """A last step may be `^name`, the way back to a parent; `=name`, fixed by a filter; or `ORDERED`."""
    only: frozenset[str] | None = None
    deferred: frozenset[str] = frozenset()
    path: tuple[str, ...] = ()
    """The relations that lead from the queried rows to this one."""
    through_many: bool = False
    extras: frozenset[str] = frozenset()
    """The attributes that the query adds to each row, such as annotations."""
    has_hooks: bool = False
    """Of a write: whether the model does work of its own for each row, which a bulk call would skip."""

    def has(self, name: str) -> bool:
        wanted = (*self.path, name)
        return any(found[: len(wanted)] == wanted or EVERYTHING in found for found in self.relations)

    def lacks_column(self, name: str) -> bool:
        return not self.path and (name in self.deferred or (self.only is not None and name not in self.only))

    def extended_to(self, place: Place) -> Loaded:
        """The place grows along the chain of calls that starts the query, where a mend holds for every later use."""
        first, node = self.place.node, place.node
        is_same_chain = place.module is self.place.module and (first.lineno, first.col_offset) == (
            node.lineno,
            node.col_offset,
        )
        return replace(self, place=place) if is_same_chain else self

    def below(self, name: str, is_many: bool) -> Loaded:
        return replace(self, path=(*self.path, name), through_many=self.through_many or is_many)


@record
class Alone:
    """The state of a row that was fetched by itself: the relations that came with it."""

    relations: frozenset[tuple[str, ...]]

    def below(self, name: str) -> frozenset[tuple[str, ...]]:
        return frozenset(
            path if path[0] == EVERYTHING else path[1:]
            for path in self.relations
            if path[0] == EVERYTHING or (path[0] == name and path[1:])
        )


def alone(relations: frozenset[tuple[str, ...]]) -> Alone | None:
    """Only what was loaded below a relation can spare a loop its queries."""
    deep = frozenset(path for path in relations if len(path) > 1 or EVERYTHING in path)
    return Alone(deep) if deep else None


def stored_data(frame: Frame, call: Call) -> Origins:
    """What a query gives is not what went into it, but it changes with the same loops."""
    loops = [origin for origin in call.origins() if origin.source is Source.LOOP]
    return merge(frame.unknown(call.node, "rows", Source.ROW).origins, loops)


def first_read(frame: Frame, row: Value, name: str) -> bool:
    """Whether a row's relation is read for the first time on this path. An ORM keeps what it has loaded."""
    keys = [origin.key for origin in derive(row.origins, name) if origin.source is not Source.LOOP]
    if any(facts.LOADED in frame.state.known.get(each, ()) for each in keys):
        return False
    frame.learn(dict.fromkeys(keys, frozenset({facts.LOADED})))
    return True


def row_of(model: Class | None, state: Loaded | Alone | None, origins: Origins) -> Value:
    return Value(origins, Instance(model, state) if model else None)


@record
class Fetched(Modelled):
    """A list of rows that are in memory."""

    orm: str
    place: Place = field(repr=False)
    model: Class | None = field(default=None, repr=False)
    state: Loaded | None = None

    def used(self, frame: Frame, value: Value, how: str, node: ast.expr) -> Value | None:
        if how == "contains" and self.orm != "cached":
            return Value(value.origins, "list", size=Size.GROWS)
        if how in ("len", "truth") or (how == "subscript" and _takes_first(node)) or _takes_a_few(node, how):
            frame.emit(Waste(self.orm, how, self.place), node, value)
        if how in ("iterate", "subscript"):
            return row_of(self.model, self.state if how == "iterate" else None, derive(value.origins, "[]"))
        return None

    def method(self, frame: Frame, call: Call) -> Value | None:
        if call.method == "pop" and call.first.constant == 0 and call.receiver:
            frame.emit(Shift(""), call.node, Value(call.receiver.origins, "list", size=Size.GROWS))
        return call.receiver if call.method in ("copy", "all", "unique") else None


def _takes_first(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant) and node.slice.value == 0


def _takes_a_few(node: ast.expr, how: str) -> bool:
    upper = getattr(getattr(node, "slice", None), "upper", None)
    return how == "slice" and upper is not None and not isinstance(upper, ast.UnaryOp)


class _Index(NamedTuple):
    classes: dict[str, list[str]]
    back_names: dict[str, list[str]]
    members: set[str]
    """The relations and methods of the classes."""


def _index(project: Project) -> _Index:
    def build() -> _Index:
        index = _Index({}, {}, set())
        for path in sorted(project.paths_like(_MODEL_FILE)):
            if "/migrations/" not in path and "test" not in path:
                text = project.text(path)
                index.members.update(name for pair in _MEMBER.findall(text) for name in pair)
                for name in _CLASS.findall("\n" + text):
                    index.classes.setdefault(name, []).append(path)
                for name in {name for pattern in _BACK_NAMES for name in pattern.findall(text)}:
                    index.back_names.setdefault(name, []).append(path)
        return index

    return project.memo("model index", build)


def model_named(project: Project, near: Class, label: str) -> Class | None:
    """The model that a string such as `"Author"` or `"shop.Author"` means."""
    app, _, name = label.rpartition(".")
    if name == "self":
        return near
    if not app and isinstance(found := project.lookup(near.module, name), Class):
        return found
    paths = _index(project).classes.get(name, [])
    home = f"{app}/" if app else near.module.path.rpartition("models")[0]
    for path in [path for path in paths if home in path] or paths[: len(paths) == 1]:
        module = project.module(path)
        if module and isinstance(found := project.lookup(module, name), Class):
            return found
    return None


def classes_that_may_name(project: Project, model: Class, back_name: str) -> list[Class]:
    """The classes that may give a model a reverse relation of this name."""
    index = _index(project)
    paths = {model.module.path, *index.back_names.get(back_name, ())}
    implied = back_name.removesuffix("_set")
    paths.update(path for name, found in index.classes.items() if name.lower() == implied for path in found)
    return [class_ for path in sorted(paths) if (module := project.module(path)) for class_ in module.classes]


def may_be_a_relation(project: Project, name: str) -> bool:
    """In a small project, whose models may be in any file, every name may."""
    if len(project.files.snapshot.paths()) <= _SMALL_PROJECT:
        return True
    index = _index(project)
    return name in index.members or name in index.back_names or name.endswith("_set")


MODELS = Library(modules="", signs=".objects .query", costly_attribute=may_be_a_relation)
