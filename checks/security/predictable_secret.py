from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Mend,
    Operation,
    Origin,
    Severity,
    Source,
    regex,
    without_repeats,
)

from .purposes import PASSWORDS, SECRETS, is_about_a_secret, names_a_key, words, words_in, words_of

_ACCOUNT_STEPS = frozenset(
    {"reset", "activation", "registration", "verification", "confirmation", "invite", "auth", "recovery"}
)
_POOLS = frozenset({"key", "keys", "tokens", "secrets", "passwords"})
_ALPHABETS = frozenset({"chars", "characters", "alphabet", "charset", "letters", "length", "len", "size"})
_MADE_UP = frozenset({"fake", "dummy", "mock", "sample", "test", "demo", "populate"})
_STRONG = regex(r"uuid4\(\)[.\w)]{0,8} \+|\+ [\w.(]{0,12}uuid4\(|secrets\.token_|urandom\(")
"""One strong part is enough."""
_MAKES_NO_SECRET = regex(r"\s{0,80}(?:\w{0,40}salt|(?:request|unique|trace)_id) = ")
_COUNTED = frozenset({"count", "num", "max", "ctx", "page", "cancel"})
_KEEPS_NONCES_SECRET = regex(r"(?i)\b(?:aes|gcm|chacha|csp)|content-security|openid|oidc|digest |session\[")
_LANGUAGE = regex(r"tokeniz|vocab|corpus")


class PredictableSecret(EventRule):
    """The `random` module's next outputs can be worked out from earlier ones, and `uuid1` is a clock and a network
    address.

    They are reported only where the result is named as a secret, or is kept for a client to repeat, and not for
    sampling or jitter.
    """

    id = "predictable-secret"
    category = "security"
    severity = Severity.HIGH
    cwe = (338, 330)
    summary = "A secret is made with a predictable generator"
    advice = "Use `secrets.token_urlsafe()`, or `secrets.choice` for an alphabet of your own."
    aliases = ("S311", "B311")
    events = ("bind",)
    fires = (
        """
        import random
        import string

        def reset_token():
            return "".join(random.choice(string.ascii_letters) for _ in range(32))  # fires
        """,
    )
    silent = (
        """
        import random
        import secrets

        def retry(attempt):
            delay = random.uniform(0, 2**attempt)
            token = secrets.token_hex()
            return delay, token
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        if not _names_a_secret(words(event.detail), event) and not _is_asked_of_a_client(event):
            return
        for origin in event.value.origins:
            if origin.source is Source.MARK and origin.name.startswith("predictable") and not _is_harmless(origin):
                label = event.detail.split()[0]
                steps = [origin.place.step("a predictable value is made"), event.place.step(f"it is used as `{label}`")]
                site = origin.place.site()
                message = f"`{label}` is made with `{origin.place.code(40)}`, which can be predicted"
                yield Detection(
                    self.id,
                    self.severity,
                    site,
                    message,
                    trace=without_repeats(steps),
                    mend=Mend("secure-random", site),
                )


def _is_asked_of_a_client(event: Event[Operation]) -> bool:
    """Whether it is stored in an entry that the module compares with part of a request."""
    entries = {_entry(target) for target in getattr(event.place.node, "targets", ())} - {None}
    for node in ast.walk(event.place.module.tree) if entries else ():
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            sides = (node.left, node.comparators[0])
            if any(_entry(kept) in entries and "request." in ast.unparse(sent) for kept, sent in (sides, sides[::-1])):
                return True
    return False


def _entry(node: ast.expr) -> tuple[str, str] | None:
    """The container and key of `store[key]`, `store.get(key)` and `store.pop(key)`."""
    if isinstance(node, ast.Subscript):
        return ast.unparse(node.value), ast.unparse(node.slice)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in ("get", "pop"):
        return (ast.unparse(node.func.value), ast.unparse(node.args[0])) if node.args else None
    return None


def _is_harmless(origin: Origin) -> bool:
    module, node = origin.place
    line = module.lines[node.lineno - 1]
    return _picks_a_secret(origin) or _STRONG.search(line) is not None or _MAKES_NO_SECRET.match(line) is not None


def _picks_a_secret(origin: Origin) -> bool:
    """Choosing one of several keys that exist already makes none."""
    chosen = getattr(origin.place.node, "args", [])[:1]
    return any(words_in(node) & _POOLS and not words_in(node) & _ALPHABETS for node in chosen)


def _names_a_secret(parts: list[str], event: Event[Operation]) -> bool:
    found = set(parts)
    if (
        found & _MADE_UP
        or words_of(event.function) & _MADE_UP
        or (is_about_a_secret(parts) and parts[-2:] != ["session", "id"])
    ):
        return False
    if found & {"hash", "salted"} and found & PASSWORDS:
        return False
    if found & {"token", "tokens"}:
        # In code that handles language, a token is a word.
        is_a_word = _LANGUAGE.search(event.place.module.text) and not found & _ACCOUNT_STEPS
        return not is_a_word and not found & _COUNTED
    is_for_account = bool(found & _ACCOUNT_STEPS) and bool(found & {"code", "key", "hash", "pin", "link"})
    is_session = any(part.endswith("session") for part in parts) and bool(found & {"id", "cookie", "key"})
    is_session = is_session and "chat" not in found
    if "nonce" in found:
        # Elsewhere a nonce only has to differ from the last one, as in a signed request or a proof of work.
        is_for_work = (found | words_of(event.function)) & {"pow", "mine", "work", "start", "max"}
        return not is_for_work and _KEEPS_NONCES_SECRET.search(event.place.module.text) is not None
    return bool(found & {*SECRETS, "pin"}) or names_a_key(parts) or is_for_account or is_session
