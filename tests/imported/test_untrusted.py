"""A report is untrusted: it gets a clear error, or stays text."""

import json

import pytest

import review_agent
from review_agent import InputError, limits, render
from review_agent.cli import main
from review_agent.core.review import Edit
from review_agent.fixes.checking import check_edits
from review_agent.report import FORMATS
from review_agent.settings import Settings
from support.imports import imported, location, log, result, saved, tagged, told
from support.markup import ACTIVE_WORD, HOSTILE, Document, rendered, runner_commands
from support.repos import Repo
from support.reviewing import PASSWORD, change_of

HEAD = {"a.js": "run(text);\n"}


@pytest.mark.parametrize(
    ("report", "words"),
    [
        (b"", "is empty"),
        (b'> lint\n{"runs": []}', "not valid JSON"),
        (json.dumps(log(result("a.js", 1))).encode()[:-9], "not valid JSON"),
        (b'{"runs": "\xff"}', "not valid text"),
        (b"[" * 200_000, "nested too deeply"),
        (b'{"runs": ' + b"9" * 10_000 + b"}", "not valid JSON"),
        ([{"filePath": "a.js", "messages": []}], "not SARIF"),
        ({"version": "1.0.0", "runs": []}, "another version"),
        ({"runs": []}, "no run"),
        ({"runs": [{}]}, "runs.0.tool"),
        (log(result("a.js", "first")), "runs.0.results.0.locations.0.physicalLocation.region.startLine"),
        (log(result("/elsewhere/b.js", 1)), "names no file of the head side"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_what_is_not_a_report_is_refused(tmp_path, report, words):
    with pytest.raises(InputError, match=words):
        imported(tmp_path, {}, HEAD, [report])


def test_a_missing_report_ends_the_command(tmp_path, capsys):
    Repo(tmp_path).commit(HEAD)
    for path in (tmp_path / "none.sarif", tmp_path):
        assert main(["--repo", str(tmp_path), "--no-llm", "--import", str(path)]) == 2
        assert "cannot read the results" in capsys.readouterr().err


@pytest.mark.parametrize("limit", ["MAX_IMPORT_BYTES", "MAX_IMPORTED_RESULTS"])
def test_past_a_limit_it_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="limit"):
        imported(tmp_path, {}, HEAD, [log(*[result("a.js", 1)] * 3)])


def test_a_minified_file_does_not_flood_the_report(tmp_path):
    results = (result("a.js", 1, region={"startColumn": 1 + 6 * number}) for number in range(3000))
    review = imported(tmp_path, {}, {"a.js": "a==b; " * 3000}, [log(*results)])
    assert len(review.findings) == limits.MAX_IMPORTED_ON_A_LINE


def test_no_file_outside_the_repository_is_read(tmp_path):
    outside, repo = tmp_path / "private.txt", Repo(tmp_path / "shop")
    outside.write_text("kept out\n")
    repo.commit({".gitignore": ".env\n"})
    repo.write(HEAD | {".env": "kept out\n"})
    (repo.path / "link.js").symlink_to(outside)
    (repo.path / "up").symlink_to(tmp_path)
    uris = ["../private.txt", "%2e%2e/private.txt", str(outside), outside.as_uri(), "link.js", "up/private.txt"]
    uris += [".env", ".git/config", "a.js\0", "a/" * 5000]
    flow = [{"threadFlows": [{"locations": [{"location": location(uri, 1)} for uri in uris]}]}]
    report = saved(tmp_path, log(result("a.js", 1, codeFlows=flow), *(result(uri, 1) for uri in uris)))
    review = review_agent.review(repo.path, llm=False, imports=report)
    assert (told(review.findings), review.findings[0].trace) == ([("lint/risky", "a.js", 1)], ())
    assert f"Left out: {len(uris)} results" in review.notices[0] and "kept out" not in render(review, "json")


@pytest.mark.parametrize("region", [{"endLine": 10**30}, {"startColumn": 10**30}, {"endLine": -4, "endColumn": -1}])
def test_a_region_past_the_file_is_cut_to_it(tmp_path, region):
    review = imported(tmp_path, {}, {"a.js": "run('é');\n"}, [log(result("a.js", 1, region=region))])
    assert told(review.findings) == [("lint/risky", "a.js", 1)] and "lint/risky" in render(review, "text")


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_text_stays_text(tmp_path, text):
    def review_with(text):
        rule = {"id": text, "shortDescription": {"text": text}, "helpUri": f"javascript:{text}"}
        steps = [{"location": location("a.js", 1) | {"message": {"text": text}}}]
        results = [
            result("a.js", 1, text, text, codeFlows=[{"threadFlows": [{"locations": steps}]}]),
            result("b.js", 1, text, text),
            result("c.js", 1, text, text, suppressions=[{"justification": text}]),
            result(text, 1),
        ]
        failure = {"toolExecutionNotifications": [{"level": "error", "message": {"text": text}}]}
        head = dict.fromkeys(("a.js", "b.js", "c.js"), "run(text);\n")
        return imported(tmp_path, {}, head, [log(*results, tool=text, rules=[rule], invocations=[failure])])

    review, plain = review_with(text), review_with("plain")
    assert len(review.findings) == 2
    reports = {format: render(review, format) for format in FORMATS}
    comment = rendered(reports["markdown"])
    assert comment.names() <= rendered(render(plain, "markdown")).names() | {"code"} and not comment.comments
    assert not ACTIVE_WORD.search(comment.outside_code)
    assert Document(reports["html"]).names() <= Document(render(plain, "html")).names() | {"code"}
    assert "\x1b" not in reports["text"] and "javascript:" not in "".join(reports.values())
    assert [line for report in reports.values() for line in runner_commands(report)] == []


def test_a_long_message_is_cut(tmp_path):
    [finding] = imported(tmp_path, {}, HEAD, [log(result("a.js", 1, message="long\n" * 500_000))]).findings
    assert finding.message.startswith("long long") and len(finding.message) < 1000


def test_a_secret_that_we_know_is_masked_in_a_message(tmp_path):
    head = {"a.js": f'const password = "{PASSWORD}";\n'}
    review = imported(tmp_path, {}, head, [log(result("a.js", 1, message=f"Prefer '{PASSWORD}'"))])
    assert len(review.findings) == 2 and not any(PASSWORD in render(review, format) for format in FORMATS)


def secret_report(secret):
    found = result("a.js", 1, message=f"Found {secret}", region={"startColumn": 6, "endColumn": 8 + len(secret)})
    return log(found, result("a.js", 2, "style"), rules=[tagged("risky", "secret", "security")])


def test_a_secret_that_only_the_tool_knows_is_masked_and_its_replacement_is_new(tmp_path):
    base, head = ({"a.js": f'open("{word}");\nrun(text);\n'} for word in ("marmalade", "gooseberry"))
    review = imported(tmp_path, base, head, [secret_report("gooseberry")], [secret_report("marmalade")])
    assert told(review.findings) == [("lint/risky", "a.js", 1)]
    everything = "".join(render(review, format) for format in FORMATS)
    assert "gooseberry" not in everything and "marmalade" not in everything


def test_a_model_explains_a_result_without_seeing_its_secret(tmp_path, model_service):
    repo = Repo(tmp_path / "shop")
    repo.commit({"README": "Shop\n"})
    repo.write({"a.js": 'open("gooseberry");\nrun(text);\n'})
    review = review_agent.review(repo.path, imports=saved(tmp_path, secret_report("gooseberry")))
    assert review.findings[0].explanation
    sent = str([call.body for call in model_service.calls])
    assert "run(text)" in sent and "gooseberry" not in sent


def test_no_patch_is_called_checked_for_a_result_that_cannot_be_run_again(tmp_path):
    [finding] = imported(tmp_path, {}, "size = 1\n", [log(result("app.py", 1))]).findings
    edits = [Edit("app.py", 1, 1, "size = 2\n")]
    assert check_edits(change_of({}, "size = 1\n"), Settings(), finding, edits, "model") is None
