"""Read the case files in fixtures/cases. Their format is described in fixtures/README.md."""

import re
from dataclasses import dataclass

_SECTION = re.compile(r"^-- (both|base|head)/(.+) --\n", re.MULTILINE)
_WANT = re.compile(r" *# want: (\S+)( critical)?$")
_CWE_FAMILIES = [
    {89, 564, 943}, {77, 78, 88}, {94, 95, 96, 917, 1336}, {22, 23, 29, 35, 36, 73}, {918, 939}, {79, 80, 116},
    {611, 776, 827}, {1333, 400}, {295, 297, 345, 347}, {330, 331, 338}, {203, 208}, {276, 377, 378, 379, 732},
    {327, 328, 916}, {614, 1004}, {259, 321, 798},
]  # fmt: skip


@dataclass(frozen=True)
class Want:
    kind: str
    path: str
    line: int
    critical: bool

    def met_by(self, finding):
        if (self.path, self.line) not in {(step.path, step.line) for step in (finding, *finding.trace)}:
            return False
        if self.critical and finding.severity != "critical":
            return False
        if not self.kind.startswith("cwe-"):
            return finding.category == self.kind
        cwe = int(self.kind.removeprefix("cwe-"))
        family = next((family for family in _CWE_FAMILIES if cwe in family), {cwe})
        return not family.isdisjoint(finding.cwe[:1])


def read_case(path):
    """The base side's files, the head side's files and what is wanted."""
    _, *parts = _SECTION.split(path.read_text(encoding="utf-8"))
    base, head, wants = {}, {}, []
    for side, name, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        lines = text.split("\n")
        content = "\n".join(_WANT.sub("", line) for line in lines).encode("utf-8")
        if side != "head":
            base[name] = content
        if side != "base":
            head[name] = content
            marks = enumerate(map(_WANT.search, lines), 1)
            wants += [Want(mark[1], name, number, bool(mark[2])) for number, mark in marks if mark]
    return base, head, wants
