"""Input that only a privileged user can give, and for which naming a command, a file or a host is the feature."""

from __future__ import annotations

import ast

from review_agent.rule import Origin, last_name, regex

_ADMINISTRATOR = regex(r"(?i)admin|superuser|staff|permission\.manage")
_KEEPS_OUT = regex(
    r"(?i)require|permission|role|auth|only|protect|passes_test|access|restrict|check|^(?:depends|security|admin)$"
)
_RIGHT_TO_RUN = regex(r"(?i)shell|exec|command|cmd|console|terminal|sql|query|(?<![a-z])run")
_TYPED_AT_A_CONSOLE = regex(r"[.:_](?:cmd|command|sql)(?:$|[._])")


def is_given_by_an_administrator(origin: Origin) -> bool:
    return any(map(_admits_administrators_only, _guards(origin)))


def is_typed_at_a_console(origin: Origin) -> bool:
    """A whole command or statement, named as one, in a handler that asks for the right to run it."""
    if origin.built is not None or not _TYPED_AT_A_CONSOLE.search(origin.name):
        return False
    return is_given_by_an_administrator(origin) or any(_RIGHT_TO_RUN.search(ast.unparse(it)) for it in _guards(origin))


def _guards(origin: Origin) -> list[ast.expr]:
    """The handler's decorators and dependencies that are named for keeping someone out."""
    handler = origin.place.function
    if handler is None:
        return []
    given = [*handler.node.decorator_list, *handler.node.args.defaults, *filter(None, handler.node.args.kw_defaults)]
    return [it for it in given if _KEEPS_OUT.search(last_name(it))]


def _admits_administrators_only(guard: ast.expr) -> bool:
    if not isinstance(guard, ast.Call):
        return _names_administrators(guard)
    options = [it for it in guard.keywords if getattr(it.value, "value", True) is not False]
    if _names_administrators(guard.func) or any(_ADMINISTRATOR.search(it.arg or "") for it in options):
        return True
    given = [*guard.args, *(it.value for it in options if not isinstance(it.value, ast.Constant))]
    admitted = [part for it in given for part in getattr(it, "elts", [it])]
    return bool(admitted) and all(map(_names_administrators, admitted))


def _names_administrators(node: ast.expr) -> bool:
    return _ADMINISTRATOR.search(ast.unparse(node)) is not None
