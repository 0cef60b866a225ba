from dataclasses import replace

from review_agent.rule import Detection, InjectionRule, Pass, Requirements, Severity, Source, Standing, Taint, facts

_LOST = "This XML parser no longer refuses entity declarations"


class XmlExternalEntities(InjectionRule):
    """A parser that resolves external entities reads local files and internal URLs into the document. lxml did so by
    default before version 5, so its default parser is reported on remote input, on another service's reply and on a
    member of an archive. The last two are hints where the project requires lxml 5.

    The standard library's parsers do not, so they are reported only when a change drops `defusedxml`, which also
    stops entity expansion.
    """

    id = "xxe"
    severity = Severity.HIGH
    cwe = (611,)
    summary = "Untrusted XML is parsed with entities enabled"
    advice = "Parse it with `defusedxml`, or turn entity resolution off."
    aliases = tuple(f"{linter}{number}" for number in range(313, 321) for linter in "SB")
    sink = "xml"
    target = "an XML parser that resolves entities"
    action = "it is parsed"
    reports_lost_guards = False
    fires = (
        """
        from flask import request
        from lxml import etree

        def upload():
            etree.fromstring(request.data, etree.XMLParser(resolve_entities=True))  # fires
        """,
    )
    silent = (
        """
        from flask import request
        from lxml import etree

        def upload():
            etree.fromstring(request.data, etree.XMLParser(resolve_entities=False))
        """,
    )

    def reports_unknown(self, taint: Taint) -> bool:
        return taint.detail == "external"

    def from_storage(self, taint: Taint) -> Detection | None:
        is_foreign = taint.origin.source is Source.REPLY or taint.has(facts.FOREIGN)
        if taint.detail != "lxml" or not is_foreign or taint.has(facts.INDIRECT):
            return None
        found = self.route(taint, Severity.MEDIUM, f"XML from {taint.label} reaches lxml's default parser", None)
        is_recent = taint.run.fact(Requirements).lowest_major("lxml") >= 5
        doubt = "The project requires lxml 5, which reads no external entities by default." if is_recent else ""
        return replace(found, assumption="An lxml older than 5 is assumed to be in use.", doubt=doubt)

    def check(self, run: Pass) -> None:
        super().check(run)
        for event in run.sinks("xml-parser"):
            if any(origin.is_data for origin in event.value.all_origins()):
                standing = Standing.GUARDED if event.operation.detail == "defused" else Standing.UNGUARDED
                parser = replace(event.place.site(), code="parser")
                run.report(event, _LOST, severity=Severity.MEDIUM, standing=standing, source=parser)
