"""Read the pins of a manifest or lock file. Packages from a path, a URL or git are in no registry, and are left out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from review_agent.core.packages import Ecosystem, Pin, Release
from review_agent.dependencies import go_mod, javascript, python
from review_agent.dependencies.kinds import Kind, kind_of
from review_agent.errors import Unreadable

Reader = Callable[[str], Iterable[tuple[str, str, int]]]
"""From a file's text to each package's name, version and line."""
_READERS: dict[Kind | None, tuple[Ecosystem, Reader]] = {
    "requirements": ("PyPI", python.requirements),
    "pyproject": ("PyPI", python.pyproject),
    "toml-lock": ("PyPI", python.toml_lock),
    "pipfile-lock": ("PyPI", python.pipfile_lock),
    "package": ("npm", javascript.package),
    "npm-lock": ("npm", javascript.npm_lock),
    "pnpm-lock": ("npm", javascript.pnpm_lock),
    "yarn-lock": ("npm", javascript.yarn_lock),
    "go-mod": ("Go", go_mod.requirements),
}


def normalised(ecosystem: str, name: str) -> str:
    """PEP 503's spelling for PyPI. The other registries have only one."""
    return re.sub(r"[-_.]+", "-", name).lower() if ecosystem == "PyPI" else name


def read_pins(path: str, text: str) -> list[Pin]:
    """Raises `Unreadable`."""
    ecosystem, reader = _READERS[kind_of(path)]
    try:
        return [
            Pin(Release(ecosystem, normalised(ecosystem, name.strip()), version.strip()), path, line)
            for name, version, line in reader(text)
        ]
    except ValueError as error:
        raise Unreadable(f"its dependencies cannot be read: {error}") from error
    except (TypeError, AttributeError, LookupError, RecursionError) as error:
        raise Unreadable("its dependencies cannot be read: it is not laid out as such a file is") from error
