import random

import pytest

from review_agent.core.change import ChangedFile, Hunk
from review_agent.sources.line_diff import diff_lines
from review_agent.sources.memory import MemorySnapshot, OverlaySnapshot, change_between
from support.changes import assert_hunks_explain, contents, numbered


def test_an_overlay_replaces_adds_and_removes():
    under = MemorySnapshot({"a.py": b"word", "b.py": b"word", "c.py": b"word"})
    overlay = OverlaySnapshot(under, {"a.py": None, "b.py": b"other", "d.py": b"word"})
    assert contents(overlay) == {"b.py": b"other", "c.py": b"word", "d.py": b"word"}
    assert (overlay.read("a.py"), "a.py" in overlay.paths(), overlay.search(["word"])) == (
        None,
        False,
        ["c.py", "d.py"],
    )


def test_renames_pair_the_most_alike():
    first, second = numbered(10).encode(), numbered(8).encode() + b"other\n"
    change = change_between({"a": first, "b": second, "c": b"x\n"}, {"d": second + b"more\n", "e": first, "f": b"y\n"})
    assert [(file.old_path, file.path) for file in change.files] == [("c", "c"), ("b", "d"), ("a", "e"), (None, "f")]


def test_many_identical_files_are_each_renamed():
    old, new = ({f"{side}/{number}/m.py": b"same\n" for number in range(300)} for side in "ab")
    assert [file.status for file in change_between(old, new).files] == ["renamed"] * 300


def test_line_endings_alone_are_no_change():
    assert change_between({"a.py": b"1\n2\n"}, {"a.py": b"1\r\n2\r\n"}).files == ()


def test_repeated_lines_between_edits_are_kept():
    assert diff_lines("axxxb", "cxxxd") == (Hunk(1, 1, 1, 1), Hunk(5, 1, 5, 1))


@pytest.mark.parametrize("seed", range(5))
def test_hunks_explain_any_two_texts(seed):
    chance = random.Random(seed)
    for _ in range(200):
        old, new = (chance.choices(range(chance.randint(1, 30)), k=chance.randrange(30)) for _ in range(2))
        assert_hunks_explain(ChangedFile("a", "a", "modified", diff_lines(old, new)), old, new)
