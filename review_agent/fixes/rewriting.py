"""Turn mends into edits. This is the way in to everything that needs libcst."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from review_agent.core.detection import Mend, TraceStep
from review_agent.core.review import Edit
from review_agent.errors import Unreadable
from review_agent.fixes.codebase import Codebase
from review_agent.fixes.edits import Declined, edits_between
from review_agent.fixes.importing import import_splices, without_orphans
from review_agent.fixes.line_length import stated_line_length
from review_agent.fixes.rewriters import REWRITERS
from review_agent.fixes.target import Rewrite, Source, Target
from review_agent.fixes.wrapping import wrapped
from review_agent.python.index.files import Files


class Rewriter:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._codebase = Codebase(files)
        self._sources: dict[str, Source] = {}

    def _source(self, path: str) -> Source:
        if path not in self._sources:
            try:
                self._sources[path] = Source(self._files.module(path), self._codebase)
            except Unreadable:
                raise Declined("the file cannot be read") from None
        return self._sources[path]

    def rewrite(self, mend: Mend, trace: Sequence[TraceStep] = ()) -> Rewrite:
        """Raises `Declined`."""
        target = Target(self._source(mend.site.path), mend, trace)
        REWRITERS[mend.kind](target)
        return target.rewrite()

    def edits(self, rewrites: Iterable[Rewrite]) -> list[Edit]:
        """Rewrites that do not clash, made together, with each import once. Raises `Declined`."""
        by_path: dict[str, list[Rewrite]] = {}
        for rewrite in rewrites:
            by_path.setdefault(rewrite.path, []).append(rewrite)
        return [edit for path, own in by_path.items() for edit in _edits(self._source(path), own)]


def _edits(source: Source, rewrites: list[Rewrite]) -> list[Edit]:
    imports = {wanted for rewrite in rewrites for wanted in rewrite.imports}
    splices = [*(import_splices(source, imports) if imports else ())]
    splices += sorted({splice for rewrite in rewrites for splice in rewrite.splices})
    text, parts, done = source.module.text, [], 0
    for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
        parts += [text[done : splice.start], splice.text]
        done = splice.end
    new = without_orphans(source, "".join(parts) + text[done:])
    if limit := stated_line_length(source.codebase.project, source.module.path):
        new = wrapped(text, new, limit)
    return edits_between(source.module.path, text, new)
