"""Which modules hold a Django project's settings, and which of them is deployed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from posixpath import basename, dirname

from review_agent.rule.tables import (
    Configuration,
    Frame,
    Library,
    Module,
    Origin,
    Project,
    Root,
    Settings,
    SettingsSource,
    Size,
    Source,
    Value,
    constant,
    doubt_from_name,
    facts,
    is_named_for_production,
    lines_with,
    nodes_on,
)

_OBJECT = "django.conf.settings"
_VARIABLE = "DJANGO_SETTINGS_MODULE"
_MANIFESTS = ("Dockerfile", "Procfile", "app.yaml", "fly.toml", "render.yaml", "uwsgi.ini")
_IN_A_MANIFEST = re.compile(rf"(?m)^[^#\n]{{0,200}}{_VARIABLE}[\"' :=]{{1,6}}([\w.]{{1,200}})")
_SERVES = ("get_wsgi_application", "get_asgi_application")
_REQUIRED = ("INSTALLED_APPS", "ROOT_URLCONF")
_BY_CONVENTION = re.compile(r"(?:^|[/_])settings(?:_\w{1,40})?(?:/\w{1,60})?\.py$")
_A_BASE = re.compile(r"settings/_?(?:base|common|defaults?)\.py$")
_SWITCH = re.compile(r"\b(?:DEBUG|[A-Z]{1,20}_COOKIE_[A-Z]{1,20}|CORS_[A-Z_]{1,40}) ?[:=]|import \*")


def _configurations(project: Project) -> list[Configuration]:
    holders = project.holders(_VARIABLE, *_REQUIRED)
    chosen = _chosen(project, holders)
    candidates = _candidates(project, holders, list(chosen))
    # What a server is started with counts for more than what `manage.py` falls back on.
    served = [path for path, is_served in chosen.items() if is_served and not doubt_from_name(basename(path))]
    doubts = {module: _doubt(module.path, chosen, served) for module in candidates}
    # A module that deployed settings build on is judged as a part of them.
    parts = {path for module in candidates if not doubts[module] for path in _starred(project, module)}
    return [
        Configuration([(module, False)], doubt)
        for module, doubt in doubts.items()
        if module.path in served or module.path not in parts
    ]


def _doubt(path: str, chosen: dict[str, bool], served: list[str]) -> str:
    name, folder = basename(path), dirname(path)
    if path in served or is_named_for_production(name):
        return ""
    if doubt := doubt_from_name(name) or doubt_from_name(basename(folder)):
        return doubt
    if rivals := [other for other in served if folder == dirname(other)]:
        return f"The server is started with `{rivals[0]}`."
    if path not in chosen and _A_BASE.search(path):
        return f"`{name}` is the base of a package of settings, and nothing shows that it is deployed as it stands."
    return ""


def _chosen(project: Project, holders: list[str]) -> dict[str, bool]:
    """The files that `DJANGO_SETTINGS_MODULE` is set to, each with whether that is for a server."""
    chosen: dict[str, bool] = {}
    namers = [path for path in holders if _VARIABLE in project.text(path)]
    for module in filter(None, map(project.module, namers)):
        is_served = any(f"{call}(" in module.text for call in _SERVES)
        for label in _labels(module):
            if path := _file_named(project, module.path, label):
                chosen[path] = is_served or chosen.get(path, False)
    labels = [label for name in _MANIFESTS for label in _IN_A_MANIFEST.findall(project.text(name))]
    stated = {_file_named(project, near, label) for label in labels for near in ("manage.py", *namers)} - {None}
    if any(not doubt_from_name(basename(path or "")) for path in stated):
        # Python's side only gives a default.
        return dict.fromkeys(chosen, False) | dict.fromkeys(sorted(filter(None, stated)), True)
    return chosen


def _labels(module: Module) -> Iterator[str]:
    for node, *parents in nodes_on(module.tree, set(lines_with(module.text, _VARIABLE))):
        if isinstance(node, ast.Constant) and node.value == _VARIABLE:
            given = parents[0].args[-1:] if isinstance(parents[0], ast.Call) else [getattr(parents[1], "value", None)]
            yield from (it.value for it in given if isinstance(it, ast.Constant) and isinstance(it.value, str))


def _file_named(project: Project, near: str, label: str) -> str | None:
    location = project.layout.locate(near, label, 0)
    return project.layout.file_of(location) if location else None


def _candidates(project: Project, holders: list[str], chosen: list[str]) -> list[Module]:
    """Those that are chosen, or set what Django requires, or stand where Django's template puts them; and their kin."""
    setters = [path for path in holders if any(f"\n{name} " in "\n" + project.text(path) for name in _REQUIRED)]
    folders = {dirname(path) for path in (*chosen, *setters)}
    named = project.paths_like(_BY_CONVENTION)
    kin = [path for path in named if dirname(path) in folders or _sets_a_switch(project.text(path))]
    paths = [
        path for path in dict.fromkeys((*chosen, *setters, *kin)) if path in chosen or project.role(path) != "test"
    ]
    return [module for module in map(project.module, paths) if module]


def _sets_a_switch(text: str) -> bool:
    return _SWITCH.search(text) is not None


def _starred(project: Project, module: Module, depth: int = 8) -> Iterator[str]:
    """The files whose names it takes over, itself or through others."""
    for star in project.scope(module.tree).stars if depth else ():
        location = project.layout.locate(module.path, star.module, star.level)
        if location and (other := project.module(project.layout.file_of(location))):
            yield other.path
            yield from _starred(project, other, depth - 1)


def _setting(frame: Frame, settings: Value, name: str, node: ast.expr) -> Value | None:
    """What `settings.NAME` gives."""
    if not name.isupper():
        return None
    origin = Origin((Root(Source.CONFIGURATION, _OBJECT), name), frame.place(node), facts.HARMLESS)
    table = frame.engine.fact(Settings)
    found = table.get(name)
    is_certain = found and not found.is_default and any(not use.doubt for use in table.uses(found.place))
    value = found.value if found and is_certain else None
    if isinstance(value, bool):
        return constant(value).with_origins((origin,))
    if isinstance(value, str):
        # As text and not as a constant, which a slice or a method would pass on without its origin.
        return Value((origin,), "str", text=value, size=Size.FEW)
    return Value((origin,), size=Size.FEW)


DJANGO_SETTINGS = Library(
    modules="",
    holdings={_OBJECT: _setting},
    providers=(SettingsSource(_configurations, re.compile(rf"{_BY_CONVENTION.pattern}|{_VARIABLE}|INSTALLED_APPS")),),
)
