from review_agent.rule import Destination, Event, FlowRule, Pass, Severity, label_of, words

from .purposes import is_a_secret, keeps_secrets


class ReadableSecretFile(FlowRule):
    """`open(path, "w")` makes a file that every user of the machine can read, under the usual umask. A key, a token or
    a password in it is theirs too.
    """

    id = "readable-secret-file"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (732, 276)
    summary = "A secret is written to a file that other users can read"
    advice = 'Make the file private at once: `open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600))`.'
    fires = (
        """
        from cryptography.fernet import Fernet

        def make_key(path):
            with open(path, "wb") as file:
                file.write(Fernet.generate_key())  # fires
        """,
    )
    silent = (
        """
        import os

        def remember(path, api_key):
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                file.write(api_key)
        """,
    )

    def check(self, run: Pass) -> None:
        for event in run.destinations("written"):
            data, file = event.value.contents()
            if file.marks("private") or data.marks("hash") or data.is_constant or run.destinations("umask set"):
                continue
            doubt = "Its mode is set too, which leaves only a moment." if run.destinations("mode set") else ""
            cause = event.function.site() if event.function else None
            if data.marks("key"):
                run.report(event, "A new key is written to a file that others can read", doubt=doubt, cause=cause)
            elif _is_named_as_a_secret(event):
                message = "A secret is written to a file that others can read"
                assumption = "The names say that it is a secret, and the folder is taken to be open to others."
                run.report(event, message, severity=Severity.LOW, assumption=assumption, doubt=doubt, cause=cause)


def _is_named_as_a_secret(event: Event[Destination]) -> bool:
    """The data or one of its keys, or else the class that is there to keep it."""
    data, arguments = event.value.contents()[0], event.call.node.args[:1] if event.call else []
    keys = [key for key, item in (data.items or {}).items() if isinstance(key, str) and not item.is_constant]
    names = [*map(words, [*map(label_of, arguments), *keys]), *(origin.words for origin in data.origins)]
    owner = event.function and event.function.owner
    return any(map(is_a_secret, names)) or bool(owner and keeps_secrets(words(owner.name)))
