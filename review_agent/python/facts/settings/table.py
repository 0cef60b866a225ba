"""The questions that the evaluated settings answer."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from review_agent.python.facts.settings.evaluation import Evaluated, Evaluation, Setting
from review_agent.python.facts.settings.literals import UNKNOWN_VALUE
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.origins import Place
from review_agent.python.index.project import Project
from review_agent.python.syntax.module import Class, Module

CONDITIONAL = "It stands under a condition, which may not hold where the site is deployed."


class Configuration(NamedTuple):
    """One way in which an application is set up."""

    steps: Sequence[tuple[Module | Class | tuple[str, ast.expr, Place], bool]]
    """In order: a module or class that is loaded, or a name that is given a value; and whether under a condition."""
    doubt: str = ""
    """Why it is probably not the deployed one, as a sentence."""


class SettingsSource(NamedTuple):
    """What a library table provides."""

    configurations: Callable[[Project], Iterable[Configuration]]
    signs: re.Pattern[str]
    """Found in the path or the text of a file that may choose or hold these settings."""


class Use(NamedTuple):
    """A statement's setting, as one configuration ends up with it."""

    setting: Setting
    beside: dict[str, Setting]
    """All the settings of that configuration."""
    doubt: str


class Settings(Fact):
    def get(self, name: str) -> Setting | None:
        """As deployed. None if it is not set, or if deployed configurations disagree.

        Of a dictionary, only the entries on which they disagree are unknown.
        """
        found = [settings[name] for settings in self._deployed() if name in settings]
        if found and all(isinstance(it.value, dict) for it in found):
            return found[0]._replace(value=_agreed([it.value for it in found]))
        return found[0] if found and all(it.value == found[0].value for it in found) else None

    def value(self, name: str, default: Any = UNKNOWN_VALUE) -> Any:
        """As deployed with an empty environment, taking every test that cannot be decided to be true."""
        found = self.get(name)
        return found.value if found else default

    def uses(self, place: Place) -> list[Use]:
        """The settings that a statement or call gives their last value, the deployed ones first.

        Empty if it sets none, or if something later always overrides it.
        """
        found = [
            Use(each, evaluated.settings, doubt or _doubt_about(each, setting))
            for doubt, evaluated in self._evaluated()
            for setting in evaluated.settings.values()
            for each in setting.possibilities
            if each.place.node is place.node
        ]
        return sorted(found, key=lambda use: bool(use.doubt))

    def is_read(self, place: Place) -> bool:
        """Whether a statement goes into some configuration, even if only to be overridden."""
        return any(place.node in each.statements for _, each in self._evaluated())

    def deployed(self) -> dict[str, Setting]:
        """Every name in capitals that a deployed configuration sets."""
        sets = self._deployed()
        return {name: setting for settings in reversed(sets) for name, setting in settings.items() if name.isupper()}

    def may_be_touched_by(self, path: str) -> bool:
        """A cheap test, which saves an ordinary review from looking for the settings at all."""

        def has_signs() -> bool:
            text, sources = self.project.text(path), self.knowledge.providers(SettingsSource)
            return any(source.signs.search(path) or source.signs.search(text) for source in sources)

        return self.project.memo(("may hold settings", path), has_signs)

    def _deployed(self) -> list[dict[str, Setting]]:
        """If every configuration has a doubt, what they agree on is the best that is known."""
        filled = [(doubt, each.settings) for doubt, each in self._evaluated() if each.settings]
        return [settings for doubt, settings in filled if not doubt] or [settings for _, settings in filled]

    def _evaluated(self) -> list[tuple[str, Evaluated]]:
        def run() -> list[tuple[str, Evaluated]]:
            sources = self.knowledge.providers(SettingsSource)
            return [(it.doubt, self._evaluate(it)) for source in sources for it in source.configurations(self.project)]

        return self.project.memo("settings", run, [])

    def _evaluate(self, configuration: Configuration) -> Evaluated:
        evaluation = Evaluation(self.project)
        for step, is_conditional in configuration.steps:
            if isinstance(step, Module | Class):
                evaluation.take(step, is_conditional)
            else:
                evaluation.assign(*step, is_conditional)
        return Evaluated(evaluation.settings, frozenset(evaluation.statements))


def _agreed(values: Sequence[dict[Any, Any]]) -> dict[Any, Any]:
    merged = {key: entry for value in values for key, entry in value.items()}
    return {
        key: entry if all(key in it and it[key] == entry for it in values) else UNKNOWN_VALUE
        for key, entry in merged.items()
    }


def _doubt_about(setting: Setting, last: Setting) -> str:
    if setting.is_conditional:
        return CONDITIONAL
    where = f"{last.place.module.path}:{last.place.node.lineno}"
    return "" if setting.value == last.value else f"It is overridden under a condition, at `{where}`."
