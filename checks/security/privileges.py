"""Input that only a privileged user can give, and for which naming a command, a file or a host is the feature."""

from __future__ import annotations

import ast

from review_agent.rule import Origin, last_name, regex

_FOR_ADMINISTRATORS = regex(r"(?i)admin|superuser|staff|permission\.manage")
_NEEDS_A_PERMISSION = regex(r"permissions?_required|requires?_permissions?")
_TYPED_AT_A_CONSOLE = regex(r"[.:_](?:cmd|command|sql)(?:$|[._])")


def is_given_by_an_administrator(origin: Origin) -> bool:
    return _FOR_ADMINISTRATORS.search(_guards(origin)) is not None


def is_typed_at_a_console(origin: Origin) -> bool:
    """A whole command or statement, named as one, in a handler that asks for a right of its own."""
    if origin.built is not None or not _TYPED_AT_A_CONSOLE.search(origin.name):
        return False
    return is_given_by_an_administrator(origin) or _NEEDS_A_PERMISSION.search(_guards(origin)) is not None


def _guards(origin: Origin) -> str:
    handler = origin.place.function
    if handler is None:
        return ""
    defaults = [*handler.node.args.defaults, *filter(None, handler.node.args.kw_defaults)]
    return " ".join(ast.unparse(it) for it in (*handler.node.decorator_list, *defaults) if not _is_a_route(it))


def _is_a_route(node: ast.expr) -> bool:
    """A path or a router that says `admin` keeps nobody out."""
    return last_name(node) in ("route", "get", "post", "put", "patch", "delete", "api_route", "websocket")
