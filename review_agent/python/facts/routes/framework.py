"""The form in which a library table says how its framework declares routes.

Names are written as in any table, but with only the package and the last part: `django.path`, `fastapi.APIRouter`.
A name without a dot is a method of one of the framework's routers. Arguments are a position and keywords: `"0 rule"`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field
from typing import TYPE_CHECKING, NamedTuple

from review_agent.core.records import mutable
from review_agent.python.flow.facts import Facts
from review_agent.python.flow.library import Handler

if TYPE_CHECKING:
    from review_agent.python.facts.routes.route import Layer
    from review_agent.python.facts.routes.terms import Reader, Term
    from review_agent.python.facts.routes.views import View

Syntax = Callable[[str], Mapping[str, Facts]]
"""Reads a pattern's placeholders."""

VERBS = ("get", "post", "put", "patch", "delete", "head", "options", "trace")


class Action(NamedTuple):
    """One method of a view class, and how it is reached."""

    name: str
    methods: tuple[str, ...]
    suffix: str = ""
    """What follows the pattern under which the class is registered."""
    layers: tuple[Layer, ...] = ()


class Router(NamedTuple):
    """A call that makes an application, a blueprint or a router."""

    names: str
    prefix: str = ""
    named: str = ""
    """The argument that gives the prefix `/name` when there is none."""
    is_application: bool = False
    nests: bool = False
    """Whether an application can be mounted in another."""


class Declaration(NamedTuple):
    """A call that gives a view a pattern. One that is named after an HTTP method is for that method."""

    names: str
    path: str = "0"
    view: str = ""
    """A call that is given no view is a decorator."""
    methods: str = "methods"
    default: str = "GET"
    """The methods of a function when none are given. Empty for all."""
    more_paths: bool = False
    """Whether the positional arguments after the path are paths too."""
    syntax: Syntax | None = None
    actions: Callable[[Reader, Term, View], Iterable[Action]] | None = None
    """Given the router and the view class, where the framework makes several patterns of one."""


class Mount(NamedTuple):
    """A call that puts routes under a router.

    `self` is the router whose method is called or, for a function, what it makes. `result` is what a method makes.
    """

    names: str
    child: str = "0"
    parent: str = "self"
    prefix: str = ""
    replaces_prefix: bool = False
    """Whether its prefix stands in place of the child's own, and not before it."""
    syntax: Syntax | None = None


@mutable
class Framework:
    name: str
    modules: str
    signs: str
    """Words, one of which stands in every file that registers a view or mounts a router other than by a decorator."""
    syntax: Syntax
    handler: Handler
    routers: tuple[Router, ...] = ()
    declarations: tuple[Declaration, ...] = ()
    mounts: tuple[Mount, ...] = ()
    adds_slash: bool = False
    """Whether it puts a slash between a prefix and a pattern that have none."""
    same: str = ""
    """Attributes of a router that stand for the router, as in `router.urls`."""
    includes: str = ""
    """Calls that stand for the routes that they are given."""
    module_routes: str = ""
    """The variable that holds a module's routes."""
    root_setting: str = ""
    """The setting that names the module at which requests start."""
    pairs: str = ""
    """Base classes whose subclasses are registered by a plain tuple: `(pattern, Handler)`."""
    inherited: Mapping[str, str] = field(default_factory=dict)
    """Its view classes, each with the handlers that it defines."""
    actions: Mapping[str, str] = field(default_factory=dict)
    """Handlers that are not named after their HTTP method, each with its methods."""
    catch_all: str = ""
    """The method that is given every request, in a view class with no other handler."""
    unregistered: Callable[[Reader, View], Iterable[Action]] | None = None
    """The further handlers of a view class whose registration is out of sight."""
    limiters: Mapping[str, str] = field(default_factory=dict)
    """Decorators that limit a function to the methods that they are given, each with its default."""
    view_decorators: str = ""
    """Decorators that only a view has."""
    converting_decorators: str = ""
    """Decorators that convert a view's arguments as its type hints say."""
    injectors: str = ""
    """Calls that mark a parameter as the result of a function, whose own parameters are filled from the request."""
