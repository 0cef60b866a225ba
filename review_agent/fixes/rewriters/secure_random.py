"""The same draw from the system's generator, so that a token keeps its length and alphabet."""

from __future__ import annotations

import ast
import re

from review_agent.fixes.edits import Declined
from review_agent.fixes.target import Target

_IN_SECRETS = {"choice": "choice", "getrandbits": "randbits", "randbytes": "token_bytes"}
_SEEDS = r"(?<![\w.])random\.(?:seed|setstate)\((?!\))|from random import .*\b(?:seed|setstate)\b"
_TIME_UUIDS = ("TimeUUID", "timeuuid", "TIMEUUID", "datetime_from_uuid1", "unix_time_from_uuid1")
_METHODS = frozenset({*_IN_SECRETS, "choices", "sample", "shuffle", "randint", "randrange", "random", "uniform"})


def use_secrets(target: Target) -> None:
    call = target.call
    module, _, name = target.qualified(call.func).rpartition(".")
    if (module, name) == ("uuid", "uuid1"):
        _use_uuid4(target, call)
    elif module != "random" or name not in _METHODS:
        raise Declined("`secrets` has no such function")
    elif re.search(r"\b(?:seed|setstate)\(", target.module.text) or target.codebase.paths_matching(_SEEDS, "random"):
        raise Declined("the project seeds the generator, so it may rely on the sequence")
    elif name == "randrange" and len(call.args) == 1 and not call.keywords:
        target.replace(call.func, target.spell("secrets.randbelow"))
    elif name in _IN_SECRETS and not call.keywords:
        target.replace(call.func, target.spell(f"secrets.{_IN_SECRETS[name]}"))
    else:
        target.replace(call.func, f"{target.spell('secrets.SystemRandom')}().{name}")


def _use_uuid4(target: Target, call: ast.Call) -> None:
    reads_fields = any(
        isinstance(node, ast.Attribute) and node.attr in ("time", "node", "clock_seq") and not target.qualified(node)
        for node in ast.walk(target.module.tree)
    )
    if call.args or call.keywords or reads_fields or target.codebase.paths_naming(*_TIME_UUIDS):
        raise Declined("the code may rely on the time or the node in the UUID")
    is_member = isinstance(call.func, ast.Attribute)
    target.replace(call.func, target.code(call.func)[:-1] + "4" if is_member else target.spell("uuid.uuid4"))
