"""Do without the parts of `output_config` that a model or its provider refuses."""

from __future__ import annotations

import json

from review_agent.llm.exchange import Body


def refused_options(request: Body, complaint: str) -> set[str]:
    """The keys of the request's `output_config` that the text of an HTTP 400 objects to."""
    sent = set(request.get("output_config", ()))
    if named := {key for key, name in (("format", "output_config.format"), ("effort", "effort")) if name in complaint}:
        return named & sent
    return sent if "output_config" in complaint else set()


def without_options(request: Body, refused: frozenset[str]) -> Body:
    """A schema that the service will not enforce goes into the prompt. The reply is validated either way."""
    request = dict(request)
    options = request.pop("output_config", {})
    if "format" in options and "format" in refused:
        schema = json.dumps(options["format"]["schema"], separators=(",", ":"))
        request["system"] += f"\n\nReply with only a JSON object of this schema:\n{schema}"
    kept = {key: value for key, value in options.items() if key not in refused}
    return request | ({"output_config": kept} if kept else {})
