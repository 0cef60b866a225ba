"""What a function's parameters hold when it is analysed on its own, as a request handler or not."""

from __future__ import annotations

import ast
from typing import NamedTuple

from review_agent.flow import facts
from review_agent.flow.definitions import annotated
from review_agent.flow.frame import Frame
from review_agent.flow.library import Handler
from review_agent.flow.origins import Source, named_origin
from review_agent.flow.validators import is_checked_by_a_decorator, restricts_text
from review_agent.flow.values import Instance, Value
from review_agent.model.regex import regex
from review_agent.semantic.module import Class, Function
from review_agent.semantic.project import Variable
from review_agent.semantic.scope import last_name

_PLACEHOLDER = regex(r"<(?:(\w+)(?:\([^()<>]*\))?:)?(\w+)(?::([^<>]*))?>|\{(\w+)(?::([^{}]*))?\}")
_LISTED = regex(r"""\bpath\(\s{0,40}["']([^"'\n]{0,200})["'],\s{0,40}([\w.]{1,200})""")
_TAKES_ALL = regex(r"""["'][^"'(\n]{0,200}\(\.[*+]\)\$?["'], ?(\w{1,80})""")
"""The handler of a pattern whose one group matches anything."""
_TYPED_CONVERTERS = frozenset({"int", "float", "uuid", "any", "slug"})
_SEGMENT = frozenset({"path", facts.UNROOTED})
"""One part of a URL's path holds no slash."""
_MATCHED = frozenset({facts.UNSURE, "path", "redirect", "url", "html"})
_OWN_SHELL = frozenset({"shell", "argument"})
"""Whoever runs a command-line tool has a shell already."""
_INJECTED = frozenset({"Depends", "Security"})
_KEY_NAME = regex(r"(?:^|_)(?:pk|id|uuid|slug|year|month|day|page|format)$")


class _Route(NamedTuple):
    handler: Handler
    paths: list[str]


def handler_of(frame: Frame, function: Function) -> Handler | None:
    route = _route_of(frame, function)
    return route.handler if route else None


def returns_html(frame: Frame, function: Function) -> bool:
    handler = handler_of(frame, function)
    options = (option for node in function.node.decorator_list for option in getattr(node, "keywords", ()))
    return handler is not None and (
        handler.returns_html or any(it.arg == "response_class" and "HTML" in last_name(it.value) for it in options)
    )


def may_be_a_page(content_type: Value) -> bool:
    """Whether a browser may run the scripts in a reply of this type."""
    return content_type.is_remote or "html" in content_type.text or "svg" in content_type.text


def has_fixed_route(frame: Frame) -> bool:
    route = _route_of(frame, frame.function) if frame.function else None
    return bool(route and route.paths and not any(map(_PLACEHOLDER.search, route.paths)))


def request_type(frame: Frame) -> str:
    """What an untyped `request` is, going by the module's imports."""
    imported = frame.project.libraries_of(frame.module)
    return next((type_ for modules, type_ in frame.knowledge.requests if modules & imported), "web.Request")


def entry_parameters(frame: Frame, function: Function) -> dict[str, Value]:
    arguments = function.node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults: dict[ast.arg, ast.expr | None] = dict(zip(positional[::-1], arguments.defaults[::-1], strict=False))
    defaults |= zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    route = _route_of(frame, function)
    decorators = {last_name(node) for node in function.node.decorator_list}
    parameters = {}
    for argument in (*positional, *arguments.kwonlyargs, *filter(None, (arguments.vararg, arguments.kwarg))):
        name = argument.arg
        value = Value(
            (
                named_origin(
                    frame.place(argument), Source.PARAMETER, name, _OWN_SHELL if "command" in decorators else facts.NONE
                ),
            )
        )
        if function.owner and positional and argument is positional[0] and "staticmethod" not in decorators:
            is_class = "classmethod" in decorators or function.name == "__new__"
            parameters[name] = value._replace(type=function.owner if is_class else Instance(function.owner))
            continue
        is_starred = argument in (arguments.vararg, arguments.kwarg)
        if argument.annotation and not is_starred:
            value = annotated(frame, argument.annotation, value)
        if route and name in route.handler.types:
            value = value._replace(type=route.handler.types[name])
        elif name == "request" and value.type is None and (route or not argument.annotation):
            value = value._replace(type=request_type(frame))
        elif route and (given := _remote_facts(frame, route, argument, defaults.get(argument), value)) is not None:
            origin = named_origin(frame.place(argument), Source.REQUEST, name, given)
            value = Value((origin,))
            if argument.annotation and not is_starred:
                value = annotated(frame, argument.annotation, value)
        if value.name in frame.knowledge.sources:
            value = Value((named_origin(frame.place(argument), frame.knowledge.remote_source(value.name), name),))
        parameters[name] = value
    return parameters


def _remote_facts(
    frame: Frame, route: _Route, argument: ast.arg, default: ast.expr | None, typed: Value
) -> facts.Facts | None:
    """What is known of a handler's parameter if it is remote input, and None if it is not."""
    style = route.handler.parameters
    if style == "none" or typed.name in frame.knowledge.owners - {"str", "bytes", "pathlib.Path"}:
        return None
    if is_checked_by_a_decorator(frame, argument.arg):
        return facts.VALIDATED
    for match in (match for path in route.paths for match in _PLACEHOLDER.finditer(path)):
        if argument.arg in (match[2], match[4]):
            converter = match[1] or match[3] or match[5] or "string"
            if converter in _TYPED_CONVERTERS:
                return facts.VALIDATED
            return _SEGMENT if converter in ("string", "str") else facts.NONE if converter == "path" else _MATCHED
    owner = frame.owner.name if frame.owner else None
    if style == "matched" and not _KEY_NAME.search(argument.arg) and owner in _TAKES_ALL.findall(frame.module.text):
        return facts.NONE
    if style == "matched" or (style == "route" and not route.paths):
        return None if _KEY_NAME.search(argument.arg) or argument.arg in ("args", "kwargs") else _MATCHED
    if style == "route":
        return None
    markers = [node for part in (default, argument.annotation) if part for node in _expanded(frame, part)]
    if any(isinstance(node, ast.Call) and last_name(node) in _INJECTED for node in markers):
        return None
    return facts.VALIDATED if any(map(restricts_text, markers)) else facts.NONE


def _expanded(frame: Frame, node: ast.expr) -> list[ast.AST]:
    """The nodes of an annotation or default, looking through an alias such as `SessionDep`."""
    symbol = frame.project.resolve(frame.module, node)
    return list(ast.walk(symbol.statements[0] if isinstance(symbol, Variable) else node))


def _route_of(frame: Frame, function: Function) -> _Route | None:
    return frame.project.memo(("route", function), lambda: _find_route(frame, function), None)


def _find_route(frame: Frame, function: Function) -> _Route | None:
    decorated = [(node, handler) for node in function.node.decorator_list if (handler := _decorator(frame, node))]
    listed = _listed_paths(frame, function)
    if decorated:
        return _Route(decorated[0][1], [*listed, *(path for node, _ in decorated for path in _paths(node))])
    if function.owner and (handler := _method_handler(frame, function.owner, function.name)):
        return _Route(handler, [*listed, *(it for node in function.owner.node.decorator_list for it in _paths(node))])
    if listed and not function.owner:
        return _Route(Handler(parameters="route"), listed)
    if not function.owner and f"Depends({function.name})" in function.module.text:
        return _Route(Handler(parameters="typed"), [])
    names = [argument.arg for argument in function.node.args.args if argument.arg not in ("self", "cls")]
    for _, handler in frame.knowledge.handlers:
        signature = handler.signature.split()
        if signature and names[: len(signature)] == signature:
            return _Route(handler, [])
    return None


def _listed_paths(frame: Frame, function: Function) -> list[str]:
    """The routes with placeholders that the `urls.py` beside a Django view, or one folder up, gives it."""
    names = [name for name in function.parameters if name != "self"]
    if names[:1] != ["request"] or all(_KEY_NAME.search(name) or name in ("args", "kwargs") for name in names[1:]):
        return []
    view, folders = (function.owner or function).name, function.module.path.split("/")[:-1]
    tables = (frame.project.text("/".join([*parts, "urls.py"])) for parts in (folders, folders[:-1]))
    return [path for text in tables for path, name in _LISTED.findall(text) if view in name.split(".") and "<" in path]


def _paths(decorator: ast.expr) -> list[str]:
    arguments = decorator.args if isinstance(decorator, ast.Call) else []
    strings = [node.value for node in arguments if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return [text for text in strings if text[:1] in "/<{"]


def _decorator(frame: Frame, node: ast.expr) -> Handler | None:
    callee = node.func if isinstance(node, ast.Call) else node
    method = last_name(callee)
    candidates = [(modules, it) for modules, it in frame.knowledge.handlers if method in it.decorators]
    if not candidates:
        return None
    scratch = Frame(frame.engine, frame.module, None, 0)
    owner = scratch.eval(callee.value) if isinstance(callee, ast.Attribute) else None
    name = f"{owner.name}.{method}" if owner else scratch.eval(callee).name
    if handler := frame.knowledge.handler_decorators.get(frame.knowledge.canonical(name)):
        return handler
    if not _paths(node) or (owner and owner.name and owner.name.partition(".")[0] in ("unittest", "responses")):
        return None
    # The application object is out of sight: a path and the module's imports are evidence enough.
    imported = frame.project.libraries_of(frame.module)
    fitting = [handler for modules, handler in candidates if modules & imported]
    return fitting[0] if fitting else Handler(parameters="route")


def _method_handler(frame: Frame, class_: Class, name: str) -> Handler | None:
    def handles(handler: Handler) -> bool:
        return any(name == it or (it[-1] == "*" and name.startswith(it[:-1])) for it in handler.methods.split())

    if any(handler.bases and handles(handler) for _, handler in frame.knowledge.handlers):
        for base in frame.project.outside_bases(class_):
            handler = frame.knowledge.handler_bases.get(frame.knowledge.canonical(base))
            if handler and handles(handler):
                return handler
    return None
