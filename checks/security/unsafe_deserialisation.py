from __future__ import annotations

import ast

from review_agent.rule import (
    Event,
    InjectionRule,
    Mend,
    Origin,
    Severity,
    facts,
    regex,
)

from .deployment import is_a_script

_RECEIVED = regex(r"\.(?:content|iter_content|body|recv\w*)\b")


class UnsafeDeserialisation(InjectionRule):
    """Pickle, its relatives and YAML's full loaders call whatever the data names, so loading is running. Whoever can
    supply or alter the bytes can run code.
    """

    id = "unsafe-deserialisation"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (502,)
    summary = "Untrusted data is given to a loader that can run code"
    advice = "Use a format that holds only data, such as JSON."
    aliases = ("S301", "B301", "S302", "B302", "S506", "B506", "S614", "B614", "S403", "B403")
    events = ("deserialise",)
    target = "a loader that can run code"
    action = "it is loaded"
    fires = (
        """
        import pickle
        from flask import request

        def resume():
            pickle.loads(request.get_data())  # fires
        """,
        """
        import yaml

        def read(stream):
            return yaml.load(stream, Loader=yaml.Loader)  # fires
        """,
    )
    silent = (
        """
        import pickle
        import torch
        import yaml

        def read(stream, path, thing):
            yaml.load(stream, Loader=yaml.SafeLoader)
            torch.load(path, weights_only=True)
            return pickle.loads(pickle.dumps(thing))
        """,
    )

    def distrusts(self, event: Event, origin: Origin) -> bool:
        """A module that also writes pickles reads back its own, unless the caller gives the bytes or names the file."""
        name = event.call.name if event.call else ""
        if name == "shelve.open" or (event.function and "compare_digest" in ast.unparse(event.function.node)):
            return False
        if name.startswith("pickle") and origin.name.startswith("file@") and is_a_script(event.place.module):
            return False
        if name.startswith("yaml") and facts.OWN_FILE in origin.facts:
            return False
        if f"{name.partition('.')[0]}.dump" not in event.place.module.text or name.startswith("yaml"):
            return True
        is_named_file = origin.name.startswith("file@") and facts.OWN_FILE not in origin.facts
        return (
            is_named_file
            or (origin.kind == "parameter" and "." not in origin.name)
            or bool(_RECEIVED.search(origin.name))
        )

    def mend(self, event: Event) -> Mend | None:
        return Mend("safe-yaml", event.place.site()) if event.sink and event.sink.detail == "yaml" else None
