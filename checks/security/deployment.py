"""Whether a setting, or a call that sets a server up, takes effect on a deployed site."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace

from review_agent.rule import (
    CONDITIONAL,
    Pass,
    Place,
    Setting,
    Settings,
    Site,
    Store,
    Use,
    dotted,
    doubt_from_name,
    last_name,
    statements,
)

from ..libraries.tls import Default


def settings_given(run: Pass, *names: str) -> Iterator[Use]:
    """Those of these settings that the unit gives a value, unless the deployed settings override it."""
    for event in run.events(Store):
        place, target = event.place, event.operation.target
        name = last_name(target)
        name = "DEBUG" if dotted(target) == "app.debug" else name
        if name not in names:
            continue
        settings = run.fact(Settings)
        if uses := [use for use in settings.uses(place) if use.setting.name == name]:
            yield uses[0]
        elif not settings.is_read(place) and event.value.is_constant and _may_be_a_setting(target, name):
            yield Use(Setting(name, event.value.constant, place), settings.deployed(), doubt_about_deployment(place))


def _may_be_a_setting(target: ast.expr, name: str) -> bool:
    """Of a store that no configuration is seen to load. Any module may have a `DEBUG` of its own."""
    return name != "DEBUG" or dotted(getattr(target, "value", target)) in ("app", "app.config")


def doubt_about_deployment(place: Place) -> str:
    module, line, function = place.module, place.node.lineno, place.function
    tests = [it for it in statements(function.node if function else module.tree) if isinstance(it, ast.If)]
    around = [it.test for it in tests if it.lineno < line <= (it.end_lineno or 0)]
    if any(dotted(getattr(test, "left", test)) != "__name__" for test in around):
        return CONDITIONAL
    classes = [it.name for it in module.classes if it.node.lineno <= line <= (it.node.end_lineno or 0)]
    names = [*module.path.split("/")[-2:], *classes, function.name if function else ""]
    return next(filter(None, map(doubt_from_name, names)), "")


def flags_set(run: Pass, is_wanted: Callable[[str], bool]) -> Iterator[tuple[Site, bool]]:
    """Deployed settings and declared defaults that are `True` or `False`. A site's `code` is the flag's name."""
    for default in run.events(Default):
        if is_wanted(default.operation.name):
            yield replace(default.place.site(), code=default.operation.name), default.value.constant
    for event in run.events(Store):
        name, node = last_name(event.operation.target), getattr(event.place.node, "value", None)
        is_flag = event.function is None and isinstance(event.value.constant, bool) and is_wanted(name)
        if node and is_flag and any(not use.doubt for use in run.fact(Settings).uses(event.place)):
            yield replace(event.place.module.site(node), code=name), event.value.constant
