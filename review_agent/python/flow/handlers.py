"""What a function's parameters hold when it is analysed on its own, as a request handler or not."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from review_agent.python.flow import facts
from review_agent.python.flow.definitions import annotated
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.facts import Facts
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.library import Handler
from review_agent.python.flow.origins import Located, Source, derive, named_origin
from review_agent.python.flow.principal import principal
from review_agent.python.flow.validators import assured_by_decorators
from review_agent.python.flow.values import Instance, Value
from review_agent.python.index.project import Variable
from review_agent.python.syntax.module import Class, Function
from review_agent.python.syntax.scope import last_name

UNSEEN: Facts = frozenset({facts.UNSURE, "path", "redirect", "url", "html"})
"""What is assumed of text that a pattern out of sight has matched."""
_OWN_SHELL = frozenset({"shell", "argument"})
"""Whoever runs a command-line tool has a shell already."""


class Served(NamedTuple):
    """How a framework calls a function, or the methods of a view class."""

    handler: Handler
    matched: Mapping[str, Facts] = {}
    """The placeholders of its routes. Unnamed ones are `"0"`, `"1"` and so on."""
    is_open: bool = True
    """Whether there may be others."""
    is_fixed: bool = False
    """Whether a request's path is always one that the routes spell out."""


class Serving(Fact):
    """What the interpreter asks of the route table, which is built on it. This one knows of no route."""

    def served(self, definition: Function | Class) -> Served | None:
        return None

    def may_hold_matches(self, attribute: str) -> bool:
        return False

    def supplies_principal(self, function: Function, parameter: str) -> bool:
        """Whether a dependency gives this parameter whoever is signed in."""
        return False


def handler_of(frame: Frame, function: Function) -> Handler | None:
    served = _served(frame, function)
    return served.handler if served else None


def returns_html(frame: Frame, function: Function) -> bool:
    handler = handler_of(frame, function)
    return handler is not None and handler.returns_html


def may_be_a_page(content_type: Value) -> bool:
    """Whether a browser may run the scripts in a reply of this type."""
    return content_type.is_remote or "html" in content_type.text or "svg" in content_type.text


def has_fixed_route(frame: Frame) -> bool:
    if frame.module.is_template:
        return True  # Which routes lead to it is not known, and most are fixed.
    served = _served(frame, frame.function) if frame.function else None
    return served is not None and served.is_fixed


def request_type(frame: Frame) -> str:
    """What an untyped `request` is, going by the module's imports."""
    imported = frame.project.libraries_of(frame.module)
    return next((type_ for modules, type_ in frame.knowledge.requests if modules & imported), "web.Request")


def view_attribute(frame: Frame, view: Class, name: str, node: ast.expr, otherwise: Value) -> Value:
    """An attribute that the framework sets. It may hold what the view's routes matched, as `self.kwargs` does."""
    served = frame.engine.serving.served(view) if frame.engine.serving.may_hold_matches(name) else None
    if served is None or served.handler.attribute != name:
        return otherwise
    return _with_matches(frame, otherwise, node, f"self.{name}", served.matched)


def entry_parameters(frame: Frame, function: Function) -> dict[str, Value]:
    arguments = function.node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    decorators = {last_name(node) for node in function.node.decorator_list}
    known = _OWN_SHELL if _is_run_from_a_shell(frame, function, decorators) else facts.NONE
    starred = [it for it in (arguments.vararg, arguments.kwarg) if it]
    every = [*positional, *arguments.kwonlyargs, *starred]
    parameters = {it.arg: Value((named_origin(frame.place(it), Source.PARAMETER, it.arg, known),)) for it in every}
    if function.owner and positional and "staticmethod" not in decorators:
        is_class = "classmethod" in decorators or function.name == "__new__"
        name = positional.pop(0).arg
        parameters[name] = parameters[name]._replace(type=function.owner if is_class else Instance(function.owner))
    served = _served(frame, function) if positional or arguments.kwonlyargs or starred else None
    request = positional[0] if served and served.handler.request and positional else None
    matched = dict(served.matched) if served else {}
    for position, argument in enumerate(positional[bool(request) :]):
        if str(position) in matched:
            matched[argument.arg] = matched.pop(str(position))
    for argument in (*positional, *arguments.kwonlyargs):
        name = argument.arg
        value = annotated(frame, argument.annotation, parameters[name]) if argument.annotation else parameters[name]
        if served and argument is request:
            value = value._replace(type=served.handler.request)
        elif served and name in served.handler.types:
            value = value._replace(type=served.handler.types[name])
        elif name == "request" and value.type is None and (served or not argument.annotation):
            value = value._replace(type=request_type(frame))
        elif served and served.handler.injectors and frame.engine.serving.supplies_principal(function, name):
            value = value.with_origins(principal(frame, argument).origins)
        elif served and argument not in positional[: served.handler.leading]:
            value = _given(frame, served._replace(matched=matched), argument, function.defaults.get(name), value)
        if value.name in frame.knowledge.sources:
            value = Value((named_origin(frame.place(argument), frame.knowledge.remote_source(value.name), value.name),))
        parameters[name] = value
        matched.pop(name, None)
    for argument in starred if served else ():
        rest = {key: it for key, it in matched.items() if key.isdigit() == (argument is arguments.vararg)}
        if served and served.handler.parameters == "all":
            origin = named_origin(frame.place(argument), Source.REQUEST, argument.arg, served.handler.assures)
            parameters[argument.arg] = Value((origin,))
        elif served and served.handler.parameters == "route":
            parameters[argument.arg] = _with_matches(frame, parameters[argument.arg], argument, argument.arg, rest)
    return parameters


def _is_run_from_a_shell(frame: Frame, function: Function, decorators: set[str]) -> bool:
    """A chat bot's commands have decorators of the same name, so the module must use a command-line library."""
    conventions = frame.knowledge.conventions
    if decorators.isdisjoint(conventions["command"]):
        return False
    return not frame.project.libraries_of(function.module).isdisjoint(conventions["command line"])


def _with_matches(frame: Frame, holder: Value, node: Located, name: str, matched: Mapping[str, Facts]) -> Value:
    whole = (named_origin(frame.place(node), Source.REQUEST, name),)
    items: dict[object, Value] = {
        int(key) if key.isdigit() else key: Value(derive(whole, key, learnt)) for key, learnt in matched.items()
    }
    return holder._replace(type="tuple" if 0 in items else "dict", items=items) if items else holder


def _given(frame: Frame, served: Served, argument: ast.arg, default: ast.expr | None, otherwise: Value) -> Value:
    """A handler's parameter, as remote input if it is that."""
    learnt = _remote_facts(frame, served, argument, default, otherwise)
    if learnt is None:
        return otherwise
    value = Value((named_origin(frame.place(argument), Source.REQUEST, argument.arg, learnt),))
    if argument.annotation is None:
        return value
    hinted = annotated(frame, argument.annotation, value, converts=True)
    # A type hint converts nothing unless the framework enforces it, but suggests what an unseen route matches.
    if served.handler.converts or facts.UNSURE in learnt or learnt >= facts.SINK_KINDS or hinted.type == "str":
        return hinted
    return value


def _remote_facts(
    frame: Frame, served: Served, argument: ast.arg, default: ast.expr | None, typed: Value
) -> Facts | None:
    """What is known of a handler's parameter if it is remote input, and None if it is not."""
    handler = served.handler
    if handler.parameters == "none" or typed.name in frame.knowledge.owners - {"str", "bytes", "pathlib.Path"}:
        return None
    if argument.arg in handler.supplied.split():
        return None
    markers = [node for part in (default, argument.annotation) if part for node in _expanded(frame, part)]
    if any(isinstance(node, ast.Call) and last_name(node) in handler.injectors.split() for node in markers):
        return None
    learnt = served.matched.get(argument.arg)
    if learnt is None and handler.parameters == "route":
        if not served.is_open:
            return None
        learnt = UNSEEN
    learnt = (learnt or facts.NONE) | handler.assures
    if handler.converts:
        learnt = learnt.union(*(read(frame, frame.module, markers) for read in frame.knowledge.restrictions))
    return learnt | assured_by_decorators(frame, frame.function, argument.arg) if frame.function else learnt


def _expanded(frame: Frame, node: ast.expr) -> list[ast.AST]:
    """The nodes of an annotation or default, looking through an alias such as `SessionDep`."""
    symbol = frame.project.resolve(frame.module, node)
    return list(ast.walk(symbol.statements[0] if isinstance(symbol, Variable) else node))


def _served(frame: Frame, function: Function) -> Served | None:
    def find() -> Served | None:
        if served := frame.engine.serving.served(function):
            return served
        handler = _without_a_route(frame, function)
        return Served(handler) if handler else None

    return frame.project.memo(("served", function), find, None)


def _without_a_route(frame: Frame, function: Function) -> Handler | None:
    """A callback that a table knows by its decorator, its class or its signature."""
    for node in function.node.decorator_list:
        if handler := _decorator(frame, node):
            return handler
    if function.owner and (handler := _method_handler(frame, function.owner, function.name)):
        return handler
    names = [argument.arg for argument in function.node.args.args if argument.arg not in ("self", "cls")]
    signatures = ((handler.signature.split(), handler) for handler in frame.knowledge.handlers if handler.signature)
    return next((handler for signature, handler in signatures if names[: len(signature)] == signature), None)


def _decorator(frame: Frame, node: ast.expr) -> Handler | None:
    callee = node.func if isinstance(node, ast.Call) else node
    method = last_name(callee)
    if not any(name.endswith(f".{method}") for name in frame.knowledge.handler_decorators):
        return None
    scratch = Frame(frame.engine, frame.module, None, 0)
    owner = scratch.eval(callee.value) if isinstance(callee, ast.Attribute) else None
    name = f"{owner.name}.{method}" if owner else scratch.eval(callee).name
    return frame.knowledge.handler_decorators.get(frame.knowledge.canonical(name))


def _method_handler(frame: Frame, class_: Class, name: str) -> Handler | None:
    def is_callback(handler: Handler) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in handler.methods.split())

    if any(map(is_callback, frame.knowledge.handlers)):
        for base in frame.project.outside_bases(class_):
            handler = frame.knowledge.handler_bases.get(frame.knowledge.canonical(base))
            if handler and is_callback(handler):
                return handler
    return None
