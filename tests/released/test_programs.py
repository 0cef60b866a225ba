"""A program written against 0.1.0 keeps working: its calls, flags, exit codes, JSON fields and Action inputs."""

import json
import subprocess
import sys

import pytest
import yaml

from review_agent.cli import main
from support.released import CHANGE, RELEASED, commit_shop, recorded

SURFACE = recorded("surface.json")


def printed_by(script, *arguments):
    done = subprocess.run([sys.executable, RELEASED / script, *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return str(commit_shop(tmp_path_factory.mktemp("shop")))


@pytest.fixture(scope="module")
def surface():
    return printed_by("surface.py")


def test_a_program_reads_the_same_from_the_api(shop):
    assert printed_by("program.py", shop, RELEASED / "0.1.0" / "plan.json") == recorded("program.json")


def test_no_name_or_flag_is_lost(surface):
    assert set(SURFACE["names"]) <= set(surface["names"])
    assert surface["severities"] == SURFACE["severities"]
    for command, flags in SURFACE["flags"].items():
        assert set(flags) <= set(surface["flags"][command]), command


@pytest.mark.parametrize("name", SURFACE["signatures"])
def test_every_call_that_worked_still_binds_the_same(name, surface):
    before, now = SURFACE["signatures"][name], surface["signatures"][name]
    positional = [each for each in before if each[1] != "KEYWORD_ONLY"]
    assert now[: len(positional)] == positional, "add a parameter or a field after the released ones"
    assert [each for each in before if each not in now] == []
    assert [each for each in now if each not in before and each[2] == "required"] == []


def fields(value, path=""):
    """The path and type of every value that is not null."""
    if value is not None:
        yield path, "number" if type(value) in (int, float) else type(value).__name__
    if isinstance(value, dict):
        for key, each in value.items():
            yield from fields(each, f"{path}.{key}")
    elif isinstance(value, list):
        for each in value:
            yield from fields(each, f"{path}[]")


def keys(document):
    found = set()
    json.loads(json.dumps(document), object_hook=found.update)
    return found


def identities(findings):
    names = ("rule", "category", "severity", "path", "line", "function", "fingerprint")
    return [[each[name] for name in names] for each in findings if each["severity"] == "critical"]


@pytest.mark.parametrize("format", ["json", "sarif"])
def test_a_report_has_every_field_that_it_had(format, shop, model_service, capsys):
    assert main(["--repo", shop, *CHANGE, "--format", format]) == 1
    before, now = recorded(f"report.{format}"), json.loads(capsys.readouterr().out)
    assert set(fields(before)) - set(fields(now)) == set()
    assert keys(before) <= keys(now)
    if format == "json":
        for name in ("schema_version", "verdict", "fail_on"):
            assert now[name] == before[name]
        assert list(now["counts"]) == list(before["counts"]), "a program may add these up"
        for name in ("findings", "fixed", "suppressed"):
            assert identities(now[name]) == identities(before[name]) != []


def test_a_plan_has_every_field_that_it_had(shop, capsys):
    assert main(["plan", "--repo", shop, *CHANGE, "--no-llm"]) == 0
    assert set(fields(recorded("plan.json"))) - set(fields(json.loads(capsys.readouterr().out))) == set()


@pytest.mark.parametrize(
    ("settings", "flags", "status"),
    [
        ('rules = { security = "low" }', [], 3),
        ('rules = { security = "low" }', ["--allow-gaps"], 0),
        ('rules = { security = "low" }', ["--fail-on", "low"], 1),
        ('exclude = ["*"]', [], 0),
        ("no-such-key = 1", [], 2),
    ],
)
def test_exit_codes(settings, flags, status, shop, tmp_path):
    (tmp_path / "settings.toml").write_text(settings, encoding="utf-8")
    assert main(["--repo", shop, *CHANGE, "--no-llm", "--config", str(tmp_path / "settings.toml"), *flags]) == status


def test_the_action_keeps_its_inputs_and_outputs():
    before, now = recorded("action.json"), yaml.safe_load((RELEASED.parents[1] / "action.yml").read_bytes())
    assert before["inputs"].items() <= {name: each.get("default") for name, each in now["inputs"].items()}.items()
    assert set(before["outputs"]) <= set(now["outputs"])
    assert [name for name, each in now["inputs"].items() if each.get("required") and name not in before["inputs"]] == []
