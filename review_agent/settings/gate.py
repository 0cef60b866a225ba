"""`fail-on`: the least severity that blocks, for all findings or for each category."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from review_agent.core.detection import Category, Severity
from review_agent.errors import InputError
from review_agent.rule.discovery import CATEGORIES
from review_agent.settings.table import Table, suggestion
from review_agent.settings.values import Settings

FailOn = Severity | str | Mapping[str, Severity | str]
_DEFAULT = "default"
_NEVER = "never"
_FLOORS: dict[str, Severity | None] = {**{str(each): each for each in Severity}, _NEVER: None}


def read_gate(table: Table) -> tuple[Severity, dict[Category, Severity | None]]:
    """From settings: `fail-on = "high"`, or `fail-on = { security = "high", default = "critical" }`."""
    if not isinstance(table.values.get("fail-on"), dict):
        return table.choice("fail-on", list(Severity), Severity.CRITICAL), {}
    floors = table.table("fail-on").only(_DEFAULT, *CATEGORIES)
    named = {name: _FLOORS[floors.choice(name, _FLOORS)] for name in CATEGORIES if name in floors.values}
    return floors.choice(_DEFAULT, list(Severity), Severity.CRITICAL), named


def with_fail_on(settings: Settings, given: FailOn, option: str = "fail_on") -> Settings:
    """From a flag or a keyword. A severity alone replaces the settings' whole gate, and a category only its own."""
    pairs = dict(_pairs(given))
    default, named = settings.fail_on, {} if _DEFAULT in pairs else dict(settings.fail_on_by_category)
    for name, word in pairs.items():
        category = next((each for each in CATEGORIES if each == name), None)
        if not category and name != _DEFAULT:
            raise InputError(f"{option} cannot name the category '{name}'. {suggestion(name, CATEGORIES)}")
        words = list(_FLOORS) if category else list(map(str, Severity))
        if word not in words:
            where = f" for {category}" if category else ""
            raise InputError(f"{option} cannot be '{word}'{where}. {suggestion(word, words)}")
        if category:
            named[category] = _FLOORS[word]
        else:
            default = Severity(word)
    return replace(settings, fail_on=default, fail_on_by_category=named)


def _pairs(given: FailOn) -> Iterator[tuple[str, str]]:
    if isinstance(given, Mapping):
        yield from ((str(name), str(word)) for name, word in given.items())
        return
    for part in str(given).strip().replace("\n", ",").split(","):
        name, has_name, word = part.rpartition("=")
        yield name.strip() if has_name else _DEFAULT, word.strip()
