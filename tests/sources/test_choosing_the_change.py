"""Which two sides the options name, in every state that a repository can be in."""

import os

import pytest

from review_agent.errors import InputError, Unreadable
from review_agent.sources.local import open_change
from support.changes import numbered, read_change


@pytest.fixture
def branched(repo):
    """`feature` is checked out, and `main` has moved on since it branched off."""
    repo.commit({"shared.py": "1\n"})
    repo.git("branch", "feature")
    repo.commit({"theirs.py": "2\n"})
    repo.git("switch", "feature")
    repo.commit({"mine.py": "3\n"}, "Add mine\n\nBecause it helps.")
    return repo


def clone(repo, *options):
    target = repo.path.parent / "clone"
    repo.git("clone", *options, repo.path.as_uri(), target)
    return target


def test_a_branch_is_compared_with_its_merge_base(branched):
    branched.write({"untracked.py": "4\n", ".gitignore": "*.log\n", "a.log": "5\n"})
    change = read_change(branched.path)
    assert change.statuses == dict.fromkeys([".gitignore", "mine.py", "untracked.py"], "added")
    assert (change.title, change.description) == ("Add mine", "Because it helps.")
    assert change.base_label == branched.git("rev-parse", "main~")
    assert read_change(branched.path, base="main", head="feature").statuses == {"mine.py": "added"}
    assert read_change(branched.path, head="feature").statuses == {"mine.py": "added"}


def test_detached_and_half_merged_checkouts(branched):
    branched.git("switch", "--detach")
    assert list(read_change(branched.path).files) == ["mine.py"]
    branched.git("merge", "--no-commit", "main")
    assert list(read_change(branched.path).files) == ["mine.py"]


@pytest.mark.parametrize("name", ["main", "master", "solo"])
def test_on_the_default_branch_without_a_remote_uncommitted_work_is_the_change(repo, name):
    repo.commit({"a.py": "1\n"})
    repo.commit({"b.py": "1\n"})
    repo.git("branch", "-M", name)
    os.utime(repo.path / "b.py", (5, 5))
    assert read_change(repo.path).statuses == {}
    repo.write({"a.py": "2\n"})
    assert read_change(repo.path).statuses == {"a.py": "modified"}


def test_on_the_default_branch_unpushed_commits_count(repo):
    repo.commit({"a.py": "1\n"})
    repo.git("branch", "-M", "stable")
    copy = clone(repo)
    (copy / "b.py").write_bytes(b"2\n")
    repo.git("-C", copy, "add", "b.py")
    repo.git("-C", copy, "commit", "-m", "Unpushed")
    assert read_change(copy).statuses == {"b.py": "added"}


def test_a_stale_local_default_branch_does_not_blame_the_change(branched):
    branched.git("update-ref", "refs/remotes/origin/main", "main")
    branched.git("merge", "main")
    branched.git("branch", "--force", "main", "main~")
    change = read_change(branched.path)
    assert (list(change.files), change.title) == (["mine.py"], "Add mine")


@pytest.mark.parametrize("options", [{}, {"staged": True}, {"whole_tree": True}])
def test_before_the_first_commit_everything_is_added(repo, options):
    repo.write({"a.py": "1\n"})
    repo.git("add", "a.py")
    change = read_change(repo.path, **options)
    assert (change.statuses, change.base, change.head) == ({"a.py": "added"}, {}, {"a.py": b"1\n"})


def test_staged_reads_the_index_and_not_the_files(branched):
    branched.write({"shared.py": "staged\n", "later.py": "x\n"})
    branched.git("add", "shared.py")
    branched.git("add", "--intent-to-add", "later.py")
    branched.write({"shared.py": "edited\n"})
    change = read_change(branched.path, staged=True)
    assert (list(change.files), change.head["shared.py"]) == (["shared.py"], b"staged\n")
    assert list(read_change(branched.path, staged=True, base="main").files) == ["mine.py", "shared.py"]


def test_a_hook_is_given_the_index_that_is_being_committed(branched, monkeypatch):
    index = branched.path / ".git/index"
    branched.write({"shared.py": "staged\n"})
    branched.git("add", "shared.py")
    index.with_name("next").write_bytes(index.read_bytes())
    branched.git("read-tree", "HEAD")
    monkeypatch.chdir(branched.path)
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next")
    assert list(read_change(branched.path, staged=True).files) == ["shared.py"]


def test_a_conflict_is_refused_when_staged_and_read_in_the_working_tree(branched):
    branched.commit({"theirs.py": "clash\n"})
    with pytest.raises(AssertionError):
        branched.git("merge", "main")
    with pytest.raises(InputError, match=r"theirs\.py.*unresolved merge conflict"):
        read_change(branched.path, staged=True)
    assert read_change(branched.path).head["theirs.py"].startswith(b"<<<<<<<")


@pytest.mark.parametrize("option", ["--bare", "--no-checkout"])
def test_commits_need_no_checkout(branched, option):
    branched.git("switch", "main")
    copy, tip = clone(branched, option), branched.git("rev-parse", "feature")
    assert read_change(copy, head=tip).head == {"shared.py": b"1\n", "mine.py": b"3\n"}
    assert list(read_change(copy, head=tip, whole_tree=True).files) == ["mine.py", "shared.py"]


def test_where_dot_git_is_a_file(branched, tmp_path):
    branched.git("worktree", "add", "--detach", tmp_path / "linked")
    assert list(read_change(tmp_path / "linked").files) == ["mine.py"]


def test_a_sparse_checkout_deletes_nothing(repo):
    repo.commit({"in/a.py": "1\n", "out/b.py": "2\n"})
    repo.git("sparse-checkout", "set", "in")
    change = read_change(repo.path)
    assert (change.files, change.head["out/b.py"]) == ({}, b"2\n")


def test_a_sha256_repository(repo, tmp_path):
    repo.git("init", "--object-format=sha256", "--initial-branch=main", tmp_path / "wide")
    repo.path = tmp_path / "wide"
    repo.commit({"p/a.py": "1\n"})
    repo.write({"b.py": "2\n"})
    with open_change(repo.path) as change:
        assert (change.head.read("p/a.py"), change.head.read("b.py")) == (b"1\n", b"2\n")


def test_a_shallow_clone_gives_the_true_base_or_the_mend(branched):
    copy = clone(branched, "--depth=1", "--no-single-branch")
    with pytest.raises(InputError, match=r"git fetch --unshallow.*fetch-depth: 0"):
        read_change(copy, base="origin/main")
    branched.git("-C", copy, "fetch", "--deepen=1")
    assert list(read_change(copy, base="origin/main").files) == ["mine.py"]


def test_a_shallow_clone_whose_visible_base_is_too_old_is_refused(repo):
    repo.commit()
    repo.git("branch", "side")
    true_base = repo.commit({"theirs.py": "1\n"})
    repo.git("branch", "feature")
    for _ in range(5):
        repo.commit(message="Move on")
    repo.git("switch", "side")
    repo.commit({"side.py": "1\n"})
    repo.git("switch", "main")
    repo.git("merge", "side")
    repo.git("switch", "feature")
    repo.commit({"mine.py": "1\n"})
    copy = clone(repo, "--depth=3", "--no-single-branch")
    assert repo.git("-C", copy, "merge-base", "origin/main", "HEAD") != true_base
    with pytest.raises(InputError, match="too shallow"):
        read_change(copy, base="origin/main")


@pytest.mark.parametrize("partial", [True, False])
def test_a_missing_blob_is_named_and_never_fetched(repo, partial):
    repo.commit({"a.py": "old\n", "b.py": "1\n"})
    repo.commit({"a.py": "new\n", "b.py": "1\n2\n"})
    blob = repo.git("rev-parse", "main~:a.py")
    if partial:
        repo.git("config", "uploadpack.allowFilter", "true")
        folder = clone(repo, "--filter=blob:none")
        repo.git("-C", folder, "cat-file", "blob", "main~:b.py")
    else:
        folder, stored = repo.path, repo.path / ".git/objects" / blob[:2] / blob[2:]
        stored.chmod(0o600)
        stored.unlink()
    with open_change(folder, base="main~", head="main") as change:
        lost, whole = change.files
        assert "not in this clone" in lost.problem
        assert not whole.problem and whole.adds(2)
        with pytest.raises(Unreadable, match="not in this clone"):
            change.base.read("a.py")
        assert change.head.read("a.py") == b"new\n"
    with open_change(folder, head="main~", whole_tree=True) as change:
        assert list(change.head.search(["anything"])) == ["a.py"]


def test_all_reads_a_plain_or_ignored_folder(repo, tmp_path):
    repo.commit({".gitignore": "unpacked/\n"})
    repo.write({"unpacked/p/a.py": "1\n", "unpacked/env/pyvenv.cfg": "", "unpacked/__pycache__/a.pyc": ""})
    assert read_change(repo.path / "unpacked", whole_tree=True).head == {"p/a.py": b"1\n"}
    plain = (repo.path / "unpacked").rename(tmp_path / "plain")
    assert read_change(plain, whole_tree=True).statuses == {"p/a.py": "added"}
    with pytest.raises(InputError, match=r"not in a git repository.*--all"):
        read_change(plain)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base": "mian"}, "--base 'mian' is not a commit"),
        ({"base": ""}, "is not a commit"),
        ({"head": "--output=x"}, "--head '--output=x' is not a commit"),
        ({"base": "main\nmain"}, "is not a commit"),
        ({"base": "main..feature"}, "two ends of a range"),
        ({"base": "feature", "head": "feature~"}, "swap the two"),
        ({"head": "main"}, "already part of the default branch"),
        ({"staged": True, "head": "main"}, "only one of them"),
        ({"whole_tree": True, "base": "main"}, "only one of them"),
    ],
)
def test_options_that_name_no_change(branched, options, message):
    with pytest.raises(InputError, match=message):
        read_change(branched.path, **options)


def test_no_default_branch_and_no_shared_history(branched):
    branched.git("branch", "-M", "main", "other")
    with pytest.raises(InputError, match=r"default branch.*--base"):
        read_change(branched.path)
    branched.git("switch", "--orphan", "lone")
    branched.commit({"x.py": ""})
    with pytest.raises(InputError, match="share no history"):
        read_change(branched.path, base="other")


def test_history_holds_what_came_and_went(repo):
    start = repo.commit({"a.py": numbered(9)})
    added = repo.commit({"a.py": numbered(9) + "kept\nsecret\n", ".env": "token\n"}, "First")
    repo.commit({"a.py": None, "b.py": numbered(9) + "kept\nsecret\n"}, "Second")
    repo.commit({"b.py": numbered(9) + "kept\n", ".env": None}, "Third")
    series = repo.git_bytes("format-patch", "--stdout", start)
    for options in ({"base": start, "head": "main"}, {"base": start}, {"diff": series}):
        change = read_change(repo.path, **options)
        passing = {(text.commit, text.path, text.text.split("\n")[max(text.lines) - 1]) for text in change.history}
        assert passing == {(added, ".env", "token"), (added, "a.py", "secret")}
        assert [len(text.lines) for text in change.history] == [1, 1]
        assert (change.title, change.description, change.statuses) == ("First", "Second\n\nThird", {"b.py": "renamed"})
    assert read_change(repo.path, base=start, head=added).history == []


def test_history_holds_a_commit_that_only_the_working_tree_undoes(branched):
    branched.write({"mine.py": "mended\n"})
    assert [(text.path, text.text) for text in read_change(branched.path).history] == [("mine.py", "3\n")]
