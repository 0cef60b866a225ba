"""Text that is read from a model's column keeps a note of that column, and a numeric key holds no text."""

from __future__ import annotations

import ast

from review_agent.rule.tables import Column, Frame, Instance, Library, Models, TextColumns, Value, derive, facts


def _column(frame: Frame, row: Value, name: str, node: ast.expr) -> Value | None:
    if not isinstance(row.type, Instance):
        return None
    field = frame.engine.fact(Models).field(row.type.class_, name)
    if field and field.kind == "number" and field.is_unique and row.origins and row.type.state is None:
        # The database gives or checks a key, whatever the row was made from.
        return Value(derive(row.origins, name, facts.HARMLESS), "number")
    if field is None or field.kind != "text":
        return None
    origins = row.origins or frame.unknown(node, "object").origins
    return Value(derive(origins, name, frozenset({Column(row.type.class_, field)})), "str")


STORED_TEXT = Library(
    modules="",
    attribute=_column,
    providers=(
        TextColumns(
            restricted="""{Slug,Email,GenericIPAddress,IPAddress,FilePath}Field EmailStr validators editable
                uuid4 token_hex token_urlsafe get_random_string""",
            addresses="URLField URLType URLValidator HttpUrl",
            long="TextField Text UnicodeText",
            editors="Form Serializer Schema CreateView UpdateView Resource",
            administration="admin.register admin.site.register ModelAdmin TabularInline StackedInline ModelView",
        ),
    ),
)
