from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from review_agent.rule import Detection, Severity, Site, TraceStep
from review_agent.rule.dependencies import Advisory, DependencyRule, Exposure, Role

_MOST_IN_A_MESSAGE = 3
_MOST_IN_ADVICE = 100
_SIDE_FILES = {"test": "The file belongs to the tests.", "example": "The file belongs to the examples or the docs."}
_RECORD = """
    id: EXAMPLE-1
    affected:
      - package: {ecosystem: PyPI, name: acme-forms}
        ranges: [{type: ECOSYSTEM, events: [{introduced: "2.0"}, {fixed: "2.4"}]}]
"""


def _example(before: str, after: str) -> dict[str, str]:
    return {"advisories/EXAMPLE-1.yaml": _RECORD, "base/requirements.txt": before, "requirements.txt": after}


class VulnerableDependency(DependencyRule):
    """A published advisory tells anyone how to attack this version, and the change brings it into the project.

    The rule speaks only with `--advisories`. An advisory that already applied at base is not reported.
    """

    id = "vulnerable-dependency"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (1395,)
    summary = "The change pins a package at a version with a known vulnerability"
    advice = "Upgrade to a version that the advisories do not name."
    fires = (_example("acme-forms==1.9", "acme-forms==2.1  # fires"),)
    silent = (_example("acme-forms==2.0", "acme-forms==2.1"),)

    def check(self, exposure: Exposure, role: Role) -> Iterator[Detection]:
        first, *others = exposure.pins
        worst, release = exposure.advisories[0], first.release
        versions = sorted({pin.release.version for pin in exposure.pins})
        found = Detection(
            self.id,
            Severity.CRITICAL if worst.is_malware else worst.severity or Severity.MEDIUM,
            Site(first.path, first.line, first.line, code=" ".join((*release.package, *versions))),
            f"`{release.name}` {' and '.join(versions)} {_charge(exposure)}",
            _advice(exposure),
            cwe=(506,) if worst.is_malware else (),
            # Malware runs when it is installed, whatever the project does with it.
            assumption="" if worst.is_malware else "The project is assumed to use the vulnerable part of the package.",
            doubt="" if worst.is_malware else _SIDE_FILES.get(role, ""),
        )
        yield found
        yield from (replace(found, trace=(TraceStep(pin.path, pin.line, "it is pinned here too"),)) for pin in others)


def _charge(exposure: Exposure) -> str:
    advisories = exposure.advisories
    if advisories[0].is_malware:
        return f"is reported as malware ({advisories[0].names[0]})"
    charge = f"is affected by {_named(advisories, _MOST_IN_A_MESSAGE)}"
    if not exposure.upgrade:
        return f"{charge}; no fixed version is known"
    if exposure.unfixed:
        return f"{charge}; {exposure.upgrade} has all the known fixes"
    return f"{charge}; the first safe version is {exposure.upgrade}"


def _advice(exposure: Exposure) -> str:
    worst = exposure.advisories[0]
    if worst.is_malware:
        return "Remove it, and replace the credentials of every machine that installed it."
    parts = [f"Upgrade to {exposure.upgrade}." if exposure.upgrade else "Use another version or another package."]
    if exposure.upgrade and exposure.unfixed:
        parts.append(f"No fix is known for {_named(exposure.unfixed, _MOST_IN_A_MESSAGE)}.")
    if worst.summary:
        parts.append(f"{worst.names[0]}: {worst.summary.rstrip('.')}.")
    if rest := exposure.advisories[_MOST_IN_A_MESSAGE:]:
        parts.append(f"The other advisories: {_named(rest, _MOST_IN_ADVICE)}.")
    return " ".join(parts)


def _named(advisories: Sequence[Advisory], most: int) -> str:
    names = ", ".join(advisory.names[0] for advisory in advisories[:most])
    return f"{names} and {len(advisories) - most} more" if len(advisories) > most else names
