"""What a rule sees on one side of a change, before the two sides are compared."""

from __future__ import annotations

from enum import Enum, StrEnum
from typing import Literal

from review_agent.core.records import record

Category = Literal["security", "performance", "complexity"]
Confidence = Literal["proven", "likely", "possible"]
MendKind = Literal[
    "bind-sql",
    "compare-digest",
    "safe-yaml",
    "secure-random",
    "tar-filter",
    "eager-load",
    "async-sleep",
    "request-timeout",
]


class Severity(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        """Higher is worse. Compare severities by this, since they are strings."""
        return _RANKS[self]

    @classmethod
    def of_score(cls, score: float) -> Severity:
        """By the bands of CVSS, which runs from 0 to 10."""
        return cls.CRITICAL if score >= 9 else cls.HIGH if score >= 7 else cls.MEDIUM if score >= 4 else cls.LOW


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


@record
class Site:
    """A piece of code, with what identifies it when it moves. Columns are UTF-8 offsets from 0, as in `ast`."""

    path: str
    line: int
    end_line: int
    column: int = 0
    end_column: int = 0
    function: str = ""
    """The qualified name of the enclosing function, such as `Cart.total`. Empty at module level."""
    code: str = ""
    """The code without its layout and with local names numbered. It may hold a secret: hash it, never show it."""


@record
class TraceStep:
    path: str
    line: int
    note: str
    code: str = ""
    """The line's text with secrets masked. Rules leave it empty; the report step fills it in."""


@record
class Mend:
    """A rule's hint that a mechanical fix may apply to the expression at `site`."""

    kind: MendKind
    site: Site
    argument: str = ""
    """For `bind-sql` the driver's parameter style, if known. For `eager-load` the call to append."""
    imports: tuple[str, ...] = ()
    """Qualified names that `argument` uses, such as `sqlalchemy.orm.selectinload`."""


@record
class Measure:
    """One metric of a function. It is past its limit when `value > limit`."""

    name: str
    value: int
    limit: int
    material: int
    """The smallest growth that counts as materially worse."""


class Standing(Enum):
    DEFECT = "defect"
    """Reported when the base side does not have it."""
    GUARDED = "guarded"
    """Never reported. It records that this site is protected on this side."""
    UNGUARDED = "unguarded"
    """Ordinary by itself. Reported only when the same site was `GUARDED` at base."""


@record
class Detection:
    """One route into one defect. Detections with the same rule and site make one finding."""

    rule: str
    severity: Severity
    site: Site
    message: str
    advice: str = ""
    """Overrides the rule's general advice."""
    cwe: tuple[int, ...] = ()
    """Overrides the rule's weaknesses."""
    trace: tuple[TraceStep, ...] = ()
    source: Site | None = None
    """Where the route starts. It is part of the identity: a new route into an old sink is new."""
    standing: Standing = Standing.DEFECT
    measures: tuple[Measure, ...] = ()
    """If present, the detection is compared by these numbers and not by its presence."""
    mend: Mend | None = None
    awaits_callers: bool = False
    """It only suspects a parameter, and is withdrawn if callers are seen to check what they pass."""
    cause: Site | None = None
    """A line elsewhere whose mend would mend this too. New defects with one cause make one finding."""
    assumption: str = ""
    """The one step of the evidence that is assumed, as a sentence. The finding is then only `likely`."""
    doubt: str = ""
    """The evidence that this probably does not matter, as a sentence. It is then a hint, and no finding."""
    habit: str = ""
    """What its function does here, such as "blocks with a query". One more instance of an old habit is a hint."""
