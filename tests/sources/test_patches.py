import quopri
import random
import re
import shutil
import subprocess

import pytest

from review_agent.errors import InputError
from review_agent.sources.decoding import is_binary
from review_agent.sources.local import open_change
from support.changes import assert_hunks_explain, numbered, read_change

OLD = numbered(30).replace("line_18 = 18", "")
NEW = OLD.replace("line_15 = 15", "changed = 'é'")
BEFORE = {"pkg/a.py": OLD.encode(), "gone.py": b"gone\n", "same.py": b"same\n"}
AFTER = {"pkg/a.py": NEW.encode(), "pkg/new é.py": b"new\n", "same.py": b"same\n"}
STATUSES = {"gone.py": "deleted", "pkg/a.py": "modified", "pkg/new é.py": "added"}


@pytest.fixture
def edited(repo):
    repo.commit(BEFORE)
    repo.commit({**AFTER, "gone.py": None}, "Änder a subject that is long enough to be folded over two lines of a mail")
    return repo


@pytest.fixture
def nowhere(repo, tmp_path):
    (tmp_path / "nowhere").mkdir()
    return tmp_path / "nowhere"


def folder_of(files, path):
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)
    return path


def assert_reads_right(patch, tmp_path):
    """Whether it is applied or not, and with no repository to take blobs from."""
    for name, files in (("before", BEFORE), ("after", AFTER)):
        change = read_change(folder_of(files, tmp_path / name), diff=patch)
        assert (change.statuses, change.problems, change.base, change.head) == (STATUSES, {}, BEFORE, AFTER)
    return change


@pytest.mark.parametrize(
    "command",
    [
        "diff main~",
        "diff -U0 main~",
        "diff --no-prefix main~",
        "diff --src-prefix=x/old/ --dst-prefix=new/ main~",
        "diff --color=always main~",
        "-c diff.mnemonicPrefix=true -c core.quotePath=false diff main~",
        "-c diff.suppressBlankEmpty=true diff --stat -p main~",
        "show",
        "format-patch --stdout -1",
        "format-patch --stdout --cover-letter --base=main~ -1",
    ],
)
def test_what_git_writes(edited, tmp_path, command):
    change = assert_reads_right(edited.git_bytes(*command.split()), tmp_path)
    assert change.title == ("" if "diff" in command else edited.git("log", "-1", "--format=%s"))


def as_quoted_printable(text):
    headers, _, body = text.partition("\n\n")
    return headers.replace("8bit", "quoted-printable").encode() + b"\n\n" + quopri.encodestring(body.encode())


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: "\n".join(line.rstrip() for line in text.split("\n")).strip().encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: re.sub(r"(?m)^(diff|---|\+\+\+) .*", r"\g<0> ", text).encode(),
        as_quoted_printable,
    ],
    ids=["crlf", "bom", "powershell", "stripped", "cr", "padded", "mailed"],
)
def test_however_it_was_saved(edited, tmp_path, save):
    assert_reads_right(save(edited.git_bytes("format-patch", "--stdout", "-1").decode()), tmp_path)


@pytest.mark.skipif(not shutil.which("diff"), reason="needs diff")
@pytest.mark.parametrize(("old", "new"), [("old", "new"), ("v1/project", "v2/project")])
def test_what_diff_writes(repo, tmp_path, old, new):
    folders = folder_of(BEFORE, tmp_path / old), folder_of(AFTER, tmp_path / new)

    def diff(*args):
        return subprocess.run(["diff", *args], cwd=tmp_path, capture_output=True).stdout

    assert_reads_right(diff("-ruN", old, new), tmp_path)
    assert_reads_right(diff("-ruN", *folders), tmp_path)
    without_new = read_change(folders[0], diff=diff("-ru", old, new))
    assert without_new.statuses == STATUSES
    assert list(without_new.problems) == ["pkg/new é.py"]


@pytest.mark.parametrize(
    ("old", "new"), [("pkg/a.py.orig", "pkg/a.py"), ("pkg/a.py", "pkg/a.py.new"), ("./pkg/a.py",) * 2, ("a.py",) * 2]
)
def test_names_of_one_file_from_a_subfolder(edited, old, new):
    hunk = edited.git_bytes("diff", "main~", "pkg/a.py").split(b"\n", 4)[4]
    change = read_change(edited.path / "pkg", diff=f"--- {old}\t2025-01-01\n+++ {new}\n".encode() + hunk)
    assert (change.statuses, change.base["pkg/a.py"]) == ({"pkg/a.py": "modified"}, OLD.encode())


def test_a_file_that_has_moved_on_still_takes_the_patch(edited, tmp_path):
    folder = folder_of({**BEFORE, "pkg/a.py": f"import os\n{OLD}".replace("\n", "\r\n").encode()}, tmp_path / "later")
    change = read_change(folder, diff=edited.git_bytes("diff", "main~"))
    assert change.head["pkg/a.py"] == f"import os\n{NEW}".replace("\n", "\r\n").encode()
    assert change.files["pkg/a.py"].adds(16)


def test_a_file_that_was_rewritten_is_taken_from_git(edited):
    patch = edited.git_bytes("diff", "main~")
    edited.commit({"pkg/a.py": "rewritten\n"})
    assert read_change(edited.path, diff=patch).head == AFTER


def test_without_its_files_the_known_lines_keep_their_numbers(edited, nowhere):
    change = read_change(nowhere, diff=edited.git_bytes("diff", "main~"))
    assert list(change.problems) == ["pkg/a.py"]
    assert change.head["pkg/a.py"].decode().split("\n")[:-1] == [""] * 11 + NEW.split("\n")[11:18]
    assert [line for line in range(1, 31) if change.files["pkg/a.py"].adds(line)] == [15]
    assert change.head["pkg/new é.py"] == b"new\n"


def test_a_short_file_that_the_patch_holds_whole_is_no_gap(repo, nowhere):
    repo.commit({"short.py": "a\nb\n", "long.py": numbered(9)})
    repo.write({"short.py": "a\nB\n", "long.py": "import os\n" + numbered(9)})
    change = read_change(nowhere, diff=repo.git_bytes("diff"))
    assert (list(change.problems), change.head["short.py"]) == (["long.py"], b"a\nB\n")


def test_binary_entries_without_content(repo, nowhere):
    repo.commit({".gitattributes": "*.py -diff\n"})
    repo.commit({"a.png": b"\0a", "hidden.py": "eval(x)\n"})
    change = read_change(nowhere, diff=repo.git_bytes("show"))
    assert is_binary("a.png", change.head["a.png"])
    assert list(change.problems) == ["hidden.py"]


def test_a_change_of_mode_alone_needs_no_file(nowhere):
    change = read_change(nowhere, diff=b"diff --git a/run.py b/run.py\nold mode 100644\nnew mode 100755\n")
    assert (change.statuses, change.problems) == ({"run.py": "modified"}, {})


def test_settings_are_not_read_from_part_of_a_file(repo, nowhere):
    repo.commit({"pyproject.toml": OLD})
    repo.write({"pyproject.toml": NEW})
    with open_change(nowhere, diff=repo.git_bytes("diff")) as change:
        assert change.settings_side.read("pyproject.toml") is None


@pytest.mark.parametrize(
    "name", ["../x.py", "a/../../x.py", '"a/\\056\\056/x.py"', "a\\..\\x.py", "/x/y.py", "C:/x.py", "a/.git/config"]
)
def test_paths_that_leave_the_repository_are_refused(repo, name):
    for old in (name, "/dev/null"):
        with pytest.raises(InputError, match="not a path inside the repository"):
            read_change(repo.path, diff=f"--- {old}\n+++ {name}\n@@ -0,0 +1 @@\n+x\n".encode())


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        ("", "is empty"),
        ("<html>Not found</html>\n", "holds no changes"),
        ("--- a/x\n+++ b/x\n@@ -1,2 +1,9 @@\n a\n+b\n", "cut off"),
        ("--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n a\n+b\n+eval(c)\n", "Line 6 .* line counts"),
        ("--- a/x\n+++ b/x\n", "line counts"),
        ("diff --git a/x b/x\nindex 1234567..89abcde 100644\n", "cut off"),
        ("@@ -1 +1 @@\n-a\n+b\n", "belongs to no file"),
        ("--- a/x\n+++ b/x\n@@ -999999999 +999999999 @@\n-a\n+b\n", "limit"),
        ("diff --cc x\n", "combined diff"),
        ("*** x\n--- x\n***************\n*** 1 ****\n", "diff -u"),
    ],
)
def test_what_is_no_whole_patch_is_an_error(repo, patch, message):
    with pytest.raises(InputError, match=message):
        read_change(repo.path, diff=patch.encode())


def random_edit(chance, files):
    """Lines repeat, and look like parts of a patch."""
    odd = ["", " ", "pass", "-- ", "--- a/x", "++ b/x", "@@ -1 +1 @@", "\\ No", "x\r", "\f", "diff --git a/x b/x"]

    def some(count):
        return [chance.choice(odd) if chance.random() < 0.4 else f"v = {chance.random()}" for _ in range(count)]

    edits = {f"d/{chance.getrandbits(24)} é.txt": "\n".join(some(chance.randrange(40))).encode() for _ in range(4)}
    for name, data in files.items():
        lines = data.decode().split("\n")
        for _ in range(chance.randrange(3)):
            at = chance.choice([0, len(lines), chance.randrange(len(lines) + 1)])
            lines[at : at + chance.randrange(3)] = some(chance.randrange(3))
        fate = chance.random()
        edits[name] = None if fate < 0.25 else "\n".join(lines).encode()
        if fate < 0.15:
            edits[f"moved/{chance.getrandbits(24)}.txt"] = "\n".join(lines).encode()
    return {name: data for name, data in {**files, **edits}.items() if data is not None}, edits


def random_history(repo, chance):
    versions = [{}]
    for _ in range(6):
        files, edits = random_edit(chance, versions[-1])
        versions.append(files)
        repo.commit(edits)
    return versions[-4:]


def lines_of(data):
    return data.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n") if data else []


@pytest.mark.parametrize("seed", [0, 14, 50, 77])
def test_random_series_rebuild_what_git_holds(repo, tmp_path, nowhere, seed):
    versions = random_history(repo, random.Random(seed))
    folders = [folder_of(files, tmp_path / str(at)) for at, files in enumerate(versions)]
    series = repo.git_bytes("format-patch", "--stdout", "-3")
    changes = [read_change(folder, diff=series) for folder in folders]
    for command in ("diff main~3", "diff -U0 --no-renames main~3", "log -p -3", "log -p --reverse -3"):
        changes += [read_change(folder, diff=repo.git_bytes(*command.split())) for folder in folders[::3]]
    changes += [read_change(repo.path, base="main~3", head="main"), read_change(repo.path, base="main~3")]
    for change in changes:
        assert (change.base, change.head, change.problems) == (versions[0], versions[-1], {})
        for file in change.files.values():
            if file.status in ("modified", "renamed"):
                assert_hunks_explain(file, lines_of(change.base[file.old_path]), lines_of(change.head[file.path]))
    for path, data in read_change(nowhere, diff=series).head.items():
        assert all(not seen or seen == true for seen, true in zip(lines_of(data), lines_of(versions[-1][path])))  # noqa: B905


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_patch_is_read_or_refused(repo, tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    folder = folder_of(random_history(repo, chance)[-2], tmp_path / "plain")
    whole = repo.git_bytes("format-patch", "--stdout", "-2").split(b"\n")
    headers = [at for at, line in enumerate(whole) if line[:1] not in b" +" or line.startswith(b"+++")]
    monkeypatch.setenv("PATH", "")
    refused = 0
    for _ in range(100):
        lines = list(whole)
        at = chance.choice(headers)
        cut = chance.randrange(len(lines[at]) + 1)
        noise = chance.choice([b"", b"9", b"\0", b'"', b"\xff", b"/", b"\n", b"=?x?q?"])
        garbled = lines[at][:cut] + noise + lines[at][cut + chance.randrange(9) :]
        lines[at : at + 1] = chance.choice([[], [garbled], [garbled], [lines[at], chance.choice(whole)]])
        try:
            change = read_change(folder, diff=b"\n".join(lines))
        except InputError:
            refused += 1
        else:
            assert all(file.status == "deleted" or path in change.head for path, file in change.files.items())
    assert 0 < refused < 100
