"""One row of the route table."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Literal, NamedTuple

from review_agent.python.flow.facts import Facts
from review_agent.python.flow.origins import Place
from review_agent.python.syntax.module import Class, Function, Module

LayerKind = Literal["router", "mount", "route", "wrapper", "view"]


class Layer(NamedTuple):
    """A piece of code that a request passes on its way to the handler.

    - `router`: the call that makes an application, blueprint or router, such as `APIRouter(dependencies=...)`
    - `mount`: the call that puts one into another, such as `app.include_router(...)` or `path("a/", include(...))`
    - `route`: the call or decorator that declares the route
    - `wrapper`: a call around the view where it is registered, such as `login_required(view)` in `urls.py`
    - `view`: the `as_view(...)` call, or a view set's `@action(...)`
    """

    kind: LayerKind
    name: str
    """What is called, by qualified name where that is known."""
    module: Module
    node: ast.expr
    inside: Function | None = None
    """The function in which it stands, for `project.resolve`."""

    @property
    def place(self) -> Place:
        return Place(self.module, self.node)


class Route(NamedTuple):
    """A pattern and the code that answers it. A view class gives one for each of its handlers."""

    framework: str
    pattern: str
    """With all prefixes, in the framework's own syntax, and a leading slash. `…` is a part that could not be read."""
    methods: tuple[str, ...]
    """In capitals. Empty when the handler is given every method."""
    handler: str
    """A qualified name, such as `shop.views.order` or `shop.views.OrderView.get`."""
    function: Function | None
    """None for a method that the view inherits from its framework, and for a view from outside the project."""
    view: Class | None
    parameters: Mapping[str, Facts]
    """What is known of the text that each placeholder matches. Unnamed groups are `"0"`, `"1"` and so on."""
    place: Place
    """Where it is declared."""
    layers: tuple[Layer, ...] = ()
    """Outermost first. The handler's other decorators, and its class's, are not repeated here."""
    action: str = ""
    """The name of the view's method, such as `get` or `list`."""
    is_mounted: bool = True
    """False when no way from an application to it was found, so that a prefix and layers may be missing."""
    is_fixed: bool = False
    """Whether it matches one path only."""
