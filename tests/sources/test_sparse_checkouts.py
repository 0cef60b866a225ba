"""Files that git tracks without looking at the disk: outside a sparse checkout, or marked by hand."""

import json

import pytest

from review_agent.cli import main
from review_agent.errors import InputError
from review_agent.python.index.files import Files
from review_agent.sources.local import open_change
from support.changes import numbered, read_change

FLAW = 'import os\nfrom flask import request\n\ndef ping():\n    os.system("ping " + request.args["host"])\n'
START = {
    "in/a.py": "a = 1\n",
    "out/edited.py": "x = 1\n",
    "out/deep/same.py": "same = 1\n",
    "out/gone.py": "gone = 1\n",
    "out/old.py": numbered(9),
}
WORK = {"out/edited.py": FLAW, "out/né w.py": "new = 1\n", "out/gone.py": None, "out/old.py": None}
WORK |= {"out/moved.py": numbered(9)}
SPARSE = {
    "cone": ("--cone", "in"),
    "sparse index": ("--cone", "--sparse-index", "in"),
    "patterns": ("--no-cone", "/in/"),
}
MARKS = ["--skip-worktree", "--assume-unchanged"]


@pytest.fixture
def feature(repo):
    repo.commit(START)
    repo.git("switch", "--create", "feature")
    repo.commit(WORK)
    return repo


def hide(repo, how):
    if how in SPARSE:
        repo.git("sparse-checkout", "set", *SPARSE[how])
    else:
        paths = repo.git("ls-files", "-z", "out").split("\0")[:-1]
        repo.git("update-index", how, *paths)
        repo.write(dict.fromkeys(paths))
    assert not (repo.path / "out/edited.py").exists()


def partial_clone(repo, copy, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", "--sparse", repo.path.as_uri(), copy)
    repo.git("-C", copy, "sparse-checkout", "set", *options, "in")
    return copy


def review(folder, capsys, *options):
    status = main(["review", "--repo", str(folder), "--no-llm", "--format=json", *options])
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("how", [*SPARSE, *MARKS])
def test_every_way_of_naming_the_change_reads_as_in_a_full_checkout(feature, how):
    feature.write({"in/a.py": "a = 2\n"})
    feature.git("add", "in")
    patch = feature.git_bytes("diff", "main")
    ways = [{}, {"staged": True}, {"staged": True, "base": "main"}, {"whole_tree": True}, {"diff": patch}]
    expected = [read_change(feature.path, **options) for options in ways]
    assert expected[0].statuses["out/edited.py"] == "modified" and expected[0].statuses["out/moved.py"] == "renamed"
    hide(feature, how)
    index = (feature.path / ".git/index").read_bytes()
    assert [read_change(feature.path, **options) for options in ways] == expected
    assert (feature.path / ".git/index").read_bytes() == index


@pytest.mark.parametrize("how", SPARSE)
@pytest.mark.parametrize("options", [{}, {"staged": True}])
def test_a_change_that_is_only_staged_outside_the_cone_is_read(feature, how, options):
    hide(feature, how)
    feature.git("reset", "--soft", "main")
    assert read_change(feature.path, **options).head["out/edited.py"] == FLAW.encode()


@pytest.mark.parametrize("mark", MARKS)
def test_an_edit_that_git_was_told_to_overlook_is_in_the_working_tree_and_is_not_staged(repo, mark):
    repo.commit(START)
    repo.git("update-index", mark, *START)
    repo.write({"out/edited.py": FLAW})
    change = read_change(repo.path)
    assert (change.statuses, change.head["out/edited.py"]) == ({"out/edited.py": "modified"}, FLAW.encode())
    assert read_change(repo.path, staged=True).files == {}


def test_a_file_written_outside_the_cone_is_read_from_the_disk(feature):
    hide(feature, "sparse index")
    feature.write({"out/deep/same.py": "same = 2\n", "out/untracked.py": "u = 1\n"})
    change = read_change(feature.path)
    assert [change.head[path] for path in ("out/deep/same.py", "out/untracked.py")] == [b"same = 2\n", b"u = 1\n"]
    assert change.head["out/edited.py"] == FLAW.encode()


def test_a_flaw_outside_the_cone_blocks(feature, capsys):
    hide(feature, "cone")
    status, report = review(feature.path, capsys)
    assert (status, [finding["path"] for finding in report["findings"]]) == (1, ["out/edited.py"])


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
@pytest.mark.parametrize("options", [(), ("--staged", "--base=origin/main"), ("--all",)])
def test_what_a_sparse_partial_clone_never_fetched_is_a_gap(feature, tmp_path, capsys, index, options):
    copy = partial_clone(feature, tmp_path / "copy", index)
    status, report = review(copy, capsys, *options, *([] if options else ["--base=origin/main"]))
    gaps = {gap["path"]: gap["reason"] for gap in report["gaps"]}
    assert (status, report["verdict"]) == (3, "incomplete")
    assert "not in this clone" in gaps["out/edited.py"] and "not in this clone" in gaps["out/né w.py"]


SHELL = "import os\n\ndef run(command):\n    os.system(command)\n"
VIEW = "from flask import request\nfrom {} import run\n\ndef view():\n    run(request.args['c'])\n"


@pytest.mark.parametrize(
    ("unseen", "edit"),
    [
        pytest.param(SHELL, VIEW.format("out.other"), id="callee"),
        pytest.param(VIEW.format("tool"), SHELL, id="caller"),
    ],
)
def test_unchanged_code_that_a_partial_clone_lacks_is_a_gap_when_it_is_needed(repo, tmp_path, capsys, unseen, edit):
    repo.commit({"tool.py": "def run(command):\n    pass\n", "in/a.txt": "a\n", "out/other.py": unseen})
    copy = partial_clone(repo, tmp_path / "copy")
    (copy / "in/a.txt").write_text("b\n")
    assert review(copy, capsys)[0] == 0
    (copy / "tool.py").write_text(edit)
    status, report = review(copy, capsys)
    assert (status, [gap["path"] for gap in report["gaps"]]) == (3, ["out/other.py"])
    repo.git("-C", copy, "sparse-checkout", "add", "out")
    assert review(copy, capsys)[0] == 1


@pytest.mark.parametrize("staged", [False, True])
def test_a_clone_without_a_checkout_has_not_deleted_everything(feature, tmp_path, staged):
    feature.git("clone", "--no-checkout", feature.path, tmp_path / "copy")
    with pytest.raises(InputError, match=r"Nothing is checked out.*--head"):
        read_change(tmp_path / "copy", base="origin/main", staged=staged)
    feature.git("rm", "-r", ".")
    assert set(read_change(feature.path, staged=staged).statuses.values()) == {"deleted"}


def test_a_search_remembers_the_files_that_it_could_not_look_into(feature, tmp_path):
    with open_change(partial_clone(feature, tmp_path / "copy"), base="HEAD") as change:
        _, head = Files.of(change)
        assert head.holders(["same"]) == set() and "out/deep/same.py" in head.not_in_clone


def test_one_huge_file_that_a_clone_lacks_is_a_notice_unless_the_change_uses_it(repo, tmp_path, capsys):
    table = "def run(command):\n    pass\n" + "".join(f"ROW_{it} = {it}\n" for it in range(2000))
    files = {"tool.py": "def run(command):\n    pass\n", "data/small.py": "x = 1\n", "data/huge.py": table}
    repo.commit(files)
    repo.commit({"tool.py": SHELL})
    repo.commit({"view.py": VIEW.format("data.huge")})
    repo.git("config", "uploadpack.allowFilter", "true")
    copy = tmp_path / "copy"
    repo.git("clone", "--no-checkout", "--filter=blob:limit=2k", repo.path.as_uri(), copy)
    status, report = review(copy, capsys, "--base", "HEAD~2", "--head", "HEAD^")
    assert (status, report["gaps"]) == (0, []) and "data/huge.py is not in this clone" in report["notices"][0]
    status, report = review(copy, capsys, "--base", "HEAD^", "--head", "HEAD")
    assert (status, [gap["path"] for gap in report["gaps"]]) == (3, ["data/huge.py"])
