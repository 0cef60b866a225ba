"""Every scenario gives the same findings with misleading comments and with its own names changed."""

import ast
import os
import random

import pytest

from support.disguise import disguised
from support.reviewing import reviewed
from support.scenarios import build, scenarios

SEED = os.environ.get("DISGUISE_SEED", "1")


def findings(base, head, places=None):
    review = reviewed(base, head)
    assert review.gaps == ()
    found = [it for it in review.findings if it.category != "complexity"]
    at = (places or {}).get
    return sorted((it.rule, it.severity, it.confidence, at((it.path, it.line), (it.path, it.line))) for it in found)


@pytest.mark.parametrize(("shared", "text"), list(scenarios()))
def test_names_and_comments_change_nothing(shared, text):
    base, head, _ = build(shared, text)
    sides, places = disguised([base, head], random.Random(SEED + text))
    assert findings(*sides, places) == findings(base, head), "\n".join(
        f"-- {it[0]} --\n{it[1]}" for it in sides[1].items()
    )


def test_the_disguise_changes_names_and_nothing_else():
    files = {
        "shop/db.py": "import os\ndef run(host, password):\n    os.system(f'ping {host}')\n",
        "shop/web.py": "from shop.db import run\ndef view(request):\n    run(request.GET['h'], None)\n",
    }
    (new,), places = disguised([files], random.Random(0))
    assert not set(new) & set(files)
    nodes = [node for text in new.values() for node in ast.walk(ast.parse(text))]
    names = {getattr(node, "id", None) or getattr(node, "arg", None) or getattr(node, "name", None) for node in nodes}
    assert {"os", "password", "request"} <= names and not {"run", "host", "view"} & names
    assert all("ipc://" in text for text in new.values())
    assert findings({}, new, places) == findings({}, files) != []
