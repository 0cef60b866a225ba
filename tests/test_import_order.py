"""Each layer imports only from those before it, and a plain review loads none of the slow libraries."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.repos import Repo

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("version", "errors", "limits", "core", "sources"),
    *("python", "python.syntax", "python.index", "python.flow", "python.facts", "rule"),
    *("settings", "planner", "baseline", "python.reach", "workspace", "imported", "dependencies"),
    *("analyzers", "executor"),
    *("fixes", "pipeline", "llm", "report", "publish", "compare", "api", "mcp", "cli", "__main__", "__init__"),
]
ENGINE = sorted((ROOT / "review_agent").rglob("*.py"))


def imports(path):
    """Every absolute name that the file imports, wherever it does."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            yield from (".".join(filter(None, (*start, node.module, alias.name))) for alias in node.names)


def layer_of(path):
    return layer_named(".".join(path.relative_to(ROOT).with_suffix("").parts))


def layer_named(module):
    _, first, second, *_ = [*module.split("."), "", ""]
    return f"python.{second}" if first == "python" and second != "__init__" else first


def test_every_layer_has_a_place_in_the_order():
    assert set(map(layer_of, ENGINE)) <= set(LAYERS)


@pytest.mark.parametrize("layer", sorted(set(map(layer_of, ENGINE)) & set(LAYERS)))
def test_a_layer_imports_only_from_those_before_it(layer):
    allowed = {"templates", *LAYERS[: LAYERS.index(layer) + 1]}
    wrong = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in ENGINE
        if layer_of(path) == layer
        for name in imports(path)
        for top in [name.partition(".")[0]]
        if (top == "review_agent" and layer_named(name) not in allowed)
        or top in ("review_agent_checks", "checks")
        or (top == "anthropic" and layer != "llm")
    ]
    assert wrong == []


def test_checks_import_only_the_rule_api():
    wrong = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in (ROOT / "checks").rglob("*.py")
        for name in imports(path)
        if name.startswith("review_agent") and name.split(".")[:2] != ["review_agent", "rule"]
    ]
    assert wrong == []


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    found = {
        ".".join((name, *path.relative_to(ROOT / folder).parts[:-1]))
        for folder, name in (("review_agent", "review_agent"), ("checks", "review_agent_checks"))
        for path in (ROOT / folder).rglob("*.py")
    }
    assert found - set(listed) == set()


def test_a_plain_review_loads_no_slow_library(tmp_path):
    repo = Repo(tmp_path)
    base = repo.commit({"app.py": "x = 1\n"})
    repo.commit({"app.py": "def double(x):\n    return 2 * x\n"})
    program = (
        "import sys; from review_agent.cli import main; status = main(sys.argv[1:]);"
        "slow = {'anthropic', 'github', 'libcst', 'jinja2', 'rich', 'pydantic', 'yaml', 'mcp'} & sys.modules.keys();"
        "print(status, sorted(slow), file=sys.stderr)"
    )
    arguments = ["--repo", tmp_path, "--base", base, "--no-llm", "--format", "json"]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, encoding="utf-8")
    assert done.stderr.strip() == "0 []"


def test_a_review_without_imports_or_manifests_loads_none_of_their_readers(tmp_path):
    repo = Repo(tmp_path)
    repo.commit({"requirements.txt": "forms==1.0\n"})
    repo.write({"app.py": "x = 1\n", "app.js": "run();\n"})
    command = [sys.executable, "-X", "importtime", "-m", "review_agent", "--repo", tmp_path, "--no-llm"]
    lines = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    ours = ("review_agent.imported", "review_agent.dependencies.", "review_agent.mcp", "review_agent.executor.merging")
    unwanted = (*ours, "packaging", "semver", "cvss", "requests")
    assert {name for name in loaded if name.startswith(unwanted)} == {"review_agent.dependencies.kinds"}
