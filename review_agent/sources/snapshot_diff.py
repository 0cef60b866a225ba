"""Work out a change's files from two snapshots, without git."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from review_agent.core.change import ChangedFile, Snapshot
from review_agent.errors import Unreadable
from review_agent.sources.decoding import decode_leniently, is_binary
from review_agent.sources.line_diff import diff_lines, split_lines

_MIN_SIMILARITY = 0.5
_COMMON_LINE = 20
"""A line that more deleted files than this share does not suggest a rename."""
_CANDIDATES = 5


def compare(base: Snapshot, head: Snapshot, candidates: Iterable[str]) -> tuple[ChangedFile, ...]:
    """The files among `candidates` that differ by more than their line endings, in order of path."""
    base_paths, head_paths = base.paths(), head.paths()
    files = []
    for path in sorted(candidates):
        if path not in base_paths:
            if path in head_paths:
                files.append(ChangedFile(path, None, "added"))
        elif path not in head_paths:
            files.append(ChangedFile(path, path, "deleted"))
        elif not _same(base, head, path):
            files.append(with_hunks(ChangedFile(path, path, "modified"), base, head))
    return in_order(with_renames(files, base, head))


def with_renames(files: list[ChangedFile], base: Snapshot, head: Snapshot) -> list[ChangedFile]:
    """The same files, but a deleted and an added one that are much alike become one rename."""
    whole = [file for file in files if file.kind == "file" and not file.problem]
    deleted, added = ([file.path for file in whole if file.status == status] for status in ("deleted", "added"))
    renames = _find_renames(base, head, deleted, added)
    paired = {("added", new) for new in renames} | {("deleted", old) for old in renames.values()}
    renamed = [with_hunks(ChangedFile(new, old, "renamed"), base, head) for new, old in renames.items()]
    return renamed + [file for file in files if (file.status, file.path) not in paired]


def in_order(files: Iterable[ChangedFile]) -> tuple[ChangedFile, ...]:
    return tuple(sorted(files, key=lambda file: file.path))


def with_hunks(file: ChangedFile, base: Snapshot, head: Snapshot) -> ChangedFile:
    """The file with its hunks, or with the reason why they cannot be had."""
    try:
        new = _lines(head, file.path)
    except Unreadable as error:
        return replace(file, problem=str(error))
    try:
        old = _lines(base, file.old_path or file.path)
    except Unreadable as error:
        return replace(file, problem=f"on the base side, {error}")
    return replace(file, hunks=diff_lines(old, new))


def _find_renames(base: Snapshot, head: Snapshot, deleted: list[str], added: list[str]) -> dict[str, str]:
    """Old path by new path, where at least half of the text is the same. The most alike are paired first."""
    if not deleted or not added:
        return {}
    old_weights = {path: _weights(base, path) for path in deleted}
    holders: defaultdict[str, list[str]] = defaultdict(list)
    namesakes: defaultdict[str, list[str]] = defaultdict(list)
    twins: defaultdict[frozenset[tuple[str, int]], list[str]] = defaultdict(list)
    for path, weights in old_weights.items():
        namesakes[_name(path)].append(path)
        twins[frozenset(weights.items())].append(path)
        for line in weights:
            holders[line].append(path)
    pairs = []
    for path in added:
        weights = _weights(head, path)
        votes = Counter(old for line in weights if len(holders[line]) <= _COMMON_LINE for old in holders[line])
        # Files that are all alike are handed out one each, which keeps a thousand of them from making a million pairs.
        alike = twins[frozenset(weights.items())]
        twin = [alike.pop(0)] if alike else []
        likely = {old for old, _ in votes.most_common(_CANDIDATES)}
        likely.update(namesakes[_name(path)][:_CANDIDATES], twin)
        for old in likely:
            similarity = (weights & old_weights[old]).total() / max(weights.total(), old_weights[old].total(), 1)
            if similarity >= _MIN_SIMILARITY:
                pairs.append((-similarity, _name(old) != _name(path), path, old))
    renames: dict[str, str] = {}
    taken = set()
    for _, _, path, old in sorted(pairs):
        if path not in renames and old not in taken:
            renames[path] = old
            taken.add(old)
    return renames


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _weights(snapshot: Snapshot, path: str) -> Counter[str]:
    """How many characters of the file each distinct line makes up."""
    try:
        lines = _lines(snapshot, path)
    except Unreadable:
        return Counter()
    return Counter({line: count * (len(line) + 1) for line, count in Counter(lines).items()})


def _same(base: Snapshot, head: Snapshot, path: str) -> bool:
    try:
        old, new = base.read(path) or b"", head.read(path) or b""
    except Unreadable:
        return False
    return old == new or old.replace(b"\r\n", b"\n") == new.replace(b"\r\n", b"\n")


def _lines(snapshot: Snapshot, path: str) -> list[str]:
    return text_lines(path, snapshot.read(path) or b"")


def text_lines(path: str, data: bytes) -> list[str]:
    """Empty for a binary file. Python source that Python would refuse still has lines."""
    return [] if is_binary(path, data) else split_lines(decode_leniently(data))
