import json
import os

import pytest

from review_agent.cli import main
from review_agent.fixes import rewriting, writing
from support.fixing import clean
from support.repos import Repo
from support.reviewing import PASSWORD

BEFORE = clean("""
    import random

    import requests
    import yaml


    def make_token(letters):
        return random.choice(letters) + random.choice(letters)  # é


    def read():
        return yaml.load(requests.get(URL).text, Loader=yaml.Loader)
""")
AFTER = (
    BEFORE.replace("import random\n", "import secrets\n")
    .replace("random.choice", "secrets.choice")
    .replace(
        "yaml.load(requests.get(URL).text, Loader=yaml.Loader)", "yaml.safe_load(requests.get(URL, timeout=30).text)"
    )
)
FORMS = {
    "plain.py": lambda text: text.encode("utf-8"),
    "with space/crlf.py": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "café.py": lambda text: f"# coding: latin-1\n{text}".rstrip().encode("latin-1"),
}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit({"README": "x\n"})
    return repo


def fix(repo, *arguments):
    return main(["fix", "--repo", str(repo.path), "--no-llm", *map(str, arguments)])


def files(repo):
    found = (path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(repo.path).as_posix(): path.read_bytes() for path in found if path.name != "README"}


def in_every_form(text):
    return {path: encode(text) for path, encode in FORMS.items()}


def apply(repo, patch):
    (repo.path.parent / "fix.patch").write_bytes(patch)
    repo.git("apply", repo.path.parent / "fix.patch")


def test_git_applies_the_patch_and_nothing_is_left_to_fix(repo, capsysbinary):
    repo.write(in_every_form(BEFORE))
    assert fix(repo) == 0
    patch, said = capsysbinary.readouterr()
    assert files(repo) == in_every_form(BEFORE)
    assert b"The patch fixes 12 of 12 findings, in 3 files." in said
    apply(repo, patch)
    assert files(repo) == in_every_form(AFTER)
    assert fix(repo) == 0
    assert capsysbinary.readouterr() == (b"", b"There is no finding to fix.\n")


def test_write_gives_the_same_files_and_keeps_their_modes(repo, capsys):
    repo.write(in_every_form(BEFORE))
    (repo.path / "plain.py").chmod(0o750)
    mode = (repo.path / "plain.py").stat().st_mode
    assert fix(repo, "--write") == 0
    assert files(repo) == in_every_form(AFTER)
    assert (repo.path / "plain.py").stat().st_mode == mode
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("now", [BEFORE + "# later\n", None])
def test_a_file_that_has_changed_stops_all_writing(repo, capsys, now):
    repo.commit({"a.py": BEFORE, "b.py": BEFORE})
    repo.write({"b.py": now})
    before = files(repo)
    assert fix(repo, "--base", "HEAD~", "--head", "HEAD", "--write") == 2
    assert "b.py in the working tree is not the version that was reviewed" in capsys.readouterr().err
    assert files(repo) == before


def test_a_checkout_with_converted_line_ends_is_no_change(repo):
    repo.commit({"a.py": BEFORE})
    repo.write({"a.py": BEFORE.replace("\n", "\r\n")})
    assert fix(repo, "--base", "HEAD~", "--head", "HEAD", "--write") == 0
    assert files(repo) == {"a.py": AFTER.replace("\n", "\r\n").encode("utf-8")}


def test_a_failure_half_way_is_undone(repo, capsys, monkeypatch):
    repo.write({"a.py": BEFORE, "b.py": BEFORE})
    before, replace = files(repo), os.replace

    def failing(source, destination):
        if destination.name == "b.py":
            raise PermissionError(13, "Permission denied")
        replace(source, destination)

    monkeypatch.setattr(writing.os, "replace", failing)
    assert fix(repo, "--write") == 2
    assert "cannot write b.py: Permission denied. Nothing was written." in capsys.readouterr().err
    assert files(repo) == before


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_nothing_is_written_through_a_link(repo, tmp_path):
    repo.commit({"a.py": BEFORE})
    (repo.path / "a.py").rename(tmp_path / "elsewhere.py")
    (repo.path / "a.py").symlink_to(tmp_path / "elsewhere.py")
    assert fix(repo, "--base", "HEAD~", "--head", "HEAD", "--write") == 2
    assert files(repo) == {"a.py": BEFORE.encode("utf-8")}


def test_the_patch_shows_no_secret_and_write_still_fixes_beside_one(repo, capsysbinary):
    code = clean(f"""
        import requests

        def one():
            password = "{PASSWORD}"
            return requests.get(ONE, auth=("me", password))

        def two():
            return requests.get(TWO, json=dict(password="{PASSWORD}"))
    """)
    repo.write({"a.py": code})
    fix(repo)
    patch, said = capsysbinary.readouterr()
    assert PASSWORD.encode() not in patch + said
    assert b"a.py:8 missing-timeout: left, since a patch would show a secret" in said
    apply(repo, patch)
    assert files(repo)["a.py"].count(b"timeout=30") == 1
    fix(repo, "--write")
    assert files(repo) == {"a.py": code.replace("))\n", "), timeout=30)\n").encode("utf-8")}


def test_fixes_that_pass_apart_and_fail_together_are_not_all_made(repo, capsys, monkeypatch):
    def with_a_branch(target):
        target.replace(target.node, f"{target.code(target.node)[:-1]}, timeout=30 if SLOW else 5)")

    monkeypatch.setitem(rewriting.REWRITERS, "request-timeout", with_a_branch)
    repo.commit({".review-agent.toml": "[limits]\ncyclomatic = 2\n"})
    repo.write({"a.py": "import requests\n\ndef both():\n    requests.get(ONE)\n    requests.get(TWO)\n"})
    assert fix(repo, "--write") == 0
    assert files(repo)["a.py"].count(b"timeout=30") == 1
    assert "with the other fixes it would bring a new finding" in capsys.readouterr().err


def test_write_and_output_exclude_each_other(repo, capsys):
    assert fix(repo, "--write", "--output", repo.path / "x.patch") == 2
    assert "Pass only one" in capsys.readouterr().err


def test_a_review_shows_each_fix_with_its_import(repo, capsys):
    repo.write({"a.py": BEFORE})
    main(["--repo", str(repo.path), "--no-llm", "--format", "json"])
    fixes = [(it["rule"], it["fix"]["diff"]) for it in json.loads(capsys.readouterr().out)["findings"]]
    assert len(fixes) == 4
    assert all(("+import secrets\n" in diff) == (rule == "predictable-secret") for rule, diff in fixes)
