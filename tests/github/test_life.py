"""`review-agent github` on real changes, through PyGithub and git, against the stand-in."""

import re

from review_agent.publish.markers import SUMMARY, Marker
from support.github import BOT, FORK_TOKEN, Fault
from support.github_runner import Job
from support.github_samples import PING, SAFE_PING, SEARCH, VIEWS
from support.markup import runner_commands
from support.reviewing import PASSWORD

VIEWS_PATH = "shop/views.py"


def threads(hub):
    """Each inline comment's rule, first and present line, state and resolver."""
    return [
        (marker.rule, each["original_line"], each.get("line"), marker.is_open, hub.resolvers.get(each["node_id"]))
        for each in hub.inline
        for marker in [Marker.read(each["body"])]
    ]


def summary(hub):
    """The one summary's heading, and the places of its findings."""
    [comment] = hub.comments
    assert comment["body"].startswith(SUMMARY) and f"`{hub.head[:10]}`" in comment["body"]
    return comment["body"].split("\n")[1], re.findall(r"\*\*Critical\*\* · \[`(.*?)`\]", comment["body"])


def test_the_life_of_a_pull_request(hub, run):
    opened = hub.push({VIEWS_PATH: VIEWS + SEARCH + PING})
    assert run().status == 1
    assert threads(hub) == [("sql-injection", 18, 18, True, None), ("shell-injection", 24, 24, True, None)]
    assert summary(hub) == ("## ⛔ Review: blocked", ["shop/views.py:18", "shop/views.py:24"])
    assert f"[`shop/store.py:2`]({hub.url}/acme/shop/blob/{opened}/shop/store.py#L2)" in hub.inline[0]["body"]
    first_bodies, summary_id = [each["body"] for each in hub.inline], hub.comments[0]["id"]

    hub.push({VIEWS_PATH: '"""Views."""\n\n' + VIEWS + SEARCH + PING}, "Shift every line")
    assert run().status == 1
    assert threads(hub) == [("sql-injection", 18, 20, True, None), ("shell-injection", 24, 26, True, None)]
    assert [each["body"] for each in hub.inline] == first_bodies
    assert summary(hub) == ("## ⛔ Review: blocked", ["shop/views.py:20", "shop/views.py:26"])

    fixed = hub.push({VIEWS_PATH: '"""Views."""\n\n' + VIEWS + SEARCH + SAFE_PING}, "Fix one")
    assert run().status == 1
    assert threads(hub) == [("sql-injection", 18, 20, True, None), ("shell-injection", 24, None, False, BOT)]
    assert hub.inline[1]["body"].split("\n")[1] == f"✅ **Fixed:** no longer reported as of `{fixed[:10]}`."
    assert summary(hub) == ("## ⛔ Review: blocked", ["shop/views.py:20"])
    second_bodies = [each["body"] for each in hub.inline]

    hub.advance_main({"README": "A better shop.\n"})
    hub.repo.git("switch", "--quiet", "--force-create", "feature", "main")
    hub.push({VIEWS_PATH: VIEWS + SAFE_PING + SEARCH.replace('["name"])', '["name"],)')}, "Squash and rebase")
    assert run().status == 1
    assert threads(hub) == [("sql-injection", 18, None, True, None), ("shell-injection", 24, None, False, BOT)]
    assert [each["body"] for each in hub.inline] == second_bodies
    assert summary(hub) == ("## ⛔ Review: blocked", ["shop/views.py:24"])

    hub.push({VIEWS_PATH: VIEWS + SAFE_PING}, "Drop the search")
    result = run()
    assert (result.status, result.outputs["verdict"], result.annotations()) == (0, "pass", [])
    assert threads(hub) == [("sql-injection", 18, None, False, BOT), ("shell-injection", 24, None, False, BOT)]
    assert summary(hub) == ("## ✅ Review: passed", [])
    assert (hub.comments[0]["id"], [review["commit_id"] for review in hub.reviews]) == (summary_id, [opened])


def test_a_clean_pull_request_gets_no_comment(hub, run):
    hub.push({VIEWS_PATH: VIEWS + SAFE_PING})
    result = run()
    assert (result.status, hub.writes()) == (0, [])
    assert "Review: passed" in result.summary


def test_an_accepted_finding_blocks_neither_the_pull_request_nor_the_merge_queue(hub, run):
    hub.push({VIEWS_PATH: VIEWS + PING})
    run()
    hub.resolve(hub.inline[0], "maria")
    result = run()
    assert (result.status, result.outputs["critical"]) == (0, "0")
    assert "Accepted by `maria`" in hub.comments[0]["body"]

    writes = len(hub.writes())
    group = {"base_sha": hub.recorded_base, "head_sha": hub.merge_commit()}
    queued = run(event={"merge_group": group | {"head_ref": f"refs/heads/gh-readonly-queue/main/pr-7-{hub.head}"}})
    assert (queued.status, len(hub.writes())) == (0, writes)
    assert queued.report()["suppressed"][0]["suppression"]["accepted_by"] == "maria"


def test_a_merge_group_is_reviewed_and_nothing_is_posted(hub, run):
    hub.push({VIEWS_PATH: VIEWS + PING})
    result = run(event={"merge_group": {"base_sha": hub.recorded_base, "head_sha": hub.merge_commit()}})
    assert (result.status, hub.calls) == (1, [])
    assert "file=shop/views.py,line=18," in result.annotations("error")[1]


def test_renaming_the_function_repeats_nothing(hub, run):
    hub.push({VIEWS_PATH: VIEWS + PING})
    run()
    hub.push({VIEWS_PATH: VIEWS + PING.replace("def ping", "def probe")})
    [finding] = run().report()["findings"]
    assert threads(hub) == [("shell-injection", 18, 18, True, None)]
    assert Marker.read(hub.inline[0]["body"]).fingerprint == finding["fingerprint"]


def test_renaming_the_file_repeats_nothing(hub, run):
    hub.push({"shop/tools.py": VIEWS + PING})
    run()
    hub.push({"shop/tools.py": None, "shop/network.py": VIEWS + PING})
    assert run().status == 1
    assert threads(hub) == [("shell-injection", 18, None, True, None)]


def test_a_rewrite_that_is_still_at_fault_is_neither_fixed_nor_accepted(hub, run):
    hub.push({VIEWS_PATH: VIEWS + PING})
    run()
    hub.resolve(hub.inline[0], "maria")
    hub.push({VIEWS_PATH: VIEWS + PING.replace("ping -c 1", "traceroute")})
    assert run().status == 1
    assert threads(hub) == [("shell-injection", 18, None, False, "maria"), ("shell-injection", 18, 18, True, None)]
    assert "**Changed:**" in hub.inline[0]["body"]


def test_a_checked_fix_arrives_as_a_suggestion_that_ends_the_finding(hub, run):
    text = "import yaml\nfrom flask import request\n\n\ndef load():\n    return yaml.unsafe_load(request.data)\n"
    hub.push({"shop/load.py": text})
    assert run().status == 1
    [comment] = hub.inline
    lines = text.splitlines(keepends=True)
    suggested = re.search(r"```suggestion\n(.*?)```", comment["body"], re.DOTALL)[1]
    lines[(comment["start_line"] or comment["line"]) - 1 : comment["line"]] = [suggested]
    hub.push({"shop/load.py": "".join(lines)}, "Apply the suggestion")
    assert run().outputs["verdict"] == "pass"


def test_a_secret_that_a_later_push_removes_is_not_called_fixed(hub, run):
    secret = "ghp_" + "Zk3Vq8LmT1xWn5RbY7cHd2JsP9aEu4Gf6NoB"
    hub.push({"shop/settings.py": f'TOKEN = "{secret}"\n'})
    first = run()
    hub.push({"shop/settings.py": "TOKEN = None\n"})
    second = run()
    assert (first.status, second.status, second.annotations("warning")) == (1, 1, [])
    assert threads(hub) == [("hardcoded-secret", 1, None, True, None)]
    assert secret[8:] not in repr([first, second, [call.body for call in hub.calls]])


def test_the_inline_floor_and_fail_on(hub, run):
    hub.push({"shop/sums.py": "def total(items):\n    count = len(items)\n    return sum(items)\n"})
    assert (run().status, threads(hub), len(hub.comments)) == (0, [], 1)
    assert run("--inline-floor=low", "--fail-on=low").status == 1
    assert threads(hub) == [("unused-variable", 2, 2, True, None)]


def test_a_gap_fails_the_job_unless_allowed(hub, run):
    hub.push({"shop/broken.py": "def (:\n"})
    result = run("--no-post")
    assert (result.status, result.outputs["gaps"], hub.calls) == (3, "1", [])
    assert result.annotations("warning")[0].startswith("::warning file=shop/broken.py,title=Not checked::")
    assert run("--allow-gaps").status == 0
    assert "Review: incomplete" in hub.comments[0]["body"]


def test_a_run_for_an_outdated_head_posts_nothing(hub, run, tmp_path):
    hub.push({VIEWS_PATH: VIEWS + PING})
    slow = Job(hub, tmp_path)
    hub.push({VIEWS_PATH: VIEWS + SAFE_PING})
    result = run(job=slow)
    assert (result.status, hub.writes()) == (1, [])
    assert "moved on to a newer commit" in result.annotations("notice")[0]


def test_dependabot_and_a_narrow_token_are_told_the_permission(hub, run, tmp_path):
    hub.push({VIEWS_PATH: VIEWS + PING})
    job = Job(hub, tmp_path, token=FORK_TOKEN)
    job.environment["GITHUB_ACTOR"] = "dependabot[bot]"
    [notice] = run(job=job).annotations("notice")
    hub.faults.append(Fault("/api/", 403, "Resource not accessible by integration", times=99))
    narrow = run()
    [warning] = narrow.annotations("warning")
    assert "`pull-requests: write`" in notice and "`pull-requests: write`" in warning
    assert "workflow's `permissions`" in notice and "withholds" not in notice
    assert narrow.status == 1 and "shell-injection" in narrow.annotations("error")[1] and "os.system" in narrow.summary


def test_the_pull_requests_text_is_no_workflow_command(hub, run):
    hub.title = "::error::forged ##[error]forged"
    hub.push({"a,b%0A.py": VIEWS + PING.replace('"host"])', '"host"])  # ##[error]forged\f::error::forged')})
    result = run("--no-post")
    stop, resume, verdict, finding = runner_commands(result.log)
    assert resume == f"::{stop.removeprefix('::stop-commands::')}::"
    assert verdict.startswith("::error title=Review%3A block::")
    assert finding.startswith("::error file=a%2Cb%250A.py,line=18,title=critical%3A shell-injection::")


def test_annotations_stay_within_the_runners_limit(hub, run):
    hub.push({VIEWS_PATH: VIEWS + "".join(PING.replace("ping", f"ping{number}") for number in range(14))})
    result = run("--no-post")
    assert (len(result.annotations("error")), result.summary.count("**Critical**")) == (10, 14)


def test_another_event_is_an_error_and_no_pass(run):
    result = run(event={"push": {}})
    assert (result.status, result.outputs) == (2, {"verdict": "error"})
    assert "`pull_request` and `merge_group`" in result.annotations("error")[0]


def test_comments_on_places_that_are_now_one_finding_stay_open_and_are_accepted_together(hub, run, monkeypatch):
    hub.push(dict.fromkeys(("shop/one.py", "shop/two.py"), f'DB_PASSWORD = "{PASSWORD}"\n'))
    with monkeypatch.context() as apart:
        apart.setattr("review_agent.executor.findings.shared_mend", lambda *given, **named: None)
        run("--inline-floor", "low")
    hub.resolve(hub.inline[0], "maria")
    hub.resolve(hub.inline[1], "maria")
    report = run("--inline-floor", "low").report()
    assert (len(report["findings"]), len(report["suppressed"])) == (0, 1)
    del hub.resolvers[hub.inline[1]["node_id"]]
    assert len(run("--inline-floor", "low").report()["findings"]) == 1
    assert [is_open for *_, is_open, _ in threads(hub)] == [True, True]


def test_a_minor_complexity_finding_is_only_a_row_of_the_summary(hub, run):
    hub.push({"shop/sums.py": "def double(value):\n    spare = value * 2\n    return value\n"})
    assert (run("--inline-floor", "low").annotations(), hub.inline) == ([], [])
    assert "| `unused-variable` |" in hub.comments[0]["body"]
