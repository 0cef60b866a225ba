"""What an expression means for access control, and what a test of it shows."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import field
from typing import Any, Literal, NamedTuple

from review_agent.core.records import mutable
from review_agent.python.facts.guards import demands as logic
from review_agent.python.facts.guards.demands import ALWAYS, ANONYMOUS, NEVER, SOMETIMES, Demand, Demands, Refusal, only
from review_agent.python.facts.guards.vocabulary import names_a_privilege, names_administrators, only_identifies, words
from review_agent.python.flow.values import NO_CONSTANT
from review_agent.python.index.project import Package
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module

Role = Literal["", "request", "session", "headers", "method", "nonce", "input", "principal", "tie", "view", "served"]
"""`input` is what the request chooses, or an object found by it. A `tie` comes of both that and the principal.

`view` is the function that a decorator wraps, and `served` is what calling it gives.
"""


class Closure(NamedTuple):
    module: Module
    node: FunctionNode | ast.Lambda
    function: Function | None
    """For a lambda, the function around it."""
    captured: tuple[tuple[str, Meaning], ...] = ()
    receiver: Meaning | None = None


@mutable
class Instance:
    class_: Class
    fields: dict[str, Meaning] = field(default_factory=dict)
    is_view: bool = False


class Meaning(NamedTuple):
    role: Role = ""
    text: str = ""
    """What was taken from the principal, such as `role.name`. For a named constant, its name."""
    is_token: bool = False
    """Whether the principal comes from a credential in the request and not from a session."""
    constant: Any = NO_CONSTANT
    answer: Literal["", "denial", "diversion"] = ""
    """Of a response or an exception: whether it says that access is denied, or only turns the request away."""
    target: Closure | Instance | Class | Package | str | None = None
    """A string is a library's name, the same for a class and its instances."""
    items: tuple[Meaning, ...] = ()
    """A collection's elements, or the arguments that a library's call was given."""
    options: tuple[tuple[str, Meaning], ...] = ()
    outcomes: tuple[Demands, Demands] | None = None
    """What holds if it is true, and if it is false."""
    refusals: tuple[Refusal, ...] = ()
    """Of a wrapped view, those made when it is called. Of a helper's result, those made if it is returned."""

    @property
    def is_personal(self) -> bool:
        return self.role in ("principal", "tie")

    @property
    def is_identity(self) -> bool:
        return self.role == "principal" and only_identifies(self.text)

    def option(self, name: str) -> Meaning:
        return next((value for key, value in self.options if key == name), NOTHING)

    def spelling(self) -> str:
        """For a constant or a name, as it stands in a demand."""
        if self.constant is not NO_CONSTANT:
            return str(self.constant)
        if self.role or self.text:
            return "" if self.role else self.text
        return ", ".join(filter(None, (item.spelling() for item in self.items)))

    def when(self, outcome: bool) -> Demands:
        return (self.outcomes or _outcomes(self))[not outcome]


NOTHING = Meaning()
NONE = Meaning(constant=None)
INPUT = Meaning("input")
REQUEST = Meaning("request")
PRINCIPAL = Meaning("principal")
CREDENTIAL = Meaning("principal", is_token=True)
VIEW = Meaning("view")
DENIAL = Meaning(answer="denial")
DIVERSION = Meaning(answer="diversion")
SERVED = Meaning("served")
_QUERIES = frozenset(
    {"filter", "where", "exclude", "exists", "count", "first", "one", "all", "get", "scalar", "execute"}
)
_STRENGTH: dict[Role, int] = {"served": 6, "view": 5, "tie": 4, "principal": 3, "request": 2, "": 0}


def _outcomes(value: Meaning) -> tuple[Demands, Demands]:
    if value.constant is not NO_CONSTANT:
        return (ALWAYS, NEVER) if value.constant else (NEVER, ALWAYS)
    if value.answer:
        return ALWAYS, NEVER
    if value.role == "tie":
        return only(Demand("owner", value.text, value.is_token)), SOMETIMES
    if value.role != "principal":
        return SOMETIMES, SOMETIMES
    login = only(Demand("login", is_token=value.is_token))
    if "anonymous" in words(value.text):
        return only(ANONYMOUS), login
    return (login, only(ANONYMOUS)) if value.is_identity else (only(permission(value.text, value.is_token)), SOMETIMES)


def answer_for(status: object) -> Meaning:
    if not isinstance(status, int) or not 300 <= status < 600:
        return NOTHING
    return DENIAL if status in (401, 403) else DIVERSION


def permission(text: str, is_token: bool = False) -> Demand:
    if is_token and not names_a_privilege(text):
        return Demand("login", is_token=True)  # Whether a token has expired or been revoked.
    return Demand("permission", text, is_token, is_assumed=not names_a_privilege(text))


def with_outcomes(value: Meaning, if_true: Demands, if_false: Demands) -> Meaning:
    return value._replace(constant=NO_CONSTANT, outcomes=(if_true, if_false))


def negated(value: Meaning) -> Meaning:
    return with_outcomes(value, value.when(False), value.when(True))


def strongest(values: Sequence[Meaning]) -> Meaning:
    """Of the things that a value may be, the one that matters most."""
    first = max(values, key=lambda it: (_STRENGTH.get(it.role, 1), it.target is not None), default=NOTHING)
    if all(value == first for value in values):
        return first
    return first._replace(constant=NO_CONSTANT, outcomes=None)


def chosen(ways: Sequence[tuple[Demands, Meaning]]) -> Meaning:
    """A value that is one of several, each under its own demands."""
    values = [value for _, value in ways]
    result = strongest(values)
    if all(value == result for value in values):
        return result
    if result.is_identity and not any(value.outcomes or value.constant is True for value in values):
        return result  # The principal or None, whichever way it was looked for.
    if_true = if_false = NEVER
    for reached, value in ways:
        if_true = logic.either(if_true, logic.both(reached, value.when(True)) or SOMETIMES)
        if_false = logic.either(if_false, logic.both(reached, value.when(False)) or SOMETIMES)
    return with_outcomes(result, if_true, if_false)


def part(value: Meaning, name: str) -> Meaning:
    """An attribute or an item of something that the request or the principal gave."""
    if value.role == "input" or (value.role == "tie" and name and not names_a_privilege(name)):
        return INPUT
    if not value.is_personal:
        return NOTHING
    text = ".".join(filter(None, ("" if only_identifies(value.text) else value.text, name)))
    return Meaning(value.role, text[-120:], value.is_token)


def compared(left: Meaning, operator: ast.cmpop, right: Meaning) -> Meaning:
    result = _equal(left, right, isinstance(operator, ast.In | ast.NotIn))
    if isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
        is_a_rank = result.role == "principal" and names_a_privilege(f"{left.text} {right.text}")
        return with_outcomes(result, result.when(True), result.when(True)) if is_a_rank else NOTHING
    return negated(result) if isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn) else result


def _equal(left: Meaning, right: Meaning, is_among: bool) -> Meaning:
    choices = [it.constant for it in right.items] if is_among else [right.constant]
    is_known = bool(choices) and NO_CONSTANT not in choices and not right.target
    if left.role == "method" and is_known:
        methods = {str(choice).upper() for choice in choices}
        return with_outcomes(NOTHING, logic.by_method(methods), logic.by_method(logic.METHODS - methods))
    if left.constant is not NO_CONSTANT and is_known:
        return Meaning(constant=left.constant in choices)
    if "nonce" in (left.role, right.role):
        return with_outcomes(NOTHING, only(Demand("csrf")), SOMETIMES)
    if not is_among and (right.constant is None or isinstance(right.constant, bool)):
        return left._replace(constant=NO_CONSTANT) if right.constant else negated(left)
    own, other = (left, right) if left.is_personal and not (is_among and right.is_personal) else (right, left)
    if not own.is_personal:
        return INPUT if "input" in (left.role, right.role) else NOTHING
    if own.role == "tie" or other.role in ("input", "tie"):
        return Meaning("tie", own.text or other.text, own.is_token)
    if own.is_identity and not names_a_privilege(other.spelling()):
        demand = Demand("login", is_token=True) if own.is_token else Demand("owner", own.text, is_assumed=True)
        return with_outcomes(own, only(demand), SOMETIMES)
    text = f"{own.text} {'has' if own is right and is_among else 'is'} {other.spelling() or '…'}".strip()
    # Keeping out one role, such as guests, is a permission too. Keeping out administrators is none.
    unless = only(Demand("permission", f"not {text}", own.is_token, is_assumed=True))
    is_a_role = names_a_privilege(own.text) and not names_administrators(text)
    return with_outcomes(own, only(permission(text, own.is_token)), unless if is_a_role else SOMETIMES)


def unseen_result(name: str, receiver: Meaning, given: Sequence[Meaning]) -> Meaning:
    """What a call gives whose code is out of sight."""
    every = [receiver, *given, *(item for value in given for item in value.items if not value.target)]
    personal = [value for value in every if value.is_personal]
    is_chosen = any(value.role in ("input", "tie") for value in every)
    if not personal:
        return INPUT if is_chosen else NOTHING
    if all(it.role == "tie" for it in personal) and words(name).isdisjoint(_QUERIES) and not names_a_privilege(name):
        return INPUT
    own = personal[0]
    spelt = ", ".join(filter(None, (value.spelling() for value in given)))
    text = f"{name}({spelt})" if spelt else name
    if name == "get" and own is receiver and given and isinstance(given[0].constant, str):
        return part(own, given[0].constant)
    if own.is_token and own.is_identity and not names_a_privilege(name):
        return CREDENTIAL  # Cutting, decoding or looking up a token gives whom it stands for.
    if is_chosen and not (own is receiver and own.role == "principal" and names_a_privilege(name) and spelt):
        return Meaning("tie", text if names_a_privilege(name) else name, own.is_token)
    is_a_question = names_a_privilege(text) or not words(name).isdisjoint({"is", "has"})
    if own is receiver:
        is_same = own.is_identity and not is_a_question and (given or only_identifies(name))
        return part(own, "" if is_same else text)._replace(role="principal")
    return part(own, text if is_a_question else "")._replace(role="principal")
