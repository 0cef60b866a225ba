"""`--advisories osv`, against a stand-in on loopback."""

import pytest

import review_agent
from review_agent import InputError
from review_agent.dependencies import service as client
from support.osv import MOST_QUERIES, record, serving
from support.repos import Repo

RECORDS = [
    *(record(f"PYSEC-{n}", "forms", "introduced 2.0", f"fixed 2.{n + 1}", versions=["2.1"]) for n in (1, 2, 3)),
    record("PYSEC-9", "forms", versions=["2.1"], withdrawn="2026-02-01T00:00:00Z"),
]
BASE, HEAD = "private==1.0\nforms==1.9\n", "private==1.0\nforms==2.1\n"


@pytest.fixture(autouse=True)
def service(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0)
    with serving(RECORDS) as service:
        monkeypatch.setenv("REVIEW_AGENT_OSV_URL", service.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield service


@pytest.fixture
def review(tmp_path):
    repo = Repo(tmp_path)
    repo.commit({"requirements.txt": BASE})

    def review(text=HEAD, advisories="osv"):
        repo.write({"requirements.txt": text})
        return review_agent.review(repo.path, llm=False, advisories=advisories)

    return review


@pytest.mark.parametrize("page_size", [1, 100])
def test_every_page_is_read_and_each_record_is_fetched_once(service, review, page_size):
    service.page_size = page_size
    [finding] = review().findings
    assert finding.message == "`forms` 2.1 is affected by PYSEC-1, PYSEC-2, PYSEC-3; the first safe version is 2.4"
    assert sorted(service.fetched) == sorted(service.records)


def test_only_the_changed_packages_are_sent(service, review):
    review()
    package = {"name": "forms", "ecosystem": "PyPI"}
    assert service.batches == [
        [{"package": package, "version": it} for it in each] for each in (("2.1", "1.9"), ["2.4"])
    ]


def test_nothing_is_sent_unasked_or_without_a_changed_pin(service, review):
    assert "were not checked" in review(advisories=None).notices[0]
    assert review(f"# Pins\n{BASE}").verdict == "pass"
    assert service.batches == service.fetched == []


def test_many_packages_go_in_batches(service, review):
    many = "".join(f"package{number}==1.0\n" for number in range(MOST_QUERIES))
    assert [it.line for it in review(many + HEAD).findings] == [MOST_QUERIES + 2]
    assert [len(batch) for batch in service.batches[:2]] == [MOST_QUERIES, 2]


def test_a_passing_fault_is_tried_again(service, review):
    service.faults = [(503, b""), (429, b"")]
    assert len(review().findings) == 1


@pytest.mark.parametrize(
    ("faults", "words"),
    [
        ([(500, b"")] * 3, "status 500"),
        ([(None, b"")] * 3, "did not answer"),
        ([(200, b"<html>Sign in</html>")], "not in its format"),
        ([(200, {"results": []})], "answered 0 of 2"),
        ([(200, {"results": [{"vulns": [{"id": "../GONE"}]}, {}]})], "status 404"),
        ([(200, {"results": [{"next_page_token": "again"}] * 2})] * 100, "over 100 pages"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_failed_look_up_is_a_gap(service, review, faults, words):
    service.faults = list(faults)
    result = review()
    assert (result.verdict, result.gaps[0].path) == ("incomplete", "requirements.txt")
    assert words in result.gaps[0].reason and "advisories" not in result.coverage[0].checks


def test_an_address_without_a_scheme_is_refused(service, review, monkeypatch):
    monkeypatch.setenv("REVIEW_AGENT_OSV_URL", service.url.removeprefix("http://"))
    with pytest.raises(InputError, match="REVIEW_AGENT_OSV_URL"):
        review()
