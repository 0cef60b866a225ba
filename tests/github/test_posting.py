"""Posting made-up reviews, with the faults that GitHub is known for."""

from contextlib import closing
from dataclasses import replace

import pytest

from review_agent.core.detection import Severity
from review_agent.core.plan import FileNote
from review_agent.core.review import Edit, Fix, Suppressed
from review_agent.executor.verdict import judged
from review_agent.publish.conversation import Conversation
from review_agent.publish.markers import SUMMARY, Marker
from review_agent.publish.posting import Manner, Publisher
from review_agent.report.markdown import Links
from review_agent.sources.github.client import Client
from review_agent.sources.github.server import Server
from support.github import ACTIONS_TOKEN, BOT, PERSONAL_TOKEN, Fault
from support.github_objects import NUMBER, REPOSITORY
from support.reviews import CLEAN, INJECTION

LINES = [f"line{number} = {number}\n" for number in range(1, 201)]


@pytest.fixture(autouse=True)
def files(hub):
    """`new.py` is added. In `old.py`, lines 50 and 100 are rewritten."""
    hub.advance_main({"old.py": "".join(LINES)})
    hub.repo.git("merge", "--quiet", "main")
    edited = "".join(LINES).replace("line50 =", "fifty =").replace("line100 =", "hundred =")
    hub.push({"new.py": "".join(LINES), "old.py": edited, "windows.py": "a = 1\r\nb = 2\r\nc = 3\r\n"})


def at(line, path="new.py", *edits, **changes):
    fix = Fix("rule", tuple(Edit(path, *edit) for edit in edits), "the diff") if edits else None
    return replace(INJECTION, path=path, line=line, fingerprint=f"{path}-{line}", fix=fix, **changes)


def post(hub, *findings, token=ACTIONS_TOKEN, secret_line=0, **fields):
    review = judged(replace(CLEAN, findings=findings, **fields))
    with closing(Client(Server(hub.url, f"{hub.url}/api/v3", token))) as client:
        publisher = Publisher(Conversation(client, REPOSITORY, NUMBER), review, hub.head)
        publisher.read()
        publisher.post(Manner(Links(), Severity.HIGH, lambda path, line: line != secret_line))
    return publisher


def places(hub):
    return [(each["path"], each["start_line"], each["line"]) for each in hub.inline]


def test_findings_outside_the_diff_go_to_the_summary(hub):
    hub.too_large.add("windows.py")
    outside = at(54, "old.py"), at(2, "shop/store.py"), at(1, "windows.py"), at(9, commit="3c" * 20)
    assert post(hub, at(53, "old.py"), *outside).problems == []
    assert places(hub) == [("old.py", None, 53)]
    assert hub.comments[0]["body"].count("<details open>") == 4


@pytest.mark.parametrize(
    ("finding", "start", "end", "suggestion"),
    [
        (at(5, "new.py", (5, 5, "safe = 5\n")), None, 5, "```suggestion\nsafe = 5\n```"),
        (
            at(3, "new.py", (3, 3, "c\n"), (1, 0, "import a\n")),
            1,
            3,
            "suggestion\nimport a\nline1 = 1\nline2 = 2\nc\n`",
        ),
        (at(5, "new.py", (5, 5, "")), None, 5, "```suggestion\n```"),
        (at(5, "new.py", (5, 5, 'doc = "```"\n')), None, 5, '````suggestion\ndoc = "```"\n````'),
        (at(2, "windows.py", (3, 3, "c = 4\n")), 2, 3, "```suggestion\nb = 2\r\nc = 4\r\n```"),
        (at(50, "old.py", (50, 51, "both\n")), 50, 51, "```suggestion\nboth\n```"),
    ],
)
def test_a_fix_that_fits_is_a_suggestion(hub, finding, start, end, suggestion):
    assert post(hub, finding).problems == []
    assert places(hub) == [(finding.path, start, end)]
    assert suggestion in hub.inline[0]["body"]


@pytest.mark.parametrize(
    "finding",
    [
        pytest.param(at(50, "old.py", (1, 0, "import a\n"), (50, 50, "x\n")), id="import outside the diff"),
        pytest.param(at(50, "old.py", (50, 50, "x\n"), (100, 100, "y\n")), id="two hunks"),
        pytest.param(at(50, "old.py", (49, 50, "x\n")), id="across a deleted line"),
        pytest.param(at(8, "new.py", (6, 6, "x\n")), id="across a secret"),
        pytest.param(replace(at(5), fix=Fix("rule", (Edit("old.py", 5, 5, "x\n"),), "the diff")), id="another file"),
    ],
)
def test_a_fix_that_does_not_fit_whole_is_a_diff(hub, finding):
    assert post(hub, finding, secret_line=7).problems == []
    assert places(hub) == [(finding.path, None, finding.line)]
    assert "```diff\nthe diff" in hub.inline[0]["body"] and "suggestion" not in hub.inline[0]["body"]


def test_inline_comments_are_capped_and_the_summary_fits(hub):
    findings = [at(line, message="long " * 200) for line in range(1, 201)]
    for _ in range(2):
        assert post(hub, *findings).problems == []
    assert (len(hub.reviews), [line for _, _, line in places(hub)]) == (1, list(range(1, 26)))
    assert "200 critical" in hub.comments[0]["body"]


def test_every_listing_is_paged(hub):
    hub.push({f"a{number}.txt": "text\n" for number in range(120)})
    hub.review("dev", "Notes", [{"path": "new.py", "line": 1, "body": "Hm"}] * 120)
    for _ in range(120):
        hub.comment("dev", "Any news?")
    post(hub, at(5))
    hub.resolve(hub.inline[-1], "maria")
    assert post(hub, at(5)).review.verdict == "pass"
    assert (len(hub.inline), len(hub.comments)) == (121, 121)


def test_a_marker_in_someone_elses_comment_is_ignored(hub):
    forged = Marker.of(at(5)).above("Nothing to see")
    hub.review("dev", "Notes", [{"path": "new.py", "line": 5, "body": forged}])
    hub.review(BOT, "Another workflow", [{"path": "new.py", "line": 5, "body": f"It says: {forged}"}])
    for comment in hub.inline:
        hub.resolve(comment, "maria")
    hub.comment("dev", f"{SUMMARY}\nPassed")
    assert post(hub, at(5)).review.verdict == "block"
    assert [each["user"]["login"] for each in hub.inline + hub.comments] == ["dev", BOT, BOT, "dev", BOT]
    assert hub.comments[0]["body"] == f"{SUMMARY}\nPassed"


@pytest.mark.parametrize("token", [PERSONAL_TOKEN, "made-up-app-token"])
def test_other_kinds_of_token_know_their_own_comments(hub, token):
    hub.logins["made-up-app-token"] = "reviewer[bot]"
    for _ in range(2):
        post(hub, at(5), token=token)
    assert [each["user"]["login"] for each in hub.inline + hub.comments] == [hub.logins[token]] * 2


@pytest.mark.parametrize(("person", "verdict"), [("maria", "pass"), ("dev", "block"), ("helper[bot]", "block")])
def test_a_resolved_thread_stays_resolved_and_only_write_access_accepts(hub, person, verdict):
    hub.permissions["helper[bot]"] = "write"
    post(hub, at(5))
    hub.resolve(hub.inline[0], person)
    assert post(hub, at(5)).review.verdict == verdict
    assert (len(hub.inline), list(hub.resolvers.values())) == (1, [person])


@pytest.mark.parametrize("fault", [Fault("permission", 403), Fault("graphql", 502, times=99)])
def test_an_acceptance_that_cannot_be_checked_does_not_count(hub, fault):
    post(hub, at(5), token=PERSONAL_TOKEN)
    hub.resolve(hub.inline[0], "maria")
    hub.faults.append(replace(fault))
    publisher = post(hub, at(5), token=PERSONAL_TOKEN)
    assert (publisher.review.verdict, len(publisher.problems), len(hub.inline)) == ("block", 1, 1)


@pytest.mark.parametrize("milder", [{"severity": Severity.HIGH}, {"other_routes": ()}])
def test_an_acceptance_does_not_cover_what_the_finding_grows_into(hub, milder):
    post(hub, at(5, **milder))
    hub.resolve(hub.inline[0], "maria")
    for _ in range(2):
        assert post(hub, at(5)).review.verdict == "block"
    assert len(hub.inline) == 2


def test_an_open_comment_is_updated_when_its_finding_grows(hub):
    post(hub, at(5, severity=Severity.HIGH))
    post(hub, at(5))
    [comment] = hub.inline
    assert "**Critical**" in comment["body"]


def test_a_finding_that_comes_back_is_not_accepted_by_its_old_thread(hub):
    hub.may_resolve = False
    post(hub, at(5))
    assert (post(hub).problems, hub.resolvers) == ([], {})
    hub.resolve(hub.inline[0], "maria")
    assert post(hub, at(5)).review.verdict == "block"
    assert [Marker.read(each["body"]).is_open for each in hub.inline] == [False, True]


def test_a_finding_is_not_called_fixed_when_unchecked_or_suppressed(hub):
    post(hub, at(5))
    post(hub, gaps=(FileNote("new.py", "it does not parse"),))
    assert Marker.read(hub.inline[0]["body"]).is_open
    post(hub, suppressed=(Suppressed(at(5), "# nosec", added_by_change=True),))
    assert "**Suppressed**" in hub.inline[0]["body"] and "Fixed" not in hub.inline[0]["body"]
    assert "Hidden by `# nosec`, with no reason" in hub.comments[0]["body"]


def test_a_second_summary_from_a_race_is_removed(hub):
    for _ in range(2):
        hub.comment(BOT, f"{SUMMARY}\nBlocked")
    post(hub)
    [comment] = hub.comments
    assert "Review: passed" in comment["body"]


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        (Fault("POST.*reviews", 502, "<html>Bad gateway</html>", stored=True), 1),
        (Fault("POST.*comments", 502, stored=True), 1),
        (Fault("POST.*reviews", 0, stored=True), 1),
        (Fault("POST.*reviews", 503), 1),
        (Fault("POST.*comments", 0), 1),
        (Fault("GET.*files", 500), 1),
        (Fault("POST.*reviews", 429, "Too many requests", headers={"Retry-After": 7}), 7),
        (Fault("GET.*pulls/7/comments", 429, "Too many requests"), 60),
        (Fault("POST.*comments", 403, "You have exceeded a secondary rate limit"), 60),
    ],
)
def test_a_passing_fault_loses_nothing_and_repeats_nothing(hub, waits, fault, seconds):
    hub.faults.append(replace(fault))
    publisher = post(hub, at(5), at(6))
    assert (publisher.problems, waits) == ([], [seconds])
    assert (len(hub.reviews), len(hub.inline), len(hub.comments)) == (1, 2, 1)


@pytest.mark.parametrize(
    "fault",
    [
        Fault("POST.*reviews", 422, "Unprocessable Entity"),
        Fault("POST.*reviews", 502),
        Fault(
            "POST.*reviews",
            403,
            "API rate limit exceeded",
            headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 4000},
        ),
        Fault("GET.*files", 500),
        Fault("GET.*pulls/7/comments", 200, "<html>Sign in</html>"),
        Fault("GET.*pulls/7/comments", 200, "{broken"),
    ],
)
def test_when_inline_comments_fail_the_summary_has_the_finding_and_the_next_run_posts_it(hub, waits, fault):
    hub.faults.append(replace(fault, times=99))
    publisher = post(hub, at(5))
    assert (publisher.review.verdict, len(publisher.problems), hub.inline) == ("block", 1, [])
    assert sum(waits) <= 3 and not publisher.problems[0].forbidden
    assert "the query runs" in hub.comments[0]["body"]
    hub.faults.clear()
    post(hub, at(5))
    assert (len(hub.inline), len(hub.comments)) == (1, 1)


def test_nothing_is_posted_if_the_head_cannot_be_confirmed(hub):
    hub.faults.append(Fault("GET.*pulls/7$", 200, '{"number": 7}', times=99))
    publisher = post(hub, at(5))
    assert (publisher.review.verdict, publisher.is_delivered, hub.writes()) == ("block", False, [])


def test_a_refused_range_is_posted_again_as_one_line(hub):
    hub.faults.append(Fault("POST.*reviews", 422, "Unprocessable Entity"))
    assert post(hub, at(5, "new.py", (5, 6, "x\n"))).problems == []
    assert places(hub) == [("new.py", None, 5)] and "```diff" in hub.inline[0]["body"]


def test_a_server_that_quotes_the_token_does_not_get_it_printed(hub):
    hub.faults.append(Fault("POST.*comments", 400, f"Bad header: token {ACTIONS_TOKEN}"))
    publisher = post(hub, at(5))
    assert not publisher.is_delivered
    assert [str(each) for each in publisher.problems] == [
        "Could not post the summary: GitHub answered 400 (Bad header: token ***)."
    ]


def test_a_pending_review_is_named_with_its_cure_and_not_tried_again(hub):
    hub.pending_reviews.add("maria")
    finding = at(5, "new.py", (5, 6, "x\n"))
    [problem] = post(hub, finding, token=PERSONAL_TOKEN).problems
    assert "Submit or discard it" in str(problem)
    assert [call.status for call in hub.writes()] == [422, 201]
    hub.pending_reviews.clear()
    assert post(hub, finding, token=PERSONAL_TOKEN).problems == []
    assert places(hub) == [("new.py", 5, 6)]


def test_many_writes_are_a_second_apart(hub, waits):
    hub.clock = lambda: sum(waits)
    post(hub, *map(at, range(1, 9)))
    assert waits == []
    assert (post(hub).problems, len(hub.resolvers)) == ([], 8)
    assert set(waits) == {1} and 403 not in [call.status for call in hub.writes()]
