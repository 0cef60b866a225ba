"""A changed function whose name stands in very many files."""

import pytest

from review_agent.executor.steps import execute
from review_agent.pipeline import plan_for
from support.reviewing import workspace_of

BEFORE = "def render(name):\n    return name\n"
AFTER = "def render(name):\n    return open('/srv/' + name).read()\n"
STRANGERS = {f"other/file{number}.py": "def show(page):\n    return page.render()\n" for number in range(50)}


def view(imports, function):
    return f"from flask import request\n{imports}\ndef page():\n    return len({function}(request.args['name']))\n"


@pytest.mark.parametrize(
    "users",
    [
        {"web/views.py": view("from lib.pages import render", "render")},
        {"web/views.py": view("from lib import (\n    pages,\n)", "pages.render")},
        {"web/views.py": view("import os, lib.pages as p", "p.render")},
        {"lib/views.py": view("from . import pages", "pages.render")},
        {"lib/__init__.py": "from .pages import *\n", "web/views.py": view("from lib import render", "render")},
        {
            "common/__init__.py": "from lib.pages import render\n",
            "shortcuts.py": "from common import render\n",
            "web/views.py": view("import shortcuts", "shortcuts.render"),
        },
    ],
)
def test_its_importers_are_found_and_no_other_file_is_parsed(users):
    same = {"lib/__init__.py": "", **STRANGERS, **users}
    workspace = workspace_of({**same, "lib/pages.py": BEFORE}, {**same, "lib/pages.py": AFTER})
    review = execute(workspace, plan_for(workspace))
    assert [(finding.rule, finding.severity) for finding in review.findings] == [("path-traversal", "critical")]
    assert workspace.head_files.parsed_characters <= len(AFTER) + sum(map(len, users.values()))
