"""The MCP server, through the SDK's own client."""

import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from review_agent import pipeline
from review_agent.api import Request
from review_agent.cli import main
from review_agent.mcp.resident import Resident
from review_agent.python.syntax import module_cache
from review_agent.python.syntax.module_cache import ModuleCache
from support.imports import log
from support.imports import result as sarif_result
from support.osv import folder_of, record, serving
from support.repos import Repo
from support.reviewing import PASSWORD

DATABASE = """\
import sqlite3

def find(name: str):
    return sqlite3.connect("shop.db").execute({}).fetchone()
"""
UNSAFE = DATABASE.format("f\"SELECT * FROM users WHERE name = '{name}'\"")
SAFE = DATABASE.format('"SELECT * FROM users WHERE name = ?", (name,)')
APP = """\
from flask import Flask, request
from database import find

app = Flask(__name__)

@app.get("/users")
def user():
    find(request.args["name"])
    return "found"
"""


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path)
    repo.commit({"database.py": UNSAFE})
    repo.write({"app.py": APP})
    return repo


def test_a_session_over_stdio(repo, capsys):
    def printed(*arguments):
        main([*arguments, "--repo", str(repo.path), "--no-llm"])
        return capsys.readouterr().out

    async def session():
        arguments = ["-m", "review_agent", "mcp", "--repo", str(repo.path)]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server, read_timeout_seconds=120) as client:

            async def findings(*flags, **options):
                result = (await client.call_tool("review", options)).structured_content
                expected = json.loads(printed("review", "--format", "json", *flags))
                assert result == {name: expected[name] for name in result}
                return [it["rule"] for it in result["findings"]]

            tools = (await client.list_tools()).tools
            assert {it.name for it in tools if it.annotations.read_only_hint} == {it.name for it in tools}
            assert {it.name for it in tools} == {"review", "list_routes", "get_fixes", "explain_rule"}
            assert await asyncio.gather(findings(), findings()) == [["sql-injection"]] * 2

            fixes = (await client.call_tool("get_fixes", {})).structured_content
            assert fixes["patch"] == printed("fix") != ""
            assert ([it["rule"] for it in fixes["fixed"]], fixes["left"]) == (["sql-injection"], [])
            assert repo.git("status", "--porcelain") == "?? app.py"

            routes = (await client.call_tool("list_routes", {})).structured_content
            assert routes == json.loads(printed("routes", "--format", "json")) and len(routes["routes"]) == 1
            elsewhere = await client.call_tool("list_routes", {"whole_tree": True, "prefix": "/admin"})
            assert elsewhere.structured_content["routes"] == []

            repo.write({"database.py": SAFE})
            assert await findings() == []
            repo.write({"database.py": UNSAFE})
            base, head = repo.git("rev-parse", "HEAD"), repo.commit()
            assert await findings("--base", base, "--head", head, base=base, head=head) == ["sql-injection"]

            assert "sql-injection: " in (await client.call_tool("explain_rule", {"rule": "B608"})).content[0].text
            for tool, options, words in (
                ("explain_rule", {"rule": "sql-injecton"}, "Did you mean 'sql-injection'"),
                ("review", {"base": "no-such-branch"}, "no-such-branch"),
                ("get_fixes", {"base": base, "whole_tree": True}, "different changes"),
            ):
                result = await client.call_tool(tool, options)
                assert result.is_error and words in result.content[0].text

    asyncio.run(session())


def test_imports_and_advisories_over_stdio(repo, tmp_path_factory, capsys):
    outside = tmp_path_factory.mktemp("outside")
    report, records = outside / "lint.sarif", folder_of(outside / "osv", [record("A-1", "forms", "introduced 2")])
    repo.write({"a.js": "run();\n", "requirements.txt": "forms==2.1\n"})
    report.write_text(json.dumps(log(sarif_result("a.js", 1))))
    flags = ["--repo", str(repo.path), "--import", str(report), "--advisories", str(records)]

    async def session():
        arguments = ["-m", "review_agent", "mcp", *flags]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server, read_timeout_seconds=120) as client:

            async def reviewed():
                result = (await client.call_tool("review", {})).structured_content
                main([*flags, "--no-llm", "--format", "json"])
                expected = json.loads(capsys.readouterr().out)
                assert result == {name: expected[name] for name in result}
                return [it["rule"] for it in result["findings"]], len(result["notices"])

            assert await reviewed() == (["sql-injection", "vulnerable-dependency", "lint/risky"], 0)
            os.utime(report, (1, 1))
            assert await reviewed() == (["sql-injection", "vulnerable-dependency", "lint/risky"], 1)
            report.write_text(json.dumps(log()))
            assert await reviewed() == (["sql-injection", "vulnerable-dependency"], 0)
            folder_of(records, [record("A-1", "forms", "introduced 3.0")])
            assert await reviewed() == (["sql-injection"], 0)
            report.unlink()
            assert "cannot read the results" in (await client.call_tool("review", {})).content[0].text

    asyncio.run(session())


def test_an_answer_with_a_notice_is_kept_and_one_from_the_service_is_not(repo, tmp_path_factory, monkeypatch):
    runs, review = [], pipeline.review
    monkeypatch.setattr(pipeline, "review", lambda workspace: runs.append(1) or review(workspace))
    repo.write({"requirements.txt": "forms==2.1\n"})
    records = folder_of(tmp_path_factory.mktemp("osv"), [record("A-1", "forms", "introduced 2")])
    with serving([]) as service:
        monkeypatch.setenv("REVIEW_AGENT_OSV_URL", service.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for advisories, expected in ((None, 1), (records, 1), ("osv", 2)):
            runs.clear()
            resident, request = Resident(), Request(repo.path, llm=False, advisories=advisories)
            assert resident.review(request) == resident.review(request) and len(runs) == expected


def test_only_what_was_edited_is_parsed_again_and_nothing_is_stale(repo, monkeypatch):
    parsed, parse = [], module_cache.parse
    monkeypatch.setattr(module_cache, "parse", lambda text: parsed.append(text) or parse(text))
    resident = Resident()

    def rules():
        parsed.clear()
        return [it["rule"] for it in resident.review(Request(repo.path, llm=False))["findings"]]

    assert rules() == ["sql-injection"] and APP in parsed
    assert rules() == ["sql-injection"] and parsed == []
    # An edit that keeps the file's size and time.
    before, edited = (repo.path / "app.py").stat(), APP.replace('request.args["name"]', '"a constant of ours"')
    repo.write({"app.py": edited})
    os.utime(repo.path / "app.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rules() == [] and parsed == [edited]
    repo.write({"app.py": None})
    repo.commit({".review-agent.toml": 'rules.sql-injection = "off"'})
    repo.write({"app.py": APP})
    assert rules() == []


def test_the_cache_lets_go_of_what_was_used_longest_ago():
    cache = ModuleCache(room=12)
    first, second = cache.module("a.py", "x = 1\n"), cache.module("b.py", "x = 1\n")
    assert cache.module("a.py", "x = 1\n") is first is not second
    cache.module("c.py", "x = 1\n")
    assert cache.module("a.py", "x = 1\n") is first
    assert cache.module("b.py", "x = 1\n") is not second


def test_without_the_extra_it_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert main(["mcp"]) == 2
    assert "`mcp` extra" in capsys.readouterr().err


def test_an_answer_is_given_again_only_for_the_same_inputs(repo, tmp_path_factory, monkeypatch):
    config = tmp_path_factory.mktemp("settings") / "team.toml"
    config.write_text("")
    runs, review = [], pipeline.review
    monkeypatch.setattr(pipeline, "review", lambda workspace: runs.append(1) or review(workspace))
    resident, base = Resident(), repo.git("rev-parse", "HEAD")

    def rules(since=base):
        return [it["rule"] for it in resident.review(Request(repo.path, since, config=config, llm=False))["findings"]]

    assert (rules(), rules(), len(runs)) == (["sql-injection"], ["sql-injection"], 1)
    config.write_text('rules.sql-injection = "off"')
    assert rules() == []
    config.write_text("")
    # The same files, with a secret in the commits between.
    repo.commit({"keys.py": f'PASSWORD = "{PASSWORD}"\n'})
    repo.commit({"keys.py": None, "app.py": None})
    repo.write({"app.py": APP})
    assert sorted(rules()) == ["hardcoded-secret", "sql-injection"]
    # The same change, on a base whose other files differ.
    mended = repo.commit({"app.py": None, "database.py": SAFE})
    repo.write({"app.py": APP})
    assert rules(mended) == []
