"""What stands on a route's way, and the guards that it amounts to."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from review_agent.python.facts.guards.demands import ANONYMOUS, SAFE_METHODS, Clause, Refusal, asks_who, for_methods
from review_agent.python.facts.guards.guard import Guard, GuardKind, Level
from review_agent.python.facts.guards.vocabulary import names_a_privilege, names_administrators
from review_agent.python.flow.origins import Place
from review_agent.python.syntax.module import Class, Function

_ARGUMENTS = re.compile(r"\([^()]*\)")
_WEAKEST_FIRST: tuple[GuardKind, ...] = ("csrf", "login", "owner", "permission")


class Applied(NamedTuple):
    """A decorator, class, dependency, hook or middleware on a route's way, whether or not it guards."""

    name: str
    place: Place
    level: Level
    refusals: tuple[Refusal, ...] = ()
    lifts: str = ""
    """`public` or `csrf-exempt`, if it says that the route needs no such guard."""
    may_guard: bool = False
    """Whether it looks at the principal, or its code is out of sight."""
    unseen: frozenset[str] = frozenset()
    """The calls out of sight to which it hands the principal or the request."""
    definition: Function | Class | None = None
    expects_strangers: bool = False
    """Whether it tests that somebody is signed in, and so was written with anonymous visitors in mind."""
    called: frozenset[str] = frozenset()
    """The qualified names of what it calls or depends on. Empty unless the team has a policy."""
    reads_the_principal: bool = False
    uses_session: bool = False
    is_selective: bool = False
    """Whether it may turn a request away for its method or headers."""
    helpers: tuple[Function, ...] = ()
    """The functions that were read to find what it refuses."""
    tests: tuple[Place, ...] = ()
    """Every test by which it may refuse, also those that only some paths come to."""
    asked: frozenset[str] = frozenset()
    """What its branches ask of the principal, whether or not they refuse."""
    unread_denials: int = 0
    """How many places deny a request for a reason that could not be read."""


def guards_of(way: Sequence[Applied], methods: Collection[str]) -> Iterator[Guard]:
    lifted = {applied.lifts for applied in way}
    clauses = [
        (applied, refusal, clause)
        for applied in way
        for refusal in applied.refusals
        if (clause := for_methods(refusal.clause, methods)) and asks_who(clause) and not _admits_everyone(clause)
    ]
    if any(all(it.kind not in ("other", "csrf") for it in clause) for *_, clause in clauses):
        # Nobody anonymous gets this far, so `if signed_in: ...` is no way round.
        clauses = [(applied, refusal, clause - {ANONYMOUS}) for applied, refusal, clause in clauses]
    plain = [clause for *_, clause in clauses if all(it.kind != "other" for it in clause)]
    seen: set[Guard] = set()
    for applied, refusal, clause in clauses:
        guard = _guard(applied, refusal, clause)
        is_spared = guard.is_conditional and applied.level in ("settings", "router")
        if is_spared and ("csrf-exempt" if guard.kind == "csrf" else "public") in lifted:
            continue
        if guard.kind == "csrf" and methods and set(methods) <= SAFE_METHODS:
            continue
        if guard.is_conditional and any({it for it in clause if it.kind != "other"} <= it for it in plain):
            continue
        if guard.is_assumed and applied.level == "body" and guard.kind != "login" and not refusal.is_denial:
            continue  # `if not user.email: return redirect(...)` is no question of access.
        if guard.kind == "permission" and applied.level == "body" and not refusal.is_denial and _is_about_data(guard):
            continue
        if (key := guard._replace(check=None)) not in seen:
            seen.add(key)
            yield guard


def _is_about_data(guard: Guard) -> bool:
    """As `admin.users.count` is, although `admin` stands at its start."""
    asked = (_ARGUMENTS.sub("", it).rpartition(".")[2] for it in guard.demands if "." in _ARGUMENTS.sub("", it))
    return any(not names_a_privilege(it) and " is " not in it for it in asked)


def _admits_everyone(clause: Clause) -> bool:
    """As a hook does that turns away a bad token, and lets a request without one go on."""
    return ANONYMOUS in clause and any(it.kind == "login" for it in clause) and all(it.kind != "csrf" for it in clause)


def _guard(applied: Applied, refusal: Refusal, clause: Clause) -> Guard:
    asked = [it for it in clause if it.kind != "other"]
    kind = next(it for it in _WEAKEST_FIRST if any(demand.kind == it for demand in asked))
    texts = frozenset(it.text for it in asked if it.text and kind in ("owner", "permission"))
    is_outspoken = refusal.place is not None and refusal.is_denial and applied.level != "body"
    return Guard(
        kind,
        applied.name,
        applied.place,
        applied.level,
        texts,
        refusal.place,
        is_conditional=len(asked) < len(clause),
        is_assumed=any(it.is_assumed for it in asked if it.kind == kind) and not is_outspoken,
        is_for_administrators=kind == "permission" and bool(texts) and all(map(names_administrators, texts)),
        uses_session=not all(it.is_token for it in asked),
    )
