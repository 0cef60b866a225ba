"""Fixes that add one keyword argument."""

from __future__ import annotations

from review_agent.fixes.calls import argument, concrete_call, quoted, with_argument
from review_agent.fixes.edits import Declined
from review_agent.fixes.target import Target
from review_agent.semantic.scope import last_name

TIMEOUT_SECONDS = 30


def add_tar_filter(target: Target) -> None:
    call = target.call
    if argument(call, None, "filter"):
        raise Declined("the call chooses a filter already")
    if argument(call, None, "numeric_owner"):
        raise Declined("the `data` filter would drop the owners that the call asks for")
    target.replace(call, with_argument(concrete_call(target, call), quoted(target, "data"), "filter"))


def add_timeout(target: Target) -> None:
    call = target.call
    name = last_name(call.func)
    if argument(call, 2 if name in ("urlopen", "open", "HTTPConnection") else None, "timeout"):
        raise Declined("the call switches the timeout off on purpose")
    if argument(call, None, "stream"):
        raise Declined("a stream may rightly be idle for long")
    if name == "urlretrieve" or target.qualified(call.func).startswith("aiohttp."):
        raise Declined("the call takes no timeout in seconds")
    target.replace(call, with_argument(concrete_call(target, call), str(TIMEOUT_SECONDS), "timeout"))
