"""Getting the right change, on a runner and from a laptop."""

import json
import subprocess

import pytest

from review_agent import api
from review_agent.cli import main
from review_agent.errors import InputError
from review_agent.sources.github.server import Server
from support.github import ACTIONS_TOKEN, PERSONAL_TOKEN
from support.github_runner import Job
from support.github_samples import PING, SEARCH, VIEWS


def places(report):
    return [(finding["rule"], finding["path"], finding["line"]) for finding in report["findings"]]


@pytest.fixture
def laptop(hub, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_TOKEN", PERSONAL_TOKEN)

    def laptop(*arguments):
        status = main([*arguments, "--no-llm", "--format=json"])
        output, errors = capsys.readouterr()
        return status, json.loads(output or "null"), errors

    return laptop


@pytest.mark.parametrize("history", [False, True])
def test_lines_are_the_heads_and_the_target_branchs_findings_are_not_blamed(hub, run, tmp_path, history):
    merged_in = hub.advance_main({"shop/tools.py": VIEWS + PING})
    hub.repo.git("merge", "--quiet", "main")
    hub.push({"shop/views.py": VIEWS + SEARCH})
    hub.advance_main({"shop/views.py": "# Two more lines\n\n" + VIEWS})
    job = Job(hub, tmp_path)
    checkout = job.check_out(history=history)
    before = checkout.git("count-objects", "-v"), checkout.git("for-each-ref"), checkout.git("rev-parse", "HEAD")
    report = run("--no-post", job=job).report()
    assert hub.recorded_base != merged_in
    assert (report["base"], report["head"]) == (merged_in, hub.head)
    assert places(report) == [("sql-injection", "shop/views.py", 18)]
    assert before == (
        checkout.git("count-objects", "-v"),
        checkout.git("for-each-ref"),
        checkout.git("rev-parse", "HEAD"),
    )
    assert (hub.git_requests == 0) == history


def test_a_checkout_with_history_needs_no_token_and_no_request(hub, run, tmp_path):
    hub.push({"shop/views.py": VIEWS + PING})
    job = Job(hub, tmp_path, token="")
    job.check_out(history=True)
    assert (run(job=job).status, hub.calls, hub.git_requests) == (1, [], 0)


def test_a_partial_clone_is_not_relied_on(hub, run, tmp_path):
    hub.push({"shop/views.py": VIEWS + PING})
    job = Job(hub, tmp_path)
    job.check_out(history=True).git("config", "remote.origin.promisor", "true")
    assert run("--no-post", job=job).status == 1 and hub.git_requests


@pytest.mark.parametrize(("object_format", "default"), [("sha1", "sha256"), ("sha256", "sha1")])
def test_the_repositorys_hash_counts_and_not_gits_default(hub, run, monkeypatch, default):
    hub.push({"shop/views.py": VIEWS + PING})
    monkeypatch.setenv("GIT_DEFAULT_HASH", default)
    for _ in range(2):
        assert (run().status, len(hub.inline), len(hub.comments)) == (1, 1, 1)


@pytest.mark.parametrize("branches", [True, False])
def test_after_a_change_of_base_a_trial_merge_with_the_old_target_hides_nothing(hub, run, tmp_path, branches):
    old_target = hub.push({"shop/views.py": VIEWS + PING})
    hub.push({"README": "A harmless change on top.\n"})
    job = Job(hub, tmp_path)
    checkout = job.check_out(history=True)
    stale = checkout.git("commit-tree", "HEAD^{tree}", "-p", old_target, "-p", hub.head, "-m", "Merge")
    checkout.git("switch", "--quiet", "--detach", stale)
    if not branches:
        checkout.git("update-ref", "-d", "refs/remotes/origin/main")
    assert places(run("--no-post", job=job).report()) == [("shell-injection", "shop/views.py", 18)]


def test_a_distant_merge_base_is_reached(hub, run):
    hub.push({"shop/views.py": VIEWS + PING})
    tip = hub.recorded_base
    for number in range(40):
        tip = hub.repo.git("commit-tree", "main^{tree}", "-p", tip, "-m", number)
    hub.repo.git("update-ref", "refs/heads/main", tip)
    assert run("--no-post").report()["base"] == hub.recorded_base


@pytest.mark.parametrize("change", [("update-ref", "refs/heads/main", "feature"), ("branch", "--delete", "main")])
def test_running_again_after_the_merge_gives_the_same_review(hub, run, change):
    hub.push({"shop/views.py": VIEWS + PING})
    hub.repo.git(*change)
    assert places(run("--no-post").report()) == [("shell-injection", "shop/views.py", 18)]


def test_a_failed_fetch_is_never_a_pass(hub, run):
    hub.push({"shop/views.py": VIEWS + PING})
    hub.git_is_down = True
    result = run()
    assert (result.status, result.outputs, hub.writes()) == (2, {"verdict": "error"}, [])
    assert "git cannot fetch" in result.summary and "`contents: read`" in result.annotations("error")[0]


def test_the_token_is_in_no_command_line_and_no_output(hub, run, monkeypatch):
    hub.push({"shop/views.py": VIEWS + PING})
    commands, start = [], subprocess.Popen.__init__
    monkeypatch.setattr(
        subprocess.Popen, "__init__", lambda self, args, **more: commands.append(args) or start(self, args, **more)
    )
    result = run()
    seen = repr([commands, result, result.report()])
    assert result.status == 1 and "fetch" in seen
    assert ACTIONS_TOKEN not in seen and Server("", "", ACTIONS_TOKEN).git_credentials not in seen


def test_a_laptop_gets_the_same_review_and_posts_only_when_told(hub, run, laptop):
    hub.push({"shop/views.py": VIEWS + SEARCH})
    expected = run("--no-post").report()["findings"]
    for reference in ("acme/shop#7", f"{hub.url}/acme/shop/pull/7/files#diff-1"):
        status, report, _ = laptop("review", "--pr", reference)
        assert (status, report["findings"], hub.writes()) == (1, expected, [])
    assert expected[0]["trace"][-1]["path"] == "shop/store.py"
    assert laptop("review", "--pr", "acme/shop#7", "--post")[0] == 1
    assert [each["user"]["login"] for each in hub.inline + hub.comments] == ["maria", "maria"]


def test_a_laptop_sees_what_was_accepted_in_the_actions_threads(hub, run, laptop):
    hub.push({"shop/views.py": VIEWS + PING})
    run()
    hub.resolve(hub.inline[0], "maria")
    assert laptop("review", "--pr", "acme/shop#7")[1]["verdict"] == "pass"


def test_a_public_pull_request_needs_no_token(hub, laptop, monkeypatch):
    hub.push({"shop/views.py": VIEWS + PING})
    hub.public = True
    monkeypatch.delenv("GITHUB_TOKEN")
    assert api.review(pr="acme/shop#7", llm=False).verdict == "block"
    assert laptop("plan", "--pr", "acme/shop#7")[1]["steps"][0]["target_files"] == ["shop/views.py"]
    assert "--post needs a token" in laptop("review", "--pr", "acme/shop#7", "--post")[2]


def test_a_finding_past_the_apis_3000_files_is_reported(hub, laptop):
    hub.push({f"data/{number}.png": b"\0" for number in range(3001)} | {"shop/views.py": VIEWS + PING})
    status, report, _ = laptop("review", "--pr", "acme/shop#7", "--post")
    assert (status, places(report), hub.inline) == (1, [("shell-injection", "shop/views.py", 18)], [])
    assert "<details open>" in hub.comments[0]["body"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--pr", "acme/shop#8"], "Check the name and number"),
        (["--pr", "12"], "owner/repo#12"),
        (["--pr", ""], "--pr"),
        (["--pr", "acme/..#7"], "owner/repo#12"),
        (["--pr", "acme/shop#7", "--staged"], "--pr and --staged"),
        (["--post"], "--post needs --pr"),
    ],
)
def test_a_wrong_request_names_its_mend(laptop, arguments, words):
    status, _, errors = laptop("review", *arguments)
    assert status == 2 and words in errors


def test_an_address_cannot_send_the_token_to_another_server():
    with pytest.raises(InputError, match=r"GITHUB_SERVER_URL=https://other\.example "):
        Server.from_environment({"GITHUB_TOKEN": "made-up"}).locate("https://other.example/acme/shop/pull/7")


@pytest.mark.parametrize(
    ("url", "api_url"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.example:8443", "https://git.example:8443/api/v3"),
    ],
)
def test_either_address_gives_the_other(url, api_url):
    for environment in ({"GITHUB_SERVER_URL": url + "/"}, {"GITHUB_API_URL": api_url}):
        assert Server.from_environment(environment) == Server(url, api_url)


def test_a_malformed_token_is_refused_without_being_shown():
    with pytest.raises(InputError) as raised:
        Server.from_environment({"GITHUB_TOKEN": "made\nup"})
    assert "made" not in str(raised.value)
