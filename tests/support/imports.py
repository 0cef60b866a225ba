"""The recorded output of other tools, and SARIF for what they did not write."""

import json
from pathlib import Path

from review_agent.executor.steps import execute
from review_agent.imported.loading import load_imports
from review_agent.pipeline import plan_for
from support.reviewing import workspace_of

RECORDED = Path(__file__).parents[2] / "fixtures/imports"
HALF_DONE = "web/half done.js"


def side(name):
    """The files on which the tools ran."""
    files = (it for it in (RECORDED / name).rglob("*.*") if it.suffix in (".py", ".js", ".ts"))
    return {it.relative_to(RECORDED / name).as_posix(): it.read_text(encoding="utf-8") for it in files}


def recorded(*names):
    return [RECORDED / f"{name}.sarif" for name in names]


def location(uri, line=None, **region):
    place = {"artifactLocation": {"uri": uri}} | ({"region": {"startLine": line, **region}} if line else {})
    return {"physicalLocation": place}


def result(uri, line=None, rule="risky", message="It is risky", level="error", region=None, **fields):
    locations = [location(uri, line, **(region or {}))]
    return {"ruleId": rule, "level": level, "message": {"text": message}, "locations": locations, **fields}


def log(*results, tool="Lint", rules=(), **fields):
    run = {"tool": {"driver": {"name": tool, "rules": list(rules)}}, "results": list(results), **fields}
    return {"version": "2.1.0", "runs": [run]}


def tagged(rule, *tags, **properties):
    return {"id": rule, "properties": {"tags": list(tags), **properties}}


def saved(folder, report):
    """A path as it is, and otherwise a new file with these bytes or this JSON."""
    if isinstance(report, Path):
        return report
    path = folder / f"report{len(list(folder.iterdir()))}.sarif"
    path.write_bytes(report if isinstance(report, bytes) else json.dumps(report).encode())
    return path


def imported(folder, base, head, reports, base_reports=(), settings=None, advisories=None):
    workspace = workspace_of(base, head, settings=settings)
    workspace.advisories = advisories
    paths = ([saved(folder, it) for it in each] for each in (reports, base_reports))
    load_imports(workspace, *paths, Path("/checkout"))
    return execute(workspace, plan_for(workspace))


def told(findings):
    return [(finding.rule, finding.path, finding.line) for finding in findings]
