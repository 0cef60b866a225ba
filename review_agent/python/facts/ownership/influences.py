"""What an expression in a route depends on, and which of those dependencies amount to a tie."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field
from enum import Enum
from typing import NamedTuple

from review_agent.core.records import mutable, record
from review_agent.python.facts.ownership.fetch import Subject, Tie
from review_agent.python.flow.origins import Key, Place, is_within


class Asker(Enum):
    PRINCIPAL = "whoever is signed in"
    REQUEST = "the request as a whole, from which a callee can read the principal"
    CONTEXT = "what the server has worked out beforehand, such as `g.project` or a dependency's result"


@record
class Given:
    """A part of the request."""

    key: Key

    def overlaps(self, other: Given) -> bool:
        return is_within(self.key, other.key) or is_within(other.key, self.key)


@mutable
class Row:
    """As an influence: anything that is worked out from the row."""

    subject: Subject
    place: Place
    query: Place
    keys: frozenset[Given]
    fields: frozenset[str]
    relation: str = ""
    is_changed: bool = False
    is_assigned_to: bool = False
    is_loaded: bool = True
    is_shown: bool = True


@record
class Itself:
    """The row, or the query for it, and not something made from it."""

    row: Row


@record
class Meeting:
    """A comparison, a query or a call that sets rows or keys against something else."""

    subjects: frozenset[Row | Given]
    others: frozenset[Asker | Row | Given]
    place: Place
    passes_if: bool | None = True
    """The truth of the expression when the two belong together. None if that is not known."""
    is_by_relation: bool = False
    """Whether it is a foreign key of the subject that is compared."""
    is_a_lookup: bool = False
    """Whether it only seeks a third row, such as the user's own rating of a book, which may rightly be missing."""


Influence = Asker | Given | Row | Itself | Meeting
Influences = frozenset[Influence]
NO_INFLUENCE: Influences = frozenset()


def united(groups: Iterable[Influences]) -> Influences:
    return NO_INFLUENCE.union(*groups)


def derived(influences: Influences) -> Influences:
    """Those that still hold of something made from the value."""
    return frozenset(it for it in influences if not isinstance(it, Itself | Meeting))


def rows_in(influences: Influences) -> frozenset[Row]:
    return frozenset(it for it in influences if isinstance(it, Row))


def keys_in(influences: Influences) -> frozenset[Given]:
    return frozenset(it for it in influences if isinstance(it, Given))


def meetings_in(influences: Influences) -> list[Meeting]:
    return sorted((it for it in influences if isinstance(it, Meeting)), key=lambda it: it.place.node.lineno)


def meetings_of(parts: Sequence[Influences], place: Place, by_relation: Sequence[bool] = ()) -> Iterator[Meeting]:
    """Each operand or argument against the rest."""
    for part, is_by_relation in zip(parts, by_relation or [False] * len(parts), strict=True):
        subjects: frozenset[Row | Given] = rows_in(part) or keys_in(part)
        # A row that one branch fetched by the principal may still be held to the principal.
        rest = (other - (part - {Asker.PRINCIPAL}) for other in parts if other is not part)
        others = frozenset(it for other in rest for it in other if isinstance(it, Asker | Row | Given))
        if subjects and others:
            yield Meeting(subjects, others, place, True, is_by_relation)


class Link(NamedTuple):
    """A meeting that the route acts on."""

    meeting: Meeting
    refuses: bool
    """Whether the request goes no further when the two do not belong together."""


@mutable
class Evidence:
    """All that was seen in one route."""

    rows: list[Row] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    deletions: list[Place] = field(default_factory=list)
    """Of something that the request picks, or of whoever is signed in."""
    saves: bool = False
    statements: int = 0
    """Of the helpers that have been followed."""

    def ties(self) -> dict[Row, Tie]:
        """A row is tied by a link to the asker, or to a row or key that is tied in turn."""
        tied: dict[Row | Given, Tie] = {}
        while True:
            before = dict(tied)
            for link in self.links:
                if tie := self._tie_by(link, tied):
                    for subject in self._subjects(link, tie):
                        for each in (subject, *(subject.keys if isinstance(subject, Row) else ())):
                            if each not in tied or tie.is_sure > tied[each].is_sure:
                                tied[each] = tie
            if tied == before:
                break
        tested = {it for link in self.links for it in link.meeting.subjects if isinstance(it, Given)}
        found = {row: tied[row] for row in self.rows if row in tied}
        for row in self.rows:
            if row not in found and (tie := _tie_of_keys(row.keys, tied)):
                # That another model's row is checked under the same key says nothing about this model.
                found[row] = tie._replace(is_sure=tie.is_sure and not tested.isdisjoint(row.keys))
        return found

    def _subjects(self, link: Link, tie: Tie) -> Iterator[Row | Given]:
        """Of two rows that are only held to each other, the first is still anyone's."""
        parents = [self.rows.index(it) for it in link.meeting.others if isinstance(it, Row)]
        is_among_rows = tie.to == "parent" and not tie.is_sure and parents
        for subject in link.meeting.subjects:
            if not is_among_rows or (isinstance(subject, Row) and self.rows.index(subject) > min(parents)):
                yield subject

    def _tie_by(self, link: Link, tied: dict[Row | Given, Tie]) -> Tie | None:
        meeting, others = link.meeting, link.meeting.others
        if len(meeting.subjects) > 1 and all(isinstance(it, Row) for it in meeting.subjects):
            link = link._replace(refuses=False)  # Which of the rows it is about is not known.
        if Asker.PRINCIPAL in others:
            return Tie(meeting.place, "user", link.refuses)
        above = [*(tied.get(it) for it in others if isinstance(it, Row)), _tie_of_keys(keys_in(others), tied)]
        if link.refuses and meeting.is_by_relation and any(it and it.is_sure for it in above):
            return Tie(meeting.place, "parent", True)
        if Asker.CONTEXT in others or Asker.REQUEST in others:
            return Tie(meeting.place, "tenant", link.refuses and meeting.is_by_relation and Asker.CONTEXT in others)
        is_of_a_row = any(isinstance(it, Row) for it in meeting.subjects)
        return Tie(meeting.place, "parent", False) if link.refuses and is_of_a_row else None


def _tie_of_keys(keys: frozenset[Given], tied: dict[Row | Given, Tie]) -> Tie | None:
    ties = [tie for it, tie in tied.items() if isinstance(it, Given) and any(map(it.overlaps, keys))]
    exact = [tied[it] for it in sorted(keys, key=repr) if it in tied and tied[it].is_sure]
    return exact[0] if exact else next((tie._replace(is_sure=False) for tie in ties), None)
