"""Time and memory of reviewing 10 to 3,000 changed files, and of `--all` on NetBox beside Bandit. Needs `ps`."""

from __future__ import annotations

import argparse
import ast
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from pulls import GIT_ENV, find_clone, git
from reviewers import command

from review_agent.errors import Unreadable
from review_agent.planner.roles import Roles
from review_agent.sources.git import Git
from review_agent.sources.objects import ObjectStore
from review_agent.sources.trees import TreeSnapshot

NETBOX = "netbox-community/netbox"
MOST_MEGABYTES = 1500
MOST_GROWTH = 1.2
"""Ten times the files may take twelve times as long."""
_RETURN_EVERY = 10


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def measure(arguments: list[str]) -> Cost:
    """Memory is the peak of the sum over the process and all that it starts, sampled four times a second."""
    with tempfile.TemporaryFile() as output:
        started, peak = time.perf_counter(), 0.0
        with subprocess.Popen(arguments, stdout=output, stderr=subprocess.DEVNULL) as process:
            while process.returncode is None:
                try:
                    process.wait(0.25)
                except subprocess.TimeoutExpired:
                    peak = max(peak, _megabytes(process.pid))
        seconds = time.perf_counter() - started
        output.seek(0)
        return Cost(seconds, peak, output.read())


def _megabytes(root: int) -> float:
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,rss="], capture_output=True, check=True).stdout
    rows = [tuple(map(int, line.split())) for line in listing.splitlines()]
    family = {root}
    while children := {pid for pid, parent, _ in rows if parent in family} - family:
        family |= children
    return sum(size for pid, _, size in rows if pid in family) * 1024 / 1e6


def review(*arguments: object) -> Cost:
    options = [*map(str, arguments), "--no-llm", "--format", "json"]
    cost = measure([*command("REVIEW_AGENT", "review-agent"), "review", *options])
    report = json.loads(cost.output or sys.exit(f"no report from: review {' '.join(options)}"))
    if any(step["status"] != "done" or step["replans"] for step in report["plan"]["steps"]):
        sys.exit(f"a checker failed in: review {' '.join(options)}")
    return cost


def projects(clones: Path) -> dict[str, tuple[Path, str]]:
    """The clone and one commit of each project in the lists of real changes."""
    found: dict[str, tuple[Path, str]] = {}
    for name in ("merged", "performance_fixes", "security_fixes"):
        for row in map(json.loads, Path(__file__).with_name(f"{name}.jsonl").read_text(encoding="utf-8").splitlines()):
            if clone := find_clone(clones, row["repo"]):
                found.setdefault(row["repo"], (clone, row.get("commit") or row["fix"]))
    return found


def commit(repo: Path, branch: str, entries: list[bytes], parent: str = "") -> None:
    header = f"commit refs/heads/{branch}\ncommitter Example <example@example.com> 0 +0000\ndata 6\nUpdate\n"
    script = (header + (f"from refs/heads/{parent}^0\n" if parent else "")).encode("utf-8") + b"".join(entries)
    subprocess.run(["git", "-C", str(repo), "fast-import", "--quiet"], input=script, env=GIT_ENV, check=True)


def monorepo(repo: Path, sources: list[tuple[Path, str]], files: int) -> list[bytes]:
    """Put projects side by side on branch `base` until they have this many source files. Returns an edit of each."""
    git(repo.parent, "init", "-q", repo.name)
    stores, trees, edits = [], [], []
    for clone, revision in sources:
        if len(edits) < files:
            folder = f"project{len(trees)}"
            stores.append(git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects"))
            tree = git(clone, "rev-parse", f"{revision}^{{tree}}").strip()
            trees.append(b"M 040000 %b %b\n" % (tree, folder.encode("ascii")))
            for path, data, is_source in _files(clone, revision):
                if is_source and (edited := _edited(data, returns=len(edits) % _RETURN_EVERY == 0)):
                    edits.append(f"M 100644 inline {folder}/{path}\ndata {len(edited)}\n".encode() + edited + b"\n")
    if len(edits) < files:
        sys.exit(f"the clones have only {len(edits):,} source files, and {files:,} are needed")
    (repo / ".git/objects/info/alternates").write_bytes(b"".join(stores))
    commit(repo, "base", trees)
    return edits


def _files(clone: Path, revision: str) -> Iterator[tuple[str, bytes, bool]]:
    """Each file that the clone holds, with whether it is Python source and no test, migration or the like."""
    with closing(ObjectStore(Git(clone))) as objects:
        tree = TreeSnapshot(objects, git(clone, "rev-parse", revision).decode("ascii").strip())
        roles = Roles(tree)
        for path in tree.paths():
            with suppress(Unreadable):
                yield path, tree.read(path) or b"", path.endswith(".py") and roles.of(path) == "source"


def _edited(data: bytes, returns: bool) -> bytes | None:
    """The longest function gains a statement. An early return also changes what its callers can tell of it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(data)
    except (SyntaxError, ValueError):
        return None
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    longest = max(functions, key=lambda node: (node.end_lineno or 0) - node.lineno, default=None)
    if longest is None or getattr(longest.body[-1], "decorator_list", None):
        return None
    lines, last = data.split(b"\n"), longest.body[-1]
    indent = lines[last.lineno - 1][: last.col_offset]
    lines.insert(last.lineno - 1, indent + (b"if not __debug__: return" if returns else b"print(__name__)"))
    return None if indent.strip() else b"\n".join(lines)


def changes(sources: list[tuple[Path, str]], sizes: list[int], scratch: Path) -> list[bool]:
    repo = scratch / "projects"
    edits = monorepo(repo, sources, sizes[-1])
    costs = {}
    for size in sizes:
        commit(repo, f"change-{size}", [edits[index * len(edits) // size] for index in range(size)], "base")
        cost = costs[size] = review("--repo", repo, "--base", "base", "--head", f"change-{size}")
        print(f"{size:,} changed files: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB", flush=True)
    met = [cost.megabytes < MOST_MEGABYTES for cost in costs.values()]
    for small, large in pairwise(sizes):
        growth = costs[large].seconds / costs[small].seconds
        print(f"{small:,} to {large:,}: {large / small:.0f} times the files take {growth:.1f} times as long")
        met.append(growth <= MOST_GROWTH * large / small)
    return met


def whole_tree(clone: Path, revision: str, scratch: Path) -> list[bool]:
    folder = scratch / "netbox"
    for path, data, _ in _files(clone, revision):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    ours = review("--repo", folder, "--all")
    bandit = measure([*command("BANDIT", "bandit"), "-q", "-r", str(folder), "-f", "json", "--skip", "B101"])
    if not bandit.output:
        sys.exit("no report from Bandit")
    for name, cost in (("--all", ours), ("Bandit", bandit)):
        print(f"{name} on NetBox: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
    print(f"--all takes {ours.seconds / bandit.seconds:.2f} times as long as Bandit, on {os.cpu_count()} cores")
    return [ours.seconds <= bandit.seconds, ours.megabytes < MOST_MEGABYTES]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, default=Path("clones"), help="folder of clones named owner+name")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 100, 1000, 3000], metavar="FILES")
    parser.add_argument("--only", choices=["changes", "all"], help="run one of the two parts")
    options = parser.parse_args()
    found = projects(options.clones)
    if NETBOX not in found:
        sys.exit(f"no clone in {options.clones} of {NETBOX}")
    met = []
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "all":
            met += changes(list(found.values()), sorted(set(options.sizes)), Path(scratch))
        if options.only != "changes":
            met += whole_tree(*found[NETBOX], Path(scratch))
    print("Every target is met." if all(met) else "A target is missed.")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
