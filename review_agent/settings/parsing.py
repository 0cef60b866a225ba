"""Turn a table of settings into `Settings`, refusing whatever would otherwise be ignored."""

from __future__ import annotations

import re
from dataclasses import asdict
from typing import get_args

from review_agent.core.change import Role
from review_agent.core.detection import Severity
from review_agent.core.team import SINK_KINDS, TeamKnowledge, TeamSanitiser, TeamSink
from review_agent.core.thresholds import Thresholds
from review_agent.rule.discovery import CATEGORIES, discover
from review_agent.settings.access import read_access
from review_agent.settings.gate import read_gate
from review_agent.settings.globs import Globs
from review_agent.settings.pattern_rule import Pattern
from review_agent.settings.table import Table
from review_agent.settings.values import Level, Levels, LlmSettings, Provider, Settings

_IMPORTED_RULE = r"[a-z0-9][a-z0-9.+-]*/(?:\*|[^*\s]+)"
_LEVELS: tuple[Level, ...] = ("off", "on", *Severity)


def parse_settings(table: Table) -> Settings:
    table.only(
        "fail-on",
        "require-suppression-reason",
        "ignore-advisories",
        "exclude",
        "roles",
        "limits",
        "rules",
        "overrides",
        "patterns",
        "sources",
        "sinks",
        "sanitisers",
        "access",
        "llm",
    )
    names = [*CATEGORIES, *(rule.id for rule in discover())]
    patterns = []
    for entry in table.tables("patterns"):
        patterns.append(_pattern(entry, names))
        names.append(patterns[-1].id)
    overrides = [_override(entry, names) for entry in table.tables("overrides")]
    fail_on, by_category = read_gate(table)
    return Settings(
        fail_on=fail_on,
        fail_on_by_category=by_category,
        require_suppression_reason=table.switch("require-suppression-reason", False),
        ignored_advisories=table.texts("ignore-advisories"),
        exclude=_globs(table, "exclude"),
        thresholds=_thresholds(table.table("limits")),
        levels=(_levels(table, None, names), *overrides),
        patterns=tuple(patterns),
        team=TeamKnowledge(
            tuple(table.qualified("sources", name) for name in table.texts("sources")),
            tuple(map(_sink, table.tables("sinks"))),
            tuple(map(_sanitiser, table.tables("sanitisers"))),
            read_access(table.table("access")),
        ),
        llm=_llm(table.table("llm")),
        roles=_roles(table.table("roles")),
    )


def _globs(table: Table, key: str) -> Globs:
    try:
        return Globs(pattern.removeprefix(".") if pattern.startswith("./") else pattern for pattern in table.texts(key))
    except (ValueError, re.error) as error:
        table.fail(key, f"holds a pattern that is not valid ({error}). Write patterns as in .gitignore.")


def _roles(table: Table) -> tuple[tuple[Role, Globs], ...]:
    roles: tuple[Role, ...] = get_args(Role)
    table.only(*roles)
    return tuple((role, _globs(table, role)) for role in roles if table.texts(role))


def _thresholds(table: Table) -> Thresholds:
    defaults = {name.replace("_", "-"): value for name, value in asdict(Thresholds()).items()}
    table.only(*defaults)
    return Thresholds(**{key.replace("-", "_"): table.integer(key, value) for key, value in defaults.items()})


def _levels(table: Table, paths: Globs | None, names: list[str]) -> Levels:
    rules = table.table("rules")
    rules.only(*names, *(name for name in rules.values if re.fullmatch(_IMPORTED_RULE, name)))
    return Levels(paths, {name: rules.choice(name, _LEVELS) for name in rules.values})


def _override(table: Table, names: list[str]) -> Levels:
    if not table.only("paths", "rules").texts("paths"):
        table.fail("paths", "is missing. List the paths that this override is for.")
    return _levels(table, _globs(table, "paths"), names)


def _pattern(table: Table, taken: list[str]) -> Pattern:
    table.only("id", "regex", "message", "severity", "category", "advice", "paths")
    name = table.text("id")
    if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
        table.fail("id", "must be made of small letters, digits and hyphens, such as 'no-debug-print'.")
    if name in taken:
        table.fail("id", f"cannot be '{name}', which is taken. Choose another.")
    try:
        regex = re.compile(table.text("regex"))
    except (re.error, OverflowError, RecursionError) as error:
        table.fail("regex", f"is not a valid regular expression: {error}. In TOML, write it in single quotes.")
    if regex.search(""):
        table.fail("regex", "matches an empty line. Make it demand at least one character.")
    return Pattern(
        name,
        regex,
        table.text("message"),
        table.choice("severity", list(Severity), Severity.MEDIUM),
        table.choice("category", CATEGORIES, "security"),
        table.text("advice", ""),
        _globs(table, "paths") if table.texts("paths") else None,
    )


def _sink(table: Table) -> TeamSink:
    table.only("name", "kind", "argument")
    by_keyword = isinstance(table.values.get("argument"), str)
    argument = table.text("argument") if by_keyword else table.integer("argument", 0, least=0)
    if isinstance(argument, str) and not argument.isidentifier():
        table.fail("argument", "must be a keyword's name, or a position from 0 without quotes.")
    return TeamSink(table.qualified("name", table.text("name")), table.choice("kind", SINK_KINDS), argument)


def _sanitiser(table: Table) -> TeamSanitiser:
    if not table.only("name", "kinds").texts("kinds"):
        table.fail("kinds", f"is missing. List what the result is safe for, from: {', '.join(SINK_KINDS)}.")
    return TeamSanitiser(table.qualified("name", table.text("name")), table.choices("kinds", SINK_KINDS))


def _llm(table: Table) -> LlmSettings:
    for key in table.values:
        if key.lower().endswith(("url", "endpoint", "api-base", "api_base")):
            table.fail(
                key,
                "cannot be set in a settings file, since the key and the code are sent there. "
                "Remove it, and set ANTHROPIC_BASE_URL in the environment.",
            )
    table.only("model", "provider", "token-budget", "deadline", "language", "guidance")
    default = LlmSettings()
    providers: tuple[Provider, ...] = get_args(Provider)
    return LlmSettings(
        model=table.text("model", default.model),
        provider=table.choice("provider", providers, default.provider),
        token_budget=table.integer("token-budget", default.token_budget),
        deadline=table.seconds("deadline", default.deadline),
        language=table.text("language", default.language),
        guidance=table.text("guidance", default.guidance),
    )
