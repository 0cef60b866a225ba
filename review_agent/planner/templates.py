"""Tell a Python project's Django and Jinja templates from static pages and from other languages' templates."""

from __future__ import annotations

import re
from functools import cached_property
from posixpath import basename, dirname

from review_agent.core.change import COMMON_TEST_FOLDERS, Change, ChangedFile
from review_agent.errors import Unreadable
from review_agent.python.syntax.templates.names import is_named_as_a_page, may_be_a_template, name_in_folder

_ENGINES = ("django", "flask", "quart", "jinja2", "Jinja2Templates", "aiohttp_jinja2")
_TAG = re.compile(rb"\{%[-+]?\s*+(?:extends|block|include|load|if|for|set|macro|url|with|trans|from|import|autoescape)")
_FOREIGN = re.compile(
    rb"\{%-?\s*+(?:end|assign|unless|elsif|capture|embed|module)\s"  # Tornado, Liquid and Twig
    rb"|\{\{-?\s*+(?:[.$#/>]|(?:range|define|template|end)\s)"  # Go and Handlebars
    rb"|\s(?:v-(?:if|for|model|bind)|\*?ng-?[A-Za-z]{2,20})[=:]"  # Vue and Angular
)
_PLAINLY_OURS = re.compile(rb"\{%-?\s*+(?:load|macro|url|csrf_token|endblock)\b|url_for\(")


class ProjectTemplates:
    def __init__(self, change: Change) -> None:
        self._change = change

    def holds(self, file: ChangedFile, data: bytes) -> bool:
        if not may_be_a_template(file.path) or (_FOREIGN.search(data) and not _PLAINLY_OURS.search(data)):
            return False
        if name := name_in_folder(file.path):
            folder = dirname(file.path.removesuffix(name).rstrip("/"))
            is_a_page = is_named_as_a_page(file.path) and _TAG.search(data) is not None
            return self._is_near_an_engine(folder) or (is_a_page and bool(self._users))
        return (b"{{" in data or b"{%" in data) and bool(self._users) and self._is_named(basename(file.path))

    @cached_property
    def _users(self) -> list[str]:
        """The Python files that use a template engine."""
        return list(self._change.head.search(_ENGINES, COMMON_TEST_FOLDERS))

    def _is_near_an_engine(self, folder: str) -> bool:
        """Whether the folder around the templates holds such a file, or lies in a package that does."""
        homes = (dirname(path) for path in self._users)
        return any(f"{home}/".startswith(f"{folder}/".lstrip("/")) or folder.startswith(f"{home}/") for home in homes)

    def _is_named(self, name: str) -> bool:
        head = self._change.head
        try:
            texts = [head.read(path) or b"" for path in head.search(re.findall(r"\w+", name)[:1], COMMON_TEST_FOLDERS)]
        except Unreadable:
            return False
        return any(re.search(rb"""["'/]%b["']""" % re.escape(name.encode(errors="replace")), text) for text in texts)
