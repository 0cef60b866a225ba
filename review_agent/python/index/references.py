"""Who derives from a class, and who uses a function. Candidates are found by text search and confirmed by parsing."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_agent.python.index.project import Package, Project, Symbol, Variable
from review_agent.python.index.words import lines_with, nodes_on
from review_agent.python.syntax.module import Class, Function, Module
from review_agent.python.syntax.scope import last_name

_WORD = re.compile(r"\w+")
_MOST_FILES = 60
"""A name in more files than this is sought only in those that also name its class or module."""
_INERT_BASES = ("object", "abc.", "typing.")
"""Bases from outside the project that call none of a subclass's methods."""
_BY_NAME = ("getattr", "methodcaller")


class Reference(NamedTuple):
    """A place that names a function or a class."""

    module: Module
    node: ast.expr
    parents: tuple[ast.AST, ...]
    """The nodes around it, from the inside out."""
    is_certain: bool = True
    """False for `x.name` where the type of `x` is not known."""

    @property
    def function(self) -> Function | None:
        """The innermost function around it."""
        return self.module.function_at(self.node.lineno)

    @property
    def call(self) -> ast.Call | None:
        """None if it is only handed on or stored."""
        parent = self.parents[0]
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None


class Callers(NamedTuple):
    references: tuple[Reference, ...]
    is_whole: bool
    """False if the project may also get at it unseen: by a string, through a library's base class, or far away."""


class Index:
    """`project.index`. Tests are left out of every answer."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def subclasses(self, *bases: Class | str) -> tuple[Class, ...]:
        """Direct or not. A library's class is given by its qualified name, as the project imports it."""
        return self._project.memo(("subclasses", *bases), lambda: self._subclasses(bases), ())

    def overrides(self, method: Function) -> tuple[Function, ...]:
        """The methods that a subclass's instance runs in its place."""
        below = self.subclasses(method.owner) if method.owner else ()
        members = dict.fromkeys(self._project.class_member(class_, method.name) for class_ in below)
        return tuple(member for member in members if isinstance(member, Function) and member is not method)

    def callers(self, definition: Function | Class) -> Callers:
        """Calls and other references. Those of `__init__` are the references to its classes."""
        return self._project.memo(("callers", definition), lambda: self._callers(definition), Callers((), False))

    def classes_named(self, name: str) -> list[Class]:
        paths = [path for path in self._project.holders(name) if f"class {name}" in self._project.text(path)]
        return [class_ for module in self._modules(paths) for class_ in module.classes if class_.name == name]

    def importers(self, path: str) -> list[Module]:
        """The modules that import a file, or give its dotted name in a string, as `include("shop.urls")` does."""
        location = path.removesuffix(".py").removesuffix("/__init__")
        name = location.rpartition("/")[2]
        holders = [other for other in self._project.holders(name) if other != path] if name.isidentifier() else []
        folder = location.rpartition("/")[0]
        package = folder.rpartition("/")[2]
        if self._project.layout.file_of(folder) or self._project.role(path) != "source":
            # From outside its folder, it can only be had through its package's name.
            holders = [
                it for it in holders if it.startswith(folder) or _is_spelt(self._project.text(it), package, name)
            ]
        return [module for module in self._modules(holders) if location in self._locations_named(module, name)]

    def _locations_named(self, module: Module, word: str) -> Iterator[str | None]:
        for node, *_ in nodes_on(module.tree, set(lines_with(module.text, word))):
            if isinstance(node, ast.ImportFrom):
                names = [".".join(filter(None, (node.module, alias.name))) for alias in node.names]
            elif isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            else:
                names = [text.replace(":", ".")] if "." in (text := _text(node)) and " " not in text else []
            for name in names:
                before, found, _ = f".{name}.".rpartition(f".{word}.")
                if found:
                    yield self._project.layout.locate(module.path, f"{before}.{word}"[1:], getattr(node, "level", 0))

    def _modules(self, paths: Sequence[str]) -> list[Module]:
        return [module for path in dict.fromkeys(paths) if (module := self._project.module(path))]

    def _subclasses(self, bases: Sequence[Class | str]) -> tuple[Class, ...]:
        project, found = self._project, dict[Class, None]()
        homes = [base.module.path for base in bases if isinstance(base, Class)]
        names = {base.name if isinstance(base, Class) else base.rpartition(".")[2] for base in bases}
        wanted = set(bases)
        while names:
            paths = [path for path in project.holders(*names) if not names.isdisjoint(self._possible_bases(path))]
            classes = [class_ for module in self._modules([*homes, *paths]) for class_ in module.classes]
            new = [it for it in classes if it not in found and not wanted.isdisjoint(project.ancestors(it)[1:])]
            found.update(dict.fromkeys(new))
            names = {class_.name for class_ in new}
        return tuple(found)

    def _possible_bases(self, path: str) -> frozenset[str]:
        """The words in the headers of a file's classes, and those that it imports under another name."""

        def collect() -> frozenset[str]:
            text = self._project.text(path)
            headers = [part[:400].partition("):")[0] for part in text.split("class ")[1:]]
            renamed = [part[-80:].rpartition(" ")[2] for part in text.split(" as ")[:-1]]
            return frozenset(_WORD.findall(" ".join(headers + renamed)))

        return self._project.memo(("possible bases", path), collect)

    def _callers(self, definition: Function | Class) -> Callers:
        owner = definition.owner if isinstance(definition, Function) else None
        name, project = definition.name, self._project
        if owner and name in ("__init__", "__new__", "__post_init__"):
            made = [self.callers(class_) for class_ in (owner, *self.subclasses(owner))]
            return Callers(tuple(it for each in made for it in each.references), all(it.is_whole for it in made))
        if owner and name.startswith("__") and name.endswith("__"):
            return Callers((), False)
        home = definition.module.path
        paths = project.holders(name) if owner or not definition.parent else []
        paths = [path for path in paths if _may_use(project.text(path), name, is_method=owner is not None)]
        is_whole = len(paths) <= _MOST_FILES
        if not is_whole:
            near = owner.name if owner else home.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
            paths = [path for path in paths if any(lines_with(project.text(path), near))][:_MOST_FILES]
        if owner and not all(base.startswith(_INERT_BASES) for base in project.outside_bases(owner)):
            is_whole = is_whole and name.startswith("_")
        modules = self._modules([home, *paths])
        found = [self._references_in(module, definition) for module in modules]
        is_whole = is_whole and len(modules) == len({home, *paths}) and all(each.is_whole for each in found)
        return Callers(tuple(reference for each in found for reference in each.references), is_whole)

    def _references_in(self, module: Module, definition: Function | Class) -> Callers:
        name, is_whole = definition.name, True
        words = {name}
        if f"{name} as " in module.text:
            aliases = (node for node, *_ in nodes_on(module.tree, set(lines_with(module.text, name))))
            words |= {it.asname for it in aliases if isinstance(it, ast.alias) and it.name == name and it.asname}
            is_whole = not module.path.endswith("__init__.py")
        references = []
        for node, *parents in nodes_on(module.tree, {line for it in words for line in lines_with(module.text, it)}):
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                means = self._means(module, node, parents, definition) if last_name(node) in words else False
                if means is not False:
                    references.append(Reference(module, node, tuple(parents), means is True))
            elif _is_a_name_for(name, _text(node), parents):
                is_whole = False
        return Callers(tuple(references), is_whole)

    def _means(
        self, module: Module, node: ast.Name | ast.Attribute, parents: list[ast.AST], definition: Function | Class
    ) -> bool | None:
        """Whether a name stands for the definition. None if it may."""
        inside = module.function_at(node.lineno)
        owner = definition.owner if isinstance(definition, Function) else None
        if isinstance(node, ast.Name):
            if owner:
                return next((it for it in parents if it in module.definitions), None) is owner.node
            if inside and node.id in inside.parameters:
                return False
        if owner is None or isinstance(node, ast.Name):
            return self._project.resolve(module, node, inside) is definition
        receiver = self._type_of(module, node.value, inside)
        if not isinstance(receiver, Class):
            return False if isinstance(receiver, str | Package) else None
        after = receiver if last_name(node.value) == "super" else None
        member = self._project.class_member(receiver, node.attr, after)
        if member is definition or (after is None and receiver in self._project.ancestors(owner)):
            return True
        return None if member is None else False  # A mixin may use what another base gives.

    def _type_of(self, module: Module, node: ast.expr, inside: Function | None) -> Symbol | None:
        """The class of which an expression is an instance, where that is plain to see; or else what it names."""
        project = self._project
        if isinstance(node, ast.Call):
            if last_name(node) == "super":
                return inside.owner if inside else None
            made = project.resolve(module, node.func, inside)
            return made if isinstance(made, Class) or (isinstance(made, str) and last_name(node).istitle()) else None
        function = inside
        while isinstance(node, ast.Name) and function:
            if function.owner and node.id in ("self", "cls"):
                return function.owner
            for argument in (*function.node.args.args, *function.node.args.kwonlyargs):
                if argument.arg == node.id:
                    declared = argument.annotation and project.resolve(module, argument.annotation, function)
                    return declared if isinstance(declared, Class) else None
            function = function.parent
        symbol = project.resolve(module, node, inside)
        if isinstance(symbol, Variable):
            first, *others = symbol.statements
            if others or not isinstance(first, ast.Assign | ast.AnnAssign) or not isinstance(first.value, ast.Call):
                return None
            return self._type_of(symbol.module, first.value, symbol.module.function_at(first.lineno))
        return symbol


def _may_use(text: str, name: str, is_method: bool) -> bool:
    """Not if the file only has a definition of its own under that name."""
    if any(lines_with(text, f".{name}")) or any(f"{start}{name}{end}" in text for start in "\"':" for end in "\"'"):
        return True
    return not is_method and (f"\ndef {name}(" not in text or f"{name} as " in text)


def _text(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _is_a_name_for(name: str, text: str, parents: list[ast.AST]) -> bool:
    """As in `"shop.tasks.send"` or `getattr(tasks, "send")`."""
    if text == name:
        return last_name(parents[0]) in _BY_NAME
    return text.endswith((f".{name}", f":{name}")) and " " not in text


def _is_spelt(text: str, package: str, name: str) -> bool:
    return f"{package}.{name}" in text or f"{package} import " in text
