"""Open the change that the command line names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from review_agent.errors import InputError
from review_agent.model.change import Change
from review_agent.sources.git import Git
from review_agent.sources.git_diff import GitDiff
from review_agent.sources.objects import ObjectStore
from review_agent.sources.trees import TreeSnapshot


@contextmanager
def open_change(
    repo: Path,
    *,
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    diff: bytes | None = None,
    whole_tree: bool = False,
) -> Iterator[Change]:
    git = Git.discover(repo)
    if git is None or not base:
        raise InputError("Pass --base and --head in a git repository.")
    tip = git.run("rev-parse", "--verify", f"{head or 'HEAD'}^{{commit}}").decode().strip()
    start = git.run("merge-base", "--end-of-options", base, tip).decode().strip()
    with closing(ObjectStore(git)) as objects:
        found = GitDiff(git, "diff-tree", "-r", start, tip)
        after = TreeSnapshot(objects, tip)
        before = found.old_side(objects, after)
        yield Change(before, after, found.files(before, after), base_label=start, head_label=tip)
