"""Which changed dependencies are reported, against records on disk."""

import json
import tempfile
import zipfile
from pathlib import Path

import pytest

import review_agent
from review_agent import InputError, render
from review_agent.core.packages import Release
from review_agent.dependencies.osv import Record
from review_agent.limits import MAX_FILE_BYTES
from support.imports import told
from support.markup import ACTIVE_WORD, HOSTILE, rendered
from support.osv import HIGH, folder_of, record
from support.repos import Repo
from support.reviewing import places, reviewed

FORMS = record("PYSEC-1", "Acme_Forms", "introduced 2.0", "fixed 2.4", aliases=["CVE-2026-1"], severity=HIGH)
LATER = record("PYSEC-2", "acme-forms", "introduced 2.3", "fixed 2.10")
WIDGET = record("GHSA-1", "widget", "introduced 0", "fixed 1.2.0", ecosystem="npm")


def pinned(version, path="requirements.txt"):
    return {path: f"six==1.0\nacme-forms=={version}\n"}


def npm_lock(*versions):
    packages = {f"node_modules/{n}/node_modules/widget": {"version": it} for n, it in enumerate(versions)}
    return {"package-lock.json": json.dumps({"packages": packages}, indent=1)}


@pytest.fixture
def check(tmp_path):
    def check(base, head, records=(FORMS, LATER, WIDGET), settings=None):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        return reviewed(base, head, settings=settings, advisories=folder_of(folder, records))

    return check


def test_the_first_safe_version_is_past_every_advisory(check):
    review = check(pinned("1.9"), pinned("2.1"))
    [finding] = review.findings
    assert finding.message == "`acme-forms` 2.1 is affected by CVE-2026-1; the first safe version is 2.10"
    assert (places([finding]), finding.severity, review.verdict) == ([("requirements.txt", 2)], "high", "warn")
    assert "advisories" in review.coverage[0].checks


def test_only_the_advisories_that_did_not_apply_at_base_are_named(check):
    assert check(pinned("2.0"), pinned("2.1")).verdict == "pass"
    [finding] = check(pinned("2.0"), pinned("2.3")).findings
    assert "by PYSEC-2;" in finding.message and finding.severity == "medium"


def test_an_upgrade_is_listed_as_fixed(check):
    review = check(pinned("2.1"), pinned("2.10"))
    assert (review.findings, told(review.fixed)) == ((), [("vulnerable-dependency", "requirements.txt", 2)])


@pytest.mark.parametrize(
    "head",
    [
        {"requirements.txt": "Acme.Forms==2.1.0\n"},
        pinned("2.1", "requirements/base.txt"),
        pinned("2.1", "backend/requirements.txt"),
        {"uv.lock": '[[package]]\nname = "acme-forms"\nversion = "2.1"\n'},
        pinned("2.1") | pinned("2.1", "requirements-dev.txt"),
    ],
    ids=["respelt", "split", "moved", "locked", "repeated"],
)
def test_an_old_pin_in_a_new_place_is_silent(check, head):
    assert check(pinned("2.1"), head).findings == ()


def test_another_project_of_the_repository_vouches_for_nothing(check):
    old = pinned("2.1", "api/requirements.txt")
    assert places(check(old, old | pinned("2.1", "jobs/requirements.txt")).findings) == [("jobs/requirements.txt", 2)]


def test_one_package_is_one_finding_on_the_line_to_edit(check):
    head = {
        "uv.lock": '[[package]]\nname = "acme-forms"\nversion = "2.1"\n',
        "pyproject.toml": '[project]\ndependencies = ["acme-forms==2.1"]\n',
    }
    [finding] = check({}, head | pinned("2.1", "worker/requirements.txt")).findings
    assert places([finding]) == [("pyproject.toml", 2)]
    assert [places(route) for route in finding.other_routes] == [[("uv.lock", 3)], [("worker/requirements.txt", 2)]]


def test_a_workspace_shares_its_lock_file(check):
    member = {"packages/ui/package.json": '{"dependencies": {"widget": "1.0.0"}}'}
    assert places(check({}, member | npm_lock("1.0.0")).findings) == [("packages/ui/package.json", 1)]
    assert check(npm_lock("1.0.0"), member | npm_lock("1.0.0")).findings == ()
    assert len(check(npm_lock("1.2.0"), member | npm_lock("1.2.0")).findings) == 1


def test_several_versions_in_one_lock_file(check):
    [finding] = check(npm_lock("1.2.0"), npm_lock("1.2.0", "1.0.0", "1.2.0-rc.1")).findings
    assert finding.message.startswith("`widget` 1.0.0 and 1.2.0-rc.1 is affected by GHSA-1;")


def test_go(check):
    records = [record("GO-1", "example.com/net", "introduced 0", "fixed 0.7.0", ecosystem="Go")]
    [finding] = check({}, {"go.mod": "require example.com/net v0.0.0-20220722155237-a158d28d115b\n"}, records).findings
    assert finding.message.endswith("the first safe version is 0.7.0")


@pytest.mark.parametrize(
    ("events", "versions", "affected", "safe"),
    [
        (["introduced 1.0", "fixed 1.10"], [], ["1.0", "1.9", "1.10rc1", "1.0+local"], ["0.9", "1.10", "1.10.0"]),
        (["introduced 0", "last_affected 1.2"], [], ["0.0.1.dev1", "1.2"], ["1.2.post1"]),
        (["introduced 2.0", "fixed 2.2", "introduced 1.0", "fixed 1.2"], [], ["1.1", "2.1"], ["1.5", "2.2"]),
        (["introduced 0", "fixed 1.0", "introduced 1.0", "fixed 2.0"], [], ["1.0"], ["2.0"]),
        (["introduced 1.0", "limit *"], [], ["9"], ["0.9"]),
        (["introduced 0", "fixed 2019-09-12"], ["1.0", "odd"], ["1.0.0", "odd"], ["2.0", "other"]),
    ],
)
def test_ranges(events, versions, affected, safe):
    read = Record.model_validate(record("A", "forms", *events, versions=versions))
    assert [it for it in (*affected, *safe) if read.affects(Release("PyPI", "forms", it))] == affected
    assert not read.affects(Release("npm", "forms", affected[0]))


def test_a_version_that_is_only_listed_has_the_next_fix(check):
    events = "introduced 2.11", "fixed 2.11.7", "introduced 0", "fixed 2.11.6"
    [finding] = check({}, pinned("2.11.6"), [record("A", "acme-forms", *events, versions=["2.11.6"])]).findings
    assert finding.message.endswith("the first safe version is 2.11.7")


def test_without_a_fix_no_version_is_called_safe(check):
    unfixed = record("PYSEC-3", "acme-forms", "introduced 0")
    assert "no fixed version is known" in check({}, pinned("3.0"), [unfixed]).findings[0].message
    [finding] = check({}, pinned("2.1"), [FORMS, unfixed]).findings
    assert "2.4 has all the known fixes" in finding.message and "No fix is known for PYSEC-3" in finding.advice


@pytest.mark.parametrize(
    ("fields", "severity", "verdict"),
    [
        ({}, "medium", "warn"),
        ({"database_specific": {"severity": "LOW"}}, "low", "warn"),
        ({"severity": [{"type": "CVSS_V3", "score": "nonsense"}]}, "medium", "warn"),
        ({"severity": [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}]}, "high", "warn"),
        (
            {
                "severity": [
                    {"type": "CVSS_V4", "score": "CVSS:4.0/AV:L/AC:H/AT:P/PR:H/UI:A/VC:L/VI:N/VA:N/SC:N/SI:N/SA:N"}
                ]
            },
            "low",
            "warn",
        ),
        ({"id": "MAL-1"}, "critical", "block"),
    ],
)
def test_severity(check, fields, severity, verdict):
    review = check({}, pinned("2.3"), [LATER | fields])
    assert (review.findings[0].severity, review.verdict) == (severity, verdict)


def test_twins_are_one_advisory_and_are_ignored_together(check):
    records = [FORMS, record("GHSA-2", "acme-forms", "introduced 2.0", "fixed 2.4", aliases=["PYSEC-1"])]
    assert "by CVE-2026-1;" in check({}, pinned("2.1"), records).findings[0].message
    assert check({}, pinned("2.1"), records, 'ignore-advisories = ["cve-2026-1"]').findings == ()


def test_a_withdrawn_record_does_not_count(check):
    assert check({}, pinned("2.1"), [FORMS | {"withdrawn": "2026-02-01T00:00:00Z"}]).verdict == "pass"


def test_a_marker_a_setting_and_a_role(check):
    marked = check({}, pinned("2.1  # review-agent: ignore[vulnerable-dependency] no forms are read"))
    assert (marked.findings, len(marked.suppressed)) == ((), 1)
    assert check({}, pinned("2.1"), settings='rules.vulnerable-dependency = "off"').verdict == "pass"
    of_tests = check({}, pinned("2.1", "tests/requirements.txt"))
    assert (of_tests.verdict, len(of_tests.hints)) == ("pass", 1)


def test_what_was_not_checked_is_said(check):
    [notice] = reviewed(pinned("1.9"), pinned("2.1") | npm_lock("1.0.0")).notices
    assert "in package-lock.json, requirements.txt were not checked" in notice
    assert reviewed(pinned("2.1"), pinned("2.1  # a comment")).notices == ()
    [notice] = check({}, {"requirements.txt": "acme-forms>=2\n"}).notices
    assert notice.endswith("no file gives an exact version: acme-forms.")
    assert check({}, {"requirements.in": "acme-forms>=1\n"} | pinned("1.9")).notices == ()
    review = check({}, npm_lock("1.0.0"), [FORMS])
    assert "no records for npm" in review.notices[0] and "advisories" not in review.coverage[0].checks


def test_a_broken_manifest_is_a_gap_and_the_others_are_checked(check):
    review = check({}, pinned("2.1") | {"uv.lock": "<<<<<<< HEAD\n"})
    assert (review.verdict, [gap.path for gap in review.gaps], len(review.findings)) == ("incomplete", ["uv.lock"], 1)


AS_YAML = """\
id: PYSEC-1
withdrawn: null
aliases:
affected:
- package: {name: acme-forms, ecosystem: PyPI}
  versions: [2.10]
"""


@pytest.mark.parametrize(
    "files",
    [
        {"PyPI/a.json": json.dumps(LATER).replace("2.10", "2.11").encode("utf-16"), "schema.json": b"{}"},
        {"a.yaml": AS_YAML.encode(), ".github/workflow.yml": b"{"},
        {"all.json": json.dumps([WIDGET, record("A", "acme-forms", versions=["2.10"])]).encode()},
        {"answer.json": json.dumps({"vulns": [record("A", "acme-forms", versions=["2.10"])]}).encode()},
    ],
    ids=["utf-16", "yaml", "list", "answer"],
)
def test_records_in_a_folder_a_zip_and_a_folder_of_zips(tmp_path, files):
    folder, zips = Repo(tmp_path / "records"), tmp_path / "zips"
    folder.write(files)
    zips.mkdir()
    with zipfile.ZipFile(zips / "all.zip", "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    for source in (folder.path, zips / "all.zip", zips):
        assert len(reviewed({}, pinned("2.10"), advisories=source).findings) == 1
        assert reviewed({}, pinned("2.1"), advisories=source).verdict == "pass"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "holds no OSV records"),
        ({"a.json": json.dumps(FORMS)[:-5]}, "a.json is no valid OSV record"),
        ({"a.json": json.dumps(FORMS | {"aliases": 3})}, "a.json is no valid OSV record"),
        ({"a.yaml": "affected: " + "[" * 100_000}, "a.yaml is no valid OSV record"),
        ({"all.zip": "half a download"}, "cannot be read"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_records_that_cannot_be_read_are_a_gap(tmp_path, files, words):
    Repo(tmp_path).write(files)
    review = reviewed({}, pinned("2.1"), advisories=tmp_path)
    assert review.verdict == "incomplete" and words in review.gaps[0].reason


def test_a_zip_is_not_unpacked_past_the_limit(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", b" " * (MAX_FILE_BYTES + 1))
    assert "the limit" in reviewed({}, pinned("2.1"), advisories=tmp_path / "all.zip").gaps[0].reason


@pytest.mark.parametrize(("name", "words"), [("none", "does not exist"), ("README", "neither a folder nor a zip")])
def test_a_wrong_path_is_refused_before_any_manifest_changes(tmp_path, name, words):
    Repo(tmp_path).commit({"README": "Shop\n"})
    with pytest.raises(InputError, match=words):
        review_agent.review(tmp_path, llm=False, advisories=tmp_path / name)


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_a_records_text_stays_text(check, text):
    plain = rendered(render(check({}, pinned("2.3"), [LATER]), "markdown"))
    review = check({}, pinned("2.3"), [LATER | {"summary": text, "aliases": [text]}])
    comment = rendered(render(review, "markdown"))
    assert len(review.findings) == 1 and comment.names() <= plain.names()
    assert not ACTIVE_WORD.search(comment.outside_code)
