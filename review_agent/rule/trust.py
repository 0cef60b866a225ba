"""Signs that data is the program's own, whatever sink it reaches."""

from __future__ import annotations

import ast

from review_agent.flow.origins import PARAMETER, Origin
from review_agent.model.regex import regex
from review_agent.semantic.scope import last_name

_OPERATORS_VARIABLE = regex(
    r"environ[.:](?!HTTP|PATH_|QUERY_|CONTENT_|REQUEST_|RAW_|REMOTE_|SERVER_|SCRIPT_|SSL_)[A-Z]+_[A-Z]"
)
_ESCAPES = regex(r"(?:^|_| )(?:escape|quote|saniti[sz]e)(?:_\w{1,40})?(?:\(\)|$)")
_A_NUMBER = regex(r"\.(?:id|pk|rowid)$|(?:^|[._])(?:pid|uid|gid)$")


def is_from_this_machine(origin: Origin) -> bool:
    """An operator's variable in a WSGI environment, or what a module with only local addresses receives."""
    if _OPERATORS_VARIABLE.search(origin.name):
        return True
    text = origin.place.module.text if "recv" in origin.name else ""
    return ("ipc://" in text or "inproc://" in text) and "tcp://" not in text


def is_left_to_callers(origin: Origin) -> bool:
    """A private function's parameters are judged where its own module calls it."""
    function = origin.place.function
    if origin.kind != PARAMETER or function is None or origin.name.partition(".")[0] in ("self", "cls"):
        return False
    is_private = function.parent or (function.name.startswith("_") and not function.name.endswith("__"))
    return bool(is_private) and function.module.text.count(f"{function.name}(") > 1


def is_vouched_for(origin: Origin) -> bool:
    """Too little to clear remote input, but enough for data that was only suspected."""
    node, function = origin.place.node, origin.place.function
    if any(_ESCAPES.search(text) for text in (function.name if function else "", *(it.note for it in origin.trail))):
        return True
    if _A_NUMBER.search(origin.name):
        return True
    if origin.kind != PARAMETER or function is None:
        return False
    # A parameter that defaults to a number or to one of the program's constants is given more of the same.
    arguments = function.node.args
    defaults = dict(zip([*arguments.posonlyargs, *arguments.args][::-1], arguments.defaults[::-1], strict=False))
    default = defaults.get(node) if isinstance(node, ast.arg) else None
    return default is not None and (last_name(default).isupper() or type(getattr(default, "value", "")) is int)
