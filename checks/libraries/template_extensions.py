"""Where a project registers its own template filters and tags."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from review_agent.rule.tables import (
    Extension,
    ExtensionKind,
    Function,
    Library,
    Module,
    Project,
    TemplateLanguage,
    last_name,
    lines_with,
    nodes_on,
)

Extensions = dict[tuple[ExtensionKind, str], Extension]
_Registered = Iterator[tuple[tuple[ExtensionKind, str], Extension]]

_TAG_LIBRARY = re.compile(r"(?:^|/)templatetags/")
_DJANGO: dict[str, ExtensionKind] = {"filter": "filter", "simple_tag": "tag", "inclusion_tag": "tag"}
_FLASK: dict[str, ExtensionKind] = {
    f"{prefix}template_{name}": "filter" if name == "filter" else "tag"
    for prefix in ("", "app_", "add_", "add_app_")
    for name in ("filter", "global")
}
_TABLES: dict[str, ExtensionKind] = {"filters": "filter", "globals": "tag"}
"""Those of a Jinja environment."""
_GIVEN_A_CONTEXT = ("pass_context", "pass_eval_context", "pass_environment", "contextfilter", "evalcontextfilter")


def _of_django(project: Project) -> Extensions:
    def collect() -> Extensions:
        modules = filter(None, map(project.module, sorted(project.paths_like(_TAG_LIBRARY))))
        return dict(entry for module in modules for entry in _registered(project, module, _DJANGO))

    return project.memo("django's template extensions", collect, {})


def _of_jinja(project: Project) -> Extensions:
    def collect() -> Extensions:
        signs = (*_FLASK, *(f".{table}{use}" for table in _TABLES for use in ("[", ".update(")))
        paths = [it for it in project.holders(*_FLASK, *_TABLES) if any(sign in project.text(it) for sign in signs)]
        modules = list(filter(None, map(project.module, paths)))
        return dict(entry for it in modules for entry in (*_registered(project, it, _FLASK), *_put_in(project, it)))

    return project.memo("jinja's template extensions", collect, {})


def _registered(project: Project, module: Module, methods: dict[str, ExtensionKind]) -> _Registered:
    """As a decorator, or as a call that is given the function."""
    uses: list[tuple[ast.expr, object]] = [(node, it) for it in module.functions for node in it.node.decorator_list]
    calls = [it for it in _nodes_with(module, *methods) if isinstance(it, ast.Call)]
    uses += [(call, project.resolve(module, argument)) for call in calls for argument in call.args[:2]]
    for node, function in uses:
        if isinstance(function, Function) and (kind := methods.get(last_name(node))):
            options = {it.arg: getattr(it.value, "value", None) for it in getattr(node, "keywords", ())}
            texts = (it.value for it in getattr(node, "args", ()) if isinstance(it, ast.Constant))
            text = str(next(texts, options.get("filename") or ""))
            template, name = (text, "") if last_name(node) == "inclusion_tag" else ("", text)
            extension = Extension(function, options.get("takes_context") is True or _has_context(function), template)
            yield (kind, str(options.get("name") or name or function.name)), extension


def _put_in(project: Project, module: Module) -> _Registered:
    """`env.filters["name"] = function` and `env.globals.update(name=function)`."""
    for node in _nodes_with(module, *_TABLES):
        table, entries = "", list[tuple[object, ast.expr]]()
        if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Subscript):
            table, entries = last_name(target.value), [(getattr(target.slice, "value", None), node.value)]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "update":
            table, entries = last_name(node.func.value), [(it.arg, it.value) for it in node.keywords]
            for given in (it for it in node.args if isinstance(it, ast.Dict)):
                entries += zip([getattr(key, "value", None) for key in given.keys], given.values, strict=True)
        for name, value in entries if table in _TABLES else ():
            function = project.resolve(module, value, module.function_at(value.lineno))
            if isinstance(function, Function):
                yield (_TABLES[table], str(name)), Extension(function, _has_context(function))


def _nodes_with(module: Module, *words: str) -> list[ast.AST]:
    return [node for node, *_ in nodes_on(module.tree, {at for it in words for at in lines_with(module.text, it)})]


def _has_context(function: Function) -> bool:
    return any(last_name(node) in _GIVEN_A_CONTEXT for node in function.node.decorator_list)


TEMPLATE_EXTENSIONS = Library(
    modules="",
    providers=(
        TemplateLanguage("django", "django.http.HttpRequest", "user", _of_django),
        TemplateLanguage("jinja", "flask.Request", "current_user", _of_jinja),
    ),
)
