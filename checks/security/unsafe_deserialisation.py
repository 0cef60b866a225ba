from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from review_agent.rule import (
    Detection,
    Event,
    InjectionRule,
    Mend,
    Operation,
    Origin,
    Severity,
    dotted,
    facts,
    last_name,
    regex,
)

_RECEIVED = regex(r"\.(?:content|iter_content|body|recv\w*)\b")
_CHECKS_A_MAC = regex(r"(?:compare|check|verify)_(?:digest|signature|h?mac)")
_SIGNS = regex(r"(?i)hmac|sign|(?<!compare_)digest")
_READS_A_PATH = regex(r"torch|joblib|numpy|pandas")
_WRITES = regex(r"(?:ickle|dill|joblib|marshal)\.dump|torch\.save|\.to_pickle\(|erializer\.dumps")
_OWN_STORE = regex(r"(?i)cache|checkpoint|persist")
_HALVES = {"from_": "to_", "loads": "dumps", "deserial": "serial", "decode": "encode", "unpack": "pack"}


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

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        if not _is_authenticated(event):
            yield from super().check_event(event)

    def distrusts(self, event: Event[Operation], origin: Origin) -> bool:
        """A module that also writes such data reads back its own, unless it is received or a caller names the file."""
        name = event.call.name if event.call else ""
        code = ast.unparse(event.function.node) if event.function else ""
        if name == "shelve.open" or "weights_only=True" in code or ".find_global =" in code:
            return False
        if name.startswith("yaml"):
            return facts.OWN_FILE not in origin.facts
        if _RECEIVED.search(origin.name):
            return True
        return not _is_fixed_by_the_program(event, origin, name) and not _is_read_back(event, origin)

    def mend(self, event: Event[Operation]) -> Mend | None:
        return Mend("safe-yaml", event.place.site()) if event.sink and event.sink.detail == "yaml" else None


def _opened(origin: Origin) -> list[ast.expr]:
    """The path, if the data is a file's."""
    node = origin.place.node
    return node.args[:1] if origin.name.startswith("file@") and isinstance(node, ast.Call) else []


def _is_fixed_by_the_program(event: Event[Operation], origin: Origin, loader: str) -> bool:
    if origin.name.startswith("self.") and _READS_A_PATH.search(loader):
        return True
    return facts.OWN_FILE in origin.facts or any(isinstance(node, ast.Constant) for node in _opened(origin))


def _is_read_back(event: Event[Operation], origin: Origin) -> bool:
    module = event.place.module
    if not _WRITES.search(module.text):
        return False
    if _OWN_STORE.search(f"{module.path} {event.function.qualname if event.function else ''}"):
        return True
    if origin.name.startswith("file@"):
        return not any(_is_named_by_the_caller(node, event) for node in _opened(origin))
    return origin.kind != "parameter" or "." in origin.name or _is_half_of_a_codec(event)


def _is_authenticated(event: Event[Operation]) -> bool:
    """Whether the function first tests a signature of what it loads. Testing a caller's token vouches for no bytes."""
    body, load = event.function.node if event.function else ast.Pass(), event.place.node
    earlier = [node for node in ast.walk(body) if isinstance(node, ast.Call) and node.lineno < load.lineno]
    loaded = _names_in(getattr(load, "args", ()))
    is_signed = any(_SIGNS.search(dotted(call.func)) and _names_in(call.args) & loaded for call in earlier)
    return is_signed and any(_CHECKS_A_MAC.fullmatch(last_name(call)) for call in earlier)


def _names_in(nodes: Iterable[ast.expr]) -> set[str]:
    return {it.id for node in nodes for it in ast.walk(node) if isinstance(it, ast.Name)} - {"self", "request"}


def _is_named_by_the_caller(path: ast.expr, event: Event[Operation]) -> bool:
    parameters = event.function.parameters if event.function else []
    return dotted(path) in parameters


def _is_half_of_a_codec(event: Event[Operation]) -> bool:
    """`from_bytes` beside `to_bytes` says nothing of whose bytes they are. Its callers do."""
    name = event.function.name if event.function else ""
    twins = {name.replace(reading, writing) for reading, writing in _HALVES.items()} - {name}
    return any(function.name in twins for function in event.place.module.functions)
