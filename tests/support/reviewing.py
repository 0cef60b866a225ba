"""Review a change in memory, with the real rules or with a small one whose behaviour a test can dictate."""

import ast
import textwrap
from dataclasses import replace

from review_agent.executor.steps import execute
from review_agent.pipeline import plan_for
from review_agent.rule import Detection, Severity, Standing, SyntaxRule, TraceStep
from review_agent.settings import load_settings
from review_agent.sources.memory import change_between
from review_agent.workspace import Workspace

PASSWORD = "-".join(("r8Kd", "w2Qz", "Lm47", "xTv9"))
OTHER_PASSWORD = "-".join(("Zp4n", "B7qe", "0Yh3", "sWu5"))


class Danger(SyntaxRule):
    """Reports `danger(...)`: critical for each `remote(...)` in its function, and otherwise medium.

    `ordinary(...)` is unguarded. Either is guarded in a function that calls `guard()`.
    `assumed()` in the function adds an assumption, and `doubted()` a doubt.
    """

    id = "danger"
    category = "security"
    severity = Severity.CRITICAL
    summary = "Danger is called"
    advice = "Do not."
    aliases = ("S999", "B999")

    def check(self, file):
        module = file.module
        for function in module.functions:
            if file.touches(function.first_line, function.last_line):
                for call in _calls(function, "danger", "ordinary"):
                    yield from self._routes(module, function, call)

    def _routes(self, module, function, call):
        standing = Standing.DEFECT if call.func.id == "danger" else Standing.UNGUARDED
        if _calls(function, "guard"):
            standing = Standing.GUARDED
        found = Detection(self.id, Severity.MEDIUM, module.site(call), f"`{ast.unparse(call)}` runs", standing=standing)
        if _calls(function, "assumed"):
            found = replace(found, assumption="A caller is assumed.")
        if _calls(function, "doubted"):
            found = replace(found, doubt="It runs only once.")
        sources = _calls(function, "remote")
        for source in sources:
            trace = (
                TraceStep(module.path, source.lineno, "it is read"),
                TraceStep(module.path, call.lineno, "it runs"),
            )
            yield replace(found, severity=Severity.CRITICAL, source=module.site(source), trace=trace)
        if not sources:
            yield found


def _calls(function, *names):
    nodes = ast.walk(function.node)
    return [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names]


def _encoded(files):
    files = {"app.py": files} if isinstance(files, str) else files
    return {
        path: textwrap.dedent(text).lstrip("\n").encode("utf-8") if isinstance(text, str) else text
        for path, text in files.items()
    }


def change_of(base, head, title=""):
    """Each side is the text of `app.py`, or files by path."""
    return change_between(_encoded(base), _encoded(head), title)


def workspace_of(base, head, rules=None, settings=None, title=""):
    """`settings` is the text of a settings file that both sides have."""
    own = {".review-agent.toml": settings} if settings else {}
    change = change_of(_encoded(base) | own, _encoded(head) | own, title)
    return Workspace(change, load_settings(change), rules)


def reviewed(base, head, rules=None, settings=None, title="", advisories=None):
    workspace = workspace_of(base, head, rules, settings, title)
    workspace.advisories = advisories
    return execute(workspace, plan_for(workspace))


def places(findings):
    return [(finding.path, finding.line) for finding in findings]
