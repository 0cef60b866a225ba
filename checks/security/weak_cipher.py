from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Function,
    Operation,
    Severity,
    last_name,
)


class WeakCipher(EventRule):
    """DES, RC4, Blowfish and short RSA keys can be broken with ordinary hardware. ECB mode encrypts equal blocks
    equally, so the data's shape shows through.
    """

    id = "weak-cipher"
    category = "security"
    severity = Severity.HIGH
    cwe = (327,)
    summary = "A broken cipher, mode or key size is used"
    advice = "Use AES-GCM or ChaCha20-Poly1305, or `cryptography`'s Fernet."
    aliases = ("S304", "B304", "S305", "B305", "S505", "B505")
    events = ("weak-cipher",)
    fires = (
        """
        from Crypto.Cipher import AES

        def seal(key, data):
            return AES.new(key, AES.MODE_ECB).encrypt(data)  # fires
        """,
    )
    silent = (
        """
        from Crypto.Cipher import AES

        def seal(key, data):
            return AES.new(key, AES.MODE_GCM).encrypt_and_digest(data)
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        """Whoever only decrypts did not choose the cipher."""
        if event.function is None or not _only_decrypts(event.function):
            yield self.found(event, event.sink.detail)


def _only_decrypts(function: Function) -> bool:
    called = {last_name(node) for node in ast.walk(function.node) if isinstance(node, ast.Call)}
    decrypts, encrypts = (any(name.startswith(verb) for name in called) for verb in ("decrypt", "encrypt"))
    return "decrypt" in function.name or (decrypts and not encrypts)
