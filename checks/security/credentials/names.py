"""Whether a name says that its value is a credential."""

from __future__ import annotations

import re
from functools import lru_cache

from .candidate import Kind

KEYWORDS = ("pass", "pw", "secret", "token", "key", "credential")
"""Every name that `kind_of` accepts holds one of these."""

_QUALIFIERS = frozenset(
    "prod production live staging stage dev default fallback value val str string text plain plaintext raw hex b64 "  # noqa: SIM905
    "base old new admin root db".split()
)
_NOT_SECRET = frozenset(
    "not public pub publishable site fake dummy example sample test testing mock invalid placeholder hashed hash "  # noqa: SIM905
    "encrypted csrf xsrf page next continuation cancel sync synchronizer search verification existing".split()
)
_KEY_OWNERS = (
    "api|access|auth|app|application|private|client|master|licen[cs]e|account|subscription|service|admin|"
    "deploy|shared|server|storage|webhook"
)
_SIGNERS = "jwt|signing|hmac|encryption|fernet|aes|flask|django"
_ENDINGS = (
    (Kind.PASSWORD, r"pass(?:word|wd|phrase|code)|\b(?:(?:require|db)?pass|pwd?)"),
    (Kind.SIGNING_KEY, rf"\b(?:secret ?keys?|(?:{_SIGNERS}) (?:secret|keys?)|(?:session|cookie) secret)"),
    (Kind.SECRET, r"secret(?: [a-z]{1,20} key)?"),
    (Kind.TOKEN, rf"token|\bcredentials?|\b(?:{_KEY_OWNERS}) ?keys?"),
)


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    """The last word decides: `reset_password` is a password, and `password_reset_url` is not."""
    parts = words(name.replace("b64", "").replace("B64", ""))
    while parts and parts[-1] in _QUALIFIERS:
        parts.pop()
    if not parts or parts[:2] == ["x", "amz"] or _NOT_SECRET.intersection(parts):
        return None
    ending = " ".join(parts[-3:])
    return next((kind for kind, pattern in _ENDINGS if re.search(f"(?:{pattern})$", ending)), None)
