"""Which file a template's name means, and which templates use one another. Nothing here parses."""

from __future__ import annotations

from posixpath import basename, commonpath

from review_agent.python.index.project import Project
from review_agent.python.syntax.templates.names import (
    may_be_a_template,
    name_in_folder,
    templates_named_in,
    words_in_tags,
)


def find(project: Project, name: str, user: str) -> str | None:
    """The path that a file means by a name. Of several themes or apps that have it, the nearest."""
    name = name.removeprefix("./").lstrip("/")
    paths = project.files_named(basename(name)) if may_be_a_template(name) else ()
    ranked = [(rank, -len(commonpath([path, user])), path) for path in paths if (rank := _rank(path, name))]
    return min(ranked)[2] if ranked else None


def _rank(path: str, name: str) -> int:
    """Lower is better, and zero is no match."""
    inner, (prefix, _, rest) = name_in_folder(path), name.partition("/")
    if inner == name:
        return 1
    if rest and inner == rest and f"/{prefix}/" in f"/{path}":
        return 2  # A loader that maps `admin/` to `themes/admin/templates/`.
    return 3 if f"/{path}".endswith(f"/{name}") and (rest or not inner) else 0


def used_by(project: Project, path: str) -> list[str]:
    """The templates that a file names."""

    def collect() -> list[str]:
        return [found for name in templates_named_in(project.text(path)) if (found := find(project, name, path))]

    return project.memo(("templates used", path), collect)


def own_words(project: Project, path: str) -> frozenset[str]:
    return project.memo(("template words", path), lambda: words_in_tags(project.text(path)))


def words_of(project: Project, path: str) -> frozenset[str]:
    """The words in the tags of a template and of all that it uses: the context names that may matter to it."""

    def collect() -> frozenset[str]:
        paths = [path]
        for each in paths:
            paths += [other for other in dict.fromkeys(used_by(project, each)) if other not in paths]
        return frozenset().union(*(own_words(project, each) for each in paths))

    return project.memo(("all template words", path), collect)


def all_templates(project: Project) -> list[str]:
    """Those in a folder of templates."""
    paths = (path for path in project.files.snapshot.paths() if may_be_a_template(path) and name_in_folder(path))
    return sorted(path for path in paths if project.role(path) in ("source", "example"))
