"""Review the patched files in memory: they parse, the finding is gone, and nothing new appears."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from review_agent.core.change import Change, ChangedFile, Snapshot
from review_agent.core.plan import CATEGORY_OF
from review_agent.core.review import Edit, Finding, Fix, Review
from review_agent.errors import Unreadable
from review_agent.executor.steps import execute
from review_agent.fixes.edits import Declined, apply_edits, by_path
from review_agent.fixes.unified import holds_secret, shown_diff
from review_agent.planner.planning import make_plan
from review_agent.python.index.files import Files
from review_agent.python.syntax.module import Module
from review_agent.settings import Settings
from review_agent.sources.decoding import is_python
from review_agent.sources.memory import OverlaySnapshot
from review_agent.sources.snapshot_diff import with_hunks
from review_agent.workspace import Workspace
from review_agent.workspace.masking import MASK

Author = Literal["rule", "model"]
Patched = Mapping[str, bytes]
"""The new content of each edited file."""


def check_edits(
    change: Change, settings: Settings, finding: Finding, edits: Sequence[Edit], author: Author
) -> Fix | None:
    """The edits as a fix for this finding, or None if they fail the check. Any edits at all may be given."""
    return Checker(Workspace(change, settings)).check(finding, edits, author)


class Checker:
    """Given the review's own workspace, it parses no file again but those that are patched."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.reviews = 0
        """How many it has run."""

    def check(self, finding: Finding, edits: Sequence[Edit], author: Author) -> Fix | None:
        # A model sees secrets masked, and would write the mask over the real value.
        if finding.commit or not edits or (author == "model" and any(MASK in edit.text for edit in edits)):
            return None
        try:
            self.confirm(finding, edits)
        except Declined:
            return None
        return self.as_fix(edits, author)

    def confirm(self, finding: Finding, edits: Sequence[Edit]) -> None:
        """Raises `Declined`."""
        patched = self.patch(edits)
        mended = self.mended_by(patched)
        # A review of the patch alone sees only the routes that the patch touches.
        is_plainly_gone = finding.fingerprint in mended and not finding.other_routes
        if not is_plainly_gone and not self._is_no_longer_new(finding, patched, mended - {finding.fingerprint}):
            raise Declined("the finding would remain")

    def as_fix(self, edits: Sequence[Edit], author: Author) -> Fix:
        """A review holds no secret, so a fix that touches one keeps only its masked diff."""
        edits = [edit if edit.text[-1:] in ("", "\n") else replace(edit, text=f"{edit.text}\n") for edit in edits]
        is_public = not any(holds_secret(self._workspace, edit) for edit in edits)
        return Fix(author, tuple(edits) if is_public else (), shown_diff(self._workspace, edits))

    def patch(self, edits: Iterable[Edit]) -> dict[str, bytes]:
        """Raises `Declined`."""
        return {path: apply_edits(path, self._read(path), own) for path, own in by_path(edits).items()}

    def _read(self, path: str) -> bytes:
        workspace = self._workspace
        entry = workspace.scope.entries.get(path)
        if (
            path not in workspace.change.head.paths()
            or workspace.scope.excluded(path)
            or (entry and entry.file.problem)
        ):
            raise Declined("the file is not reviewed in full")
        try:
            return workspace.change.head.read(path) or b""
        except Unreadable:
            raise Declined("the file cannot be read") from None

    def mended_by(self, patched: Patched) -> set[str]:
        """The fingerprints of what the patch fixes, by reviewing it as a change of its own. Raises `Declined`."""
        change = self._workspace.change
        head = OverlaySnapshot(change.head, patched)
        files = tuple(with_hunks(ChangedFile(path, path, "modified"), change.head, head) for path in sorted(patched))
        workspace = self._open(Change(change.head, head, files, settings_side=change.settings_side or change.base))
        workspace.base_files = _Reusing(change.head, frozenset(patched), self._workspace.head_files, ())
        workspace.head_files = _Reusing(head, frozenset(patched), self._workspace.head_files, patched)
        for path, data in patched.items():
            if is_python(path, data):
                _check_syntax(workspace, path)
        review = self._review(workspace, CATEGORY_OF.values(), patched)
        if review.gaps or any(step.replans for step in review.plan.steps):
            raise Declined("the patched code could not be checked in full")
        if review.findings or review.suppressed:
            raise Declined("it would bring a new finding")
        return {finding.fingerprint for finding in review.fixed}

    def _is_no_longer_new(self, finding: Finding, patched: Patched, others: set[str]) -> bool:
        """For findings that exist only against the base side, such as a lost guard or a copied function.

        `others` are the findings that the patch is known to fix besides.
        """
        change = self._workspace.change
        head = OverlaySnapshot(change.head, patched)
        files = {path: ChangedFile(path, path, "modified") for path in patched} | {it.path: it for it in change.files}
        for path in patched:
            if files[path].status != "added":
                files[path] = with_hunks(files[path], change.base, head)
        paths = {
            finding.path,
            *patched,
            *(step.path for route in (finding.trace, *finding.other_routes) for step in route),
        }
        workspace = self._open(replace(change, head=head, files=tuple(files.values())))
        after = self._review(workspace, [finding.category], paths)
        if finding.fingerprint in _of_rule(after, finding.rule) or any(
            step.status == "failed" or step.replans for step in after.plan.steps
        ):
            return False
        # An edited sink has another fingerprint, so count. And the narrowed review must be able to see the finding.
        before = _of_rule(self._review(self._open(change), [finding.category], paths), finding.rule)
        return finding.fingerprint in before and len(_of_rule(after, finding.rule)) < len(set(before) - others)

    def _open(self, change: Change) -> Workspace:
        return Workspace(replace(change, history=tuple), self._workspace.settings, list(self._workspace.rules.values()))

    def _review(self, workspace: Workspace, categories: Collection[str], paths: Collection[str]) -> Review:
        self.reviews += 1
        plan = make_plan(workspace.scope)
        steps = tuple(
            replace(step, target_files=tuple(path for path in step.target_files if path in paths))
            if CATEGORY_OF.get(step.tool_name) in categories
            else replace(step, target_files=())
            for step in plan.steps
        )
        return execute(workspace, replace(plan, steps=steps), maintainability=False)


def _of_rule(review: Review, rule: str) -> list[str]:
    findings = (*review.findings, *(entry.finding for entry in review.suppressed))
    return [finding.fingerprint for finding in findings if finding.rule == rule]


def _check_syntax(workspace: Workspace, path: str) -> None:
    try:
        workspace.head_files.module(path)
    except Unreadable:
        raise Declined("the patched file does not parse") from None


class _Reusing(Files):
    """Takes every module but its `own` from the review that has already parsed them."""

    def __init__(self, snapshot: Snapshot, changed: frozenset[str], parsed: Files, own: Collection[str]) -> None:
        super().__init__(snapshot, changed)
        self._parsed = parsed
        self._own = own

    def module(self, path: str) -> Module:
        return super().module(path) if path in self._own else self._parsed.module(path)
