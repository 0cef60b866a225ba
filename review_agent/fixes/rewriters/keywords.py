"""Fixes that add one keyword argument."""

from __future__ import annotations

import ast
import re

from review_agent.fixes.calls import argument, concrete_call, quoted, with_argument
from review_agent.fixes.edits import Declined
from review_agent.fixes.target import Target
from review_agent.python.syntax.scope import last_name

TIMEOUT_SECONDS = 30
_ASKS_TO_WAIT = r"(?i)(?<![a-z])(?:timeout|wait|watch|(?:long_?)?poll(?:ing)?)(?![a-z])"
_BEFORE_TAR_FILTERS = r"""(?:requires-python|python_requires)\s*+=\s*+["']?\s*+>=?\s*+(?:2|3\.[0-7])\b"""


def add_tar_filter(target: Target) -> None:
    call = target.call
    if argument(call, None, "filter"):
        raise Declined("the call chooses a filter already")
    if argument(call, None, "numeric_owner"):
        raise Declined("the `data` filter would drop the owners that the call asks for")
    project = target.codebase.project
    if any(re.search(_BEFORE_TAR_FILTERS, project.text(it)) for it in ("pyproject.toml", "setup.cfg", "setup.py")):
        raise Declined("the project supports a Python that has no extraction filters")
    target.replace(call, with_argument(concrete_call(target, call), quoted(target, "data"), "filter"))


def add_timeout(target: Target) -> None:
    call = target.call
    name = last_name(call.func)
    if argument(call, 2 if name in ("urlopen", "open", "HTTPConnection") else None, "timeout"):
        raise Declined("the call switches the timeout off on purpose")
    if argument(call, None, "stream"):
        raise Declined("a stream may rightly be idle for long")
    names = (node.id for node in ast.walk(call) if isinstance(node, ast.Name))
    sent = (call, *(value for it in names for value in target.assigned(it)))
    if any(re.search(_ASKS_TO_WAIT, ast.unparse(it)) for it in sent):
        raise Declined("the request may ask the server to wait, as a long poll does")
    if name == "urlopen" and target.codebase.paths_naming("setdefaulttimeout"):
        raise Declined("it would override the project's default timeout for sockets")
    if name == "urlretrieve" or target.qualified(call.func).startswith("aiohttp."):
        raise Declined("the call takes no timeout in seconds")
    target.replace(call, with_argument(concrete_call(target, call), str(TIMEOUT_SECONDS), "timeout"))
