"""FastAPI's `Depends`: a handler's parameter holds what its dependency makes of the request."""

from __future__ import annotations

import ast

from review_agent.rule.tables import Class, Frame, Function, Library, Source, last_name

_VERIFIERS = frozenset({"jwt", "jose", "itsdangerous", "authlib"})
"""What comes out of a signed token was put there by the program."""


def _dependency(function: Function, argument: ast.arg) -> ast.Call | None:
    parts = filter(None, (function.defaults.get(argument.arg), argument.annotation))
    calls = (node for part in parts for node in ast.walk(part) if isinstance(node, ast.Call))
    return next((call for call in calls if last_name(call) in ("Depends", "Security")), None)


def _arguments(function: Function) -> list[ast.arg]:
    return [*function.node.args.args, *function.node.args.kwonlyargs]


def _give_results(frame: Frame, handler: Function | Class) -> None:
    if not isinstance(handler, Function) or not frame.imports("fastapi"):
        return
    for argument in _arguments(handler):
        call, value = _dependency(handler, argument), frame.state.variables[argument.arg]
        is_plain = value.type in (None, "str", "dict", "pathlib.Path")
        if not (call and call.args and is_plain and all(it.source is Source.PARAMETER for it in value.origins)):
            continue
        supplier = frame.project.resolve(frame.module, call.args[0])
        if isinstance(supplier, Function) and _may_hand_on_input(frame, supplier) and supplier is not handler:
            result = frame.engine.analyse(supplier).summary.result
            if result.is_remote and result.type != "iterator":
                frame.state.variables[argument.arg] = result


def _may_hand_on_input(frame: Frame, supplier: Function) -> bool:
    """Only one that depends on no other is read, which keeps the work small."""
    arguments = _arguments(supplier)
    is_leaf = bool(arguments) and not supplier.parent and not any(_dependency(supplier, it) for it in arguments)
    return is_leaf and _VERIFIERS.isdisjoint(frame.project.libraries_of(supplier.module))


DEPENDENCIES = Library(modules="", definition=_give_results)
