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
    "encrypted csrf xsrf page next continuation cancel sync synchronizer search verification".split()
)
_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "requirepass", "dbpass")
_SIGNING = frozenset({"jwt", "signing", "hmac", "encryption", "fernet", "aes", "flask", "django"})
_KEY_OWNERS = frozenset(
    "api access auth app application private client consumer master license licence account subscription service "  # noqa: SIM905
    "admin deploy shared server storage webhook".split()
)


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    """The last word decides: `reset_password` is a password, and `password_reset_url` is not."""
    parts = words(name.replace("b64", "").replace("B64", ""))
    while parts and parts[-1] in _QUALIFIERS:
        parts.pop()
    if not parts or _NOT_SECRET.intersection(parts):
        return None
    last = parts[-1].removesuffix("s") if parts[-1].endswith(("keys", "credentials")) else parts[-1]
    before = parts[-2] if len(parts) > 1 else ""
    if last.endswith(_PASSWORD_ENDINGS) or last in ("pass", "pwd", "pw"):
        return Kind.PASSWORD
    if last == "secretkey" or (before, last) == ("secret", "key") or (before in _SIGNING and last in ("secret", "key")):
        return Kind.SIGNING_KEY
    if last == "secret" and before in ("session", "cookie"):
        return Kind.SIGNING_KEY
    if last.endswith("secret") or (last == "key" and "secret" in parts):
        return Kind.SECRET
    if last.endswith("token") or last == "credential":
        return Kind.TOKEN
    return Kind.TOKEN if last.endswith("key") and (last[:-3] or before) in _KEY_OWNERS else None
