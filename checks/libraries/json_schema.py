"""What JSON Schema assures of the fields of remote input that it accepts."""

from __future__ import annotations

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Frame,
    Library,
    Value,
    about,
    derive,
    facts,
    facts_of_match,
    read_pattern,
)

_NO_TEXT = frozenset({"integer", "number", "boolean", "null"})
_OUT_OF_SIGHT = frozenset({"$ref", "allOf", "anyOf", "oneOf", "not", "items", "properties", "pattern"})


def _assured(schema: Value) -> facts.Facts:
    keywords = schema.items or {}
    kind = keywords.get("type", NOTHING)
    if "enum" in keywords or "const" in keywords or all(it.text in _NO_TEXT for it in kind.contents() or [kind]):
        return facts.VALIDATED
    text = keywords.get("pattern", NOTHING).string
    if pattern := read_pattern(text, 0) if text else None:
        return facts_of_match(pattern, "search") | {"nosql"}
    if not keywords or not _OUT_OF_SIGHT.isdisjoint(keywords):
        return frozenset({facts.PRESUMED})
    return facts.safe_for("nosql") if kind.text == "string" else facts.NONE


def _validate(frame: Frame, call: Call) -> Value | None:
    """A schema that cannot be read is left to count as a check that is out of sight."""
    instance, schema = call.argument(0, "instance") or NOTHING, call.argument(1, "schema") or NOTHING
    properties = (schema.items or {}).get("properties", NOTHING).items
    if not properties:
        return None
    for name, declared in properties.items():
        frame.learn(about(derive(instance.origins, str(name)), _assured(declared)))
    return NOTHING


JSON_SCHEMA = Library(modules="jsonschema", calls={"jsonschema.{validate,validators.validate}": _validate})
