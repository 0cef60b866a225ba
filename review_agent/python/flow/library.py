"""The form of a library table: data that says what a library's names do.

Names are qualified and separated by spaces, and `a.{b,c}` stands for `a.b a.c`. A class and its instances share a
name, so a method is `requests.Session.get`. `*.name` is a method of any object whose type is not known, and
`return.name`, as a sink, is what a method of that name returns to its framework.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import field
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from review_agent.core.records import record
from review_agent.python.flow.events import Call
from review_agent.python.flow.facts import Facts
from review_agent.python.flow.operations import Concerns, Effect, Operation
from review_agent.python.flow.origins import Located, Source
from review_agent.python.flow.values import Value
from review_agent.python.index.project import Project
from review_agent.python.syntax.module import Class, Function, Module

if TYPE_CHECKING:
    from review_agent.python.flow.frame import Frame

Convention = Literal[
    "class attribute",  # `row._meta` describes the class, and is no data of the object's
    "manager",  # `Book.objects` is asked of the attribute models even on a library's class
    "property",  # a decorator that acts as `property` does
    "store hook",  # a decorator whose method sees each store to the attributes that it names
    "enum",  # the ending of a base class whose instances are choices
    "number type",
    "address type",
    "type wrapper",  # `Mapped[int]` says no more than `int`
    "number field",  # the ending of a descriptor that holds no text
    "gets item",  # a method that acts as `dict.get` does
    "dumps fields",  # a method that gives an object's fields as a dictionary
    "command",  # a decorator that makes a function a command
    "command line",  # a package whose commands are typed into a shell
    "development switch",  # a setting that is false on a deployed site
]
CallModel = Callable[["Frame", Call], Value | None]
AttributeModel = Callable[["Frame", Value, str, ast.expr], Value | None]


_SINK_CONCERNS = {
    **dict.fromkeys(("blocking", "effect", "fetch"), Concerns.EVERY_CALLER),
    **dict.fromkeys(("concatenate", "timeout", "brief wait"), Concerns.NO_CALLER),
}


@record
class Sink(Operation):
    """A call to one of `names` is an event of this kind."""

    kind: str
    names: str
    argument: str | Callable[[Call], Value | None] = "0"
    """The event's value: a position and keywords such as `"0 sql"`, `"self"`, `"*"` for everything, or a function."""
    when: Callable[[Call], bool] | None = None
    advice: str = ""
    detail: str = ""
    """A word for the rule, such as a driver's parameter style."""
    doubt: str = ""
    """Why such a call probably does not matter, as a sentence. What is reported at it is then a hint."""
    key: str | None = None
    """In the event of a store, the known part of its key. `HOLE` if remote input chooses all of it."""

    @property
    def concerns(self) -> Concerns:
        return _SINK_CONCERNS.get(self.kind, Concerns.ITS_SUPPLIERS)

    @property
    def family(self) -> tuple[str, ...]:
        return (self.kind, self.detail) if self.kind in _SINK_CONCERNS else (self.kind,)

    @property
    def effect(self) -> Effect | None:
        """The `detail` of a call that blocks or has an effect. The database tables tell queries from writes."""
        is_told = self.kind in ("blocking", "effect") and self.detail != "database"
        return cast(Effect, self.detail) if is_told else None


@record
class Destination(Sink):
    """A call that is no danger, but shows what a value is for: it is sent, written or encrypted there."""

    @property
    def concerns(self) -> Concerns:
        return Concerns.NO_CALLER


def blocks(operation: Operation) -> bool:
    return isinstance(operation, Sink) and operation.kind == "blocking"


class Caches(NamedTuple):
    """Decorators that keep what a function returns."""

    results: str
    properties: str
    """Those that keep it on each object."""


class Check(NamedTuple):
    """A test whose outcome shows that its argument is safe."""

    names: str
    kinds: str
    outcome: bool = True
    argument: str | Callable[[Call], Value | None] = "0"


class Handler(NamedTuple):
    """What a framework gives the functions that it calls. The first four find callbacks that have no route."""

    decorators: str = ""
    bases: str = ""
    methods: str = ""
    """The callbacks in a class that derives from one of `bases`. `*` stands for any text."""
    signature: str = ""
    """The leading parameter names that mark a callback on their own."""
    parameters: Literal["route", "typed", "all", "none"] = "none"
    """Which are remote: those in the route; all but injected ones; all, `*args` and `**kwargs` too; none."""
    converts: bool = False
    """Whether the framework holds each parameter to its type hint."""
    injectors: str = ""
    """Calls in a parameter's default or hint which say that the program supplies it."""
    request: str = ""
    """The type of the first parameter."""
    types: Mapping[str, str] = {}
    """The types of parameters, by name."""
    leading: int = 0
    """How many parameters the framework fills itself, before those that are remote."""
    supplied: str = ""
    """The names of other such parameters, where the framework goes by name."""
    assures: Facts = frozenset()
    """What holds of each remote parameter."""
    attribute: str = ""
    """The attribute of a view that holds what its route matched."""
    returns_html: bool = False
    html_option: str = ""
    """Options of a route or router that name the class of its responses."""


@record
class Library:
    modules: str
    """The top-level packages that it describes."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names for one thing, and attributes of a known type."""
    returns: Mapping[str, str] = field(default_factory=dict)
    """The type that calls give. Calling a capitalised name gives that type without an entry."""
    constants: Mapping[str, int] = field(default_factory=dict)
    """Named numbers, such as the bits of a file's mode."""
    sources: str = ""
    """Attributes and calls that give part of a request."""
    messages: str = ""
    """Those that give remote input from a socket or a queue."""
    request_keys: str = ""
    """Keys that give part of a request whichever mapping they are read from, such as `QUERY_STRING`."""
    principals: str = ""
    """Names, attributes and calls that give whoever is signed in."""
    sessions: str = ""
    """Mappings that the server keeps, or signs, for one visitor."""
    signs: str = ""
    """Identifiers that suggest a function may give input or rows, or be a guard, so that it is followed when long."""
    conventions: Mapping[Convention, str] = field(default_factory=dict)
    """Bare names to which the library gives a meaning that the interpreter knows."""
    restrictions: Callable[[Frame, Module, Iterable[ast.AST]], Facts] | None = None
    """What the nodes of a parameter's hint and default assure, where a framework enforces them."""
    routed: str = ""
    """Sources that the route has matched: constant under a fixed route, and always on this site."""
    trusted: str = ""
    """Calls that give only what the operator or the program controls."""
    holders: str = ""
    """Objects on which a program keeps objects of its own, such as `flask.g`."""
    reads: str = ""
    """Calls of the standard library that bring in data of unknown origin."""
    gives: Mapping[str, Source] = field(default_factory=dict)
    """Calls and attributes whose data has a known source that is not remote, such as a reply or configuration."""
    passes: str = ""
    """Calls that hand on their first argument's data, changed in form only."""
    decodes: str = ""
    """Like `passes`, but escaping that was applied before no longer holds."""
    sanitisers: Mapping[str, str] = field(default_factory=dict)
    """Calls whose result is safe for some sink kinds, or for `all`."""
    converters: Mapping[str, str] = field(default_factory=dict)
    """Sanitisers that raise on bad input, so that their argument is safe afterwards too."""
    checks: tuple[Check, ...] = ()
    marks: Mapping[str, str] = field(default_factory=dict)
    """Calls whose result carries a mark that rules can follow."""
    sinks: tuple[Sink, ...] = ()
    handlers: tuple[Handler, ...] = ()
    request: str = ""
    """The type of an untyped `request` in a module that imports this library."""
    calls: Mapping[str, CallModel] = field(default_factory=dict)
    """Calls that take code to describe."""
    holdings: Mapping[str, AttributeModel] = field(default_factory=dict)
    """Objects whose attributes the project itself supplies, such as a framework's settings."""
    read_whole: str = ""
    """Base classes whose subclasses' members are all read by whoever uses the class, as a serializer's are."""
    attribute: AttributeModel | None = None
    """Asked about each attribute of a project's class, its instance or an unknown object."""
    costly_attribute: Callable[[Project, str], bool] | None = None
    """Whether reading an attribute of this name could cost something, on some object of the project."""
    store: Callable[[Frame, Value, str, Value, Located], None] | None = None
    """Told of each assignment to an attribute in the function being analysed: the holder, the name and the value."""
    test: Callable[[Frame, Value], None] | None = None
    """Told of each value whose truth is tested."""
    definition: Callable[[Frame, Function | Class], None] | None = None
    """Told of each function and class that is analysed, to play what a framework does with it."""
    providers: tuple[object, ...] = ()
    """What it tells the facts about a project. Each fact asks for those of its own type."""


def expand(names: str) -> list[str]:
    """`a.{b,c} d` as `a.b`, `a.c` and `d`. Braces may hold spaces and line breaks."""
    expanded: list[str] = []
    for word in names.replace(",\n", ", ").replace(", ", ",").split():
        if expanded and expanded[-1].endswith(","):
            expanded[-1] += word
        else:
            expanded.append(word)
    return [name for word in expanded for name in _alternatives(word)]


def _alternatives(word: str) -> list[str]:
    before, brace, rest = word.partition("{")
    if not brace:
        return [word]
    inside, _, after = rest.partition("}")
    return [before + choice + ending for choice in inside.split(",") for ending in _alternatives(after)]


def select(call: Call, argument: str | Callable[[Call], Value | None]) -> Value | None:
    """The value that a table's `argument` picks out of a call."""
    if callable(argument):
        return argument(call)
    if argument == "self":
        return call.receiver
    if argument == "*":
        return Value(call.origins())
    words = argument.split()
    if words[0].isdigit():
        return call.argument(int(words[0]), *words[1:]) or call.more_arguments
    return call.argument(None, *words)
