"""Dataclasses that are cheap to define.

`dataclass(frozen=True, slots=True)` compiles six methods for each class, which for all of ours takes a sixth of a small
review. A record shares five of them with every other record, and compiles `__init__` when it is first called.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, NoReturn, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(plain: type[T]) -> type[T]:
    """As `dataclass(frozen=True, slots=True)`. `replace`, `asdict`, `match` and pickling work as usual."""
    class_ = _define(plain, is_frozen=True)
    key = attrgetter("__class__", *(each.name for each in fields(class_) if each.compare))
    methods: dict[str, Callable[..., object]] = {
        "__eq__": lambda self, other: key(self) == key(other) if type(other) is type(self) else NotImplemented,
        "__hash__": lambda self: hash(key(self)),
        "__reduce__": _reduce,
        "__setattr__": _refuse,
        "__delattr__": _refuse,
    }
    for name, method in methods.items():
        if vars(class_).get(name) is None:
            setattr(class_, name, method)
    return class_  # type: ignore[no-any-return]


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def mutable(plain: type[T]) -> type[T]:
    """As `dataclass(eq=False)`."""
    return _define(plain, is_frozen=False)  # type: ignore[no-any-return]


def _define(plain: type, is_frozen: bool) -> Any:
    plain.__doc__ = plain.__doc__ or plain.__name__  # Otherwise one is made from the signature, which is slow.
    class_: Any = dataclass(init=False, repr=False, eq=False, slots=is_frozen)(plain)

    def first_init(self: object, /, *values: object, **named: object) -> None:
        class_.__init__ = _compile_init(class_, is_frozen)
        class_.__init__(self, *values, **named)

    class_.__init__ = first_init
    class_.__repr__ = vars(class_).get("__repr__", _repr)
    return class_


def _compile_init(class_: Any, is_frozen: bool) -> Any:
    scope: dict[str, Any] = {"MISSING": MISSING}
    parameters, body = ["self"], ["pass"]
    for each in fields(class_):
        name = value = each.name
        scope[f"set_{name}"] = getattr(class_, name).__set__ if is_frozen else None
        scope[f"default_{name}"] = each.default
        if each.default_factory is not MISSING:
            scope[f"make_{name}"] = each.default_factory
            value = f"make_{name}() if {name} is MISSING else {name}"
        is_required = each.default is MISSING and each.default_factory is MISSING
        parameters.append(name if is_required else f"{name}=default_{name}")
        body.append(f"set_{name}(self, {value})" if is_frozen else f"self.{name} = {value}")
    if hasattr(class_, "__post_init__"):
        body.append("self.__post_init__()")
    # The text holds nothing but the names of the class's own fields.
    exec(f"def __init__({', '.join(parameters)}): {'; '.join(body)}", scope)  # review-agent: ignore[code-injection]
    scope["__init__"].__qualname__ = f"{class_.__qualname__}.__init__"
    return scope["__init__"]


def _repr(self: Any) -> str:
    shown = ", ".join(f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({shown})"


def _reduce(self: Any) -> tuple[type, tuple[object, ...]]:
    return type(self), tuple([getattr(self, name) for name in self.__match_args__])


def _refuse(self: object, name: str, value: object = None) -> NoReturn:
    raise FrozenInstanceError(f"cannot change field {name!r}")
