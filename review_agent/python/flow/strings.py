"""Every way of building a string, and what the text around a value means for its safety."""

from __future__ import annotations

import ast
import re
import string
from collections.abc import Mapping, Sequence

from review_agent.python.flow import facts
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.origins import Hop, Located, Origin, derive, merge
from review_agent.python.flow.values import HOLE, Size, Value, constant, join_all, made_safe

_LONGEST_CONSTANT = 4000
_LONGEST_TEXT = 600
_SQL = re.compile(
    r"[\s(\0]{0,40}(?:select\s(?!(?:the|an|your|which|one of|all of|from) |a (?!from|as |,))"
    r"|insert\s+(?:or \w+ |ignore )?into\b|update\s.{1,200}?\sset\b"
    r"|delete\s+from\b|with\s.{1,80}\sas\s*\("
    r"|(?:create|drop|alter|truncate)\s+(?:or replace |unique |temp\w* |materialized |virtual )?"
    r"(?:table|index|view|database|schema|user|role|trigger|function|sequence|extension)\b"
    r"|(?:replace|merge)\s+into\b|attach\s+database\b|vacuum\s+into\b|"
    r"show\s+(?:create\s+(?:table|view|database)|(?:full\s+)?(?:columns|tables|index)\s+from|grants\s+for)\b|"
    r"explain\s+(?:analyze\s+)?select\s|(?-i:(?:MATCH|MERGE) ?\()|"
    r"(?-i:(?:SAVEPOINT|RELEASE|ROLLBACK|PRAGMA|GRANT|REVOKE|CALL|SHOW|COPY|TRUNCATE|USE|DESCRIBE)\s))",
    re.IGNORECASE | re.DOTALL,
)
_FIXED_HOST = re.compile(r"(?:[a-z\0][\w+.\0-]{0,20}://[^/?#]+|\0[^/?#:]{0,40})[/?#]", re.IGNORECASE)
_LOCAL_PATH = re.compile(r"/[^/\\\0]|[\w.-]+/|[^?#]*[?#]")
_PERCENT_FIELD = re.compile(r"%(?:\((\w+)\))?[-+ #0]*+[\d*]*(?:\.[\d*]+)?([a-zA-Z%])")
_BEFORE_A_VALUE = re.compile(
    r"""(?:[=<>]|\b(?:like|limit|offset|between)|\b(?:in|values) ?\([^()]{0,40}) ?["%]{0,40}$""", re.IGNORECASE
)
_BEFORE_A_TABLE = re.compile(r"""\b(?:from|join|into|update|table|exists) [\w\0."`\[]{0,40}$""", re.IGNORECASE)
_TAKES_NO_BINDS = re.compile(r"(?i)\s*(?:create|alter|drop|pragma|truncate|explain|describe|show|set|grant|copy)\b")
_CLOSED_QUOTES = re.compile(r"""\\.|'[^']{0,600}'|"(?:[^"\\]|\\.){0,600}["]""")
_OFF_SITE = frozenset({"url", "redirect"})


def looks_like_sql(text: str) -> bool:
    return len(text) > 6 and _SQL.match(text) is not None


def concatenate(frame: Frame, parts: Sequence[Value], node: Located, type_: str = "str") -> Value:
    if all(part.is_constant for part in parts):
        whole = "".join(map(_text_of, parts))
        if len(whole) <= _LONGEST_CONSTANT:
            folded = constant(whole if type_ == "str" else whole.encode("latin-1", "replace"))
            return folded.with_origins(merge(*(part.origins for part in parts)))
    has_literal = any(part.text.strip(HOLE) for part in parts)
    hop = Hop(frame.place(node), "it is built into a string")
    text = ""
    origins: list[Origin] = []
    for part in parts:
        found = part.all_origins()
        learnt = _facts_after(text) if found else facts.NONE
        for origin in found:
            if origin.is_data:
                origin = origin.knowing(learnt)
                if facts.SHELL_QUOTED in origin.facts and _is_in_quotes(text):
                    origin = origin._replace(facts=origin.facts - {"shell", facts.SHELL_QUOTED})
                if has_literal and origin.built is None:
                    origin = origin._replace(built=hop.place).via(hop)
            origins.append(origin)
        text += _text_of(part)
    return Value(merge(origins), type_, text=text[:_LONGEST_TEXT])


def _is_in_quotes(command: str) -> bool:
    """Quotes inside quotes protect nothing: `'{}'` makes `''a;id''` of `'a;id'`. A `$(` starts afresh."""
    bare = _CLOSED_QUOTES.sub("", command.rpartition("$(")[2].rpartition("\n")[2])
    return "'" in bare or '"' in bare


def _text_of(part: Value) -> str:
    if part.is_constant and not isinstance(part.constant, str | bytes):
        return str(part.constant)
    return part.text if part.is_constant else part.text or HOLE


def _facts_after(prefix: str) -> facts.Facts:
    if not prefix:
        return facts.NONE
    learnt = {facts.PREFIXED}
    # In `f"{base}/{path}"` it is `base` that chooses the host.
    if _FIXED_HOST.match(prefix) or (prefix.lstrip("/").startswith(HOLE) and not prefix.endswith(("//", ".", "@"))):
        learnt |= _OFF_SITE
    elif prefix == "/":
        learnt |= {facts.ROOTED, "url"}
    elif "://" not in prefix and _LOCAL_PATH.match(prefix):
        learnt |= _OFF_SITE
    if prefix.count("'") % 2:
        learnt |= {facts.QUOTED, facts.OPERAND}
    elif _BEFORE_A_VALUE.search(prefix[-40:]):
        learnt.add(facts.OPERAND)
    if facts.QUOTED not in learnt and (_BEFORE_A_TABLE.search(prefix[-50:]) or _TAKES_NO_BINDS.match(prefix)):
        learnt.add(facts.UNBINDABLE)
    return frozenset(learnt)


def percent_format(frame: Frame, template: Value, operand: Value, node: Located) -> Value:
    positional = list(operand.items.values()) if operand.type == "tuple" and operand.items else []
    fallback = Value(operand.all_origins()) if operand.type in ("tuple", "dict") else operand
    parts, end = [], 0
    for match in _PERCENT_FIELD.finditer(template.text):
        parts.append(_literal(template.text[end : match.start()]))
        end = match.end()
        if match[2] == "%":
            parts.append(constant("%"))
            continue
        value = (operand.items or {}).get(match[1]) if match[1] else positional.pop(0) if positional else None
        value = value or fallback
        parts.append(value if match[2] in "srab" or value.is_constant else made_safe(value, facts.VALIDATED))
    parts += [_literal(template.text[end:])] + ([] if end else [fallback])
    return _with_template(concatenate(frame, parts, node, template.name or "str"), template)


def brace_format(
    frame: Frame,
    template: Value,
    arguments: Sequence[Value],
    keywords: Mapping[str, Value],
    rest: Value,
    node: ast.expr,
) -> Value:
    """`rest` stands for any argument that is not known by its position or keyword."""
    try:
        fields = list(string.Formatter().parse(template.text))
    except ValueError:
        fields = []
    if not any(field is not None for _, field, _, _ in fields) and not template.is_constant:
        return concatenate(frame, [template, *arguments, *keywords.values(), rest], node)
    parts, following = [], 0
    for literal, field, specification, _ in fields:
        parts.append(_literal(literal))
        if field is None:
            continue
        name, *path = re.split(r"[.\[]", field.replace("]", ""))
        if not name:
            name, following = str(following), following + 1
        is_position = name.isdecimal() and len(name) < 4 and int(name) < len(arguments)
        value = arguments[int(name)] if is_position else keywords.get(name, rest)
        for key in path:
            items = value.items or {}
            found = items.get(key) or items.get(f".{key}") or items.get(int(key) if key.isdecimal() else key)
            value = found or join_all([Value(derive(value.origins, key)), *filter(None, [value.element])])
        parts.append(formatted(value, specification or ""))
    return _with_template(concatenate(frame, parts, node), template)


def formatted(value: Value, specification: str) -> Value:
    if not specification:
        return value
    return made_safe(value, facts.VALIDATED) if specification[-1] in "dfxXeEgobn%" else Value(value.all_origins())


def _literal(text: str) -> Value:
    return Value(type="str", text=text) if HOLE in text else constant(text)


def _with_template(result: Value, template: Value) -> Value:
    if template.is_constant:
        return result
    return Value(merge(template.origins, result.origins), result.type, text=result.text)


def joined(frame: Frame, separator: Value, parts: Value, element: Value, node: ast.expr) -> Value:
    type_ = "bytes" if separator.type == "bytes" else "str"
    if parts.size == Size.EXACT and parts.items and parts.type != "dict":
        return concatenate(
            frame, [piece for item in parts.items.values() for piece in (separator, item)][1:], node, type_
        )
    known = [item for item in (parts.items or {}).values() if parts.type != "dict"]
    return concatenate(frame, [*known[:1], Value(element.all_origins(), text=element.text), separator], node, type_)
