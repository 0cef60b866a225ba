"""Find the rules. They are imported by name, so that the engine never depends on a check."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from typing import get_args

from review_agent.core.detection import Category
from review_agent.python.flow.library import Library
from review_agent.rule.base import Rule

CATEGORIES: tuple[Category, ...] = get_args(Category)
_REQUIRED = ("category", "severity", "summary", "advice", "fires", "silent")


@cache
def discover() -> tuple[Rule, ...]:
    """One instance of every rule, by category and then by id."""
    return tuple(
        rule
        for category in CATEGORIES
        for rule in sorted(rules_in(f"review_agent_checks.{category}"), key=lambda rule: rule.id)
    )


def rules_in(package: str) -> Iterator[Rule]:
    """A rule is a class that sets an `id`. Helper modules and shared base classes set none."""
    for found in pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}."):
        for value in vars(importlib.import_module(found.name)).values():
            is_own_class = isinstance(value, type) and value.__module__ == found.name
            if is_own_class and issubclass(value, Rule) and "id" in vars(value):
                if missing := [name for name in _REQUIRED if not hasattr(value, name)]:
                    raise TypeError(f"the rule in {found.name} sets no {', '.join(missing)}")
                yield value()


@cache
def discover_libraries() -> tuple[Library, ...]:
    package = importlib.import_module("review_agent_checks.libraries")
    names = [found.name for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    return tuple(value for value in values if isinstance(value, Library))
