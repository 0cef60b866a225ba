"""Run a rewriter on marked code, or the whole of fixing on a change in memory."""

import textwrap

from hypothesis import settings

from review_agent.core.detection import Mend, Site
from review_agent.executor.steps import execute
from review_agent.fixes.combining import combine
from review_agent.fixes.edits import apply_edits, by_path
from review_agent.fixes.rewriting import Rewriter
from review_agent.pipeline import plan_for
from review_agent.python.index.files import Files
from review_agent.sources.memory import MemorySnapshot
from support.reviewing import reviewed, workspace_of

quickly = settings(max_examples=30, derandomize=True, database=None, deadline=None)


def clean(text):
    return textwrap.dedent(text).lstrip("\n")


def rewritten(kind, marked, argument="", imports=(), others=None):
    """`app.py` after the rewrite of what stands between « and ». Raises `Declined`."""
    before, _, rest = clean(marked).partition("«")
    inside, _, after = rest.partition("»")
    (line, column), (end_line, end_column) = _place(before), _place(before + inside)
    data = (before + inside + after).encode("utf-8")
    rewriter = Rewriter(Files(MemorySnapshot({"app.py": data, **(others or {})})))
    mend = Mend(kind, Site("app.py", line, end_line, column, end_column), argument, imports)
    return apply_edits("app.py", data, rewriter.edits([rewriter.rewrite(mend)])).decode("utf-8")


def _place(before):
    return before.count("\n") + 1, len(before.rpartition("\n")[2].encode("utf-8"))


def attempted(files):
    """The text of each file after `fix --write`, and what was fixed and declined."""
    workspace = workspace_of({}, files)
    combined = combine(workspace, execute(workspace, plan_for(workspace)), for_printing=False)
    head = {path: workspace.change.head.read(path) for path in workspace.change.head.paths()}
    head |= {path: apply_edits(path, head[path], edits) for path, edits in by_path(combined.edits).items()}
    assert not [reason for _, reason in combined.declined if reason.startswith("the rewriter failed")]
    return {path: data.decode("utf-8") for path, data in head.items()}, combined


def fixed(files, rule):
    """The text of each file after `fix --write`. The real rule must fire before it, and not after."""
    texts, combined = attempted(files)
    assert [reason for _, reason in combined.declined] == []
    assert rule in {finding.rule for finding in combined.fixed}
    assert rule not in {finding.rule for finding in reviewed({}, texts).findings}
    return texts["app.py"] if isinstance(files, str) else texts


def loaded(text):
    """The names that one of our own samples defines."""
    names = {"__name__": "sample"}
    exec(compile(clean(text), "sample.py", "exec", dont_inherit=True), names)
    return names
