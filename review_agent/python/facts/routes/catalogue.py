"""All the frameworks' tables, indexed by name."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from review_agent.python.facts.routes.framework import Declaration, Framework, Mount, Router
from review_agent.python.flow.library import expand

Form = Declaration | Mount | Router


def short(name: str) -> str:
    """`django.urls.conf.path` as `django.path`, so that it does not matter which module it is imported from."""
    return f"{name.partition('.')[0]}.{name.rpartition('.')[2]}"


class Catalogue:
    def __init__(self, frameworks: Iterable[Framework]) -> None:
        self.frameworks = list(frameworks)
        self.forms: dict[str, list[tuple[Framework, Form]]] = {}
        self.routers: dict[str, tuple[Framework, Router]] = {}
        self.inherited: dict[str, list[str]] = {}
        self.of_view: dict[str, Framework] = {}
        self.limiters: dict[str, str] = {}
        for framework in self.frameworks:
            self.limiters |= {name: verbs for names, verbs in framework.limiters.items() for name in expand(names)}
            forms: tuple[Form, ...] = (*framework.routers, *framework.declarations, *framework.mounts)
            for form in forms:
                for name in expand(form.names):
                    self.forms.setdefault(name, []).append((framework, form))
                    if isinstance(form, Router):
                        self.routers[name] = framework, form
            for names, handlers in framework.inherited.items():
                self.inherited |= dict.fromkeys(expand(names), handlers.split())
                self.of_view |= dict.fromkeys(expand(names), framework)
        self.last_names = {name.rpartition(".")[2] for name in self.forms}
        self.mount_words: set[tuple[str, ...]] = {(setting,) for setting in self._all("root_setting")}
        """Bits of text, all of one group of which stand in a file that mounts something."""
        for name, entries in self.forms.items():
            self.mount_words |= {_words_of(name, form) for _, form in entries if isinstance(form, Mount)}
        self.router_words = {name.rpartition(".")[2] + "(" for name in self.routers}
        self.attributes = {framework.handler.attribute for framework in self.frameworks}
        self.signs = self._all("signs")
        self.same = self._all("same")
        self.includes = self._all("includes")
        self.pairs = self._all("pairs")
        self.converting_decorators = self._all("converting_decorators")
        self.view_decorators = {name: it for it in self.frameworks for name in expand(it.view_decorators)}

    def _all(self, field: str) -> frozenset[str]:
        return frozenset(name for framework in self.frameworks for name in expand(getattr(framework, field)))


def _words_of(name: str, mount: Mount) -> tuple[str, ...]:
    package, _, call = name.rpartition(".")
    is_by_keyword = mount.child.isidentifier() and mount.child not in ("self", "result")
    return package, f"{call}(", f"{mount.child}=" if is_by_keyword else ""


@cache
def catalogue_of(frameworks: tuple[Framework, ...]) -> Catalogue:
    return Catalogue(frameworks)
