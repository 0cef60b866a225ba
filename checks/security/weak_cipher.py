from review_agent.rule import FlowRule, Pass, Severity


class WeakCipher(FlowRule):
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

    def check(self, run: Pass) -> None:
        only_decrypts = run.destinations("decrypted") and not run.destinations("encrypted")
        doubt = "It only decrypts, so someone else chose the cipher." if only_decrypts else ""
        for event in run.sinks("weak-cipher"):
            if not event.chain:
                run.report(event, event.operation.detail, doubt=doubt)
