"""A module's units of analysis, and which of them differ between two versions."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property

from review_agent.python.flow.engine import Unit
from review_agent.python.index.words import lines_with
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module
from review_agent.python.syntax.scope import Import, scope_of

MODULE_BODY = "<module>"
_WORD = re.compile(r"\w+")


class Units:
    """Units are keyed by qualified name, so that the same key finds a unit on both sides."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.by_key: dict[str, Unit] = {MODULE_BODY: module}
        seen: Counter[str] = Counter()
        definitions: list[Function | Class] = [*module.classes, *module.functions]
        for definition in definitions:
            if definition.parent is None:
                seen[definition.qualname] += 1
                self.by_key[f"{definition.qualname}#{seen[definition.qualname]}"] = definition

    @cached_property
    def _keys_by_line(self) -> list[str]:
        keys = [MODULE_BODY] * (len(self.module.lines) + 2)
        for key, unit in self.by_key.items():
            if not isinstance(unit, Module):
                first, last = _span(unit.node)
                keys[first : last + 1] = [key] * (last + 1 - first)
        return keys

    def key_at(self, line: int) -> str:
        return self._keys_by_line[min(line, len(self._keys_by_line) - 1)]

    @cached_property
    def texts(self) -> dict[str, str]:
        lines: dict[str, list[str]] = {key: [] for key in self.by_key}
        for key, line in zip(self._keys_by_line[1:], self.module.lines, strict=False):
            if line.strip():
                lines[key].append(line)
        return {key: "\n".join(found) for key, found in lines.items()}

    def mentioning(self, words: Collection[str]) -> list[str]:
        return list(
            dict.fromkeys(self.key_at(line) for word in sorted(words) for line in lines_with(self.module.text, word))
        )

    def concerns(self, key: str, class_name: str) -> bool:
        """Whether a unit names a class, or is part of it or of a class that names it among its bases or fields."""
        unit = self.by_key[key]
        class_ = unit.owner if isinstance(unit, Function) else unit
        keys = [key, f"{class_.qualname}#1", f"{class_.qualname}.__init__#1"] if isinstance(class_, Class) else [key]
        return any(any(lines_with(self.texts.get(each, ""), class_name)) for each in keys)

    def imports(self, word: str) -> bool:
        return any(isinstance(each, Import) for each in scope_of(self.module.tree).bindings.get(word, ()))

    def bindings(self, unit: Class | Module) -> dict[str, list[object]]:
        """What each name of a class or module body is bound to, in a form that compares across versions."""
        scope = scope_of(unit.tree if isinstance(unit, Module) else unit.node)
        found: dict[str, list[object]] = {
            name: [self._text(binding) for binding in bindings] for name, bindings in scope.bindings.items()
        }
        return {**found, "*": list(scope.stars)}

    def _text(self, binding: ast.stmt | Import) -> object:
        if isinstance(binding, Import):
            return binding
        if isinstance(binding, FunctionNode):
            return "def"
        if isinstance(binding, ast.ClassDef):
            return tuple(ast.dump(base) for base in binding.bases)
        first, last = _span(binding)
        return self.module.lines[first - 1 : last]


def imported_words(text: str, path: str) -> set[str]:
    """The first name after each `from`, and all after a plain `import`. A relative import adds its folders."""
    words: set[str] = set()
    for line in text.split("\n"):
        keyword, _, rest = line.strip().partition(" ")
        if keyword == "from" and rest.startswith("."):
            words.update(path.split("/")[:-1], _WORD.findall(rest)[:1])
        elif keyword in ("from", "import"):
            words.update(_WORD.findall(rest)[: 1 if keyword == "from" else None])
    return words


def _span(node: ast.stmt) -> tuple[int, int]:
    decorators = getattr(node, "decorator_list", ())
    return min([node.lineno, *(decorator.lineno for decorator in decorators)]), node.end_lineno or node.lineno


def differing(base: Units | None, head: Units | None, moved: bool) -> Iterator[str]:
    """The keys of the units whose text is not the same on both sides."""
    before, after = (units.texts if units else {} for units in (base, head))
    return (key for key in {**before, **after} if moved or before.get(key) != after.get(key))


def rebased(base: Units, head: Units, key: str) -> bool:
    old, new = base.by_key.get(key), head.by_key.get(key)
    if not isinstance(old, Class) or not isinstance(new, Class):
        return False
    return list(map(ast.dump, old.node.bases)) != list(map(ast.dump, new.node.bases))


def rebound(base: Units, head: Units, key: str) -> list[tuple[str, bool]]:
    """The names that a class or module body binds differently, each with whether other files may use it."""
    old, new = base.by_key.get(key), head.by_key.get(key)
    if not isinstance(old, Class | Module) or not isinstance(new, Class | Module):
        return []
    before, after = base.bindings(old), head.bindings(new)
    names = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    if names:
        # A constant that is built from a changed one has changed too.
        for name, bindings in after.items():
            lines = (line for binding in bindings if isinstance(binding, list) for line in binding)
            if name not in names and not set(names).isdisjoint(_WORD.findall(" ".join(lines))):
                names.append(name)
    reexports = head.module.path.endswith("__init__.py")
    return [
        (name, name in before and (reexports or not isinstance(before[name][0], Import)))
        for name in names
        if name != "*"
    ]
