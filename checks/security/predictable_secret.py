from __future__ import annotations

from collections.abc import Iterator

from review_agent.rule import (
    MARK,
    Detection,
    Event,
    FlowRule,
    Mend,
    Origin,
    Severity,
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
_LANGUAGE = regex(r"tokeniz|vocab|corpus")


class PredictableSecret(FlowRule):
    """The `random` module's next outputs can be worked out from earlier ones, and `uuid1` is a clock and a network
    address.

    They are reported only where the result is named or stored as a secret, not for sampling or jitter.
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

    def check(self, event: Event) -> Iterator[Detection]:
        if not _names_a_secret(words(event.detail), event):
            return
        for origin in event.value.origins:
            if origin.kind == MARK and origin.name.startswith("predictable") and not _is_harmless(origin):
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


def _is_harmless(origin: Origin) -> bool:
    module, node = origin.place
    return _picks_a_secret(origin) or _STRONG.search(module.lines[node.lineno - 1]) is not None


def _picks_a_secret(origin: Origin) -> bool:
    """Choosing one of several keys that exist already makes none."""
    chosen = getattr(origin.place.node, "args", [])[:1]
    return any(words_in(node) & _POOLS and not words_in(node) & _ALPHABETS for node in chosen)


def _names_a_secret(parts: list[str], event: Event) -> bool:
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
        return not _LANGUAGE.search(event.place.module.text)
    is_for_account = bool(found & _ACCOUNT_STEPS) and bool(found & {"code", "key", "hash", "pin", "link"})
    is_session = any(part.endswith("session") for part in parts) and bool(found & {"id", "cookie", "key"})
    if "nonce" in found:
        # Elsewhere a nonce only has to differ from the last one, as in a proof of work.
        return not (found | words_of(event.function)) & {"pow", "mine", "work", "start", "max"}
    return bool(found & {*SECRETS, "pin"}) or names_a_key(parts) or is_for_account or is_session
