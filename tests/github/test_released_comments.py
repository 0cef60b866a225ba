"""Run again on pull requests that hold the comments which 0.1.0 posted there, for each of its rules."""

import re

import pytest

from review_agent.publish.markers import Marker
from support.github import BOT
from support.released import recorded

PULLS = recorded("pull_requests.json")


@pytest.fixture(params=PULLS, ids=lambda pull: pull["inline"][0]["path"])
def pull(request, hub):
    pull = request.param
    hub.recorded_base = hub.advance_main(pull["base"])
    hub.repo.git("reset", "--quiet", "--hard", "main")
    hub.push(pull["head"])
    hub.review(BOT, pull["review"], pull["inline"])
    hub.comment(BOT, pull["summary"])
    return pull


def stated(comment, name):
    return re.search(rf" {name}=(\S+)", comment["body"])[1]


def test_a_marker_is_read_whole_and_written_back_the_same():
    comments = [comment for pull in PULLS for comment in pull["inline"]]
    assert len({stated(comment, "rule") for comment in comments}) >= 45
    for comment in comments:
        marker = Marker.read(comment["body"])
        assert (marker.fingerprint, marker.rule) == (stated(comment, "id"), stated(comment, "rule"))
        assert marker.above("").startswith(comment["body"].partition(" -->")[0])


def test_nothing_is_posted_twice(pull, hub, run):
    summary_id, count = hub.comments[0]["id"], len(pull["inline"])
    report = run("--inline-floor", "low").report()
    old, new = hub.inline[:count], hub.inline[count:]
    assert [comment["id"] for comment in hub.comments] == [summary_id]
    assert f"`{hub.head[:10]}`" in hub.comments[0]["body"]
    said = {(stated(comment, "rule"), comment["path"], comment["line"]) for comment in pull["inline"]}
    assert [each["body"] for each in new if (stated(each, "rule"), each["path"], each["line"]) in said] == []
    assert [stated(comment, "id") for comment in old] == [stated(comment, "id") for comment in pull["inline"]]
    # A comment is closed if a rule has dropped a false alarm, and never to be opened anew beside itself.
    closed = {(stated(each, "rule"), each["path"]) for each in old if stated(each, "state") == "closed"}
    assert closed.isdisjoint((stated(each, "rule"), each["path"]) for each in new)
    reported = {finding["fingerprint"] for finding in report["findings"]}
    assert {stated(each, "id") for each in old if stated(each, "state") == "open"} <= reported
    assert sum(stated(each, "state") == "open" for each in old) > count / 2


def test_a_thread_that_a_person_resolved_stays_accepted(pull, hub, run):
    for comment in hub.inline:
        hub.resolve(comment, "maria")
    report = run("--inline-floor", "low").report()
    commented = {stated(comment, "id") for comment in pull["inline"]}
    accepted = {each["fingerprint"] for each in report["suppressed"] if each["suppression"]["accepted_by"] == "maria"}
    assert commented.isdisjoint(finding["fingerprint"] for finding in report["findings"])
    assert len(accepted & commented) > len(commented) / 2
