"""Which model is asked, where, and when none is."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import anthropic
import pytest

from review_agent.errors import InputError
from review_agent.llm import access
from support.anthropic_api import KEY, Response, error, says
from support.anthropic_models import good, review_of, shop
from support.anthropic_rules import faults
from support.repos import Repo

CLEAN = {"app.py": "x = 1\n"}


def test_the_suite_has_no_credentials():
    assert [name for name in os.environ if name.startswith(("ANTHROPIC_", "AWS_"))] == ["ANTHROPIC_CONFIG_DIR"]
    assert list(Path(os.environ["ANTHROPIC_CONFIG_DIR"]).iterdir()) == []


@pytest.mark.parametrize("key", ["", " \n"])
def test_an_empty_key_is_no_key(model_service, monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    assert "ANTHROPIC_API_KEY is not set" in review_of(CLEAN).notices[0]
    assert model_service.calls == []


@pytest.mark.parametrize("name", ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])
def test_a_pasted_key_works(model_service, monkeypatch, name):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    monkeypatch.setenv(name, f"{KEY}\n")
    assert review_of(CLEAN).plan.summary_by_model


def test_a_key_that_cannot_be_sent_is_not_shown(model_service, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up\nkey")
    [notice] = review_of(CLEAN).notices
    assert notice.startswith("No model") and "made-up" not in notice


def test_a_missing_profile_is_one_line(model_service, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_PROFILE", "missing")
    [notice] = review_of(CLEAN).notices
    assert notice.startswith("No model") and model_service.calls == []


def test_a_file_cannot_set_the_address(model_service):
    with pytest.raises(InputError, match="ANTHROPIC_BASE_URL"):
        review_of(CLEAN, settings=f'[llm]\nbase-url = "{model_service.url}/other"')
    with pytest.raises(InputError, match="is not a model's id"):
        review_of(CLEAN, settings='[llm]\nmodel = "a/../../other"')
    assert model_service.calls == []


def test_bedrock(model_service, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    review = review_of(shop(), settings='[llm]\nprovider = "bedrock"')
    assert {call.path for call in model_service.calls} == {"/model/global.anthropic.claude-sonnet-5-6/invoke"}
    assert all(finding.explanation for finding in review.findings)
    # It refuses to enforce a schema, which only the first request has to find out.
    assert (review.plan.summary_by_model, review.notices, review.usage.llm_calls) == (True, (), 5)
    assert all(call.body["output_config"] == {"effort": "low"} for call in model_service.calls[1:])


@pytest.mark.parametrize("token", ["", f"{KEY}\n"])
def test_an_empty_bedrock_token_leaves_signing_to_aws(model_service, monkeypatch, token):
    # AWS's library, which would look for credentials, is replaced by a signature that the stand-in takes.
    signed = []
    monkeypatch.setattr(
        sys.modules[anthropic.AnthropicBedrock._prepare_request.__module__],
        "get_auth_headers",
        lambda **request: signed.append(request) or {"Authorization": f"Bearer {KEY}"},
    )
    monkeypatch.setattr(access, "find_spec", lambda name: object())
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", token)
    assert review_of(CLEAN, settings='[llm]\nprovider = "bedrock"').plan.summary_by_model
    assert bool(signed) == (not token)


@pytest.mark.parametrize(
    ("complaint", "refused", "left"),
    [
        ("This model does not support the effort parameter.", "effort", ["format"]),
        ("output_config: Extra inputs are not permitted", "format", []),
    ],
)
def test_a_refused_option_is_left_out_from_then_on(model_service, complaint, refused, left):
    def particular(call):
        return error(400, complaint) if refused in call.body.get("output_config", {}) else good(call)

    model_service.model = particular
    review = review_of(shop(), settings='[llm]\nmodel = "claude-haiku-5-5"')
    assert (review.notices, review.usage.llm_calls) == ((), 5)
    assert [list(call.body.get("output_config", ())) for call in model_service.calls[1:]] == [left] * 4


def test_a_reply_in_a_code_fence_is_read(model_service):
    model_service.model = lambda call: says('Here it is:\n```json\n{"summary": "Sets x.", "steps": []}\n```')
    assert review_of(CLEAN).plan.pr_summary == "Sets x."


def test_naming_the_default_model_changes_no_request(model_service):
    for settings in (None, '[llm]\nmodel = "claude-sonnet-5-6"'):
        assert review_of(CLEAN, settings=settings).plan.summary_by_model
    unnamed, named = model_service.calls
    assert unnamed.body == named.body


@pytest.mark.parametrize(
    ("model", "effort"),
    [
        ("eu.anthropic.claude-opus-5-5", "low"),
        ("claude-sonnet-5@20260630", "low"),
        ("claude-haiku-4-5-20251001", None),
        ("claude-3-5-sonnet-20241022", None),
        ("our-gateway-alias", None),
    ],
)
def test_only_a_model_that_thinks_unasked_is_asked_for_low_effort(model_service, model, effort):
    assert review_of(CLEAN, settings=f'[llm]\nmodel = "{model}"').plan.summary_by_model
    [call] = model_service.calls
    assert call.body["output_config"].get("effort") == effort


def test_vertex(model_service, monkeypatch):
    # Google's library, which would look for credentials, is replaced by a token.
    monkeypatch.setattr(anthropic.AnthropicVertex, "_ensure_access_token", lambda client: KEY)
    monkeypatch.setattr(anthropic, "AnthropicVertex", partial(anthropic.AnthropicVertex, access_token=KEY))
    monkeypatch.setattr(access, "find_spec", lambda name: object())
    monkeypatch.setenv("CLOUD_ML_REGION", "global")
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "shop")
    review = review_of(shop(), settings='[llm]\nprovider = "vertex"')
    assert model_service.calls[0].path.startswith("/projects/shop/locations/global/")
    assert all(finding.explanation for finding in review.findings)


@pytest.mark.parametrize(("provider", "region"), [("bedrock", "AWS_REGION"), ("vertex", "CLOUD_ML_REGION")])
def test_what_a_provider_lacks_is_named(model_service, monkeypatch, provider, region):
    monkeypatch.setattr(access, "find_spec", lambda name: None)
    settings = f'[llm]\nprovider = "{provider}"'
    assert f"{region} is not set" in review_of(CLEAN, settings=settings).notices[0]
    monkeypatch.setenv(region, "somewhere")
    assert f"without its `{provider}` extra" in review_of(CLEAN, settings=settings).notices[0]


def run(tmp_path, *options):
    repo = Repo(tmp_path)
    base = repo.commit({".review-agent.toml": "[llm]\ndeadline = 0.5"})
    arguments = ["--repo", tmp_path, "--base", base, "--head", repo.commit(shop(2)), "--format", "json"]
    command = [sys.executable, *options, "-m", "review_agent", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


def test_without_a_key_the_sdk_is_not_loaded(tmp_path):
    done = run(tmp_path, "-X", "importtime")
    assert done.returncode == 1 and "review_agent.llm.access" in done.stderr
    assert "anthropic" not in done.stderr and "pydantic" not in done.stderr


def test_the_process_ends_while_a_reply_still_trickles(model_service, tmp_path):
    model_service.model = lambda call: Response(manner="trickle")
    done = run(tmp_path)
    assert (done.returncode, done.stderr) == (1, "")
    assert "did not answer in time" in json.loads(done.stdout)["notices"][0]


@pytest.mark.parametrize(
    "wrong",
    [
        {"temperature": 0},
        {"tool_choice": {"type": "any"}},
        {"thinking": {"type": "disabled"}},
        {"messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "{"}]},
        {"output_config": {"format": {"schema": {"type": "object"}}}},
        {"output_config": {"format": {"schema": {"type": "string", "maxLength": 9}}}},
    ],
)
def test_the_stand_in_is_strict(wrong):
    request = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "a"}]}
    assert not list(faults(request)) and list(faults(request | wrong))
