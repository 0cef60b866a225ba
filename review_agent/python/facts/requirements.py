"""Which versions of a library the project asks for."""

from __future__ import annotations

import re

from review_agent.python.flow.fact import Fact

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements/base.txt", "Pipfile")


class Requirements(Fact):
    def lowest_major(self, package: str) -> int:
        """The first major version that the manifests at the root allow. Zero if they do not say."""
        bound = rf"""(?i)(?<![\w.-]){re.escape(package)}(?:\[[\w,-]*\])? ?(?:= ?["'][\^~=>]*|\(?[=>~]=) ?(\d{{1,4}})"""
        return min((int(it) for path in _MANIFESTS for it in re.findall(bound, self.project.text(path))), default=0)
