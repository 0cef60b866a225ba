"""Whether a value looks like a credential."""

from __future__ import annotations

import re
from enum import IntEnum
from itertools import pairwise

from review_agent.rule import HOLE, Routine, Value


class Look(IntEnum):
    OTHER = 0
    """A reference, a template, a path, a sentence or a hash."""
    MADE_UP = 1
    WORDS = 2
    """Such as `postgres` or `user.password`."""
    CHOSEN = 3
    """Words with digits or signs, as people make passwords."""
    RANDOM = 4


_NOT_A_LITERAL = r"""(?x)
    \$\{[\w{] | \{\{ | \{% | <% | \#\{\w | \{[\w.\[\]'"()!:]{0,60}\} | %\(\w{1,60}\)[sd] | <[\w .:/|-]{1,60}>
  | ^\$(?:\(|[A-Z_][A-Z0-9_]*$|[a-z_][a-z0-9_]*$|[a-z]*(?:[A-Z][a-z]+)+$|env:|\d$) | ^%\w+%$ | ^@\w+@$ | ^__\w+__$
  | ^\#\w+\#$ | ^\$[A-Za-z_]+\$$ | ^\[.*\]$ | ^%[sdr](?![A-Za-z0-9]) | [:_/=-]%[sdr]$ | ^`
  | ^[a-z][a-z0-9+]{1,20}:// | ^//[\w-]+\. | ^(?:~|\.{1,2})/ | ^/[a-z_.-]+(?:/|$)
  | ^[A-Za-z]:\\ | ^\^ .* \$$ | \\[dsw][+*{] | \][+*{]
  | \.(?:pem|key|crt|json|ya?ml|txt|html?|py|js|png|svg|p12|pfx|env)$ | ^[\w.+-]+@[a-z0-9.-]+\.[a-z]{2,6}$
  | ^\$(?:2[abxy]?|[156y]|apr1|argon2\w*|scrypt|pbkdf2[\w-]*|bcrypt[\w-]*)\$ | ^(?:pbkdf2|argon2|bcrypt|scrypt)\w*[$:]
  | ^(?:sha|md)\d{1,3}[$:-] | ^ENC[\[(] | ^(?:vault|arn|urn|env|file|ssm|kms|secret|encrypted): | ^projects/
  | ^[\^~<>=v]{0,2}\d+(?:\.[\dx*]+){1,3}(?:[-+][\w.]+)?$ | ^0x[0-9a-fA-F]{40}$
  | ^\d+\s?(?:/|per\s)\s?\d*[smhd]\w{0,6}(?:$|[/,;])
  | ^[a-z_]\w{0,40}(?:\.[a-z_]\w{0,40}){1,12}:[a-z_]\w{0,40}$
  | ^[a-z][a-z-]{2,30}:[a-z]+(?:[A-Z][a-z]+)+$
  | ^!?\$[a-z]\w{0,40}\.[A-Za-z_]
  | ^\[?(?:String|ID|Int|Boolean)!\]?!?$ | ^(?:\\u[0-9a-fA-F]{4})+$
  | ^(?:pk[_.]|phc_|pub-|ssh-|AAAA[BC]3Nza|LS0tLS1CRUdJTi)
"""
_STAND_IN = (
    r"example|sample|placeholder|change.?(?:me|it|this)|replace|redacted|dummy|foobar|deadbeef|your|insert|"
    r"not.?(?:a|so|very)?.?(?:real|secret|set|used|active|needed)|goes.?here|1234-1234|xxxx|\*\*\*|\.\.\."
)
_STAND_IN_WORD = r"fake|test|mock|demo|todo|fixme|here$|^my|^some|invalid|unused|insecure|^dev|^(?:foo|bar|abc|xyz|xxx)"
_DISGUISED_WORD = r"p[a4@][s5$]{2}w[o0]?rd|[s5$][e3]cr[e3]t"
_WORD = r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])"
_LONGEST_KEYWORD = 16
_SHORTEST = 6
_SHORTEST_RANDOM = 8


def look(value: str) -> Look:
    # Django puts this before the key that it generates, and projects go live with it.
    value = value.removeprefix("django-insecure-")
    if not value.isascii() or len(value.split()) != 1 or re.search(_NOT_A_LITERAL, value):
        return Look.OTHER
    if is_made_up(value):
        return Look.MADE_UP
    if _is_random(value) and not re.search(_DISGUISED_WORD, value.lower()):
        return Look.RANDOM
    if re.search(_STAND_IN_WORD, value.lower()):
        return Look.MADE_UP
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"[0-9!@#$%^&*]", value)
    return Look.CHOSEN if mixed and len(value) >= _SHORTEST else Look.WORDS


def is_made_up(value: str) -> bool:
    """Whether it says so, counts upwards or repeats itself. Long random text does each by chance, but only briefly."""
    lowered = value.lower()
    if any(len(word) > 4 or len(value) < 60 for word in re.findall(_STAND_IN, lowered)):
        return True
    steps = "".join({0: "=", 1: "+"}.get(ord(after) - ord(before), " ") for before, after in pairwise(lowered))
    patterned = sum(len(run) + 1 for run in re.findall(r"\+{4,}|={4,}", steps))
    interleaved = lowered.startswith(("a1b2c3", "1a2b3c"))
    return interleaved or 4 * patterned >= len(value) or (len(value) >= 16 and (value * 2).index(value, 1) < len(value))


def is_wordy(value: str) -> bool:
    readable = sum(len(word) for word in re.findall(_WORD, value) if _can_be_said(word.lower()))
    return readable >= (0.6 if len(value) < 24 else 0.7) * len(re.sub(r"[-_./:]", "", value))


def _can_be_said(word: str) -> bool:
    vowels = sum(map(word.count, "aeiouy"))
    return 5 * vowels >= len(word) and not re.search(r"[^aeiouy]{5}|q[^ul]|[jvz][^aeiouys]", word)


def _is_random(value: str) -> bool:
    if len(value) < _SHORTEST_RANDOM or len(set(value)) < _SHORTEST:
        return False
    if re.fullmatch(r"[A-Za-z][a-z]{2,20}(?:[A-Z][a-z]{2,20}){1,8}", value):
        return False
    if re.fullmatch(r"[0-9a-fA-F-]{16,}", value):
        return bool(re.search(r"\d", value) and re.search(r"[a-fA-F]", value))
    # Names such as `oauth2_v1_id` are short pieces, each of one kind, between separators.
    changes = re.findall(r"(?<=[a-z])[A-Z0-9]|(?<=[A-Z])[0-9]|(?<=[0-9])[A-Za-z]|[!@#$%^&*+=?~]+", value)
    return (len(changes) >= 3 or bool(re.fullmatch(r"[A-Za-z]{16,}", value))) and not is_wordy(value)


def is_a_keyword(value: Value) -> bool:
    """Whether a value is plainly no credential: a number, a function, or a fixed word or mask."""
    if value.type == "number" or value.constant is None or isinstance(value.type, Routine):
        return True
    is_fixed = value.is_constant or (value.text and HOLE not in value.text and not value.origins)
    return bool(is_fixed) and (len(value.text) < _LONGEST_KEYWORD or look(value.text) < Look.CHOSEN)
