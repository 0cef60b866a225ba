from review_agent.rule import FlowRule, Mend, Pass, Severity, facts

_MESSAGE = "Members of this archive can be written outside the folder"


class ArchiveExtraction(FlowRule):
    """A tar archive's members may be named `../../x`, or be links, and so overwrite any file that the process can
    write. Before Python 3.14 nothing stops them unless a filter is given.
    """

    id = "unsafe-archive-extraction"
    category = "security"
    severity = Severity.HIGH
    cwe = (22,)
    summary = "A tar archive is extracted without a filter"
    advice = 'Pass `filter="data"`.'
    aliases = ("S202", "B202")
    fires = (
        """
        import tarfile

        def unpack(path, folder):
            with tarfile.open(path) as archive:
                archive.extractall(folder)  # fires
        """,
    )
    silent = (
        """
        import tarfile

        def unpack(path, folder):
            with tarfile.open(path) as archive:
                archive.extractall(folder, filter="data")
        """,
    )

    def check(self, run: Pass) -> None:
        for event in run.sinks("archive"):
            is_inspected = any(facts.INSPECTED in origin.facts for origin in event.value.data())
            doubt = "The members' names are tested first." if is_inspected else ""
            if event.operation.detail == "tar":
                run.report(event, _MESSAGE, doubt=doubt, mend=Mend("tar-filter", event.place.site()))
            elif event.value.data():
                run.report(event, _MESSAGE, doubt=doubt, severity=Severity.MEDIUM)
