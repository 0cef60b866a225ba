"""Tell by its name whether a file lists dependencies, and in which format."""

from __future__ import annotations

from typing import Literal

Kind = Literal[
    "requirements", "pyproject", "toml-lock", "pipfile-lock", "package", "npm-lock", "pnpm-lock", "yarn-lock", "go-mod"
]
_BY_NAME: dict[str, Kind] = {
    "pyproject.toml": "pyproject",
    "uv.lock": "toml-lock",
    "poetry.lock": "toml-lock",
    "pdm.lock": "toml-lock",
    "Pipfile.lock": "pipfile-lock",
    "package.json": "package",
    "package-lock.json": "npm-lock",
    "npm-shrinkwrap.json": "npm-lock",
    "pnpm-lock.yaml": "pnpm-lock",
    "yarn.lock": "yarn-lock",
    "go.mod": "go-mod",
}
_FOLDER = "requirements"


def kind_of(path: str) -> Kind | None:
    *folders, name = path.split("/")
    if name.endswith((".txt", ".in")) and (
        _FOLDER in name.lower() or name.startswith("constraints") or folders[-1:] == [_FOLDER]
    ):
        return "requirements"
    return "toml-lock" if name.startswith("pylock.") and name.endswith(".toml") else _BY_NAME.get(name)


def is_lock(path: str) -> bool:
    return (kind_of(path) or "").endswith("-lock")


def project_of(path: str) -> str:
    """The folder whose manifests describe one set of packages together."""
    folders = path.split("/")[:-1]
    return "/".join(folders[:-1] if folders[-1:] == [_FOLDER] else folders)
