"""Where a project's own code hands on the principal: in `g`, on the request, or as a dependency's result."""

from __future__ import annotations

import re

from review_agent.python.facts.guards import calls
from review_agent.python.facts.guards.meanings import PRINCIPAL, Meaning
from review_agent.python.facts.guards.reading import Reading
from review_agent.python.facts.guards.vocabulary import only_identifies, words
from review_agent.python.flow.engine import Engine
from review_agent.python.syntax.module import Function

_MOST_STORES = 4


def kept_on(engine: Engine, holder: str, name: str) -> Meaning | None:
    """The principal, if that is what the project keeps in an attribute such as `g.user`."""

    project, spelling = engine.project, f"{holder}.{name}"

    def find() -> Meaning | None:
        if "user" in words(name) and only_identifies(name):
            return PRINCIPAL
        texts = {path: project.text(path) for path in project.holders(name)}
        store = re.compile(rf"\b{re.escape(spelling)}(?:, [\w.]+)* = ")
        modules = filter(None, (project.module(path) for path, text in texts.items() if store.search(text)))
        functions = [
            it.function_at(it.text.count("\n", 0, found.start()) + 1)
            for it in modules
            for found in store.finditer(it.text)
        ]
        for function in list(dict.fromkeys(filter(None, functions)))[:_MOST_STORES]:
            calls.run_alone(inner := Reading(engine), function)
            stored = [value for key, values in inner.stored.items() if key.endswith(spelling) for value in values]
            if found := [value for value in stored if value.role == "principal"]:
                return Meaning("principal", found[0].text, found[0].is_token)
        return None

    return project.memo(("kept on", spelling), find, None) if holder in ("g", "state", "request") else None


def is_supplied_the_principal(engine: Engine, function: Function, parameter: str) -> bool:
    scope = Reading(engine).at(function.module, function.parent)
    found = calls.marker_of(scope, function, parameter)
    if found is None:
        return False
    key = "gives the principal", found[1].items, found[1].options
    return engine.project.memo(key, lambda: calls.injected(scope, *found).role == "principal", False)
