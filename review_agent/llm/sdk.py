"""Carry a request through the Anthropic SDK, and put whatever goes wrong into words."""

from __future__ import annotations

import os
import re
import threading
from typing import Any

import anthropic
from pydantic import BaseModel, NonNegativeInt, ValidationError

from review_agent.core.usage import Usage
from review_agent.llm.access import aws_region, own_keys, variable
from review_agent.llm.downgrade import refused_options, without_options
from review_agent.llm.exchange import Body, Failure, Reply, invalid_reply, too_late
from review_agent.settings.values import Provider

Client = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex
_USUAL_ADDRESS = "https://api.anthropic.com"
_LONGEST_DETAIL = 200
_AWS_IDENTITY = re.compile(r"\barn:aws[\w-]*:(?:iam|sts):\S+")
_AWS_ACCOUNT = re.compile(r":\d{12}:")


class _Tokens(BaseModel):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_creation_input_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None


class _Message(BaseModel):
    """The SDK hands on whatever comes with status 200, a proxy's page included."""

    content: list[dict[str, Any]]
    stop_reason: str
    usage: _Tokens


class SdkTransport:
    def __init__(self, provider: Provider) -> None:
        """Raises `Failure`."""
        self._refused_options: frozenset[str] = frozenset()
        self._lock = threading.Lock()
        try:
            self._client = _client(provider)
            self._messages = self._client.messages.with_raw_response
        except Exception as error:
            raise _unusable(error) from error

    def send(self, request: Body, timeout: float) -> Reply:
        request = without_options(request, self._refused_options)
        try:
            data = self._messages.create(**request, timeout=timeout).http_response.read()
        except anthropic.APIStatusError as error:
            if error.status_code == 400 and (options := refused_options(request, _message(error))):
                with self._lock:
                    self._refused_options |= options
                raise Failure(_rejection(error), "repeat", wait=0.0) from error
            raise _refused(error, request["model"]) from error
        except anthropic.APITimeoutError as error:
            raise too_late() from error
        except anthropic.APIConnectionError as error:
            raise Failure(
                "the model's service could not be reached (check the base URL and proxy)", "repeat"
            ) from error
        except Exception as error:  # The cloud providers' libraries raise errors of their own over credentials.
            raise _unusable(error) from error
        try:
            message = _Message.model_validate_json(data)
        except ValidationError as error:
            raise invalid_reply() from error
        tokens = message.usage
        cached = (tokens.cache_creation_input_tokens or 0) + (tokens.cache_read_input_tokens or 0)
        return Reply(message.content, message.stop_reason, Usage(0, tokens.input_tokens + cached, tokens.output_tokens))

    def close(self) -> None:
        self._client.close()


def _client(provider: Provider) -> Client:
    options: dict[str, Any] = {
        # The SDK's own retries obey any `retry-after`, however long.
        "max_retries": 0,
        "open_telemetry": False,
        # A redirect would send the code to an address that nobody chose.
        "http_client": anthropic.DefaultHttpxClient(follow_redirects=False),
    }
    if provider == "bedrock":
        bedrock = anthropic.AnthropicBedrock(aws_region=aws_region(), **options)
        # The SDK takes even an empty variable for a key, and then does not sign with AWS credentials.
        bedrock.api_key = variable("AWS_BEARER_TOKEN_BEDROCK")
        return bedrock
    if provider == "vertex":
        return anthropic.AnthropicVertex(**options)
    if "ANTHROPIC_BASE_URL" in os.environ:
        options["base_url"] = variable("ANTHROPIC_BASE_URL") or _USUAL_ADDRESS
    if key := variable("ANTHROPIC_API_KEY"):
        return anthropic.Anthropic(api_key=key, **options)
    return anthropic.Anthropic(auth_token=variable("ANTHROPIC_AUTH_TOKEN"), **options)


def _unusable(error: Exception) -> Failure:
    # Only the type: the text may quote a key or a local path, and the report may be posted.
    return Failure(f"the model's credentials or address could not be used ({type(error).__name__})", "stop")


def _refused(error: anthropic.APIStatusError, model: str) -> Failure:
    status = error.status_code
    if (error.error_code or "").endswith("spend_limit_reached"):
        return Failure(f"the model's account has reached its spend limit (HTTP {status}{_detail(error)})", "stop")
    if status == 403:
        return Failure(f"the model's service denied access (HTTP 403{_detail(error)})", "stop")
    if status == 401:
        return Failure(f"the model's service refused the key (HTTP {status}; check or replace it)", "stop")
    if status == 402:
        return Failure("the model's account has no credit (HTTP 402)", "stop")
    if status in (404, 410):
        return Failure(f"the model {model} is retired or unknown (HTTP {status}; choose another with --model)", "stop")
    if status == 413:
        return Failure("the prompt was too large (HTTP 413; lower llm.token-budget)", "skip")
    passing = status in (408, 409, 429) or status >= 500
    repeat = {"true": True, "false": False}.get(error.response.headers.get("x-should-retry", ""), passing)
    if status == 429:
        cause = f"the model's service limited the rate of calls (HTTP 429{_detail(error)})"
    elif passing:
        cause = f"the model's service {'was overloaded' if status == 529 else 'failed'} (HTTP {status})"
    else:
        cause = _rejection(error)
    return Failure(cause, "repeat" if repeat else "skip", _wait(error))


def _rejection(error: anthropic.APIStatusError) -> str:
    return f"the model's service rejected the request (HTTP {error.status_code}{_detail(error)})"


def _wait(error: anthropic.APIStatusError) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            return max(0.0, float(error.response.headers[header]) * unit)
        except (KeyError, ValueError):
            continue
    return None


def _message(error: anthropic.APIStatusError) -> str:
    """The SDK reads only Anthropic's form of an error. Bedrock's is `{"message": ...}`, in either case."""
    body = error.body if isinstance(error.body, dict) else {}
    said = error.api_message or body.get("message") or body.get("Message")
    return said if isinstance(said, str) else ""


def _detail(error: anthropic.APIStatusError) -> str:
    # AWS names the caller's account and role, and the report may be posted.
    text = _AWS_ACCOUNT.sub(":(the account):", _AWS_IDENTITY.sub("(the caller)", _message(error)))
    for key in own_keys():
        text = text.replace(key, "(the key)")
    text = " ".join(text.split())[:_LONGEST_DETAIL]
    return f": {text}" if text else ""
