"""Values that are given to a name for a credential, in any language or configuration format."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .candidate import Candidate, Kind, occurrences
from .names import KEYWORDS, kind_of, words

_LONGEST_NAME = 80
_REACH = 200
"""How far back the text before a name is read, so that a minified line costs no more than a short one."""

_QUOTED = r"""(?P<prefix>[bBrRuUfF@]{0,2})(?P<quote>\"{3}|'{3}|\\?["'`])(?P<value>(?:\\.|[^\n\\]){1,2000}?)(?P=quote)"""
_BARE = r"""(?P<value>[^\s"'`]{1,2000}+)"""
_IN_STRING = r"""(?P<value>[^\s"'`;&\\]{1,2000}+)"""
_GAP = r"[ \t]{0,60}+"
_BREAK = r"\s{0,120}+"
_NAME_END = rf"""(?:\\?["'`])?\]?{_GAP}"""
_TYPE = rf"(?::{_GAP}[\w.&\[\]|?, ]{{1,50}}?|string){_GAP}"
_ARGUMENT = r"""(?:["'][\w.-]{1,80}["'])"""
_LOOKUP = r"[\w.]{0,40}(?:[eE]nv|get|config|fetch|setting)[\w.]{0,20}"
_ON_THE_WAY = "|".join(
    (
        rf"[\[(]{_BREAK}",
        rf"{_LOOKUP}\({_BREAK}{_ARGUMENT},{_BREAK}(?:default ?= ?)?",
        rf"""[\w.]{{1,80}}(?:[\[(]{_ARGUMENT}[\])])? (?:or|\|\||\?\?|\?:){_BREAK}""",
        rf"(?:[\w.]{{0,20}}(?:SecretStr|SecretBytes|Secret|[Ff]ield|String::from)|\[\]byte)\({_BREAK}(?:default ?= ?)?",
    )
)
_SECTION_AND_OPTION = r"""\.get\w{0,12}\(["'][a-z_.-]{1,40}["'], ?["']"""
_NAME_FIELD = r"""(?:name|key)["']? ?[:=] ?["']?"""
_VALUE_FIELD = rf"""["']?,?{_BREAK}["']?value["']? ?[:=] ?"""
_EXPRESSION = r"""(?x)
    \(?\$?[A-Za-z_]\w{0,40}(?:\.[A-Za-z_]\w{0,40}){1,8}[(\[] | \[[A-Za-z.]{3,60}\]::
  | (?:[a-z_]{3,40}|(?:[A-Za-z][a-z]{2,20}){1,6})(?:\([\w.,$-]{0,80}\)|\[[\w:-]{1,40}\])[;,]?$
"""
_LIST_OF_NAMES = r"(?m)^[ \t]{0,60}\(?(?P<names>[\w.]{1,80}(?:, ?[\w.]{1,80}){1,8})\)? ?:?= ?\(?"
_LISTED_VALUE = r"""(?:[bBrRuU]?(?:"[^"\n]{0,200}"|'[^'\n]{0,200}')|[\w.]{1,80}), ?"""
_FALLBACK = r"""(?:getenv|environ\.get|\benv(?:\.str)?)\(["'][\w.-]{1,80}["'],(?:default=)?["']$"""
_OPERATOR = r"(?:[=!]==?|:=|=>|\?=|[=:])"

# What follows the name, and what must precede it.
_EVERYWHERE = (
    (rf"{_NAME_END}(?:{_TYPE}=|{_OPERATOR}){_BREAK}(?:{_ON_THE_WAY})?{_QUOTED}", ""),
    (
        rf"""["'],{_BREAK}(?:default ?= ?)?{_QUOTED}""",
        rf"""(?:(?:[eE]nv|environ|ENV)[\w.]{{0,12}}|setdefault|define|\.put|Property|config(?:\.get)?)\({_BREAK}["']""",
    ),
    (rf"""["'],[^()]{{0,120}}?default ?= ?{_QUOTED}""", r"""["']--"""),
    (rf"""(?:["'][\])])? (?:or|\|\||\?\?){_BREAK}{_QUOTED}""", r"""(?i:env)[\w.]{0,12}(?:[\[(]["'])?"""),
    (r""":[-=]["']?(?P<value>[^\s}"']{1,200}+)["']?\}""", r"\$\{"),
    (r">(?P<value>[^\s<]{1,2000}+)</", "<"),
    (_VALUE_FIELD + _QUOTED, _NAME_FIELD),
    (rf"[ \t]{{1,60}}{_QUOTED}", r"(?:#define |\bENV |(?:WITH|ENCRYPTED|LOGIN) |(?<![\w-])--)"),
    (rf"\({_QUOTED}\)", r"\.(?=set_?[pP]assword)"),
    (rf"={_IN_STRING}", r"""(?:[;?&"']|--|(?:host|user|dbname|port)=[\w.-]{1,60} )"""),
    (rf" {_IN_STRING}", r"(?<![\w-])--"),
)
_IN_CONFIGURATION = (
    (_VALUE_FIELD + _BARE, _NAME_FIELD),
    (rf":{_GAP}[|>][-+]?{_BREAK}{_BARE}", ""),
    (rf"""["']?{_GAP}(?::=|\?=|[=:]){_GAP}{_BARE}(?={_GAP}(?:[\r\n#;\\"']|&&|\Z))""", ""),
    (rf"={_IN_STRING}", ""),
    (rf"[ \t]{{1,60}}{_BARE}(?={_GAP}(?:[\r\n#]|\Z))", r"(?:\bENV |\bsetenv |\blogin \S{1,60} |(?m:^)(?=[a-z_]*pass))"),
)


def bound_values(text: str, lowered: str, is_code: bool) -> Iterator[Candidate]:
    """In code a value without quotes is an expression, so there it counts only inside a string."""
    forms = _EVERYWHERE if is_code else _EVERYWHERE + _IN_CONFIGURATION
    inside_until = 0
    for start, end in sorted(_names(text, lowered)):
        name = text[start:end]
        kind = kind_of(name)
        ends_a_path = re.fullmatch(r"\w/", text[max(0, start - 2) : start])
        if kind is None or end <= inside_until or ends_a_path or not (match := _binding(text, start, end, forms)):
            continue
        # A connection string or a `${NAME:-default}` has names of its own. Any other value is read only once.
        nests = "quote" in match.groupdict() or re.match(r"\$\{\w{1,80}:[-=][^}]{0,200}\}", match["value"])
        inside_until = 0 if nests else match.end("value")
        is_an_address = name.endswith(".pw") and re.match(r"\d{2,5}(?:/|$)", match["value"])
        if not is_an_address and not _spells(match["value"], name) and not _names_another(match["value"]):
            vague = words(name) in (["pass"], ["pw"], ["pwd"])
            is_limited = vague or (kind is Kind.PASSWORD and _is_a_fallback(text, start, match.start("value")))
            yield Candidate(*match.span("value"), match["value"], kind, f"the value of `{name}`", is_limited)


def _is_a_fallback(text: str, name: int, value: int) -> bool:
    """`os.getenv("DB_PASSWORD", "...")`, which a deployment replaces."""
    before = re.sub(r"\s+", "", text[max(0, name - _REACH) : value])
    return re.search(_FALLBACK, before) is not None


def _binding(text: str, start: int, end: int, forms: tuple[tuple[str, str], ...]) -> re.Match[str] | None:
    # In `user, password = "a", "b"` a value is found by its position.
    line = text.rfind("\n", max(0, start - _REACH), start) + 1
    listed = re.compile(_LIST_OF_NAMES).match(text, line, end + _REACH) if start - line < _REACH else None
    if listed and end <= listed.end("names"):
        position = text.count(",", line, start)
        match = re.compile(rf"(?:{_LISTED_VALUE}){{{position}}}{_QUOTED}").match(text, listed.end())
        return match if match and _is_literal(match) else None
    for after, before in forms:
        match = re.compile(after).match(text, end)
        if (
            match
            and _is_literal(match)
            and not _is_an_expression(match, start)
            and (not before or _follows(before, text, start, end))
        ):
            return match
    return None


def _spells(value: str, name: str) -> bool:
    """Whether the value is only a label for the name, as in `FIELD_NEW_PASSWORD = "newPassword"`."""
    value, name = (re.sub(r"[-_. ]", "", text.lower()) for text in (value, name))
    return name.endswith(value) or (name.endswith("key") and len(value) > 4 and value in name)


def _names_another(value: str) -> bool:
    """Whether the value is itself the name of a credential, as in a list of settings to hide."""
    return re.fullmatch(r"[a-z]{2,20}(?:_[a-z]{2,20}){2,6}_(?:password|token)", value) is not None


def _is_literal(match: re.Match[str]) -> bool:
    groups = match.groupdict()
    if "f" in (groups.get("prefix") or "").lower() and "{" in match["value"]:
        return False
    if re.search(_SECTION_AND_OPTION, match[0]) and re.fullmatch(r"[a-z][a-z0-9_-]*", match["value"]):
        return kind_of(match["value"]) is None  # `config.get("auth", "client_secret")` names it.
    return match["value"][0] not in "\"'"


def _is_an_expression(match: re.Match[str], name_start: int) -> bool:
    """Whether a value without quotes is code, as in a script that a configuration file holds."""
    if "quote" in match.groupdict():
        return False
    sets_a_variable = match.string[name_start - 1 : name_start] == "$" and match[0].startswith((" ", "\t"))
    return sets_a_variable or re.match(_EXPRESSION, match["value"]) is not None


def _follows(before: str, text: str, start: int, end: int) -> bool:
    matches = re.compile(before).finditer(text, max(0, start - _REACH), end)
    return any(match.end() == start for match in matches)


def _names(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    """Each name that holds a keyword. It may have dashes, and in a dotted one only the last parts count."""
    rest = re.compile(rf"[A-Za-z0-9_]{{0,{_LONGEST_NAME}}}+(?=[^\w])")
    head = re.compile(rf"(?:[A-Za-z0-9_]|-(?=[A-Za-z0-9])|\.(?<=^\.)(?=[A-Za-z])){{0,{_LONGEST_NAME}}}")
    seen: set[int] = set()
    for keyword in KEYWORDS:
        for position in occurrences(lowered, keyword):
            match = rest.match(text, position)
            if match and match.end() not in seen:
                seen.add(match.end())
                backwards = head.match(text[max(0, position - _LONGEST_NAME) : position][::-1])
                yield position - (backwards.end() if backwards else 0), match.end()
