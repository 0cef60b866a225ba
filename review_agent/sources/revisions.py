"""Find the commits that a change lies between."""

from __future__ import annotations

from review_agent.errors import InputError
from review_agent.sources.git import Git, complaint, path_text

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_DEEPEN = "Run `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout."


def find_commits(git: Git, *revisions: str) -> list[str | None]:
    """The commit id of each revision. They go to git as input, so none can be taken for an option."""
    questions = "".join(f"{revision}^{{commit}}\n" if revision.isprintable() else "\n" for revision in revisions)
    answers = git.attempt("cat-file", "--batch-check", stdin=questions.encode("utf-8")).stdout.splitlines()
    rows = [answer.split() for answer in answers] + [[]] * (len(revisions) - len(answers))
    return [row[0].decode("ascii") if row[1:2] == [b"commit"] and row[-1].isdigit() else None for row in rows]


def named_commits(git: Git, **revisions: str) -> list[str]:
    """The commit id that each of these command-line options names."""
    commits = []
    for (option, revision), commit in zip(revisions.items(), find_commits(git, *revisions.values()), strict=True):
        if commit is None:
            raise InputError(f"--{option} {revision!r} is not a commit in {git.root}. {_mend(git, revision)}")
        commits.append(commit)
    return commits


def _mend(git: Git, revision: str) -> str:
    if ".." in revision:
        return "Give the two ends of a range as --base and --head."
    if find_commits(git, f"origin/{revision}")[0]:
        return f"Did you mean origin/{revision}?"
    if not find_commits(git, "HEAD")[0]:
        return "The current branch has no commits yet; without --base and --head, its files are reviewed."
    if git.shallow:
        return f"This clone is shallow. {_DEEPEN} A branch that was not cloned needs `git fetch origin NAME:NAME`."
    return "Check the spelling, or fetch it first."


def default_branch(git: Git, *, for_checkout: bool) -> list[str]:
    """The local and remote refs of the default branch.

    When the checkout is on that branch its own ref is left out, so that commits not yet pushed are reviewed.
    """
    output = git.run("for-each-ref", "--format=%(HEAD)%00%(refname)%00%(symref)", "refs/heads", "refs/remotes")
    rows = [line.split("\0") for line in path_text(output).split("\n") if line]
    targets = {ref: target for _, ref, target in rows}
    current = next((ref for mark, ref, _ in rows if mark == "*"), "")
    places = ("refs/remotes/upstream/", "refs/remotes/origin/", "refs/heads/")
    remotes = {"/".join(ref.split("/")[:3]) + "/" for ref in targets if ref.startswith("refs/remotes/")}
    # Other remotes are usually colleagues' forks, whose default branch may hold the very work under review.
    trusted = places if remotes.intersection(places) else (*sorted(remotes), places[-1])
    declared = [targets[f"{place}HEAD"].removeprefix(place) for place in trusted if targets.get(f"{place}HEAD")]
    if current and (len(targets) == 1 or not git.has_work_tree):
        declared += [*(_USUAL_DEFAULTS if git.has_work_tree else ()), current.removeprefix("refs/heads/")]
    for name in (*declared, *_USUAL_DEFAULTS):
        if refs := [place + name for place in trusted if place + name in targets]:
            return [ref for ref in refs if not (for_checkout and ref == current)] or refs
    raise InputError(
        f"Cannot tell the default branch: there is no origin/HEAD, {', '.join(_USUAL_DEFAULTS)}. "
        "Name the branch to compare with as --base, after fetching it if need be, "
        "or pass `--base HEAD` for uncommitted work alone."
    )


def merge_base(git: Git, tip: str, targets: list[str]) -> str:
    """The newest commit that `tip` shares with any of the targets. Never a guess."""
    if tip in targets:
        return tip
    done = git.attempt("merge-base", tip, *targets)
    found = done.stdout.decode("ascii").strip()
    if git.shallow and (not found or _may_hide_a_newer_base(git, found, tip, targets)):
        raise InputError(f"This clone is too shallow to find where the change branched off. {_DEEPEN}")
    if done.stderr and not found:
        raise InputError(f"git cannot find where the change branched off: {complaint(done.stderr)}")
    if not found:
        raise InputError("The two sides share no history. Choose another --base, or review every file with --all.")
    return found


def _may_hide_a_newer_base(git: Git, found: str, tip: str, targets: list[str]) -> bool:
    """Whether history is cut off anywhere but behind the base that was found."""
    if found == tip or set(find_commits(git, *targets)) == {found}:
        return False
    ends = git.run("rev-list", "--max-parents=0", tip, *targets, f"^{found}", "--").decode("ascii").split()
    return any(b"\nparent " in git.run("cat-file", "commit", end).partition(b"\n\n")[0] for end in ends)


def newest(git: Git, commits: list[str]) -> str:
    """The first of these commits that is not an ancestor of another."""
    if len(set(commits)) == 1:
        return commits[0]
    independent = git.run("merge-base", "--independent", *commits).decode("ascii").split()
    return next(commit for commit in commits if commit in independent)


def empty_tree(git: Git) -> str:
    """What stands for the base before the first commit. Its id depends on the repository's hash function."""
    return git.run("hash-object", "-t", "tree", "--stdin").decode("ascii").strip()
