"""The working tree and the index of a repository, read without writing to either."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from review_agent import limits
from review_agent.core.change import ChangedFile, FileKind, Snapshot
from review_agent.core.records import record
from review_agent.errors import InputError
from review_agent.sources.disk import DiskSnapshot
from review_agent.sources.git import Git, path_text
from review_agent.sources.git_diff import RAW, Entry, GitDiff, compare_entries, read_raw
from review_agent.sources.objects import ObjectStore
from review_agent.sources.snapshot_diff import in_order
from review_agent.sources.snapshots import LayeredSnapshot
from review_agent.sources.trees import BlobSnapshot, kind_of

# `ls-files -v` tags skip-worktree with S, and assume-unchanged with a small letter.
_UNWATCHED_ENTRY = re.compile(rb"\0[Sa-z] (\d+) (\w+) 0\t([^\0]+)")


@record
class _Unwatched:
    """The entries that git does not compare with the disk: those outside a sparse checkout, or marked by hand."""

    on_disk: Sequence[bytes]
    """The names of the files that are there all the same, and may have been edited."""
    absent: Mapping[str, str]
    """The index's blob for each of the other files. They are not deleted: the next commit will hold them."""
    links: Mapping[str, FileKind]
    """Symlinks and submodules."""


def staged_diff(git: Git, base: str) -> GitDiff:
    found = GitDiff(git.without_filters(), "diff-index", "--cached", "--ita-invisible-in-index", base)
    if conflict := next((entry for entry in found.entries if entry.letter == "U"), None):
        raise InputError(f"{conflict.path!r} has an unresolved merge conflict. Resolve it and `git add` it first.")
    _require_index(git, found.entries)
    return found


def whole_working_tree(objects: ObjectStore) -> tuple[Snapshot, dict[str, FileKind]]:
    """Tracked files and untracked ones that are not ignored, and what stands at each path."""
    git = objects.git
    unwatched = _unwatched(git)
    disk = DiskSnapshot(git.root, _listed(git, "--cached", "--others"))
    absent: dict[str, FileKind] = dict.fromkeys(unwatched.absent, "file")
    snapshot = LayeredSnapshot(disk, BlobSnapshot(objects, unwatched.absent))
    return snapshot, {**unwatched.links, **disk.entries, **absent}


def working_tree(objects: ObjectStore, commit: str, base: Snapshot) -> tuple[Snapshot, tuple[ChangedFile, ...]]:
    """The working tree, and how it differs from `base`, which is the snapshot of `commit`.

    Git only names the files that may differ. They are compared here, as git would need the index written to see a
    rename to an untracked file.
    """
    git = objects.git
    entries, _ = read_raw(git.without_filters().run("diff-index", *RAW, "--no-renames", commit, "--"))
    _require_index(git, entries)
    untracked, unwatched = _listed(git, "--others"), _unwatched(git)
    limits.check_file_count(len(untracked))
    in_index = {entry.path: unwatched.absent[entry.path] for entry in entries if entry.path in unwatched.absent}
    tracked = (entry.raw_path for entry in entries if entry.is_file and entry.path not in in_index)
    disk = DiskSnapshot(git.root, [*tracked, *unwatched.on_disk, *untracked])
    changed = LayeredSnapshot(disk, BlobSnapshot(objects, in_index))
    head = LayeredSnapshot(base, changed, (entry.path for entry in entries))
    files = {file.path: file for file in compare_entries(entries, base, head, disk.paths())}
    files |= {
        path: ChangedFile(path, None, "added", kind=kind) for path, kind in disk.entries.items() if kind != "file"
    }
    limits.check_file_count(len(files))
    return head, in_order(files.values())


def _unwatched(git: Git) -> _Unwatched:
    blobs: dict[bytes, str] = {}
    links: dict[str, FileKind] = {}
    for mode, blob, name in _UNWATCHED_ENTRY.findall(b"\0" + git.run("ls-files", "-z", "-v", "--stage")):
        if (kind := kind_of(mode.decode("ascii"))) == "file":
            blobs[name] = blob.decode("ascii")
        else:
            links[path_text(name)] = kind
    # A sparse checkout may lack a million files, and `lexists` is the quickest way past them.
    root, disk = os.fsencode(git.root) + b"/", DiskSnapshot(git.root)
    on_disk = [name for name in blobs if os.path.lexists(root + name) and disk.kind(os.fsdecode(name)) == "file"]
    for name in on_disk:
        del blobs[name]
    return _Unwatched(on_disk, {path_text(name): blob for name, blob in blobs.items()}, links)


def _require_index(git: Git, entries: Sequence[Entry]) -> None:
    """After `git clone --no-checkout` there is no index, and git reports every file as deleted."""
    if all(entry.letter == "D" for entry in entries):
        index = os.fsdecode(git.run("rev-parse", "--git-path", "index").removesuffix(b"\n"))
        if not (git.root / index).exists() and git.attempt("ls-tree", "HEAD").stdout:
            raise InputError(f"Nothing is checked out in {git.root}. Run `git checkout`, or name a commit with --head.")


def _listed(git: Git, *which: str) -> list[bytes]:
    return [name.rstrip(b"/") for name in git.run("ls-files", "-z", "--exclude-standard", *which).split(b"\0") if name]
