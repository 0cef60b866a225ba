from review_agent.rule import Event, FlowRule, Pass, Severity, Sink, Source, words, words_in

from .purposes import PASSWORDS, PROTOCOLS, SECRETS, is_a_secret


class WeakHash(FlowRule):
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

    def check(self, run: Pass) -> None:
        for event in run.sinks("weak-hash", "fast-hash"):
            if len(event.chain) <= 1 and not event.value.marks("unpredictable") and (fault := _fault(run, event)):
                severity = self.severity if "password" in fault else Severity.MEDIUM
                cwe = (916, 327) if event.operation.kind == "fast-hash" else ()
                # The rounds of one derivation have one mend.
                cause = event.function.site() if event.function else None
                run.report(event, fault, severity=severity, cwe=cwe, doubt=_doubt(run, event), cause=cause)


def _fault(run: Pass, event: Event[Sink]) -> str:
    """Judged by what goes into the hash, and by the names and files that its result goes to."""
    fed = [event, *run.destinations("fed", of=event.place)]
    origins = [origin for it in fed for origin in it.value.data() if not (event.chain and origin.built)]
    given = {word for it in origins for word in it.words[-1:]}.union(*(words_in(it.place.node) for it in fed))
    files = [words(it.value.contents()[1].text.split("/")[-1]) for it in run.destinations("written", of=event.place)]
    purpose = event.function_words.union(*files, *filter(is_a_secret, run.names_for(event.place)))
    if event.operation.kind == "fast-hash":
        is_kept = given & PASSWORDS and purpose & {*PASSWORDS, "register", "login"}
        return "A password is hashed with a fast hash" if is_kept else ""
    if (given | purpose) & PASSWORDS:
        return "A password is protected by a broken hash"
    is_plain = purpose & {"up", "in", "out"} or any(origin.source is Source.FILE for origin in origins)
    is_secret = (given if is_plain else given | event.function_words) & {*SECRETS, "signature", "sign", "token"}
    return "A secret or signature rests on a broken hash" if is_secret and not event.chain else ""


def _doubt(run: Pass, event: Event[Sink]) -> str:
    if PROTOCOLS & words_in(event.place.node).union(words(event.function.qualname if event.function else "")):
        return "It is named for a lookup key, or for a protocol that fixes the hash."
    views = [run, *run.callers(event.function)]
    if any(view.destinations("sent", of=event.place) for view in views):
        return "It is sent to another service, which chooses the hash."
    return "A slow hash is used beside it." if any(view.destinations("stretched") for view in views) else ""
