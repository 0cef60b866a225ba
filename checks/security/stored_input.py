"""Judge text that a model's column holds, on its way into a page."""

from __future__ import annotations

from typing import NamedTuple

from review_agent.rule import HOLE, Column, Field, Source, StoredText, Taint, facts

_ROWS = (Source.ROW, Source.PARAMETER, Source.UNKNOWN)


class Stored(NamedTuple):
    column: Column
    assumption: str
    doubt: str


def stored_input(taint: Taint) -> Stored | None:
    """None unless the data is free text from a column."""
    if taint.has(facts.INDIRECT):
        return None
    texts = taint.run.fact(StoredText)
    known = texts.column_of(taint.origin)
    columns = [known] if known else _by_its_name(taint)
    if not columns or (taint.detail == "address" and all(texts.is_declared(it, "addresses") for it in columns)):
        return None
    doubts = {column: _doubt(taint, column) for column in columns[:4]}
    column = min(doubts, key=lambda it: bool(doubts[it]))
    if known:
        return Stored(column, "", doubts[column])
    assumption = f"`{column.field.name}` is assumed to be read from a row of `{column.model.name}`."
    return Stored(column, assumption, doubts[column] or _doubt_about_the_row(taint, column))


def _by_its_name(taint: Taint) -> list[Column]:
    """An attribute of an object whose class is not known, as in an admin's column or a filter."""
    origin, name = taint.origin, taint.origin.key[-1]
    if not isinstance(name, Field) or origin.source not in _ROWS or (taint.is_own_field and len(origin.path) < 2):
        return []
    is_in_markup = taint.event.place.module.is_template or (taint.is_spliced and "<" in taint.text)
    columns = taint.run.fact(StoredText).columns_named(name) if is_in_markup else []
    return [it for it in columns if _is_named_for(taint, it)] or columns


def _is_named_for(taint: Taint, column: Column) -> bool:
    """`team.name` and `teams[0].name`, for the model `Team` or `Teams`."""
    spelt = (taint.origin.root.label, *taint.origin.path[:-1])
    holder = next((it for it in reversed(spelt) if it.isidentifier() and it != "all"), "")
    return holder.replace("_", "").lower().removesuffix("s") == column.model.name.lower().removesuffix("s")


def _doubt_about_the_row(taint: Taint, column: Column) -> str:
    is_a_row = taint.origin.source is Source.ROW or _is_named_for(taint, column)
    is_given = taint.origin.source is Source.PARAMETER and not taint.event.place.module.is_template
    return (
        "" if is_a_row or is_given else f"Nothing but the name `{column.field.name}` says that it is read from a row."
    )


def _doubt(taint: Taint, column: Column) -> str:
    if taint.event.operation.doubt:
        return taint.event.operation.doubt
    texts = taint.run.fact(StoredText)
    is_whole = taint.detail in ("raw", "") and not taint.is_spliced and not taint.text.strip(HOLE)
    if texts.is_rich(column) or (is_whole and texts.is_declared(column, "long")):
        return f"`{column}` seems meant to hold markup, which may be cleaned when it is saved."
    if texts.is_declared(column, "restricted"):
        return f"The declaration of `{column}` restricts what it may hold."
    if taint.origin.source is Source.PRINCIPAL:
        return "It is shown to the same user who wrote it."
    if taint.has(facts.PRESUMED):
        return "It goes through a check that is out of sight."
    return texts.doubt_from_writers(column)
