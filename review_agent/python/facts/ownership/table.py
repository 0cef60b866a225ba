"""How the rest of the project treats the model that a route fetches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from posixpath import commonpath
from typing import NamedTuple

from review_agent.python.facts.guards import Guard, Guards
from review_agent.python.facts.guards.table import Access
from review_agent.python.facts.models import Models
from review_agent.python.facts.ownership.fetch import Fetch, Subject, Tie
from review_agent.python.facts.ownership.fetches import Fetches, parents_of
from review_agent.python.facts.ownership.generic_views import generic_kind
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.origins import Place
from review_agent.python.index.words import lines_with
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module

View = Function | Class
_MOST_FILES = 8
_MOST_SIBLINGS = 24
_MOST_HELPERS = 12
_CHECKED_READERS_FOR_EACH_OPEN = 4


class Precedent(NamedTuple):
    """A sibling route that ties the same model."""

    view: View
    tie: Tie
    doubt: str = ""
    """Why the two routes may rightly differ."""


class Ownership(Fact):
    def fetches(self, view: View) -> Sequence[Fetch]:
        """A view that only administrators reach needs no tie, nor does one that the team has declared public."""
        found = self.engine.fact(Fetches).of(view)
        if any(it.tie is None for it in found) and (self.is_for_administrators(view) or self._is_public(view)):
            return [it for it in found if it.tie]
        return found

    def deletion(self, access: Access) -> Place | None:
        function = access.route.function
        return self.engine.fact(Fetches).deletion(function) if function else None

    def link_key(self, access: Access) -> str:
        """The column by which the route picks its row, if that is not the id: a link's token, or a public name."""
        view = access.route.function or access.route.view
        fields = {name for it in (self.engine.fact(Fetches).of(view) if view else ()) for name in it.fields}
        return "" if "id" in fields else min(fields, default="")

    def views_at(self, place: Place) -> list[View]:
        """A definition, and the generic view of which it is a method."""
        found = place.module.definitions[place.node]
        owner = found.owner if isinstance(found, Function) else None
        return [found, owner] if owner and generic_kind(self.engine, owner) else [found]

    def is_privileged(self, view: View) -> bool:
        """Whether it asks for more than a login."""
        return any(it.kind == "permission" for it in self._guards(view))

    def is_open_to_any_user(self, view: View) -> bool:
        return bool(self.engine.fact(Fetches).routes(view)) and not self.is_privileged(view)

    def is_for_administrators(self, view: View) -> bool:
        return any(it.is_for_administrators for it in self._guards(view))

    def rights(self, view: View) -> frozenset[tuple[str, frozenset[str]]]:
        """What a view asks beyond a login."""
        return frozenset(("" if it.demands else it.name, it.demands) for it in self._guards(view) if _is_a_right(it))

    def declared_rights(self, view: View) -> int:
        """How many of those stand outside its body."""
        return len({it.name for it in self._guards(view) if _is_a_right(it) and it.level != "body"})

    def with_ties(self, access: Access) -> Access:
        """With an `owner` guard for a filter that holds a signed-in user to their own rows. It refuses nobody."""
        view = access.route.function or (access.route.view if access.route.parameters else None)
        if view is None or not access.who or any(it.kind == "owner" for it in access.guards):
            return access
        ties = [it.tie for it in self.engine.fact(Fetches).of(view) if it.tie and it.tie.is_sure]
        guards = [Guard("owner", access.route.handler, it.place, "body", check=it.place) for it in ties[:1]]
        return access._replace(guards=(*access.guards, *guards))

    def precedent(self, view: View, fetch: Fetch) -> Precedent | None:
        """The best evidence that a fetch without a tie should have one."""
        rights = self.rights(view)
        siblings = [(other, it) for other, it in self._siblings(view, fetch) if _has_a_like_key(fetch, it)]
        tied = [(other, it) for other, it in siblings if it.tie and it.tie.is_sure]
        if not tied:
            return None
        alike = [(other, it) for other, it in siblings if self._is_alike(view, fetch, other, it)]
        # A permission that only this route demands, such as `is_staff`, may replace the owner check.
        peers = [(other, it) for other, it in alike if (other, it) in tied and rights <= self.rights(other)]
        is_telling = fetch.is_changed or fetch.parent is not None
        # A reader that only looks up the user's own data about the row shows that the row is open too.
        unchecked = [(other, it) for other, it in alike if it.tie is None or not (is_telling or it.tie.is_sure)]
        loose = [other for other, _ in unchecked if self.rights(other) <= rights]
        other, example = (peers or tied)[0]
        assert example.tie
        if unread := sorted(self._unread(view) - self._unread(other)):
            doubt = f"`{unread[0]}` may refuse in a way that could not be read."
        elif peers and not fetch.parent and (own := min(self._own_guards(view) - self._own_guards(other), default="")):
            doubt = f"`{own}` guards this route and not the other, and may admit only those who manage every row."
        elif not peers and any(pair in tied for pair in alike):
            doubt = "This route asks for a permission that the other does not, which may cover every row."
        elif not peers:
            doubt = "The routes that check are for changing the row, or for other visitors. It may be open to read."
        elif not fetch.is_changed and self._is_a_user(fetch.subject):
            doubt = "The row is a user, and users often may see or name one another."
        elif not is_telling and (why := self._why_open_to_read(view, fetch, example.tie)):
            doubt = why
        elif len(loose) * (1 if is_telling else _CHECKED_READERS_FOR_EACH_OPEN) > len(peers):
            doubt = f"{len(loose)} other routes fetch it without a check too, and {len(peers)} with one."
        else:
            doubt = ""
        return Precedent(other, example.tie, doubt)

    def _why_open_to_read(self, view: View, fetch: Fetch, tie: Tie) -> str:
        if not fetch.is_shown:
            return "The route is not seen to change the row or to show it."
        if any(it.lifted("public") for it in self._ways(view)):
            return "The route is marked as public."
        if tie.to == "user" and isinstance(fetch.subject, Class) and not self.has_an_owner(fetch.subject):
            return "No foreign key leads from the model to a user, so the other route may only ask for a role."
        return ""

    def has_an_owner(self, model: Class) -> bool:
        """A foreign key to a model out of sight may be to a user."""
        models, parents = self.engine.fact(Models), parents_of(self.engine, model)
        targets = [
            it.target for each in (model, *parents) for it in models.relations(each) if it.target or not it.is_many
        ]
        return any(it is None or models.is_user(it) for it in (model, *targets, *parents))

    def _ways(self, view: View) -> list[Access]:
        return [self.engine.fact(Guards).access(route) for route in self.engine.fact(Fetches).routes(view)]

    def _unread(self, view: View) -> set[str]:
        """What stands before the view and may be a guard, as it is spelt."""
        near = (it for way in self._ways(view) for it in way.applied if it.level in ("class", "route"))
        return {it.place.code() for it in near if it.may_guard and not it.refusals and not it.definition}

    def _own_guards(self, view: View) -> set[str]:
        """The project's guards that stand before the view, as they are spelt. What they ask is not always read."""
        near = (it for way in self._ways(view) for it in way.applied if it.level in ("class", "route"))
        return {
            it.place.code()
            for it in near
            if it.definition and it.may_guard and not isinstance(it.place.node, FunctionNode)
        }

    def _is_public(self, view: View) -> bool:
        routes = self.engine.fact(Fetches).routes(view)
        return bool(routes) and all(map(self.engine.fact(Guards).is_public, routes))

    def _is_a_user(self, subject: Subject) -> bool:
        if isinstance(subject, Class):
            return self.engine.fact(Models).is_user(subject)
        return isinstance(subject, str) and subject.endswith("get_user_model")

    def _is_alike(self, view: View, fetch: Fetch, other: View, its: Fetch) -> bool:
        """What may not be read may not be changed, but what only its owner changes is often anyone's to read."""
        if fetch.parent:
            return True
        if fetch.is_changed:
            return its.is_changed or its.tie is not None
        return its.is_shown and not its.is_changed and (self.asks_who(view) or not self.asks_who(other))

    def asks_who(self, view: View) -> bool:
        return any(it.kind == "login" or _is_a_right(it) for it in self._guards(view))

    def _guards(self, view: View) -> list[Guard]:
        routes = self.engine.fact(Fetches).routes(view)
        if isinstance(view, Class):
            routes = [it for it in routes if it.parameters] or routes
        return [guard for route in routes for guard in self.engine.fact(Guards).of(route)]

    def _siblings(self, view: View, fetch: Fetch) -> Iterator[tuple[View, Fetch]]:
        """The fetches of the same model in other views, the nearest first."""
        left = _MOST_SIBLINGS
        for other in self._candidates(view, fetch) if fetch.subject else ():
            found = [it for it in self.engine.fact(Fetches).of(other) if self._is_of(it, fetch.subject)]
            yield from ((other, it) for it in found[:1])
            left -= bool(found)
            if not left:
                return

    def _is_of(self, fetch: Fetch, subject: Subject) -> bool:
        if fetch.subject or not fetch.relation or not isinstance(subject, Class):
            return fetch.subject == subject
        ways_back = [it.back for it in self.engine.fact(Models).relations(subject)]
        return fetch.relation in (*ways_back, f"{subject.name.lower()}_set")

    def _candidates(self, view: View, fetch: Fetch) -> Iterator[View]:
        """Views that name the model, or a helper that does."""
        subject = fetch.subject
        name = subject.rpartition(".")[2] if isinstance(subject, str) else subject.name
        homes = [view.module, *self._nearest(view, name), fetch.query.module]
        helpers = [it for home in dict.fromkeys(homes) for it in _mentioning(home, [name]) if isinstance(it, Function)]
        helpers = [it for it in helpers if not it.name.startswith("__") and not self.engine.fact(Fetches).routes(it)]
        words = [name, *dict.fromkeys(it.name for it in helpers)]
        if isinstance(subject, Class):
            words += [
                f"{name.lower()}_set",
                *(it.back for it in self.engine.fact(Models).relations(subject) if it.back),
            ]
        modules = [*homes, *self._nearest(view, *words[1:_MOST_HELPERS])]
        seen: set[View] = {view}
        for module in dict.fromkeys(modules):
            for found in _mentioning(module, words):
                if isinstance(found, Class):
                    # Its handlers may use what it names, as `self.model`.
                    near: list[View] = [found, *(it for it in module.functions if it.owner is found)]
                else:
                    near = [found, found.owner] if found.owner else [found]
                for other in near:
                    if other not in seen:
                        seen.add(other)
                        yield other

    def _nearest(self, view: View, *words: str) -> list[Module]:
        home = view.module.path
        paths = [it for it in (self.project.holders(*words) if words else ()) if self.project.role(it) == "source"]
        paths.sort(key=lambda path: -len(commonpath([path, home])))
        return [module for path in paths[:_MOST_FILES] if (module := self.project.module(path))]


def _is_a_right(guard: Guard) -> bool:
    """An owner check in the body is among the view's ties."""
    return guard.kind == "permission" or (guard.kind == "owner" and guard.level != "body")


def _has_a_like_key(fetch: Fetch, other: Fetch) -> bool:
    """A column that no checked route looks rows up by, such as a link's token, may itself be the proof of access."""
    return "id" in fetch.fields or not fetch.fields.isdisjoint(other.fields)


def _mentioning(module: Module, words: Sequence[str]) -> list[View]:
    """The functions, and the classes outside their methods, in which one of these identifiers stands."""
    found: list[View] = []
    for line in sorted({line for word in words for line in lines_with(module.text, word)}):
        around = (it for it in module.classes if it.node.lineno <= line <= (it.node.end_lineno or 0))
        if definition := module.function_at(line) or next(around, None):
            found.append(definition)
    return list(dict.fromkeys(found))
