"""Check the stand-in's traffic against GitHub's own descriptions of its APIs. docs/github.md has the command."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator


def _as_json_schema(node):
    """OpenAPI 3.0 has its own word for null."""
    return {"anyOf": [{"type": "null"}, node]} if node.get("nullable") is True else node


@cache
def _description(path):
    return json.loads(Path(path).read_bytes(), object_hook=_as_json_schema)


def _resolved(description, node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return description["components"][kind][name]


def check_rest(description_path, call):
    description, path = _description(description_path), call.path.removeprefix("/api/v3")
    templates = [each for each in description["paths"] if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", each), path)]
    operation = description["paths"][min(templates, key=lambda each: each.count("{"))][call.method.lower()]

    def validate(value, described):
        schema = _resolved(description, described)["content"]["application/json"]["schema"]
        Draft4Validator({"allOf": [schema], "components": description["components"]}).validate(value)

    assert set(call.query) <= {_resolved(description, each)["name"] for each in operation.get("parameters", ())}
    if call.method in ("POST", "PATCH"):
        validate(call.body, operation["requestBody"])
    # The description leaves out most of the errors that an operation can give.
    if not call.scripted and (call.status < 300 or str(call.status) in operation["responses"]):
        response = operation["responses"][str(call.status)]
        if call.status != 204:
            validate(json.loads(json.dumps(call.answer)), response)


@cache
def _graphql_schema(path):
    from graphql import build_schema

    return build_schema(Path(path).read_text(encoding="utf-8"), assume_valid=True)


def check_graphql(schema_path, call):
    """Running the query over the stand-in's answer must give that same answer."""
    from graphql import graphql_sync

    if not call.scripted and call.answer.get("data"):
        data, schema = call.answer["data"], _graphql_schema(schema_path)
        result = graphql_sync(schema, call.body["query"], data, variable_values=call.body["variables"])
        assert (result.errors, result.data) == (None, data)
