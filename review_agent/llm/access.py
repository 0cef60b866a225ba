"""Whether a model may be asked, told from the environment alone, since importing the SDK takes seconds."""

from __future__ import annotations

import os
import re
from importlib.util import find_spec

from review_agent.errors import InputError
from review_agent.settings import LlmSettings

_DEFAULT_MODEL = "claude-sonnet-5-6"
_BEDROCK_PREFIX = "global.anthropic."
# The SDK would also take whichever profile is active on disk. Code leaves the machine only when it is asked to.
_CREDENTIALS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")


def variable(name: str) -> str | None:
    """A fork's workflow gets its secrets as empty variables, and a pasted key often ends in a line break."""
    return os.environ.get(name, "").strip() or None


def own_keys() -> list[str]:
    return list(filter(None, map(variable, _KEYS)))


def aws_region() -> str | None:
    return variable("AWS_REGION") or variable("AWS_DEFAULT_REGION")


def obstacle(settings: LlmSettings) -> str:
    """Why no model can be asked, as a clause. Empty if one can."""
    if settings.provider == "bedrock":
        if not aws_region():
            return "AWS_REGION is not set"
        return "" if variable("AWS_BEARER_TOKEN_BEDROCK") else _missing("botocore", "bedrock")
    if settings.provider == "vertex":
        return _missing("google.auth", "vertex") if variable("CLOUD_ML_REGION") else "CLOUD_ML_REGION is not set"
    return "" if any(map(variable, _CREDENTIALS)) else "ANTHROPIC_API_KEY is not set"


def _missing(module: str, extra: str) -> str:
    try:
        found = find_spec(module) is not None
    except ImportError:
        found = False
    return "" if found else f"review-agent was installed without its `{extra}` extra"


def thinks_unasked(model: str) -> bool:
    """Whether the id is that of a Claude from 5 on, in any provider's spelling."""
    generation = re.search(r"claude-[a-z]+-(\d{1,2})(?!\d)", model)
    return generation is not None and int(generation[1]) >= 5


def model_id(settings: LlmSettings) -> str:
    """Raises `InputError`. The cloud providers make the id a part of the address."""
    if not settings.model:
        return _BEDROCK_PREFIX + _DEFAULT_MODEL if settings.provider == "bedrock" else _DEFAULT_MODEL
    if ".." in settings.model or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.:/@-]{0,299}", settings.model):
        raise InputError(
            f"{settings.model!r} is not a model's id. Give --model or llm.model one like {_DEFAULT_MODEL}."
        )
    return settings.model
