from __future__ import annotations

from collections.abc import Iterator
from hashlib import sha256

from review_agent.rule import Detection, Severity, Site, TextFile, TextRule

from .credentials.scan import credentials, masked

_INVENTED = "-".join(("h7Kq", "2mZx", "R9vb"))


class HardcodedSecret(TextRule):
    """Whoever can read the repository, a fork, a build log or an image can use a credential that is written in it,
    and git keeps it after the line is deleted.

    Providers' tokens and private keys are known by their format. Anything else needs both a name or a position that
    says "credential" and a value that looks like one. In tests and documentation only a provider's token that does
    not look made up is reported, and none in a file that reads as a secret scanner's specimens.
    """

    id = "hardcoded-secret"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (798,)
    summary = "A credential is written into the repository"
    advice = (
        "Revoke and replace it, since it stays in the history. "
        "Read the new one from the environment or a secret store, with no default."
    )
    aliases = ("S105", "S106", "S107", "B105", "B106", "B107")
    in_history = True
    looks_for = "secrets"
    fires = (
        f'DB_PASSWORD = "{_INVENTED}"  # fires\n',
        {"deploy.yaml": f"database: postgres://shop:{_INVENTED}@db.internal/shop  # fires\n"},
    )
    silent = (
        """
        import os

        DB_PASSWORD = os.environ["DB_PASSWORD"]
        PASSWORD_FIELD = "password"
        API_KEY = "<your-api-key>"
        """,
    )

    def check(self, file: TextFile) -> Iterator[Detection]:
        text = file.text
        line, column, position = 1, 0, 0
        for candidate, severity, doubt in credentials(file):
            # Count on from the last one, so that many on a minified line stay cheap.
            passed = text[position : candidate.start]
            line += passed.count("\n")
            column = (0 if "\n" in passed else column) + _width(passed.rpartition("\n")[2])
            position = candidate.start
            shown = text[position : candidate.end].partition("\n")[0].rstrip("\r")
            # A key starts at the end of its header's line, and then the whole line is meant.
            columns = (column, column + _width(shown)) if shown else (0, 0)
            identity = sha256(candidate.value.encode("utf-8", "replace")).hexdigest()
            message = f"{candidate.description[0].upper()}{candidate.description[1:]} is written into the repository"
            yield Detection(
                self.id, severity, Site(file.path, line, line, *columns, code=identity), message, doubt=doubt
            )

    def redact(self, file: TextFile) -> str:
        return masked(file)


def _width(text: str) -> int:
    return len(text.encode("utf-8", "replace"))
