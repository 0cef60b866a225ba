"""What `fixtures/released/record.py` and the tests of its recordings share."""

import json
from pathlib import Path

from support.cases import read_case
from support.repos import Repo

RELEASED = Path(__file__).parents[2] / "fixtures" / "released"
CHANGE = ["--base", "HEAD~1", "--head", "HEAD"]


def recorded(name):
    return json.loads((RELEASED / "0.1.0" / name).read_bytes())


def commit_change(folder, base, head):
    repo = Repo(folder)
    repo.commit(base, "Start")
    repo.commit(dict.fromkeys(base) | head, "Open the shop")
    return repo.path


def commit_shop(folder):
    base, head, _ = read_case(RELEASED / "change.txt")
    return commit_change(folder, base, head | {"logo.png": b"\x89PNG\0"})
