"""LDAP and MongoDB."""

from __future__ import annotations

from review_agent.rule.tables import NOTHING, Call, Library, Sink, Value, merge

_CODE_OPERATORS = ("$where", "$function", "$accumulator")


def _is_filter(call: Call) -> bool:
    text = (call.argument(1, "search_filter") or NOTHING).text
    return text.startswith("(") and "=" in text


def _mongo_filter(call: Call) -> Value | None:
    """What can carry an operator: script text, which counts as built, and values that may be objects."""
    query = call.argument(0, "filter") or NOTHING
    if query.type != "dict" and not (call.method.endswith(("_one", "_many")) or call.name.startswith("pymongo")):
        return None
    script = [origin for key in _CODE_OPERATORS for origin in (query.items or {}).get(key, NOTHING).origins]
    exposed = [it._replace(facts=it.facts - {"nosql"}) if it.built else it._replace(built=it.place) for it in script]
    structured = [
        origin for part in (query, *query.contents()) if part.type in (None, "dict") for origin in part.origins
    ]
    return Value(merge(exposed, structured))


LDAP = Library(
    modules="ldap ldap3",
    sanitisers={"ldap.filter.{escape_filter_chars,filter_format} ldap3.utils.conv.escape_filter_chars": "ldap"},
    sinks=(
        Sink(
            "ldap",
            "*.{search_s,search_st,search_ext_s}",
            "2 filterstr",
            advice="Put it through `ldap.filter.escape_filter_chars`.",
        ),
        Sink(
            "ldap",
            "ldap3.Connection.search",
            "1 search_filter",
            advice="Put it through `ldap3.utils.conv.escape_filter_chars`.",
        ),
        Sink("ldap", "*.search", "1 search_filter", _is_filter),
    ),
)

MONGO = Library(
    modules="pymongo motor bson",
    converters={"bson.ObjectId bson.objectid.ObjectId": "all"},
    sinks=(
        Sink(
            "nosql",
            "*.{find,find_one,find_one_and_update,find_one_and_delete,update_one,update_many,delete_one,delete_many,count_documents}",
            _mongo_filter,
        ),
    ),
)
