"""What settings hold."""

from __future__ import annotations

from dataclasses import field
from typing import Literal

from review_agent.core.change import Role
from review_agent.core.detection import Category, Severity
from review_agent.core.records import record
from review_agent.core.team import TeamKnowledge
from review_agent.core.thresholds import Thresholds
from review_agent.rule.base import Rule
from review_agent.settings.globs import Globs
from review_agent.settings.pattern_rule import Pattern

Level = Severity | Literal["on", "off"]
"""`on` leaves each finding the severity that its rule gave it."""
Provider = Literal["anthropic", "bedrock", "vertex"]


@record
class LlmSettings:
    enabled: bool = True
    """False with `--no-llm`."""
    model: str = ""
    """Empty for the default model."""
    provider: Provider = "anthropic"
    token_budget: int = 12_000
    deadline: float = 90.0
    language: str = ""
    guidance: str = ""


@record
class Levels:
    """Levels by rule id or category, for some paths or, with None, for all."""

    paths: Globs | None
    by_name: dict[str, Level]

    def of(self, rule: Rule) -> Level | None:
        """By its id, by its tool as in `eslint/*`, or by its category."""
        named = self.by_name.get
        return named(rule.id) or named(f"{rule.id.partition('/')[0]}/*") or named(rule.category)


@record
class Settings:
    fail_on: Severity = Severity.CRITICAL
    exclude: Globs = field(default_factory=Globs)
    thresholds: Thresholds = field(default_factory=Thresholds)
    levels: tuple[Levels, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    team: TeamKnowledge = field(default_factory=TeamKnowledge)
    llm: LlmSettings = field(default_factory=LlmSettings)
    notices: tuple[str, ...] = ()
    """What the reader of the report should know about where the settings came from."""
    roles: tuple[tuple[Role, Globs], ...] = ()
    fail_on_by_category: dict[Category, Severity | None] = field(default_factory=dict)
    """In place of `fail_on`. None never blocks."""
    require_suppression_reason: bool = False
    ignored_advisories: tuple[str, ...] = ()

    def level(self, rule: Rule, path: str) -> Level:
        """The last entry that speaks of the rule at this path wins. Within one, an id wins over a category."""
        for entry in reversed(self.levels):
            level = entry.of(rule)
            if level and (entry.paths is None or entry.paths.match(path)):
                return level
        return "on"

    def uses(self, rule: Rule) -> bool:
        """Whether the rule is on for any path."""
        for entry in reversed(self.levels):
            level = entry.of(rule)
            if level and (level != "off" or entry.paths is None):
                return level != "off"
        return True
