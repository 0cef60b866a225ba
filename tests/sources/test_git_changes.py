"""What every way of reading a change from git must get right."""

import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from review_agent import limits
from review_agent.core.change import Hunk
from review_agent.errors import InputError, Unreadable
from review_agent.sources.decoding import decode, is_binary
from review_agent.sources.local import open_change
from support.changes import contents, numbered, read_change
from support.repos import Repo

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX file names, modes or links")


@pytest.fixture(params=["commits", "staged", "working tree", "patch"])
def prepare(request, repo):
    """Turns what is in the working tree into a change of each kind, and returns the options that name it."""

    def options():
        if request.param == "working tree":
            return {}
        repo.git("add", "--all")
        if request.param == "staged":
            return {"staged": True}
        if request.param == "patch":
            return {"diff": repo.git_bytes("diff", "--cached", "--binary")}
        return {"base": repo.git("rev-parse", "HEAD"), "head": repo.commit()}

    return options


def test_both_sides_and_the_lines_between(repo, prepare):
    repo.commit({"a.py": "1\n2\n3\n4\n", "gone.py": "old\n", "pkg/same.py": "same\n"})
    repo.write({"a.py": "1\n3\n4\n5\n", "gone.py": None, "pkg/new.py": "new\n"})
    change = read_change(repo.path, **prepare())
    assert change.statuses == {"a.py": "modified", "gone.py": "deleted", "pkg/new.py": "added"}
    assert change.files["a.py"].hunks == (Hunk(2, 1, 2, 0), Hunk(5, 0, 4, 1))
    assert change.base == {"a.py": b"1\n2\n3\n4\n", "gone.py": b"old\n", "pkg/same.py": b"same\n"}
    assert change.head == {"a.py": b"1\n3\n4\n5\n", "pkg/new.py": b"new\n", "pkg/same.py": b"same\n"}


def test_a_rename_keeps_its_old_path_and_maps_its_lines(repo, prepare):
    repo.commit({"vendor/old.py": numbered(20)})
    repo.write({"vendor/old.py": None, "app/new.py": "import os\n" + numbered(20)})
    [file] = read_change(repo.path, **prepare()).files.values()
    assert (file.status, file.old_path, file.path, file.new_line(7)) == ("renamed", "vendor/old.py", "app/new.py", 8)


@pytest.mark.parametrize(
    "name",
    ["café/naïve.py", "with space/a b.py", "b/a.py", "-dash.py", "[x].py"]
    + ['qu"ote.py', "tab\there.py", "new\nline.py", ":colon.py", "x b/y.py"] * (os.name == "posix"),
)
def test_unusual_names(repo, prepare, name):
    repo.commit({name: "one\n"})
    repo.write({name: "one\ntwo\n", f"{name}i": ""})
    change = read_change(repo.path, **prepare())
    assert change.statuses == {name: "modified", f"{name}i": "added"}
    assert (change.base[name], change.head[name]) == (b"one\n", b"one\ntwo\n")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_is_read_and_can_be_printed(repo, prepare):
    repo.commit()
    repo.write({os.fsdecode(b"caf\xe9.py"): "x\n"})
    assert read_change(repo.path, **prepare()).head == {"caf\\xe9.py": b"x\n"}


@pytest.mark.parametrize(
    ("old", "new", "hunks"),
    [
        (b"a\r\nb\r\n", b"a\r\nB\r\n", [Hunk(2, 1, 2, 1)]),
        (b"a\nb", b"a\nB", [Hunk(2, 1, 2, 1)]),
        (b"a\n\x0c\nb\x0cc\xe2\x80\xa8\rd\ne\n", b"a\n\x0c\nb\x0cc\xe2\x80\xa8\rd\nE\n", [Hunk(4, 1, 4, 1)]),
        ("a\nb\n".encode("utf-16"), "a\nb\nc\n".encode("utf-16"), [Hunk(3, 0, 3, 1)]),
        (b"-- a\n@@ -1 +1 @@\n", b"++ b\n@@ -1 +1 @@\n", [Hunk(1, 1, 1, 1)]),
    ],
    ids=["crlf", "no final newline", "form feed", "utf-16", "looks like a patch"],
)
def test_lines_are_counted_as_git_counts_them(repo, prepare, old, new, hunks):
    repo.commit({"a.txt": old})
    repo.write({"a.txt": new})
    change = read_change(repo.path, **prepare())
    assert (change.base["a.txt"], change.head["a.txt"]) == (old, new)
    assert list(change.files["a.txt"].hunks) == hunks


def test_an_attribute_cannot_make_python_binary(repo, prepare):
    repo.commit({"a.py": "a = 1\n"})
    repo.write({"a.py": "a = 1\neval(b)\n", ".gitattributes": "*.py -diff\n"})
    change = read_change(repo.path, **prepare())
    assert change.files["a.py"].hunks == (Hunk(2, 0, 2, 1),)
    assert decode("a.py", change.head["a.py"]) == "a = 1\neval(b)\n"


@posix_only
def test_entries_without_hunks(repo, prepare):
    repo.commit({"run.py": "x\n", "logo.png": b"\x89PNG\0a", "z.py": "1\n"})
    repo.write({"empty.py": "", "logo.png": b"\x89PNG\0b", "z.py": "2\n"})
    (repo.path / "run.py").chmod(0o755)
    change = read_change(repo.path, **prepare())
    hunks = {path: len(file.hunks) for path, file in change.files.items()}
    assert (hunks, change.problems) == ({"empty.py": 0, "logo.png": 0, "run.py": 0, "z.py": 1}, {})


@posix_only
def test_symlinks_are_listed_and_never_followed(repo, prepare, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/a.py").write_bytes(b"private\n")
    repo.commit({"pkg/a.py": "inside\n", "was_file.py": "x\n"})
    repo.write({"pkg/a.py": None, "was_file.py": None})
    (repo.path / "pkg").rmdir()
    (repo.path / "pkg").symlink_to(tmp_path / "outside")
    (repo.path / "was_file.py").symlink_to(tmp_path / "outside/a.py")
    with open_change(repo.path, **prepare()) as change:
        kinds = {file.path: file.kind for file in change.files}
        assert kinds == {"pkg": "symlink", "pkg/a.py": "file", "was_file.py": "symlink"}
        assert change.head.read("pkg/a.py") is change.head.read("was_file.py") is None
        assert contents(change.head) == {}
        assert contents(change.base) == {"pkg/a.py": b"inside\n", "was_file.py": b"x\n"}


@posix_only
def test_a_symlink_that_becomes_a_file_is_new(repo, prepare):
    (repo.path / "a.py").symlink_to("elsewhere")
    repo.commit()
    repo.write({"a.py": None})
    repo.write({"a.py": "eval(x)\n"})
    change = read_change(repo.path, **prepare())
    assert (change.files["a.py"].kind, change.statuses, change.base) == ("file", {"a.py": "added"}, {})


def test_a_submodule_bump_is_listed_and_not_read(repo, prepare):
    inner = Repo(repo.path / "lib")
    inner.commit({"x.py": "1\n"})
    repo.commit()
    inner.commit({"x.py": "2\n"})
    change = read_change(repo.path, **prepare())
    assert (change.files["lib"].kind, change.statuses, change.head) == ("submodule", {"lib": "modified"}, {})


def test_paths_are_from_the_root_wherever_it_runs(repo, prepare):
    repo.commit({"services/api/a.py": "1\n", "b.py": "1\n"})
    repo.write({"services/api/a.py": "needle\n", "c.py": "needle\n"})
    options = prepare()
    repo.git("config", "diff.relative", "true")
    with open_change(repo.path / "services/api", **options) as change:
        assert [file.path for file in change.files] == ["c.py", "services/api/a.py"]
        assert list(change.head.search(["needle"])) == ["c.py", "services/api/a.py"]


@posix_only
def test_configuration_runs_nothing_and_changes_nothing(repo, prepare, tmp_path, monkeypatch):
    repo.commit({"a.py": numbered(9), "b.py": numbered(9, "b"), ".gitattributes": "*.py diff=own filter=own\n"})
    repo.write({"a.py": numbered(9).replace("_2", "_x").replace("_5", "_y"), "b.py": None, "c.py": numbered(9, "b")})
    options = prepare()
    expected = read_change(repo.path, **options)
    program = f"touch {tmp_path / 'ran'}; false"
    programs = "diff.external diff.own.command diff.own.textconv core.fsmonitor filter.own.clean filter.own.process"
    settings = dict.fromkeys(programs.split(), program) | {"color.ui": "always", "color.grep": "always"}
    settings |= {"diff.noprefix": "true", "diff.renames": "false", "diff.interHunkContext": "9"}
    settings |= {"filter.own.required": "true", "grep.patternType": "perl", "i18n.logOutputEncoding": "UTF-16"}
    for key, value in settings.items():
        repo.git("config", key, value)
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "another"))
    index = repo.path / ".git/index"
    os.utime(index, (1, 1))  # An index older than its files makes git compare their content, through the filter.
    before = index.read_bytes()
    assert read_change(repo.path, **options) == expected
    with open_change(repo.path, **options) as change:
        assert list(change.base.search(["b_1"])) == ["b.py"]
    assert not (tmp_path / "ran").exists()
    assert (index.read_bytes(), index.stat().st_mtime) == (before, 1)


def test_search_finds_whole_words_in_python_on_each_side(repo, prepare):
    scripts = {"v1.0/tool": "#!/usr/bin/env python3\nload()\n", "sh": "#!/bin/sh\nload\n", "gui.pyw": "load"}
    repo.commit({"a.py": "load()\n", "b.py": "reload, load_all\n", "c.py": "pass\n", "d.md": "load", **scripts})
    repo.write({"a.py": "pass\n", "c.py": "x.save\n"})
    with open_change(repo.path, **prepare()) as change:
        for words in (["load", "save"], ["load", "save", *(f"absent{number}" for number in range(50))]):
            assert list(change.base.search(words)) == ["a.py", "gui.pyw", "v1.0/tool"]
            assert list(change.head.search(words)) == ["c.py", "gui.pyw", "v1.0/tool"]
        assert not change.head.search([])


def test_a_change_can_be_pickled_and_read_from_threads(repo, prepare):
    files = {f"p/{number}.py": numbered(number).encode() for number in range(40)}
    repo.commit(files)
    repo.write({"p/1.py": "new\n"})
    with open_change(repo.path, **prepare()) as change:
        assert change.head.read("p/2.py") == files["p/2.py"]
        copy = pickle.loads(pickle.dumps(change))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(copy.base.read, files)) == list(files.values())
    assert copy.head.read("p/1.py") == b"new\n"
    assert [path in copy.head.paths() for path in ("p/3.py", "p", "p/3.py/x", "../repo/p/3.py")] == [True] + [False] * 3


@pytest.mark.parametrize("options", [{"base": "main~", "head": "main"}, {"whole_tree": True}])
def test_past_the_size_limit_text_is_unreadable_and_an_image_is_binary(repo, monkeypatch, options):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    repo.commit()
    repo.commit({"big.py": "x\n" * 60_000, "big.png": b"\0" * 120_000, "small.py": "x\n"})
    with open_change(repo.path, **options) as change:
        with pytest.raises(Unreadable, match=r"120,000 bytes.*limit is 100,000"):
            change.head.read("big.py")
        image = change.head.read("big.png")
        assert is_binary("big.png", image) and len(image) < 100_000
        assert change.head.read("small.py") == b"x\n"


def test_too_many_files_are_refused(repo, prepare, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    repo.commit()
    repo.write({"a": "1\n", "b": "2\n", "c": "3\n"})
    with pytest.raises(InputError, match="over 2 files"):
        read_change(repo.path, **prepare())
