from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Event,
    InjectionRule,
    Operation,
    Origin,
    Severity,
    Standing,
)


class XmlExternalEntities(InjectionRule):
    """A parser that resolves external entities reads local files and internal URLs into the document. lxml did so by
    default before version 5.

    The standard library's parsers do not, so they are reported only when a change drops `defusedxml`, which also
    stops entity expansion.
    """

    id = "xxe"
    category = "security"
    severity = Severity.HIGH
    cwe = (611,)
    summary = "Untrusted XML is parsed with entities enabled"
    advice = "Parse it with `defusedxml`, or turn entity resolution off."
    aliases = (
        "S313",
        "B313",
        "S314",
        "B314",
        "S315",
        "B315",
        "S316",
        "B316",
        "S317",
        "B317",
        "S318",
        "B318",
        "S319",
        "B319",
        "S320",
        "B320",
    )
    events = ("xml",)
    target = "an XML parser that resolves entities"
    action = "it is parsed"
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

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        parser = event.sink.detail if event.sink else ""
        if parser in ("", "external", "lxml"):
            yield from (found for found in super().check_event(event) if found.standing is Standing.DEFECT)
        if parser and parser != "external" and any(origin.is_data for origin in event.value.all_origins()):
            found = self.found(event, "This XML parser no longer refuses entity declarations")
            standing = Standing.GUARDED if parser == "defused" else Standing.UNGUARDED
            yield replace(found, severity=Severity.MEDIUM, standing=standing, source=replace(found.site, code="parser"))

    def distrusts(self, event: Event[Operation], origin: Origin) -> bool:
        return event.sink is not None and event.sink.detail == "external"
