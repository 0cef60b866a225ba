"""A large change gives the same review in one piece, in batches, and on several cores."""

import json
import os
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial

import pytest

import review_agent
from review_agent import limits
from review_agent.executor import batches, workers
from review_agent.executor.steps import execute
from review_agent.pipeline import plan_for
from support.repos import Repo
from support.reviewing import PASSWORD, workspace_of

STORE = """\
import sqlite3

def find(name):
    return sqlite3.connect("shop.db").execute({query}).fetchall()
"""
VIEW = """\
import os
from flask import Flask, request
from store import find

app = Flask(__name__)

@app.route("/{number}")
def view_{number}():
    unused = {number}
    os.system("ls " + {argument})
    return [find(name) for name in request.args.getlist("name")]
"""
LONG = "def total(order):\n" + "".join(f"    order.add({number})\n" for number in range(20))
BASE = {"store.py": STORE.format(query='"SELECT * FROM t WHERE a = ?", (name,)'), "a/long.py": LONG} | {
    f"views{number}/app.py": VIEW.format(number=number, argument="'.'") for number in range(6)
}
HEAD = BASE | {
    "store.py": STORE.format(query="f\"SELECT * FROM t WHERE a = '{name}'\""),
    "a/long.py": LONG + "\nLIMIT = 1\n",
    "z/copy.py": LONG,
    "broken.py": "def (:\n",
    "deploy.env": f"DB_PASSWORD={PASSWORD}\n",
    **{f"views{number}/app.py": VIEW.format(number=number, argument="request.args['q']") for number in (0, 2, 4)},
}


def report(review):
    document = json.loads(review_agent.render(review, "json"))
    for step in document["plan"]["steps"]:
        del step["duration_sec"]
    return document


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("large"))
    repo.commit(BASE)
    repo.commit(HEAD)
    return repo


@pytest.mark.parametrize(
    "inputs", [{"base": "HEAD^", "head": "HEAD"}, {"base": "HEAD^"}, {"whole_tree": True}], ids=str
)
@pytest.mark.parametrize("cores", [1, 3])
def test_batches_and_workers_change_nothing(repo, monkeypatch, inputs, cores):
    whole = report(review_agent.review(repo.path, llm=False, **inputs))
    rules = {finding["rule"] for finding in whole["findings"]}
    assert rules >= {"sql-injection", "shell-injection", "copied-function", "hardcoded-secret"}

    done_here = []
    examine, receive, answered = batches._analyse_batch, workers._receive, threading.Event()

    def here(*arguments):
        assert cores == 1 or answered.wait(60)
        done_here.append(arguments)
        return examine(*arguments)

    def heard(pipe):
        answer = receive(pipe)
        answered.set()
        return answer

    monkeypatch.setattr(batches, "BATCH_BYTES", 100)
    monkeypatch.setattr(limits, "PARSED_CHARACTERS", 1500)
    monkeypatch.setattr(batches, "cores", lambda: cores)
    monkeypatch.setattr(batches, "_analyse_batch", here)
    monkeypatch.setattr(workers, "_receive", heard)
    assert report(review_agent.review(repo.path, llm=False, **inputs)) == whole
    assert len(done_here) > (cores == 1)


def test_the_order_of_the_steps_changes_nothing():
    def findings(order):
        workspace = workspace_of(BASE, HEAD)
        plan = plan_for(workspace)
        review = execute(workspace, replace(plan, steps=tuple(plan.steps[index] for index in order)))
        return review.findings, review.fixed

    assert findings([0, 1, 2, 3]) == findings([2, 1, 0, 3])


@pytest.mark.parametrize(
    "elsewhere",
    [lambda: abs, partial(os._exit, 1), partial(int, "no number"), partial(partial, os._exit)],
    ids=["not pickled", "dies at once", "fails to set up", "dies in a job"],
)
def test_what_a_worker_does_not_deliver_is_done_here(elsewhere):
    assert workers.share_out([-1, -2, -3, -4], abs, elsewhere, 2) == [1, 2, 3, 4]


def test_without_an_interpreter_to_start_everything_is_done_here(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert workers.share_out([-1, -2], abs, partial(partial, abs), 2) == [1, 2]


def test_a_worker_runs_neither_the_callers_script_nor_the_reviewed_code(tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    for name in ("pickle", "threading", "review_agent"):
        (project / f"{name}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n" * 9, encoding="utf-8")
    script = tmp_path / "script.py"
    script.write_text(
        "import review_agent\nfrom review_agent.executor import batches\n"
        "batches.BATCH_BYTES, batches.cores = 10, lambda: 2\n"
        "print(review_agent.review(whole_tree=True, llm=False).verdict)\n",
        encoding="utf-8",
    )
    done = subprocess.run([sys.executable, script], cwd=project, capture_output=True, encoding="utf-8", timeout=60)
    assert (done.stdout, done.stderr, (tmp_path / "ran").exists()) == ("pass\n", "", False)
