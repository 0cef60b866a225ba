"""Evidence that data is harmless, whatever sink it reaches. Each piece makes a hint, and none hides a flow."""

from __future__ import annotations

from review_agent.python.facts.entry_points import EntryPoints
from review_agent.python.facts.models import Models
from review_agent.python.flow import facts
from review_agent.python.flow.origins import ELEMENT, OPAQUE, Field, Source
from review_agent.python.syntax.scope import last_name
from review_agent.rule.taint import Taint

_STORED = frozenset({Source.ROW, Source.FILE, Source.REPLY})
_NO_TEXT = frozenset({"number", "boolean", "time", "uuid"})
_UNSEEN_CALL = "It goes into a call that cannot be followed, and what comes out may be something else."
_LOCAL_PEER = "The socket's address is on this machine."


def is_from_outside(taint: Taint) -> bool:
    """Not settings, and not whatever a call that cannot be followed gives."""
    origin = taint.origin
    return origin.source in _STORED or (
        origin.source is Source.PARAMETER and not (taint.is_own_field and OPAQUE in origin.path)
    )


def doubt_about_remote(taint: Taint) -> str:
    if taint.is_through_unseen_call:
        return _UNSEEN_CALL
    if taint.has(facts.FOR_A_TOOL) and _is_what_a_tool_offers(taint):
        return "Whoever drives a dashboard or a tool is often meant to choose this."
    return _LOCAL_PEER if taint.has(facts.LOCAL_PEER) else ""


def _is_what_a_tool_offers(taint: Taint) -> bool:
    """A box for a folder, an address or a whole query is a feature. Text that breaks out of a command is not."""
    kind = taint.event.operation.kind
    return not (taint.is_spliced if kind in ("sql", "shell", "template") else kind in ("code", "deserialise"))


def doubt_about_unknown(taint: Taint) -> str:
    if taint.has(facts.PRESUMED):
        return "It goes through a check that is out of sight."
    if taint.has(facts.LOCAL_PEER):
        return _LOCAL_PEER
    if taint.is_through_unseen_call and taint.origin.source is Source.PARAMETER:
        return _UNSEEN_CALL
    if taint.is_own_field and len([part for part in taint.origin.path if part != ELEMENT]) > 1:
        return "It belongs to another object that this one keeps, and nothing is seen to put input there."
    return _doubt_from_callers(taint) or _doubt_from_models(taint)


def _doubt_from_callers(taint: Taint) -> str:
    origin, function = taint.origin, taint.origin.place.function
    if origin.source is not Source.PARAMETER or function is None or taint.is_own_field:
        return ""
    default = function.defaults.get(origin.root.label)
    if default and (last_name(default).isupper() or type(getattr(default, "value", None)) in (int, float)):
        return "Its default is a number or one of the program's constants, so callers probably pass the like."
    if taint.run.fact(EntryPoints).has_known_callers(function):
        return f"Every caller of `{function.name}` is in sight, and what each one passes is judged there."
    return ""


def _doubt_from_models(taint: Taint) -> str:
    """For an object whose class is not known, such as `order` in `order.id`."""
    name = taint.origin.key[-1]
    if not isinstance(name, Field):
        return ""
    models = taint.run.fact(Models)
    kinds = {field.kind for model in models.all() if (field := models.field(model, name))}
    return f"No model of the project keeps text in its field `{name}`." if kinds and kinds <= _NO_TEXT else ""
