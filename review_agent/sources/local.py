"""Open the change that the command line names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from review_agent import limits
from review_agent.core.change import WORKING_TREE, Change, ChangedFile, FileKind, Snapshot
from review_agent.errors import InputError
from review_agent.sources import revisions
from review_agent.sources.checkout import staged_diff, whole_working_tree, working_tree
from review_agent.sources.disk import DiskSnapshot
from review_agent.sources.git import Git
from review_agent.sources.git_diff import GitDiff
from review_agent.sources.history import GitHistory, commits_between, describe
from review_agent.sources.memory import MemorySnapshot
from review_agent.sources.objects import ObjectStore
from review_agent.sources.snapshot_diff import in_order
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
    """The change in or around the folder `repo`, as docs/inputs.md describes. Raises `InputError`."""
    _check_options(base, head, staged, diff, whole_tree)
    if not repo.is_dir():
        raise InputError(f"{repo} is not a folder. Point --repo at a git repository.")
    needs_git = staged or base is not None or head is not None or not (whole_tree or diff is not None)
    git = Git.discover(repo) if needs_git else _repository_owning(repo)
    if git is None:
        if needs_git:
            raise InputError(
                f"{repo.resolve()} is not in a git repository. "
                "Point --repo at one, review a plain folder with --all, or review a patch with --diff."
            )
        yield _in_plain_folder(repo.resolve(), diff)
        return
    if not git.has_work_tree and head is None:
        if staged or not (base or whole_tree or diff is not None):
            raise InputError(f"{git.root} has no working tree. Name the commits to review with --base and --head.")
        head = None if base and diff is not None else "HEAD"
    with closing(ObjectStore(git)) as objects:
        if diff is not None:
            yield _patch(objects, repo, diff, base, head, staged)
        elif whole_tree:
            yield _whole_tree(objects, head)
        elif head is not None:
            yield _between_commits(objects, base, head)
        else:
            yield _uncommitted(objects, base, staged)


def repository_root(folder: Path) -> Path:
    """The folder that a change's paths are relative to."""
    git = _repository_owning(folder) if folder.is_dir() else None
    return git.root if git else folder.resolve()


def _check_options(base: str | None, head: str | None, staged: bool, diff: bytes | None, whole_tree: bool) -> None:
    given = {"--base": base is not None, "--head": head is not None, "--diff": diff is not None}
    given |= {"--staged": staged, "--all": whole_tree}
    for first, second in (("--staged", "--head"), ("--all", "--base"), ("--all", "--diff"), ("--all", "--staged")):
        if given[first] and given[second]:
            raise InputError(f"{first} and {second} name different changes. Pass only one of them.")


def _repository_owning(folder: Path) -> Git | None:
    """A folder that its repository ignores, such as an unpacked download, is a plain folder."""
    import shutil

    git = Git.discover(folder) if shutil.which("git") else None
    if git and git.has_work_tree and (inside := _subfolder(git, folder)):
        return git if git.attempt("check-ignore", "--quiet", "--", f"./{inside}").returncode else None
    return git


def _subfolder(git: Git, folder: Path) -> str:
    inside = folder.resolve().is_relative_to(git.root)
    return "/".join(folder.resolve().relative_to(git.root).parts) if inside else ""


def _between_commits(objects: ObjectStore, base: str | None, head: str) -> Change:
    git = objects.git
    if base is None:
        [tip], targets = revisions.named_commits(git, head=head), revisions.default_branch(git, for_checkout=True)
    else:
        tip, *targets = revisions.named_commits(git, head=head, base=base)
    start = revisions.merge_base(git, tip, targets)
    if start == tip and targets != [tip]:
        raise InputError(
            f"--head {head!r} is already part of {base or 'the default branch'}, so it changes nothing. "
            "Pass a --base from before the change, or swap the two."
        )
    listed = commits_between(git, start, tip)
    found = GitDiff(git, "diff-tree", "-r", start, tip)
    after = TreeSnapshot(objects, tip)
    if any(entry.path.endswith(".py") for entry in found.entries):
        after.list_ahead()
    before = found.old_side(objects, after)
    commits = listed()
    history = GitHistory(objects, commits if len(commits) > 1 else (), before, after)
    return Change(before, after, found.files(before, after), *describe(commits), start, tip, history=history)


def _uncommitted(objects: ObjectStore, base: str | None, staged: bool) -> Change:
    git = objects.git
    tip, merging = revisions.find_commits(git, "HEAD", "MERGE_HEAD")
    targets = [] if base is None else revisions.named_commits(git, base=base)
    if tip is None or (staged and not targets):
        start = tip or (targets[0] if targets else revisions.empty_tree(git))
    else:
        targets = targets or revisions.default_branch(git, for_checkout=True)
        # Half-way through merging the target branch, the files already hold what it brought.
        start = revisions.newest(git, [revisions.merge_base(git, end, targets) for end in (tip, merging) if end])
    before = TreeSnapshot(objects, start)
    if staged:
        found = staged_diff(git, start)
        after = found.new_side(objects, before)
        files = found.files(before, after)
    else:
        after, files = working_tree(objects, start, before)
    commits = commits_between(git, start, tip)() if tip else []
    labels = start if tip or targets else "no commits", "staged changes" if staged else WORKING_TREE
    return Change(
        before, after, files, *describe(commits), *labels, history=GitHistory(objects, commits, before, after)
    )


def _whole_tree(objects: ObjectStore, head: str | None) -> Change:
    if head is None:
        return _everything(*whole_working_tree(objects), WORKING_TREE)
    [commit] = revisions.named_commits(objects.git, head=head)
    tree = TreeSnapshot(objects, commit)
    blobs, others = tree.listing()
    kinds: dict[str, FileKind] = dict.fromkeys(blobs, "file")
    return _everything(tree, kinds | others, commit)


def _everything(snapshot: Snapshot, kinds: Mapping[str, FileKind], label: str) -> Change:
    limits.check_file_count(len(kinds))
    if not kinds:
        raise InputError("There are no files to review. Without a checkout, name a commit with --head.")
    files = in_order(ChangedFile(path, None, "added", kind=kind) for path, kind in kinds.items())
    nothing = MemorySnapshot({})
    return Change(
        nothing, snapshot, files, base_label="nothing", head_label=label, whole_tree=True, settings_side=snapshot
    )


def _in_plain_folder(folder: Path, diff: bytes | None) -> Change:
    disk = DiskSnapshot(folder)
    if diff is None:
        return _everything(disk, disk.entries, "folder")
    from review_agent.sources.patch_change import change_from_patch
    from review_agent.sources.patch_rebuild import Surroundings

    return change_from_patch(diff, Surroundings(disk, folder))


def _patch(objects: ObjectStore, folder: Path, diff: bytes, base: str | None, head: str | None, staged: bool) -> Change:
    """The other options say where the files around the patch are."""
    from review_agent.sources.patch_change import change_from_patch
    from review_agent.sources.patch_rebuild import Surroundings

    git = objects.git
    files: Snapshot
    if named := {option: revision for option, revision in (("base", base), ("head", head)) if revision is not None}:
        files = TreeSnapshot(objects, revisions.named_commits(git, **named)[0])
    elif staged:
        files = _uncommitted(objects, None, staged=True).head
    else:
        files, _ = whole_working_tree(objects)
    return change_from_patch(diff, Surroundings(files, git.root, _subfolder(git, folder), objects))
