"""A new injection is not taken for one that was fixed elsewhere, and one that really moved stays old."""

import pytest

from support.reviewing import Danger, reviewed

PING = "def ping():\n    danger(1, 2, 3, 4, remote('host'))\n"
LOOKUP = "def lookup():\n    danger(1, 2, 3, 5, remote('host'))\n"


def changed(head):
    review = reviewed({"a.py": PING}, head, [Danger()])
    return [each.function for each in review.findings], [each.function for each in review.fixed]


@pytest.mark.parametrize("path", ["a.py", "b.py"])
def test_a_function_that_stays_was_fixed_and_its_look_alike_is_new(path):
    head = {"a.py": "def ping():\n    safely(remote('host'))\n"}
    assert changed(head | {path: head.get(path, "") + LOOKUP}) == (["lookup"], ["ping"])


@pytest.mark.parametrize("left", ["", "def ping():\n    lookup()\n", "def ping():\n    return b.lookup()\n"])
def test_code_that_moved_with_an_edit_is_old(left):
    assert changed({"a.py": left, "b.py": LOOKUP}) == ([], [])
