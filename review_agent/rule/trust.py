"""Signs that data is the program's own, whatever sink it reaches."""

from __future__ import annotations

import ast

from review_agent.flow.origins import Origin, Source
from review_agent.model.regex import regex
from review_agent.semantic.scope import last_name

_OPERATORS_VARIABLE = regex(
    r"environ[.:](?!HTTP|PATH_|QUERY_|CONTENT_|REQUEST_|RAW_|REMOTE_|SERVER_|SCRIPT_|SSL_)[A-Z]+_[A-Z]"
)
_ESCAPES = regex(r"(?:^|_| )(?:escape|quote|saniti[sz]e)(?:_\w{1,40})?(?:\(\)|$)")
_A_NUMBER = regex(r"\.(?:id|pk|rowid)$|(?:^|[._])(?:pid|uid|gid|count)$")
_STORED = regex(
    r"^(?:rows|file|entry|input|urlopen)@|\.(?:text|content|iter_content|body|json|read\w{0,5}|recv\w{0,12})\b"
)
_CONFIGURED = regex(r"(?i)(?:(?:self\._?)?(?:settings|config|conf|cfg)|self\._?options)(?:$|[.@])")
_LOCAL_ADDRESSES = ("ipc://", "inproc://", "AF_UNIX")
_NETWORK_ADDRESSES = ("tcp://", "AF_INET")


def _is_from_outside(origin: Origin) -> bool:
    """A parameter, an object's own field, a row, a file or a reply.

    Not settings, and not whatever else a call that cannot be followed gives.
    """
    if _CONFIGURED.match(origin.name):
        return False
    if _STORED.search(origin.name):
        return True
    root, *parts = origin.name.split(".")
    is_deep_inside = root in ("self", "cls") and (len(parts) > 2 or "(?)" in parts)
    return origin.source is Source.PARAMETER and not is_deep_inside


def is_worth_suspecting(origin: Origin) -> bool:
    return _is_from_outside(origin) and not _is_left_to_callers(origin) and not _is_vouched_for(origin)


def is_from_this_machine(origin: Origin) -> bool:
    """An operator's variable in a WSGI environment, or what a module with only local addresses receives."""
    if _OPERATORS_VARIABLE.search(origin.name):
        return True
    text = origin.place.module.text if "recv" in origin.name else ""
    return any(sign in text for sign in _LOCAL_ADDRESSES) and not any(sign in text for sign in _NETWORK_ADDRESSES)


def _is_left_to_callers(origin: Origin) -> bool:
    """The parameters of a private function, or of one in a script, are judged where its own module calls it."""
    function = origin.place.function
    if origin.source is not Source.PARAMETER or function is None or origin.name.partition(".")[0] in ("self", "cls"):
        return False
    is_private = function.parent or (function.name.startswith("_") and not function.name.endswith("__"))
    text = function.module.text
    is_in_a_script = function.owner is None and not function.node.decorator_list and "\nif __name__ ==" in text
    return bool(is_private or is_in_a_script) and text.count(f"{function.name}(") > 1


def _is_vouched_for(origin: Origin) -> bool:
    """Too little to clear remote input, but enough for data that was only suspected."""
    node, function = origin.place.node, origin.place.function
    if any(_ESCAPES.search(text) for text in (function.name if function else "", *(it.note for it in origin.trail))):
        return True
    if _A_NUMBER.search(origin.name):
        return True
    if origin.source is not Source.PARAMETER or function is None:
        return False
    if any(last_name(decorator) in ("parametrize", "fixture") for decorator in function.node.decorator_list):
        return True
    # A parameter that defaults to a number or to one of the program's constants is given more of the same.
    arguments = function.node.args
    defaults = dict(zip([*arguments.posonlyargs, *arguments.args][::-1], arguments.defaults[::-1], strict=False))
    default = defaults.get(node) if isinstance(node, ast.arg) else None
    return default is not None and (last_name(default).isupper() or _is_code_or_number(getattr(default, "value", None)))


def _is_code_or_number(default: object) -> bool:
    return type(default) is int or (isinstance(default, str) and default.startswith(("WHERE ", "ORDER BY ")))
