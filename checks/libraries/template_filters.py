"""The filters and tags that Django and Jinja bring. One name means much the same in both."""

from __future__ import annotations

from dataclasses import replace

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Frame,
    Library,
    Modelled,
    Size,
    Value,
    cut_to,
    derive,
    element_of,
    facts,
    join_all,
    knowing,
    origins_of,
    percent_format,
    sequence,
    special_call,
)

from .rows import HANDFUL

_ESCAPED = facts.safe_for("html")
_SHOWN = frozenset({facts.MARKED_SAFE})


def _text(frame: Frame, call: Call) -> Value:
    """A row is printed by its `__str__`."""
    text = special_call(frame, call.node, "__str__", call.first) or call.first
    return NOTHING if isinstance(text.type, Modelled) else Value(text.itself().all_origins(), "str", text=text.text)


def _safe(frame: Frame, call: Call) -> Value:
    text = _text(frame, call)
    return text.with_origins(knowing(text.origins, _SHOWN))


def _escaped_unless_safe(frame: Frame, call: Call) -> Value:
    origins = _text(frame, call).origins
    return Value(tuple(it if facts.MARKED_SAFE in it.facts else it.knowing(_ESCAPED) for it in origins), "str")


def _harmless(frame: Frame, call: Call) -> Value:
    return Value(derive(call.origins(), "#", facts.HARMLESS))


def _length(frame: Frame, call: Call) -> Value:
    if isinstance(rows := call.first.type, Modelled):
        rows.used(frame, call.first, "len", call.node.args[0] if call.node.args else call.node)
    return _harmless(frame, call)._replace(type="number")


def _one(frame: Frame, call: Call) -> Value:
    if isinstance(rows := call.first.type, Modelled):
        return rows.used(frame, call.first, "subscript", call.node) or NOTHING
    return element_of(frame, call.first, call.node)


def _slice(frame: Frame, call: Call) -> Value:
    start, _, end = (call.argument(1) or NOTHING).text.rpartition(":")
    length = int(end) if end.isdecimal() and len(end) < 9 and not start.startswith("-") else None
    size = cut_to(call.first.size, length, HANDFUL) if length else min(call.first.size, Size.CAPPED)
    return call.first._replace(size=max(size, Size.FEW), constant=NOTHING.constant)


def _in_groups(frame: Frame, call: Call) -> Value:
    return Value(type="list", element=call.first)


def _joined(frame: Frame, call: Call) -> Value:
    return _text(frame, replace(call, arguments=[element_of(frame, call.first, call.node)]))


def _added(frame: Frame, call: Call) -> Value:
    first, second = call.first, call.argument(1) or NOTHING
    later = knowing(second.all_origins(), frozenset({facts.PREFIXED}))
    return first._replace(constant=NOTHING.constant, text="", origins=(*first.origins, *later))


def _formatted(frame: Frame, call: Call) -> Value:
    operand = Value(type="dict", items=dict(call.keywords.items())) if call.keywords else None
    return percent_format(frame, call.first, operand or sequence("tuple", call.arguments[1:]), call.node)


def _string_format(frame: Frame, call: Call) -> Value:
    return _text(frame, call) if (call.argument(1) or NOTHING).text[-1:] in ("s", "r") else _harmless(frame, call)


def _either(frame: Frame, call: Call) -> Value:
    return join_all(call.arguments[:2] if call.method != "firstof" else call.arguments)


def _replaced(frame: Frame, call: Call) -> Value:
    """Taking out quotes or brackets is someone's own escaping, which is not judged."""
    is_escaping = any(sign in (call.argument(1) or NOTHING).text for sign in "'\"<")
    origins = origins_of([call.first, *call.arguments[2:]])
    return Value(knowing(origins, frozenset({facts.PRESUMED, facts.INDIRECT})) if is_escaping else origins, "str")


def _filters(names: str) -> str:
    return " ".join(f"template.filter.{name}" for name in names.split())


TEMPLATE_FILTERS = Library(
    modules="",
    sanitisers={
        _filters("force_escape forceescape striptags json_script xmlattr"): "html",
        _filters("escapejs tojson"): "html code",
        _filters("urlencode slugify"): "all",
    },
    calls={
        _filters("safe safeseq"): _safe,
        _filters("escape e escapeseq linebreaks linebreaksbr urlize urlizetrunc linenumbers"): _escaped_unless_safe,
        _filters("""lower upper title capfirst capitalize trim string center ljust rjust indent wordwrap truncate
            truncatechars truncatewords truncatechars_html truncatewords_html iriencode pprint"""): _text,
        _filters("""date time timesince timeuntil naturaltime naturalday int float abs round sum floatformat intcomma
            intword ordinal filesizeformat pluralize yesno wordcount divisibleby length_is get_digit"""): _harmless,
        "template.tag.{url,url_for,static,now,widthratio,querystring,csrf_token,range,regroup}": _harmless,
        _filters("length count"): _length,
        _filters("first last random"): _one,
        _filters("list sort reverse unique dictsort dictsortreversed select reject selectattr rejectattr"): (
            lambda frame, call: call.first
        ),
        _filters("default d default_if_none") + " template.tag.firstof": _either,
        _filters("slice"): _slice,
        _filters("batch"): _in_groups,
        _filters("join"): _joined,
        _filters("add"): _added,
        _filters("format"): _formatted,
        "template.tag.{_,gettext,trans,translate}": _formatted,
        _filters("stringformat"): _string_format,
        _filters("replace cut addslashes"): _replaced,
    },
)
