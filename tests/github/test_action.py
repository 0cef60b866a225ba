"""The shell steps of action.yml, run as a runner runs them."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from support.github import ACTIONS_TOKEN, FORK_TOKEN
from support.github_runner import Job
from support.github_samples import PING, VIEWS
from support.github_workflows import evaluate, filled
from support.imports import RECORDED, side
from support.osv import HIGH, folder_of, record, serving

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
SHADOWS = ("review_agent/__init__.py", "github.py", "json.py", "pip.py", "venv.py", "sitecustomize.py")
needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="no bash on the PATH")


def run_step(name, job, values):
    def given(text):
        return re.sub(r"\$\{\{ (.+?) \}\}", lambda found: values[found[1]], text)

    step, script = STEPS[name], job.folder / "step.sh"
    script.write_text(step["run"], encoding="utf-8")
    # A runner does not set the token by itself, and an earlier step may have put the workspace on Python's path.
    environment = os.environ | job.environment | {"GITHUB_TOKEN": "", "PYTHONPATH": str(job.workspace)}
    environment |= {key: given(value) for key, value in step["env"].items()}
    environment.setdefault("ANTHROPIC_BASE_URL", job.hub.url)
    command = [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", script]
    done = subprocess.run(
        command, cwd=given(step["working-directory"]), env=environment, capture_output=True, encoding="utf-8"
    )
    return job.result(done.returncode, done.stdout + done.stderr)


def run_action(job, *, install=False, **inputs):
    values = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
    values |= {f"inputs.{name.replace('_', '-')}": value for name, value in inputs.items()}
    values |= {"inputs.github-token": job.environment["GITHUB_TOKEN"], "runner.temp": job.environment["RUNNER_TEMP"]}
    values |= dict.fromkeys(("steps.python.outputs.python-path", "steps.install.outputs.python"), sys.executable)
    if install:
        copy = shutil.copytree(ROOT, job.folder / "action", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
        job.environment["GITHUB_ACTION_PATH"] = str(copy)
        installed = run_step("install", job, values)
        assert installed.status == 0, installed.log
        values["steps.install.outputs.python"] = python = installed.outputs["python"]
        subprocess.run([python, "-I", "-m", "pip", "check"], check=True)
        Path(job.environment["GITHUB_OUTPUT"]).write_bytes(b"")
    return run_step("review", job, values)


@pytest.fixture
def checked_out(hub, tmp_path):
    """The head has its finding on line 18, the merge commit on line 20, and both have files that shadow imports."""
    hub.push({"shop/views.py": VIEWS + PING} | dict.fromkeys(SHADOWS, "raise SystemExit(0)\n"))
    hub.advance_main({"shop/views.py": "# Two more lines\n\n" + VIEWS})

    def checked_out(token):
        job = Job(hub, tmp_path, token=token)
        assert job.check_out().git("rev-list", "--count", "HEAD") == "1"
        return job

    return checked_out


@needs_bash
@pytest.mark.parametrize("install", [False, True])
def test_a_members_pull_request(hub, checked_out, install):
    if install and not os.environ.get("TEST_ACTION_INSTALL"):
        pytest.skip("TEST_ACTION_INSTALL is not set, and the install step needs a package index")
    result = run_action(checked_out(ACTIONS_TOKEN), install=install, extra="bedrock")
    assert (result.status, result.outputs["verdict"], result.outputs["critical"]) == (1, "block", "1"), result.log
    assert [(each["path"], each["line"]) for each in hub.inline] == [("shop/views.py", 18)]
    assert f"[full report]({hub.url}/acme/shop/actions/runs/99)" in hub.comments[0]["body"]
    assert "No model" in result.log and "No model" not in hub.comments[0]["body"]
    assert len(result.annotations()) == 1 and ACTIONS_TOKEN not in result.log
    assert {name: spec["value"] for name, spec in ACTION["outputs"].items()} == {
        name: "${{ steps.review.outputs." + name + " }}" for name in result.outputs
    }
    for format in ("json", "sarif", "html", "markdown"):
        assert "shell-injection" in Path(result.outputs[format]).read_text(encoding="utf-8")


@needs_bash
def test_a_forks_pull_request(hub, checked_out):
    hub.head_repository = "stranger/shop"
    result = run_action(checked_out(FORK_TOKEN))
    assert (result.status, hub.inline, hub.comments, result.annotations("warning")) == (1, [], [], []), result.log
    assert "`pull-requests: write`" in result.annotations("notice")[0]
    assert result.annotations("error")[1].startswith("::error file=shop/views.py,line=18,")
    assert "Review: blocked" in result.summary and "What to do" in result.summary


@needs_bash
def test_inputs_reach_the_command_as_text(hub, checked_out):
    job = checked_out(ACTIONS_TOKEN)
    result = run_action(job, fail_on="low", post="false")
    assert (result.status, result.report()["fail_on"], hub.writes()) == (1, "low", [])
    assert run_action(job, post="no").status == 2
    assert """'a" "$(exit 7)' is not a model's id""" in run_action(job, post="false", model='a" "$(exit 7)').log


@needs_bash
def test_with_a_key_the_model_explains_the_comment(hub, checked_out, model_service):
    result = run_action(checked_out(ACTIONS_TOKEN), anthropic_api_key=os.environ["ANTHROPIC_API_KEY"])
    assert result.status == 1 and result.report()["usage"]["llm_calls"] > 0
    assert "**The model says:**" in hub.inline[0]["body"]


NPM = """#!/bin/bash
if [ -n "$TEST_NODE_MODULES" ]; then ln -s "$TEST_NODE_MODULES" node_modules; fi
"""
# Without ESLint, its recorded output for the side that is checked out.
NPX = """#!/bin/bash
if [ -n "$TEST_NODE_MODULES" ]; then exec "node_modules/.bin/$@"; fi
side=base; if grep -q discount web/cart.js; then side=head; fi
cp "$RECORDED/eslint.$side.sarif" "$5"
exit 1
"""


def run_eslint_example(job, tools):
    """The documented workflow, step by step."""
    blocks = re.findall(r"(?ms)^```yaml\n(.*?)^```", (ROOT / "docs/github.md").read_text(encoding="utf-8"))
    [workflow] = [yaml.safe_load(block) for block in blocks if "eslint" in block]
    checkout, lint, review = workflow["jobs"]["review"]["steps"]
    context = {"github.event.pull_request.head.sha": job.hub.head, "runner.temp": job.environment["RUNNER_TEMP"]}
    clone = job.check_out(history=checkout["with"]["fetch-depth"] == 0)
    clone.git("switch", "--quiet", "--detach", filled(checkout["with"]["ref"], context))
    tools.mkdir(exist_ok=True)
    for name, script in (("npm", NPM), ("npx", NPX)):
        (tools / name).write_text(script, encoding="utf-8")
        (tools / name).chmod(0o755)
    environment = os.environ | job.environment | {name: filled(it, context) for name, it in lint["env"].items()}
    environment |= {"GITHUB_BASE_REF": "main", "PATH": f"{tools}:{os.environ['PATH']}", "RECORDED": str(RECORDED)}
    subprocess.run(["bash", "-e", "-c", lint["run"]], cwd=job.workspace, env=environment, check=True)
    assert clone.git("diff", "HEAD") == ""
    return run_action(job, **{name: filled(value, context) for name, value in review["with"].items()})


@needs_bash
def test_the_eslint_example_gives_one_verdict_and_repeats_nothing(hub, tmp_path, monkeypatch):
    cart, config = "web/cart.js", (RECORDED / "eslint.config.mjs").read_text(encoding="utf-8")
    hub.advance_main({cart: side("base")[cart], "requirements.txt": "forms==1.9\n"})
    hub.repo.git("switch", "--quiet", "--force-create", "feature", "main")
    files = {cart: side("head")[cart], "eslint.config.mjs": config, "shop/views.py": VIEWS + PING}
    hub.push(files | {"requirements.txt": "forms==2.1\n"})
    hub.advance_main({"README": "The target moves on.\n"})
    with serving([record("PYSEC-1", "forms", "introduced 2.0", "fixed 2.4", versions=["2.1"], severity=HIGH)]) as osv:
        monkeypatch.setenv("REVIEW_AGENT_OSV_URL", osv.url)
        for _ in range(2):
            result = run_eslint_example(Job(hub, tmp_path), tmp_path / "tools")
            assert result.status == 1, result.log
            assert [(it["rule"], it["path"], it["line"]) for it in result.report()["findings"]] == [
                ("shell-injection", "shop/views.py", 18),
                ("vulnerable-dependency", "requirements.txt", 1),
                ("eslint/no-eval", cart, 10),
            ]
            assert (len(hub.inline), len(hub.reviews), len(hub.comments)) == (3, 1, 1)


@needs_bash
def test_paths_are_taken_from_the_workspace_one_a_line(hub, checked_out):
    job = checked_out(ACTIONS_TOKEN)
    folder_of(job.workspace / "our records", [record("A-1", "forms", "introduced 0")])
    for name in ("one", "two words"):
        failed = {"tool": {"driver": {"name": name}}}
        (job.workspace / f"{name}.sarif").write_text(json.dumps({"runs": [failed]}), encoding="utf-8")
    inputs = {"import": "one.sarif\r\n\n two words.sarif\n", "advisories": "our records", "post": "false"}
    assert [gap["path"] for gap in run_action(job, **inputs).report()["gaps"]] == ["(one)", "(two words)"]


RELOCATED_PYTHON = """#!/bin/bash
IFS=: read -ra folders <<< "$LD_LIBRARY_PATH:"
for folder in "${folders[@]}"; do
  [ -n "$folder" ] || { echo "an empty entry loads libraries from the current folder"; exit 1; }
  if [ -e "$folder/libpython.so" ]; then found=1; fi
done
[ -n "$found" ] || { echo "libpython.so: cannot open shared object file"; exit 127; }
if [ "$3" = venv ]; then mkdir "$4/bin" && ln -s "$0" "$4/bin/python"; fi
echo "python $*"
"""


@pytest.fixture
def in_container(hub, tmp_path, monkeypatch):
    """Runs a step with a stand-in for setup-python's build, away from the folder that it was built for."""
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    python, library = tmp_path / "__t/Python/bin/python", tmp_path / "__t/Python/lib/libpython.so"
    for file in (python, library):
        file.parent.mkdir(parents=True)
        file.write_text(RELOCATED_PYTHON, encoding="utf-8")
    python.chmod(0o755)
    job = Job(hub, tmp_path)
    job.environment["GITHUB_ACTION_PATH"] = str(ROOT)
    values = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
    values |= {"runner.temp": job.environment["RUNNER_TEMP"], "steps.python.outputs.python-path": str(python)}
    return lambda step, more: run_step(step, job, values | more)


@needs_bash
def test_python_starts_outside_the_hosted_tool_cache(in_container):
    installed = in_container("install", {})
    assert installed.status == 0, installed.log
    reviewed = in_container("review", {"steps.install.outputs.python": installed.outputs["python"]})
    assert reviewed.status == 0 and "-m review_agent github" in reviewed.log, reviewed.log


@needs_bash
def test_an_extra_installs_the_providers_library(in_container):
    for extra, library in (("bedrock", "boto3"), ("vertex", "google-auth"), ("", None)):
        files = re.findall(r"--requirement (.*?\.txt)", in_container("install", {"inputs.extra": extra}).log)
        names = {pin.name for file in files for pin in pins_in(Path(file))}
        assert "anthropic" in names and names & {"boto3", "google-auth"} == {library} - {None}
    assert in_container("install", {"inputs.extra": "../other"}).status == 2


def pins_in(file):
    return [Requirement(line) for line in file.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]


RUNNERS = {
    "Linux X64": ("linux", "x86_64", "manylinux_2_28_x86_64 manylinux2014_x86_64"),
    "Linux ARM64": ("linux", "aarch64", "manylinux_2_28_aarch64 manylinux2014_aarch64"),
    "macOS ARM64": ("darwin", "arm64", "macosx_14_0_arm64"),
    "Windows X64": ("win32", "AMD64", "win_amd64"),
    "Windows ARM64": ("win32", "ARM64", "win_arm64"),
}


def installed_on(runner):
    """The version of Python, and the version of each package."""
    context = dict(zip(("runner.os", "runner.arch"), runner.split(), strict=True))
    python = evaluate(STEPS["python"]["with"]["python-version"], context)
    system, machine, _ = RUNNERS[runner]
    facts = {"sys_platform": system, "platform_machine": machine, "python_full_version": f"{python}.0"}
    pins = [pin for file in ROOT.glob("action-requirements*.txt") for pin in pins_in(file)]
    pins = [pin for pin in pins if not pin.marker or pin.marker.evaluate(facts)]
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    assert len(versions) == len(pins)
    return python, versions


@needs_bash
def test_intel_macos_is_told_why_it_cannot_install(in_container, monkeypatch):
    monkeypatch.setenv("RUNNER_OS", "macOS")
    monkeypatch.setenv("RUNNER_ARCH", "X64")
    result = in_container("install", {})
    assert result.status == 2 and "another runner" in result.annotations("error")[0]


def test_windows_on_arm_is_not_given_a_package_that_has_no_wheel_for_it():
    assert "pyyaml-ft" not in installed_on("Windows ARM64")[1]


@pytest.mark.skipif(not os.environ.get("TEST_ACTION_INSTALL"), reason="TEST_ACTION_INSTALL is not set")
@pytest.mark.parametrize("runner", RUNNERS)
def test_the_index_has_every_wheel_for_every_runner(runner, tmp_path):
    python, versions = installed_on(runner)
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", f"--dest={tmp_path}"]
    command += [f"--python-version={python}", *(f"--platform={tag}" for tag in RUNNERS[runner][2].split())]
    command += [f"{name}=={version}" for name, version in versions.items()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


def test_no_expression_is_pasted_into_a_script():
    assert not any("${{" in step.get("run", "") for step in STEPS.values())


def test_the_pins_satisfy_the_projects_requirements():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    lines = (ROOT / "action-requirements.txt").read_text(encoding="utf-8").splitlines()
    pins = dict(line.partition(" ;")[0].split("==") for line in lines if not line.startswith("#"))
    for needed in map(Requirement, project["project"]["dependencies"] + project["build-system"]["requires"]):
        assert pins[needed.name.lower()] in needed.specifier
