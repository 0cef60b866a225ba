"""What can be known about a piece of data: the sinks it is safe for, and smaller facts that add up to that."""

from __future__ import annotations

Facts = frozenset[str]

SINK_KINDS: Facts = frozenset(
    {"sql", "nosql", "shell", "argument", "code", "template", "ldap", "xpath"}
    | {"deserialise", "path", "url", "redirect", "html", "xml", "session", "regex"}
)

RESOLVED = "resolved"
"""A path whose `..` has been worked out, so that its prefix means something."""
NO_PARENT = "no-parent"
UNROOTED = "unrooted"
"""It does not start with a slash."""
PREFIXED = "prefixed"
"""Other text stands before it."""
ROOTED = "rooted"
ONE_SLASH = "one-slash"
NO_QUOTE = "no-quote"
QUOTED = "quoted"
ONE_NAME = "one-name"
"""The last part of a path. It holds no slash, but may be `..`."""
NOT_DOTS = "not-dots"
"""It is not `..` itself."""
SHELL_QUOTED = "shell-quoted"
"""It is safe for a shell only because of the quotes around it."""
OPERAND = "operand"
"""It stands where SQL takes a value, and not a name."""
UNBINDABLE = "unbindable"
"""It stands where SQL takes the name of a table, or in a statement that takes no parameters."""

CHECKED = "checked"
"""The code protects it on purpose, so taking that protection away is worth reporting."""
EMPTY = "empty"
INDIRECT = "indirect"
"""It went into a call that could not be followed, and what came out may be something else."""
UNSURE = "unsure"
"""It is probably remote, but a pattern out of sight may restrict it."""
PRESUMED = "presumed"
"""It went through a call that is out of sight, and whose name says that it checks or cleans."""
JUDGED = "judged"
"""The code has branched on what a call that is out of sight says of it."""
LOCAL_PEER = "local-peer"
"""It came through a socket whose address is on this machine."""
ANY_PEER = "any-peer"
"""It came through a socket whose address is not known."""
UNTYPED = "untyped"
"""A schema out of sight gives its type, which may be a number."""
FOR_A_TOOL = "for-a-tool"
"""It comes from whoever drives a dashboard or a model's tool, who is often its operator."""
RETYPED = "retyped"
"""It is in a response that may have been given a content type other than HTML."""
MARKED_SAFE = "marked-safe"
"""A template has been told not to escape it."""
STRUCTURED = "structured"
"""Its sender chooses its type too, as in JSON."""
REFERRER = "referrer"
HOT = "hot"
"""A summary's parameter that stands for remote input."""
OWN_FILE = "own-file"
"""It was read from a file that the program itself names."""
GIVEN_FILE = "given-file"
"""It was read from a file whose whole path a caller chooses."""
FOREIGN = "foreign"
"""It is part of an archive or a mail that someone else may have made."""
LOADED = "loaded"
"""A relation that has been read already, so that reading it again is free."""
BOUNDED = "bounded"
"""Its length has been tested against a limit, or it has been cut to one."""
LONGEST_BOUNDED = 10_000
SIGNED = "signed"
"""Its signature has been verified."""
INSPECTED = "inspected"
"""An archive whose members' names have been tested."""

NONE: Facts = frozenset()
HARMLESS: Facts = SINK_KINDS | {NO_PARENT, UNROOTED, PREFIXED, ROOTED, ONE_SLASH, NO_QUOTE, QUOTED, ONE_NAME}
VALIDATED: Facts = HARMLESS | {CHECKED}
ABSENT: Facts = VALIDATED | {EMPTY}

_QUOTED_SAFELY = (frozenset({NO_QUOTE, QUOTED}),)
_SUFFICIENT: dict[str, tuple[Facts, ...]] = {
    "path": (frozenset({NO_PARENT, UNROOTED}), frozenset({NO_PARENT, PREFIXED}), frozenset({ONE_NAME})),
    "redirect": (frozenset({ROOTED, ONE_SLASH}), frozenset({ROOTED, UNROOTED})),
    "argument": (frozenset({PREFIXED}),),
    "deserialise": (frozenset({SIGNED}),),
    "sql": _QUOTED_SAFELY,
    "xpath": _QUOTED_SAFELY,
    "code": _QUOTED_SAFELY,
}


def is_safe(facts: Facts, kind: str) -> bool:
    if kind not in SINK_KINDS and facts >= SINK_KINDS:
        return True  # What is safe for every known kind, as a number is, is safe for a kind that a rule adds.
    return kind in facts or any(needed <= facts for needed in _SUFFICIENT.get(kind, ()))


def common(first: Facts, second: Facts) -> Facts:
    """What holds either way. Two different roads to the same safety still give that safety."""
    if first is second or not first:
        return first
    shared = first & second
    if shared in (first, second):
        return shared
    shared |= {kind for kind in _SUFFICIENT if is_safe(first, kind) and is_safe(second, kind)}
    return shared | {CHECKED} if shared & SINK_KINDS and CHECKED in first | second else shared


def safe_for(kinds: str) -> Facts:
    """The facts that a deliberate guard gives, from words such as `"sql shell"`. `"all"` is every kind."""
    return VALIDATED if kinds == "all" else frozenset({*kinds.split(), CHECKED})
