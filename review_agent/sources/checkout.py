"""The working tree and the index of a repository, read without writing to either."""

from __future__ import annotations

from review_agent import limits
from review_agent.errors import InputError
from review_agent.model.change import ChangedFile, Snapshot
from review_agent.sources.comparing import in_order
from review_agent.sources.disk import DiskSnapshot
from review_agent.sources.git import Git
from review_agent.sources.git_diff import RAW, GitDiff, compare_entries, read_raw
from review_agent.sources.snapshots import LayeredSnapshot


def staged_diff(git: Git, base: str) -> GitDiff:
    found = GitDiff(git.without_filters(), "diff-index", "--cached", "--ita-invisible-in-index", base)
    if conflict := next((entry for entry in found.entries if entry.letter == "U"), None):
        raise InputError(f"{conflict.path!r} has an unresolved merge conflict. Resolve it and `git add` it first.")
    return found


def whole_working_tree(git: Git) -> DiskSnapshot:
    """Tracked files, and untracked ones that are not ignored."""
    return DiskSnapshot(git.root, _listed(git, "--cached", "--others"))


def working_tree(git: Git, commit: str, base: Snapshot) -> tuple[Snapshot, tuple[ChangedFile, ...]]:
    """The working tree, and how it differs from `base`, which is the snapshot of `commit`.

    Git only names the files that may differ. They are compared here, as git would need the index written to see a
    rename to an untracked file.
    """
    entries, _ = read_raw(git.without_filters().run("diff-index", *RAW, "--no-renames", commit, "--"))
    untracked = _listed(git, "--others")
    limits.check_file_count(len(untracked))
    disk = DiskSnapshot(git.root, [*(entry.raw_path for entry in entries if entry.is_file), *untracked])
    head = LayeredSnapshot(base, disk, (entry.path for entry in entries))
    files = {file.path: file for file in compare_entries(entries, base, head, disk.paths())}
    files |= {
        path: ChangedFile(path, None, "added", kind=kind) for path, kind in disk.entries.items() if kind != "file"
    }
    limits.check_file_count(len(files))
    return head, in_order(files.values())


def _listed(git: Git, *which: str) -> list[bytes]:
    return [name.rstrip(b"/") for name in git.run("ls-files", "-z", "--exclude-standard", *which).split(b"\0") if name]
