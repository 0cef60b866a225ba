from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Operation,
    Severity,
    regex,
)

from .purposes import PASSWORDS, SECRETS, words, words_in, words_of

_FOR_ANOTHER_PARTY = frozenset({"api", "request", "signin", "crypt"})
_PROTOCOLS = frozenset(
    {
        "cache",
        "etag",
        "checksum",
        "gravatar",
        "pwned",
        "fingerprint",
        "legacy",
        "ntlm",
        "http",
        "digestauth",
        "websocket",
    }
)
"""Uses that need no security, or where another party has fixed the algorithm."""
_CALLS_OUT = regex(r"\b(?:requests|httpx)\.(?:get|post|request|Session|Client)\(|urlopen\(")
_SLOW = frozenset({"bcrypt", "scrypt", "argon", "pbkdf", "upgrade"})
_SERVES_OR_STORES = regex(r"(?i)flask|django|fastapi|aiohttp|tornado|sqlalchemy|\.execute\(")


class WeakHash(EventRule):
    """MD5 and SHA-1 have practical collisions, and any fast hash lets a stolen table of passwords be guessed at
    billions a second.

    They are reported only where the names around them show a security purpose, not for cache keys or checksums.
    """

    id = "weak-hash"
    category = "security"
    severity = Severity.HIGH
    cwe = (328, 327, 916)
    summary = "A broken or fast hash protects a secret"
    advice = "Use `hashlib.scrypt`, Argon2 or bcrypt for passwords, and HMAC with SHA-256 for signatures."
    aliases = ("S303", "B303", "S324", "B324")
    events = ("weak-hash", "fast-hash")
    fires = (
        """
        import hashlib

        def register(user, password):
            user.digest = hashlib.md5(password.encode()).hexdigest()  # fires
        """,
    )
    silent = (
        """
        import hashlib

        def cache_key(url):
            return hashlib.md5(url.encode()).hexdigest()
        """,
    )

    def check_all(self, events: Sequence[Event[Operation]]) -> Iterator[Detection]:
        """The rounds of one derivation have one mend."""
        seen: set[object] = set()
        for event in events:
            for found in self.check_event(event):
                if (key := (event.function or event.place, found.message)) not in seen:
                    seen.add(key)
                    yield found

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        near = words_in(event.place.node) | words_of(event.function)
        if near & {"up", "in", "out"}:
            near.discard("sign")  # To sign up is not to sign.
        if near & _PROTOCOLS or (event.function and set(words(event.function.qualname)) & _PROTOCOLS):
            return
        if "urandom" in near or words_of(event.function) & _FOR_ANOTHER_PARTY:
            return
        if _is_a_client(event) or _is_beside_a_slow_hash(event):
            return
        if event.kind == "fast-hash":
            if words_in(event.place.node) & PASSWORDS and words_of(event.function) & {*PASSWORDS, "register", "login"}:
                yield replace(self.found(event, "A password is hashed with a fast hash"), cwe=(916, 327))
        elif near & PASSWORDS or _may_be_given_a_password(event):
            yield self.found(event, "A password is protected by a broken hash")
        elif near & {*SECRETS, "signature", "sign", "token"} and not words_of(event.function) & {"path", "filename"}:
            yield replace(self.found(event, "A secret or signature rests on a broken hash"), severity=Severity.MEDIUM)


def _is_a_client(event: Event[Operation]) -> bool:
    """A module that calls a service and serves and stores nothing uses the hash that the service asks for."""
    text = event.place.module.text
    return bool(_CALLS_OUT.search(text)) and not _SERVES_OR_STORES.search(text)


def _is_beside_a_slow_hash(event: Event[Operation]) -> bool:
    """A fast hash that feeds a slow one, or that checks an old password so that it can be replaced."""
    function = event.function
    return function is not None and bool((words_in(function.node) | set(words(function.qualname))) & _SLOW)


def _may_be_given_a_password(event: Event[Operation]) -> bool:
    """Whether its data came from one, or it is fed later in a function that handles one."""
    if event.chain:
        names = (origin.name.rpartition(".")[2] for origin in event.value.all_origins() if origin.built is None)
        return len(event.chain) == 1 and any(set(words(name)[-1:]) & PASSWORDS for name in names)
    given = event.call.first.all_origins() if event.call else ()
    if given:
        return any(set(words(origin.name)) & PASSWORDS for origin in given)
    return event.function is not None and bool(words_in(event.function.node) & PASSWORDS)
