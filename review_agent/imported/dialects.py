"""What a tool's rule means in our terms: its id, category, weaknesses and severity."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Literal

from review_agent.core.detection import Category, Severity
from review_agent.core.records import record
from review_agent.imported.sarif import Descriptor, Run
from review_agent.rule.base import Rule

Columns = Literal["utf-16", "characters", "bytes"]


@record
class Dialect:
    """How a tool departs from the standard, or what it leaves unsaid. The patterns match the start of a rule's id."""

    name: str
    columns: Columns = "utf-16"
    security: str = "(?!)"
    performance: str = "(?!)"
    level: str = ""
    """For a tool that gives every result the same level, the one to take in its place."""
    unparsed: tuple[str, ...] = ()
    """The rules by which it says that it could not read a file."""
    passed_over: str = "(?!)"
    """How a notification starts that says that it left a listed file alone."""
    unused_directive: str = "(?!)"
    """How a notification starts that is really a result, on a comment that suppresses nothing."""
    comment: str = ""
    """Its kind of suppression, if that is one that we read too."""
    has_our_aliases: bool = False
    ids_start_with_folder: bool = False
    finds_only_secrets: bool = False
    lists_clean_files: bool = False

    @property
    def prefix(self) -> str:
        return "-".join(self.name.lower().split())


_DIALECTS = {
    dialect.prefix: dialect
    for dialect in (
        Dialect(
            "ESLint",
            security=r"no-(?:eval|implied-eval|new-func|script-url)$|security/|no-unsanitized/",
            passed_over="File ignored",
            unused_directive="Unused (?:eslint-|inline config)",
            lists_clean_files=True,
        ),
        Dialect(
            "Ruff",
            "characters",
            security=r"S\d",
            performance=r"PERF|ASYNC",
            level="warning",
            unparsed=("invalid-syntax", "E902", "E999"),
            has_our_aliases=True,
        ),
        Dialect("Semgrep", "bytes", comment="nosemgrep", ids_start_with_folder=True),
        Dialect("Bandit", "bytes", security="", has_our_aliases=True),
        Dialect("gosec", "bytes", security=""),
        Dialect("Trivy", security=""),
        Dialect("Gitleaks", "bytes", security="", finds_only_secrets=True),
    )
}
_COLUMN_KINDS: dict[str, Columns] = {"unicodeCodePoints": "characters", "utf16CodeUnits": "utf-16"}
_SECURITY_LEVELS = {"error": Severity.HIGH, "warning": Severity.MEDIUM}
_SECRET_WEAKNESSES = frozenset({259, 321, 798})
_LONGEST_ID = 120


def dialect_of(run: Run, mask: Callable[[str], str]) -> Dialect:
    name = " ".join(re.findall(r"[A-Za-z0-9][A-Za-z0-9.+-]*", mask(run.tool.driver.name[:1000])))[:40].strip()
    known = _DIALECTS.get(name.partition(" ")[0].lower())
    return known or Dialect(name or "Unnamed tool", _COLUMN_KINDS.get(run.column_kind, "utf-16"))


class ImportedRule(Rule):
    fires = silent = ()
    stated: Severity | None = None
    """The severity that the tool states apart from SARIF's three levels."""

    def severity_at(self, level: str) -> Severity:
        if self.category == "security":
            return self.stated or _SECURITY_LEVELS.get(level, Severity.LOW)
        return Severity.MEDIUM if level == "error" else Severity.LOW


def imported_rule(
    dialect: Dialect, descriptor: Descriptor, own: Iterable[Rule], mask: Callable[[str], str]
) -> ImportedRule:
    """`own` are our rules. One that lists the tool's code among its aliases lends its category and weaknesses."""
    # Semgrep puts the folder of its configuration in front, which may differ between the two sides.
    written = descriptor.id.rpartition(".")[2] if dialect.ids_start_with_folder else descriptor.id
    code = re.sub(r"[^A-Za-z0-9@./:_+-]+", "-", mask(written[:1000]))[:_LONGEST_ID] or "result"
    twin = next((rule for rule in own if dialect.has_our_aliases and code in rule.aliases), None)
    tags = [tag.lower() for tag in (descriptor.properties and descriptor.properties.tags) or ()]
    weaknesses = _weaknesses(descriptor, tags) or (twin.cwe if twin else ())
    severity_stated = _stated_severity(descriptor, tags)
    is_security = "security" in tags or bool(re.match(dialect.security, code))
    # Tools also tag dead code and slow code with weaknesses, and then say so in another tag.
    is_security |= bool(weaknesses or severity_stated) and not {"maintainability", "performance", "quality"} & {*tags}
    is_performance = "performance" in tags or re.match(dialect.performance, code)
    kind: Category = "security" if is_security else "performance" if is_performance else "complexity"
    # Semgrep's short description only repeats the id.
    described = (descriptor.short_description, descriptor.full_description)
    about = next((it.text for it in described if it and not it.text.endswith(f": {descriptor.id}")), "")
    address = descriptor.help_uri or ""

    class ToolRule(ImportedRule):
        id = f"{dialect.prefix}/{code}"
        tool = dialect.name
        category = twin.category if twin else kind
        severity = severity_stated or Severity.HIGH
        cwe = weaknesses
        summary = " ".join(mask(about[:5000]).split())[:200] or f"{dialect.name}'s rule {code}"
        advice = mask(f"See {address}") if re.fullmatch(r"https://[!-~]{1,300}", address) else ""
        stated = severity_stated
        finds_secrets = dialect.finds_only_secrets or "secret" in tags or bool(_SECRET_WEAKNESSES & {*weaknesses})

    return ToolRule()


def _weaknesses(descriptor: Descriptor, tags: list[str]) -> tuple[int, ...]:
    targets = (each.target for each in descriptor.relationships or ())
    related = [f"cwe-{it.id}" for it in targets if it.tool_component and it.tool_component.name == "CWE"]
    numbers = (int(found[1]) for tag in (*tags, *related) if (found := re.search(r"\bcwe-([0-9]{1,5})\b", tag)))
    return tuple(dict.fromkeys(numbers))[:10]


def _stated_severity(descriptor: Descriptor, tags: list[str]) -> Severity | None:
    score = str(descriptor.properties and descriptor.properties.security_severity).lower()
    if re.fullmatch(r"[0-9]{1,2}(?:\.[0-9]{1,20})?", score):
        return Severity.of_score(float(score))
    return next((severity for severity in reversed(Severity) if severity in (score, *tags)), None)
