"""Choose the units to analyse: those that changed, then the users of each one whose interface changed."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from review_agent.core.change import COMMON_TEST_FOLDERS, Change
from review_agent.errors import Unreadable
from review_agent.python.facts.settings import Settings
from review_agent.python.flow.engine import Analysis, Engine
from review_agent.python.flow.facts import SINK_KINDS
from review_agent.python.index.files import Files
from review_agent.python.index.words import lines_with
from review_agent.python.reach.interface import interface, stored
from review_agent.python.reach.newcomers import already_imported, files_of_open_sinks
from review_agent.python.reach.ownership import decides_by_less, view_that_lost
from review_agent.python.reach.rerouting import rerouted_lines
from review_agent.python.reach.templates import differ, rendering_lines, templates_using
from review_agent.python.reach.units import Units, differing, imported_words, rebased, rebound
from review_agent.python.syntax.module import Class, Function, Module
from review_agent.python.syntax.templates.names import may_be_a_template

_MOST_ROUNDS = 6
_MOST_OLD_USERS = 60
"""Of added files, in each round."""
_RARE = 6
"""A member's name in at most this many files is taken to mean that member in all of them."""
_COMMON = 40
"""A global's name in more files than this, such as `main`, counts only in those that may import it."""


class Key(NamedTuple):
    path: str
    """At head, or at base for a deleted file."""
    unit: str


class _Name(NamedTuple):
    """A changed definition, whose users are wanted."""

    word: str
    path: str
    owner: str = ""
    is_local: bool = False


def _called_as(function: Function, path: str) -> _Name:
    owner = function.owner.name if function.owner else ""
    return _Name(owner, path) if owner and _is_special(function) else _Name(function.name, path, owner)


def _is_special(function: Function) -> bool:
    return function.name.startswith("__") and function.name.endswith("__")


class Selection:
    def __init__(self, change: Change, engines: tuple[Engine, Engine], reviewable: Callable[[str], bool]) -> None:
        self._change = change
        self._engines = engines
        self._reviewable = reviewable
        self._old_paths = {file.path: file.old_path for file in change.files}
        self._new_paths = {file.old_path: file.path for file in change.files}
        self._units: dict[Module, Units] = {}
        self._holders: dict[str, list[str]] = {}
        self.analyses: dict[Key, tuple[Analysis | None, Analysis | None]] = {}
        self.failures: dict[str, str] = {}

    def start_from(self, targets: Collection[str]) -> None:
        keys: list[Key] = []
        names: list[_Name] = []
        for path in targets:
            base, head = self._versions(path)
            for unit in differing(base, head, self._old_paths.get(path, path) != path):
                keys.append(Key(path, unit))
                names += self._rebound_names(Key(path, unit), base, head) if base and head else []
                if base and head and (view := view_that_lost(self._engines[0], base, head, unit)):
                    keys.append(Key(path, view))
        keys += self._renderers([path for path in targets if may_be_a_template(path)])
        for name, key in self._changed_settings([path for path in targets if not may_be_a_template(path)]):
            keys.append(key)
            names.append(name)
        for _ in range(_MOST_ROUNDS):
            names += [name for key in dict.fromkeys(keys) if self.add(key) for name in self._changed_names(key)]
            if self._change.whole_tree or not names or self._engines[1].depth != "project":
                break
            keys, names = self._users(names), []
        if not self._change.whole_tree and self._engines[1].depth == "project":
            for path in dict.fromkeys(key.path for key in list(self.analyses) if not may_be_a_template(key.path)):
                self._add_rerouted(path)
            self._add_old_users()

    def _add_old_users(self) -> None:
        """The untouched code that hands data to the sinks of an added file."""
        keys = [key for key, (before, after) in self.analyses.items() if not before and files_of_open_sinks(after)]
        added = already_imported(self._change, self._engines[1].project, {key.path for key in keys})
        for _ in range(_MOST_ROUNDS if added else 0):
            analyses = [(key.path, self.analyses[key][1]) for key in keys]
            units = [(path, it.unit) for path, it in analyses if it and files_of_open_sinks(it) & added]
            users = self._users(_called_as(unit, path) for path, unit in units if isinstance(unit, Function))
            keys = [key for key in dict.fromkeys(users) if key not in self.analyses][:_MOST_OLD_USERS]
            keys = list(filter(self.add, keys))

    def _renderers(self, templates: Sequence[str]) -> list[Key]:
        """The views that may give data to what changed in these templates."""
        if self._change.whole_tree or self._engines[1].depth != "project":
            return []
        versions = {path: [it.module if it else None for it in self._versions(path)] for path in templates}
        return self._keys_at(rendering_lines(self._engines[1], [it for it in templates if differ(*versions[it])]))

    def _keys_at(self, places: Iterable[tuple[str, int]]) -> list[Key]:
        found = ((path, line, self._versions(path)[1]) for path, line in places if self._reviewable(path))
        return [Key(path, units.key_at(line)) for path, line, units in found if units]

    def _add_rerouted(self, path: str) -> None:
        try:
            for place in rerouted_lines(self._engines, self._old_paths.get(path, path), path):
                self.add_around(*place)
        except Exception as error:
            self.failures.setdefault(path, f"{type(error).__name__}: {error}")

    def _changed_settings(self, targets: Collection[str]) -> list[tuple[_Name, Key]]:
        """An override that is taken away, or another choice of module, puts an untouched line into effect."""
        facts = [engine.fact(Settings) for engine in self._engines]
        if self._change.whole_tree or self._engines[1].depth != "project":
            return []
        if not any(fact.may_be_touched_by(path) for fact in facts for path in targets):
            return []
        before, after = ({name: it.value for name, it in fact.deployed().items()} for fact in facts)
        changed = []
        for name, setting in facts[1].deployed().items():
            if name not in before or before[name] != after[name]:
                path, line = setting.place.module.path, setting.place.node.lineno
                if self._reviewable(path) and (units := self._versions(path)[1]):
                    changed.append((_Name(name, path), Key(path, units.key_at(line))))
        return changed

    def add(self, key: Key) -> bool:
        """Analyse a unit on both sides, unless that is done."""
        if key in self.analyses:
            return False
        self.analyses[key] = None, None
        try:
            base, head = (
                engine.analyse(units.by_key[key.unit]) if units and key.unit in units.by_key else None
                for engine, units in zip(self._engines, self._versions(key.path), strict=True)
            )
        except Exception as error:
            self.failures.setdefault(key.path, f"{type(error).__name__}: {error}")
            return False
        self.analyses[key] = base, head
        return True

    def add_around(self, path: str, line: int, at_base: bool) -> bool:
        """Add the unit at a line and its users in that file, so that both sides know the old routes into it."""
        path = self._new_paths.get(path, path) if at_base else path
        units = self._versions(path)[not at_base]
        if units is None or not self._reviewable(path):
            return False
        key = units.key_at(line)
        unit = units.by_key[key]
        users = units.mentioning([unit.name]) if isinstance(unit, Function) and unit.name.startswith("_") else []
        return any([self.add(Key(path, each)) for each in (key, *users)])  # noqa: C419 (every one must be added)

    def module_at_base(self, path: str) -> Module | None:
        units = self._versions(path)[0]
        return units.module if units else None

    def _versions(self, path: str) -> tuple[Units | None, Units | None]:
        base, head = (engine.project.files for engine in self._engines)
        old_path = self._old_paths.get(path, path)
        # What comes out of the tests, or out of an excluded folder, was never reviewed.
        is_new = old_path is not None and old_path != path and not self._reviewable(old_path)
        return self._units_of(base, None if is_new else old_path), self._units_of(head, path)

    def _units_of(self, files: Files, path: str | None) -> Units | None:
        try:
            module = files.module(path) if path else None
        except Unreadable:
            return None
        if module and module not in self._units:
            self._units[module] = Units(module)
        return self._units[module] if module else None

    def _rebound_names(self, key: Key, base: Units, head: Units) -> list[_Name]:
        definition = head.by_key.get(key.unit)
        owner = definition.name if isinstance(definition, Class) else ""
        names = [
            _Name(word, key.path, owner, is_local=not (is_exported or owner))
            for word, is_exported in rebound(base, head, key.unit)
            if not word.startswith("__")
        ]
        outermost = head.by_key.get(re.split(r"[.#]", key.unit)[0] + "#1")
        if isinstance(outermost, Class) and (
            self._engines[1].is_read_whole(outermost) or rebased(base, head, key.unit)
        ):
            names.append(_Name(outermost.name, key.path))
        return names

    def _changed_names(self, key: Key) -> list[_Name]:
        if self._change.whole_tree:
            return []
        old, new = (units and units.by_key.get(key.unit) for units in self._versions(key.path))
        before, after = self.analyses[key]
        function = new or old
        if not isinstance(function, Function) or before is after:
            return []
        owner = function.owner.name if function.owner else ""
        if not (before and after and isinstance(old, Function)):
            # Code that uses a new or deleted function has changed too, unless a method overrides another.
            return (
                [_Name(function.name, key.path, owner, is_local=True), *self._overridden(function, after)]
                if owner
                else []
            )
        fields, old_fields = stored(after), stored(before)
        names = [_Name(word, key.path, owner) for word in fields if old_fields.get(word, fields[word]) != fields[word]]
        differs = interface(old, before) != interface(function, after) or self._reads_more(before, after)
        if differs or decides_by_less(self._engines[1], function, before, after):
            names.append(_called_as(function, key.path))
            names += [] if _is_special(function) else self._overridden(function, after)
        return names

    def _overridden(self, method: Function, analysis: Analysis | None) -> list[_Name]:
        """Whoever calls a base class's method may now be handing input to this one's sinks."""
        events = analysis.summary.events if analysis else ()
        if (
            not method.owner
            or method.name.startswith("__")
            or not any(it.operation.family[0] in SINK_KINDS for it in events)
        ):
            return []
        project = self._engines[1].project
        bases = [base for base in project.ancestors(method.owner)[1:] if isinstance(base, Class)]
        return [_Name(method.name, it.module.path, it.name) for it in bases if project.own_member(it, method.name)]

    def _reads_more(self, before: Analysis, after: Analysis) -> bool:
        """Whether it now reads an attribute of a parameter that might be a model's relation."""
        engine = self._engines[1]
        tests = engine.knowledge.costly_attributes
        return any(may_cost(engine.project, name) for name in after.reads - before.reads for may_cost in tests)

    def _users(self, names: Iterable[_Name]) -> list[Key]:
        names = [name for name in dict.fromkeys(names) if name.word.isidentifier()]
        self._search({name.word for name in names if not name.is_local})
        shared = [(name.path, name.owner, name.word) for name in names if not name.is_local]
        keys = self._keys_at(rendering_lines(self._engines[1], templates_using(self._engines[1], shared)))
        for name in names:
            holders = [] if name.is_local else self._holders[name.word]
            is_common = len(holders) > _RARE or name.is_local
            # Settings, in capitals, are read through a framework and not imported.
            if len(holders) > _COMMON and not name.owner and not name.word.isupper():
                holders = self._importers(name, holders)
            for path in dict.fromkeys((name.path, *holders)):
                if name.owner:
                    keys += self._users_of_member(name, path, is_common)
                else:
                    keys += self._users_of_global(name, path)
        return keys

    def _importers(self, name: _Name, holders: list[str]) -> list[str]:
        """The files that import its module or a package around it, or likewise a module that imports it."""
        project = self._engines[1].project
        imported = {path: imported_words(project.text(path), path) for path in holders}
        givers, words, found = {name.path}, set[str](), holders
        while (wanted := {part for path in givers for part in path.removesuffix(".py").split("/")}) != words:
            words = wanted
            found = [path for path in holders if not words.isdisjoint(imported[path])]
            givers |= {path for path in found if (units := self._versions(path)[1]) and units.imports(name.word)}
        return found

    def _users_of_global(self, name: _Name, path: str) -> list[Key]:
        text = self._engines[1].project.text(path)
        starts = (f"def {name.word}(", f"async def {name.word}(", f"class {name.word}(", f"{name.word} = ")
        has_its_own = path != name.path and any(f"\n{start}" in text for start in starts)
        aliases = re.findall(rf"\b{name.word} as (\w+)", text) if f"{name.word} as " in text else []
        # Beside a definition of the same name, it can be reached only through its module or an alias.
        words = [f".{name.word}" if has_its_own else name.word, *aliases]
        units = self._versions(path)[1] if any(any(lines_with(text, word)) for word in words) else None
        return [Key(path, unit) for unit in units.mentioning(words)] if units else []

    def _users_of_member(self, name: _Name, path: str, is_common: bool) -> list[Key]:
        """A name that many classes share, such as `save`, counts only near its own class's name."""
        text = self._engines[1].project.text(path)
        if not any(lines_with(text, f".{name.word}")) or (is_common and not any(lines_with(text, name.owner))):
            return []
        units = self._versions(path)[1]
        found = units.mentioning([f".{name.word}"]) if units else []
        return [Key(path, unit) for unit in found if units and (not is_common or units.concerns(unit, name.owner))]

    def _search(self, words: set[str]) -> None:
        words -= self._holders.keys()
        if not words:
            return
        project = self._engines[1].project
        self._holders.update({word: [] for word in words})
        for path in sorted(self._change.head.search(words, COMMON_TEST_FOLDERS)):
            if self._reviewable(path):
                text = project.text(path)
                present = words.intersection(re.findall(r"\w+", text)) if len(words) > 100 else words
                for word in present:
                    if any(lines_with(text, word)):
                        self._holders[word].append(path)
