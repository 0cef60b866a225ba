from review_agent.rule import Severity, UnsafeCallRule


class InsecureTempFile(UnsafeCallRule):
    """Between choosing a name and making the file, another user of the machine can put a link or a file of their own
    there.
    """

    id = "insecure-temp-file"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (377,)
    summary = "A temporary file is named before it is made"
    advice = "Use `tempfile.NamedTemporaryFile` or `mkstemp`, which make the file at once."
    aliases = ("S306", "B306", "S108", "B108")
    sink = "temp-file"
    fires = (
        """
        import tempfile

        def scratch():
            return open(tempfile.mktemp(), "w")  # fires
        """,
    )
    silent = (
        """
        import tempfile

        def scratch():
            return tempfile.NamedTemporaryFile("w")
        """,
    )
