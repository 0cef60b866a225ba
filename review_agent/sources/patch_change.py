"""Turn a patch into a change whose two sides are rebuilt in memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from review_agent import limits
from review_agent.core.change import Change, ChangedFile, PassingText, Snapshot
from review_agent.errors import InputError
from review_agent.sources.history import describe, passing_text
from review_agent.sources.memory import MemorySnapshot, OverlaySnapshot
from review_agent.sources.patch_apply import context_size
from review_agent.sources.patch_paths import settle_paths
from review_agent.sources.patch_rebuild import Rebuilder, Rebuilt, Surroundings
from review_agent.sources.patch_series import Series, read_series
from review_agent.sources.patch_text import FilePatch
from review_agent.sources.snapshot_diff import in_order, with_hunks, with_renames
from review_agent.sources.trees import kind_of


@dataclass(frozen=True)
class _Lineage:
    """One file's patches through a series, with the commit of each."""

    commits: tuple[str, ...] = ()
    steps: tuple[FilePatch, ...] = ()

    def changed_file(self) -> ChangedFile | None:
        """None for a file that the series adds and removes again."""
        first, last = self.steps[0], self.steps[-1]
        kind = kind_of(next((step.mode for step in reversed(self.steps) if step.mode), ""))
        if first.created or any(step.copied for step in self.steps):
            return None if last.deleted else ChangedFile(last.new, None, "added", kind=kind)
        if last.deleted:
            return ChangedFile(first.old, first.old, "deleted", kind=kind)
        if kind_of(first.mode) != "file" == kind:
            return ChangedFile(last.new, None, "added")
        return ChangedFile(last.new, first.old, "modified" if first.old == last.new else "renamed", kind=kind)


def change_from_patch(data: bytes, around: Surroundings) -> Change:
    """Raises `InputError`."""
    series = read_series(data)
    steps = [step for _, files in series for step in files]
    settle_paths(steps, around.files.paths(), around.root, around.subfolder)
    context = max((context_size(hunk.lines) for step in steps for hunk in step.hunks), default=0)
    rebuilder = Rebuilder(around, context)
    rebuilt = [(lineage, rebuilder.rebuild(lineage.steps)) for lineage in _lineages(series)]
    changed = [(file, found) for lineage, found in rebuilt if (file := lineage.changed_file())]
    base, head = _sides(changed, steps, around)
    files = with_renames([_finished(file, found, base, head) for file, found in changed], base, head)
    return Change(
        base,
        head,
        in_order({file.path: file for file in sorted(files, key=lambda file: file.status != "deleted")}.values()),
        *describe([commit for commit, _ in series]),
        base_label="before the patch",
        head_label="after the patch",
        settings_side=_settings_side(changed, base),
        history=_PatchHistory([pair for pair in rebuilt if len(pair[0].steps) > 1]),
    )


def _lineages(series: Series) -> list[_Lineage]:
    by_path: dict[str, _Lineage] = {}
    displaced = []
    for commit, steps in series:
        # Every rename and copy of a commit starts from the files as they were before it.
        sources = {step.old: by_path.get(step.old, _Lineage()) for step in steps if step.moved}
        for step in steps:
            if step.moved and not step.copied:
                by_path.pop(step.old, None)
        for step in steps:
            so_far = sources[step.old] if step.moved else by_path.get(step.new, _Lineage())
            if step.moved and step.new in by_path:
                displaced.append(by_path[step.new])
            if step.created and so_far.steps and not so_far.steps[-1].deleted:
                raise InputError(f"The patch creates {step.new!r}, which it already holds. Pass each commit once.")
            by_path[step.new] = _Lineage((*so_far.commits, commit.id), (*so_far.steps, step))
    return [*displaced, *by_path.values()]


def _sides(
    changed: list[tuple[ChangedFile, Rebuilt]], steps: list[FilePatch], around: Surroundings
) -> tuple[Snapshot, Snapshot]:
    touched = {step.new for step in steps} | {step.old for step in steps if not step.copied}
    before: dict[str, bytes | None] = dict.fromkeys(touched)
    after = dict(before)
    modes = {step.old: step.mode for step in reversed(steps)}
    for file, found in changed:
        if file.old_path and kind_of(modes.get(file.old_path, "")) == "file":
            before[file.old_path] = found.versions[0]
        if file.kind == "file" and file.status != "deleted":
            after[file.path] = found.versions[-1]
    # A plain folder that holds none of the patched files is just where the command happened to run.
    expects_files = not all(step.created or step.deleted for step in steps)
    related = around.objects or not expects_files or any(path in around.files.paths() for path in touched)
    under = around.files if related else MemorySnapshot({})
    return OverlaySnapshot(under, before), OverlaySnapshot(under, after)


def _settings_side(changed: list[tuple[ChangedFile, Rebuilt]], base: Snapshot) -> Snapshot | None:
    """Settings cannot be read from a few lines of their file, so such a file counts as absent."""
    partial = [file.old_path for file, found in changed if found.problem and file.old_path]
    return OverlaySnapshot(base, dict.fromkeys(partial)) if partial else None


def _finished(file: ChangedFile, found: Rebuilt, base: Snapshot, head: Snapshot) -> ChangedFile:
    if file.kind != "file" or file.status == "deleted":
        return file
    if (size := len(found.versions[-1])) > limits.MAX_FILE_BYTES:
        return replace(file, problem=str(limits.too_large(size)))
    if file.status == "added":
        return replace(file, problem=found.problem)
    return replace(file, problem=found.problem, hunks=found.hunks) if found.problem else with_hunks(file, base, head)


@dataclass(frozen=True)
class _PatchHistory:
    files: list[tuple[_Lineage, Rebuilt]]

    def __call__(self) -> Iterator[PassingText]:
        for lineage, found in self.files:
            versions = found.versions
            for at, (commit, step) in enumerate(zip(lineage.commits, lineage.steps, strict=True)):
                yield from passing_text(commit, step.new, versions[at + 1], (versions[0], versions[at], versions[-1]))
