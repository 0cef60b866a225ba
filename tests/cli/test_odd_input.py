"""Odd input through the real command, under caps on memory and processor time: no hang, crash or silent pass."""

import json
import os
import signal
import subprocess
import sys

import pytest

from support.repos import Repo

resource = pytest.importorskip("resource")

HEADER = "import os\nfrom flask import request\n"
INJECTION = "os.system(value)"


def view(*lines, before=""):
    """A handler in which `value` comes from the request, goes through these lines and reaches a shell."""
    body = "".join(f"    {line}\n" for line in ("value = request.args['q']", *lines, INJECTION))
    return f"{HEADER}{before}\ndef view(a, b):\n{body}"


def branches(count):
    return [f"{'el' * bool(number)}if a == {number}: value += '{number}'" for number in range(count)]


def nested(opening, depth):
    return [" " * level + opening.format(level) for level in range(depth)] + [" " * depth + "value = value + str(b)"]


def chain(count, body):
    functions = "".join(f"def f{n}(x):\n    return {body.format(f'f{(n + 1) % count}')}\n" for n in range(count))
    return view("value += f0(value)", before=functions)


GAPS = {
    "a file of 50 MB": (lambda: f"x = '{'a' * 993}'\n" * 50_000, "limit is 20,000,000"),
    "a long Python file": (lambda: f"x = '{'a' * 993}'\n" * 4100, "limit for Python"),
    "a minified line": (lambda: "x = 1;" * 50_000, "line 1 has 300,000 characters"),
    "5,000 terms": (lambda: view("value = value" + " + a" * 5000), "levels deep"),
    "5,000 calls in a chain": (lambda: view("value = value" + ".strip()" * 5000), "levels deep"),
    "1,000 branches": (lambda: view(*branches(1000)), "levels deep"),
    "deep brackets": (lambda: view("a = " + "[" * 1000 + "]" * 1000), "nested"),
    "deep indentation": (lambda: view(*nested("if a:", 120)), "indentation"),
    "a number of 10,000 digits": (lambda: view("a = " + "9" * 10_000), "line 6"),
    "a NUL byte": (lambda: view("a = '\0'"), "NUL byte"),
    "Python 2": (lambda: view("print 'hello'"), "Python 2"),
    "conflict markers": (lambda: "<<<<<<< ours\nx = 1\n=======\nx = 2\n>>>>>>> theirs\n", "conflict marker"),
    "UTF-16": (lambda: view().encode("utf-16"), "UTF-16"),
}
REVIEWED = {
    "a shorter minified line": lambda: view("a = 1;" * 5000),
    "800 terms": lambda: view("value = value" + " + a" * 800),
    "400 calls in a chain": lambda: view("value = value" + ".strip()" * 400),
    "800 branches": lambda: view(*branches(800)),
    "800 conditional expressions": lambda: view("value = " + "a if b else " * 800 + "value"),
    "2,000 conditions": lambda: view("if " + " or ".join(f"a == {n}" for n in range(2000)) + ": b = 1"),
    "500 conditions in a row": lambda: view(*(f"if a == {n}: v{n} = value" for n in range(500))),
    "a table of 3,000 rows": lambda: view("a = {", *(f"'k{n}': ({n}, value)," for n in range(3000)), "}"),
    "19 nested loops": lambda: view(*nested("for x{} in a:", 19)),
    "90 nested loops": lambda: view(*nested("while a.get({}):", 90)),
    "60 nested functions": lambda: view(*nested("def inner{}(value):", 60)),
    "nested comprehensions": lambda: view("a = " + "[" * 40 + "value" + " for x in a]" * 40),
    "nested finally": lambda: view(
        *(" " * n + line for n in range(30) for line in ("try: a()", "finally:")), " " * 30 + "b()"
    ),
    "a huge power": lambda: view("a = 9**9**9", "b = 1 << 10**12"),
    "a huge string": lambda: view(
        "a = 'x' * 10**12", "b = f'{1:>999999999999}' + '%999999999999d' % 1 + 'x'.zfill(9**12)"
    ),
    "a huge list": lambda: view("a = [0] * 10**12", "for b in range(10**18): a.append(b)"),
    "a string that doubles": lambda: view("a = 'xy'", *["a = a + a", "value = f'{value}{value}'"] * 80),
    "a list that doubles": lambda: view("a = [value]", *["a = [a, a]", "a = {'l': a, 'r': a}"] * 60, "b(a)"),
    "constants that double": lambda: view(
        "value += C80", before="C0 = 'x'\n" + "".join(f"C{n + 1} = C{n} + C{n}\n" for n in range(80))
    ),
    "300 constants in a chain": lambda: view(
        "value += C300", before="C0 = 'x'\n" + "".join(f"C{n + 1} = C{n}\n" for n in range(300))
    ),
    "mutual recursion": lambda: chain(2, "{0}(x) + {0}(x + 'a')"),
    "20 functions that fan out": lambda: chain(20, "{0}(x) + {0}([x]) + {0}(x + 'a') + {0}({{'k': x}})"),
    "classes that derive from each other": lambda: view(
        "A().go(value)", before="class A(B): x = B.y\nclass B(A): y = A.x\n"
    ),
    "a lattice of classes": lambda: view(
        "A40().go(value)",
        before="class A0: pass\nclass B0: pass\n"
        + "".join(f"class {name}{n + 1}(A{n}, B{n}): pass\n" for n in range(40) for name in "AB"),
    ),
    "a hard pattern": lambda: view(
        "re.match('" + "(a*" * 60 + ")*" * 60 + "(x{1000}){1000}b', value)", before="import re"
    ),
    "lone surrogates": lambda: view(r"value += '\ud800'"),
}


def cap():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A suite that runs in the background ignores it.
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000, 1_500_000_000))


def start(folder, *arguments, **streams):
    line = [sys.executable, "-m", "review_agent", "--repo", folder, *arguments, "--no-llm", "--format", "json"]
    return subprocess.Popen(line, preexec_fn=cap, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **streams)


def run(folder, *arguments):
    with start(folder, *arguments) as process:
        output, errors = process.communicate()
    return process.returncode, json.loads(output) if output else None, errors.decode("utf-8")


def blocked_paths(report):
    assert [replan for step in report["plan"]["steps"] for replan in step["replans"]] == []
    return {finding["path"] for finding in report["findings"] if finding["rule"] == "shell-injection"}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"odd.py": "x = 1\n"})
    return repo


@pytest.mark.parametrize("name", GAPS)
def test_past_a_limit_a_file_is_a_named_gap_and_the_rest_is_reviewed(repo, name):
    text, reason = GAPS[name]
    repo.commit({"odd.py": text(), "plain.py": view()})
    status, report, errors = run(repo.path, "--base", "HEAD^", "--head", "HEAD")
    assert (status, errors, blocked_paths(report)) == (1, "", {"plain.py"})
    assert [(gap["path"], reason in gap["reason"]) for gap in report["gaps"]] == [("odd.py", True)], report["gaps"]


@pytest.mark.parametrize("name", REVIEWED)
def test_within_the_limits_the_defect_is_found(repo, name):
    repo.write({"odd.py": REVIEWED[name]()})
    status, report, errors = run(repo.path)
    assert (status, errors) == (1, ""), report and report["gaps"]
    assert (report["gaps"], blocked_paths(report)) == ([], {"odd.py"})


def test_import_cycles(repo):
    repo.write(
        {
            "a.py": "from b import *\nfrom b import loop, run\n",
            "b.py": "import os\nfrom a import *\nfrom a import loop\ndef run(value):\n    os.system(value)\n",
            "odd.py": view("loop(missing)", before="from a import *").replace(INJECTION, "run(value)"),
        }
    )
    status, report, _ = run(repo.path)
    assert (status, report["gaps"], blocked_paths(report)) == (1, [], {"b.py"})


@pytest.mark.parametrize("unit", ["password=", "a", "token: '", "://a:b", "-----BEGIN PRIVATE KEY-----", "${{ ", " "])
def test_a_minified_text_file_is_searched_to_its_end(repo, unit):
    secret = "-".join(("r8Kd", "w2Qz", "Lm47", "xTv9"))
    repo.write({"settings.env": unit * (100_000 // len(unit)) + f"\n\nDB_PASSWORD={secret}\n"})
    status, report, _ = run(repo.path)
    assert (status, report["gaps"]) == (1, [])
    assert 3 in [finding["line"] for finding in report["findings"]]


def test_a_symlink_out_of_the_repository_is_listed_and_not_read(repo, tmp_path):
    (tmp_path / "outside.py").write_text(view(), encoding="utf-8")
    (repo.path / "link.py").symlink_to(tmp_path / "outside.py")
    status, report, _ = run(repo.path)
    assert (status, report["findings"], [note["path"] for note in report["skipped"]]) == (0, [], ["link.py"])


def test_a_patch_that_leaves_the_repository_is_refused(repo, tmp_path):
    (tmp_path / "out.diff").write_bytes(b"--- /dev/null\n+++ b/../outside.py\n@@ -0,0 +1 @@\n+x = 1\n")
    status, report, errors = run(repo.path, "--diff", tmp_path / "out.diff")
    assert (status, report, errors.count("\n")) == (2, None, 1)
    assert "../outside.py" in errors


@pytest.mark.parametrize("side", ["HEAD", "HEAD^"])
def test_a_missing_blob_is_a_gap(repo, side):
    repo.commit({"odd.py": "x = 2\n", "plain.py": view()})
    blob = repo.git("rev-parse", f"{side}:odd.py")
    (repo.path / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    _, report, _ = run(repo.path, "--base", "HEAD^", "--head", "HEAD")
    assert ([gap["path"] for gap in report["gaps"]], blocked_paths(report)) == (["odd.py"], {"plain.py"})


def test_a_repository_without_commits(tmp_path):
    Repo(tmp_path).write({"app.py": view()})
    assert blocked_paths(run(tmp_path)[1]) == {"app.py"}
    status, _, errors = run(tmp_path, "--head", "HEAD")
    assert (status, "no commits yet" in errors) == (2, True)


def test_ctrl_c_is_one_line_and_no_verdict(repo, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    # Opening the pipe returns once the command has opened it too, and is waiting for its patch.
    with start(repo.path, "--diff", tmp_path / "pipe") as process, open(tmp_path / "pipe", "wb"):
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert (process.returncode, output, errors) == (130, b"", b"review-agent: interrupted; there is no verdict\n")
