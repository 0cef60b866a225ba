"""What a test shows about the data that it looks at."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from functools import reduce

from review_agent.python.flow import facts
from review_agent.python.flow.alphabets import facts_without
from review_agent.python.flow.containers import element_of
from review_agent.python.flow.events import Call
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.origins import (
    ELEMENT,
    OPAQUE,
    Key,
    Known,
    Origins,
    Source,
    about,
    both,
    derive,
    up_to,
    whole_of,
)
from review_agent.python.flow.values import HOLE, NO_CONSTANT, Modelled, Size, Value, refined

OFF_SITE = facts.safe_for("url redirect")
_ON_SITE = facts.safe_for("redirect")
_JUDGED = frozenset({facts.JUDGED})
CONFINED = facts.safe_for("path")
_NOT_DOTS = frozenset({facts.NOT_DOTS})
_BOUNDED = frozenset({facts.BOUNDED})
_HOST_PARTS = ("netloc", "hostname", "host")
_FIXED_HOST = re.compile(r"[a-z][\w+.-]{0,20}://[^/]+/|/\w", re.IGNORECASE)
_CHARACTER_TESTS = frozenset({"isalnum", "isalpha", "isdigit", "isdecimal", "isnumeric", "isidentifier"})
_DENIED_CHARACTERS = facts.safe_for("shell sql html path ldap xpath code template")


def tested(frame: Frame, node: ast.expr) -> Value:
    """Evaluate an expression for its truth."""
    frame.tested = node
    value = frame.eval(node)
    for model in frame.knowledge.test_models:
        model(frame, value)
    if isinstance(value.type, Modelled) and not isinstance(node, ast.BoolOp):
        value.type.used(frame, value, "truth", node)
    elif value.outcomes is None and (local := about_hosts(value.origins, _ON_SITE)):
        # Code that asks whether a target names a host goes on to judge that host, in ways too many to follow.
        whole: Known = {(key[0],): _ON_SITE for key in local if key[0].source is Source.SLOT}
        frame.vetted = both(frame.vetted, both(local, whole))
    judged = (up_to(origin.key, OPAQUE) for origin in value.origins if facts.INDIRECT in origin.facts)
    frame.learn({key: _JUDGED for key in judged if key})
    return value


def verdict(origins: Origins, if_true: Known | None = None, if_false: Known | None = None) -> Value:
    """The boolean result of a test on data with these origins."""
    origins = tuple([origin for origin in origins if origin.source is not Source.MARK])
    return Value(derive(origins, "?", facts.HARMLESS), "number", outcomes=(if_true or {}, if_false or {}))


def negated(value: Value) -> Value:
    truth = value.truth()
    result = verdict(value.origins, value.when(False), value.when(True))
    return result._replace(constant=NO_CONSTANT if truth is None else not truth)


def about_hosts(origins: Origins, learnt: facts.Facts = OFF_SITE) -> Known:
    """A test of a URL's host is a test of the URL."""
    return {url: learnt for origin in origins if (url := up_to(origin.key, *_HOST_PARTS))}


def about_resolved(origins: Origins) -> Known:
    """A path's prefix shows where it lies only after `..` has been worked out."""
    return about([origin for origin in origins if facts.RESOLVED in origin.facts], CONFINED)


def _about_children(folders: Iterable[Key]) -> Known:
    """A path whose `parent` is a known folder lies in that folder."""
    return {whole_of(key, "parent"): CONFINED for key in folders if key[-1] == "parent"}


def if_equal(left: Value, right: Value) -> Known:
    if prefixes := [value for value in (left, right) if value.name == "path-prefix"]:
        return about_resolved(prefixes[0].origins)
    known: Known = {}
    if left.type == "tuple" == right.type:
        for pair in zip(left.contents(), right.contents(), strict=False):
            known = both(known, if_equal(*pair))
    for subject, other in ((left, right), (right, left)):
        if not subject.origins:
            continue
        theirs = {origin.key: origin.facts for origin in other.origins if origin.is_data}
        # `name == secure_filename(name)`: the value has whatever safety its twin has.
        known = both(known, {origin.key: theirs[origin.key] for origin in subject.origins if theirs.get(origin.key)})
        known = both(known, about_hosts(subject.origins))
        folders = about_resolved(subject.origins) if not other.is_remote else {}
        known = both(known, _about_children(folders))
        if other.is_constant and not other.constant:
            known = both(known, about(subject.origins, facts.ABSENT))
        elif not theirs or (subject.is_remote and not other.is_remote):
            known = both(known, about([it for it in subject.origins if it.key not in theirs], facts.VALIDATED))
    return known


def if_shorter(length: Value, limit: Value) -> Known:
    """A length that is below a limit of the program's own bounds what was measured."""
    is_generous = isinstance(limit.constant, int | float) and limit.constant > facts.LONGEST_BOUNDED
    measured = [whole_of(origin.key, "len") for origin in length.origins if origin.key[-1] == "len"]
    return dict.fromkeys(measured, _BOUNDED) if measured and not is_generous and not limit.is_remote else {}


def membership(needle: Value, haystack: Value) -> tuple[Known, Known]:
    """What `needle in haystack` shows when true, and when false."""
    if any(origin.key[-1] == "parents" for origin in haystack.origins):
        return {whole_of(key, "parents"): learnt for key, learnt in about_resolved(haystack.origins).items()}, {}
    if not any(origin.is_data for origin in needle.origins):
        return {}, _wholes(about(haystack.all_origins(), _lacking(needle)))
    if haystack.is_remote and not any(origin.key[-1] == "host" for origin in haystack.origins):
        return about(needle.origins, _safety_of_members(haystack)), {}
    is_listed = haystack.size <= Size.FEW or not haystack.all_origins() or needle.is_remote
    learnt = facts.VALIDATED if is_listed else facts.HARMLESS
    characters = [origin for origin in needle.origins if origin.key[-1] == ELEMENT] if haystack.string else []
    if_absent = about(characters, facts_without(haystack.text)) if characters else {}
    if_absent = both(if_absent, if_none_of(needle, haystack.contents()))
    return both(about(needle.origins, learnt), about_hosts(needle.origins)), if_absent


def _safety_of_members(collection: Value) -> facts.Facts:
    """A name that is found in `{basename(it): it for it in given}` is a base name too."""
    is_a_list = collection.type in ("list", "set")
    if not collection.element or not (is_a_list or collection.type == "dict") or collection.items:
        return facts.NONE
    members = collection.all_origins() if is_a_list else collection.origins
    known = [it.facts for it in members if it.is_data and "#" not in it.path]
    return reduce(facts.common, known) & facts.VALIDATED if known else facts.NONE


def if_none_of(subject: Value, others: Iterable[Value]) -> Known:
    return about(subject.origins, _NOT_DOTS) if any(other.string == ".." for other in others) else {}


def if_all_listed(frame: Frame, part: Value, whole: Value, node: ast.expr) -> Known:
    """What it shows that one collection holds nothing but members of another."""
    return {} if isinstance(part.type, Modelled) else membership(element_of(frame, part, node), whole)[0]


def intersection(frame: Frame, left: Value, right: Value, node: ast.expr) -> Value:
    """What is left of input after `given & ALLOWED` is on the list."""
    part, whole = (right, left) if right.is_remote else (left, right)
    element = refined(element_of(frame, part, node), if_all_listed(frame, part, whole, node))
    return Value(type="set", element=element, size=max(min(left.size, right.size), Size.FEW))


def _wholes(known: Known) -> Known:
    """A test of a path's parts is a test of the path."""
    return {whole_of(key, "parts", "split"): learnt for key, learnt in known.items()}


def _lacking(needle: Value) -> facts.Facts:
    if not needle.is_constant:
        return CONFINED if needle.name.startswith("os.") else _DENIED_CHARACTERS if needle.text else facts.NONE
    if needle.text in ("..", "../"):
        return frozenset({facts.NO_PARENT, facts.CHECKED})
    return facts_without(needle.text) if len(needle.text) == 1 else facts.NONE


def string_test(call: Call, subject: Value) -> Value | None:
    """The result of a method such as `startswith` or `isdigit`, if this is one."""
    origins = subject.origins
    if call.method in _CHARACTER_TESTS:
        return verdict(origins, about(origins, facts.VALIDATED))
    if call.method == "is_relative_to":
        return verdict(origins, about_resolved(origins))
    if call.method == "samefile":
        return verdict(origins, _about_children(origin.key for origin in origins))
    if call.method == "is_absolute":
        return verdict(origins, None, about(origins, frozenset({facts.UNROOTED})))
    if call.method not in ("startswith", "endswith"):
        return None
    choices = [part.text for part in call.first.contents() or [call.first]]
    if subject.string is not None and call.first.string is not None:
        return Value(type="number", constant=getattr(subject.string, call.method)(call.first.string))
    if call.method == "endswith":
        return verdict(origins, about_hosts(origins) if all(text[:1] == "." for text in choices) else {})
    if_true, if_false = about_resolved(origins), set()
    is_setting = not call.first.is_remote and all(not text or text.endswith(HOLE) for text in choices)
    if is_setting or all(_FIXED_HOST.match(text) for text in choices):
        if_true = both(if_true, about(origins, OFF_SITE))
    if all(text[:1].isalnum() for text in choices):
        if_true = both(if_true, about(origins, frozenset({"argument"})))
    for text, when_true, when_false in _PREFIXES:
        if choices == [text] and when_true:
            if_true = both(if_true, about(origins, frozenset({when_true})))
        if text in choices and when_false:
            if_false.add(when_false)
    denied = about(origins, frozenset({*if_false, facts.CHECKED})) if if_false else {}
    if ".." in choices or "../" in choices:
        denied = both(denied, about_resolved(origins))
    if ".." in choices or "." in choices:
        denied = both(denied, about(origins, _NOT_DOTS))
    return verdict(origins, if_true, denied)


_PREFIXES = (
    ("/", facts.ROOTED, facts.UNROOTED),
    ("//", "", facts.ONE_SLASH),
    ("'", facts.QUOTED, ""),
    ("-", "", "argument"),
)
