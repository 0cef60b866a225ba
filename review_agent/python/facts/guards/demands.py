"""What tests ask of the principal, as an "and" of "or"s: `{{login}, {is_staff, owner}}`."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import reduce
from typing import Literal, NamedTuple

from review_agent.python.flow.origins import Place

_MOST_CLAUSES = 12


class Demand(NamedTuple):
    kind: Literal["login", "permission", "owner", "csrf", "method", "other"]
    """`method` is met by the HTTP methods in `text`. `other` is any test that grants nobody anything."""
    text: str = ""
    is_token: bool = False
    is_assumed: bool = False


Clause = frozenset[Demand]
"""Any one of them is enough."""
Demands = frozenset[Clause]

ALWAYS: Demands = frozenset()
NEVER: Demands = frozenset({frozenset()})
OTHER = Demand("other")
ANONYMOUS = Demand("other", "anonymous")
METHODS = frozenset({"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"})
SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})


def only(demand: Demand) -> Demands:
    return frozenset({frozenset({demand})})


SOMETIMES = only(OTHER)


def by_method(methods: Iterable[str]) -> Demands:
    return only(Demand("method", " ".join(sorted(methods))))


def both(first: Demands, second: Demands) -> Demands:
    """A test that grants nothing is left out beside one that does: it can only narrow who gets through."""
    if NEVER in (first, second):
        return NEVER
    clauses = first | second
    return _simplest(frozenset(it for it in clauses if any(each.kind != "other" for each in it)) or clauses)


def either(first: Demands, second: Demands) -> Demands:
    if NEVER in (first, second):
        return second if first == NEVER else first
    return _simplest(frozenset(one | other for one in first for other in second))


def _simplest(demands: Demands) -> Demands:
    if len(demands) < 2:
        return demands
    needed = [clause for clause in demands if not any(it < clause and asks_who(it) for it in demands)]
    return frozenset(sorted(needed, key=lambda clause: (len(clause), sorted(clause)))[:_MOST_CLAUSES])


def asks_who(clause: Clause) -> bool:
    return any(demand.kind not in ("method", "other") for demand in clause)


class Refusal(NamedTuple):
    """A request that meets none of the demands is turned away."""

    clause: Clause
    place: Place | None = None
    """None inside a library."""
    is_denial: bool = True
    """Whether the answer says that access is denied, as a 403 does and a redirect does not."""


def for_methods(clause: Clause, methods: Collection[str]) -> Clause | None:
    """The clause as it binds a route with these methods, or None if they all get past it.

    A test that only reading gets past still guards a route that also writes.
    """
    exempt = {method for demand in clause if demand.kind == "method" for method in demand.text.split()}
    bound = set(methods or ("GET", "POST")) - exempt
    rest = frozenset(demand for demand in clause if demand.kind != "method")
    if not bound - {"OPTIONS", "HEAD"}:
        return None
    return rest | {OTHER} if exempt & set(methods) - SAFE_METHODS else rest


def any_of(choices: Iterable[Demands]) -> Demands:
    return reduce(either, choices, NEVER)


def all_of(choices: Iterable[Demands]) -> Demands:
    return frozenset().union(*choices)
