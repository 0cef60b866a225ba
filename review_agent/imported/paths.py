"""Turn a tool's addresses into the repository's paths. They are only compared with those, and never opened."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from urllib.parse import unquote

from review_agent.imported.sarif import ArtifactLocation, Run

_INSTALLED = frozenset({"node_modules", "site-packages"})
_MOST_BASES = 8
_LONGEST_ADDRESS = 4096
_DEEPEST_ROOT = 32


def address_of(run: Run, location: ArtifactLocation) -> str:
    """Joined with its base. Empty if it names no file."""
    if not location.uri and 0 <= location.index < len(run.artifacts):
        location = run.artifacts[location.index].location
    address, base = location.uri, run.original_uri_base_ids.get(location.uri_base_id)
    for _ in range(_MOST_BASES):
        if not address or base is None or _is_absolute(_plain(address)):
            break
        address, base = posixpath.join(base.uri, address), run.original_uri_base_ids.get(base.uri_base_id)
    return address[:_LONGEST_ADDRESS]


class Paths:
    """A tool may have run in another checkout, a container or a subfolder. Its files show where that was."""

    def __init__(self, addresses: Iterable[str], known: Collection[str], checkout: str) -> None:
        # Semgrep does not percent-encode.
        spellings = {it: (_plain(unquote(it)), _plain(it)) for it in set(addresses) if it}
        names = {name for both in spellings.values() for name in both}
        checkout = _plain(checkout).rstrip("/") + "/"
        root = _root([name for name in names if _is_absolute(name)], known, checkout)
        folder = _folder([name for name in names if not _is_absolute(name)], known)
        self._paths: dict[str, str] = {}
        for address, both in spellings.items():
            for name in both:
                path = name.removeprefix(root) if _is_absolute(name) else folder + name
                if path in known:
                    self._paths.setdefault(address, path)
        is_in_checkout = any(name.startswith(checkout) for name in names)
        self.are_all_foreign = bool(names) and not self._paths and not is_in_checkout

    def get(self, address: str) -> str | None:
        return self._paths.get(address)


def _plain(address: str) -> str:
    path = re.sub(r"(?i)^file:(?://[^/]*)?", "", address.replace("\\", "/"))
    if drive := re.match(r"/?([A-Za-z]):/", path):
        path = f"/{drive[1].upper()}:/{path[drive.end() :]}"
    return posixpath.normpath(path)


def _is_absolute(name: str) -> bool:
    return name.startswith("/")


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """`a/b/c` gives `a/` with `b/c`, and `a/b/` with `c`."""
    return ((path[: it.end()], path[it.end() :]) for it in islice(re.finditer("/", path), _DEEPEST_ROOT))


def _root(names: list[str], known: Collection[str], checkout: str) -> str:
    """The folder under which most of the names are files of the repository, and of equals the outermost."""
    votes = Counter(folder for name in names for folder, rest in _splits(name) if rest in known)
    if checkout in votes:
        return checkout
    roots = (root for root in votes if _INSTALLED.isdisjoint(root.split("/")))
    return min(roots, key=lambda root: (-votes[root], len(root), root), default=checkout)


def _folder(names: list[str], known: Collection[str]) -> str:
    """Where relative names start: the top, unless one folder alone holds more of them."""
    at_top = sum(name in known for name in names)
    if at_top == len(names):
        return ""
    wanted = set(names)
    votes = Counter(folder for path in known for folder, rest in _splits(path) if rest in wanted)
    most = max(votes.values(), default=0)
    best = [folder for folder, count in votes.items() if count == most]
    return best[0] if len(best) == 1 and most > at_top else ""
