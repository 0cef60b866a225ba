import os
from types import SimpleNamespace

import pytest

from review_agent.cli import main
from review_agent.sources.github import client
from support.github import GitHub
from support.github_contract import check_graphql, check_rest
from support.github_runner import Job
from support.github_samples import START

DESCRIPTION, GRAPHQL_SCHEMA = os.environ.get("GITHUB_OPENAPI"), os.environ.get("GITHUB_GRAPHQL_SCHEMA")


@pytest.fixture(autouse=True)
def no_real_service(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GH_", "ANTHROPIC_", "RUNNER_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    asked = []
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=asked.append, time=lambda: 1000.0))
    return asked


@pytest.fixture
def object_format():
    return "sha1"


@pytest.fixture
def hub(tmp_path, monkeypatch, no_real_service, object_format):
    hub = GitHub(tmp_path / "origin", START, object_format)
    monkeypatch.setenv("GITHUB_SERVER_URL", hub.url)
    yield hub
    hub.close()
    for call in hub.calls:
        if call.path == "/api/graphql":
            if GRAPHQL_SCHEMA:
                check_graphql(GRAPHQL_SCHEMA, call)
        elif DESCRIPTION:
            check_rest(DESCRIPTION, call)


@pytest.fixture
def run(hub, tmp_path, capsys):
    """Run `review-agent github` in a job, by default one with an empty workspace."""

    def run(*flags, job=None, **options):
        job = job or Job(hub, tmp_path, **options)
        with pytest.MonkeyPatch.context() as patch:
            for name, value in job.environment.items():
                patch.setenv(name, value)
            patch.setenv("REVIEW_AGENT_DEBUG", "1")
            status = main(["github", "--no-llm", *flags])
        return job.result(status, "".join(capsys.readouterr()))

    return run
