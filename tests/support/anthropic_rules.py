"""What the Messages API refuses, as far as its documentation says. Each check yields the reasons for a 400."""

_PARAMETERS = {"model", "max_tokens", "system", "messages", "output_config", "tools", "tool_choice", "thinking"}
_KEYWORDS = {
    *("type", "properties", "required", "additionalProperties", "items", "minItems"),
    *("enum", "const", "anyOf", "$ref", "$defs", "title", "description"),
}
THINKING = {"type": "thinking", "thinking": "Let me look.", "signature": "c2lnbmVk"}


def faults(body):
    yield from (f"{name}: Extra inputs are not permitted" for name in body.keys() - _PARAMETERS)
    if not 1 <= body.get("max_tokens", 0) <= 128_000:
        yield "max_tokens is out of range"
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "forced tool use is not supported"
    if body.get("thinking", {}).get("type") in ("enabled", "disabled", "between_tools"):
        yield "this kind of thinking is not supported"
    output = body.get("output_config", {})
    if output.keys() - {"format", "effort"} or ("effort" in output and "haiku-4" in body["model"]):
        yield "output_config is not supported as given"
    if "format" in output:
        yield from _schema_faults(output["format"]["schema"])
    for tool in body.get("tools", ()):
        yield from _schema_faults(tool["input_schema"])
    yield from _turn_faults(body["messages"])


def thinks_past_its_limit(body):
    """Models from 5 on think unasked, out of `max_tokens`. Here only low effort leaves a small limit any room."""
    thinks = any(name in body["model"] for name in ("sonnet-5", "opus-5"))
    return thinks and body["max_tokens"] <= 4_000 and body.get("output_config", {}).get("effort") != "low"


def _schema_faults(schema, root=None, within=()):
    root = root or schema
    yield from (f"schema keyword {name} is not supported" for name in schema.keys() - _KEYWORDS)
    if schema.get("minItems", 0) > 1:
        yield "minItems must be 0 or 1"
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        yield "additionalProperties must be false"
    if reference := schema.get("$ref"):
        if reference in within:
            yield "recursive schemas are not supported"
        else:
            yield from _schema_faults(root["$defs"][reference.removeprefix("#/$defs/")], root, (*within, reference))
    items = [schema["items"]] if "items" in schema else []
    for inner in (*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *items):
        yield from _schema_faults(inner, root, within)


def _turn_faults(messages):
    if [turn["role"] for turn in messages] != ["user", "assistant"] * (len(messages) // 2) + ["user"]:
        yield "turns must alternate and end with the user's"
        return
    if not all(turn["content"] for turn in messages):
        yield "a turn is empty"
    for said, answered in zip(messages[1::2], messages[2::2], strict=True):
        if said["content"][0] != THINKING:
            yield "an earlier turn was edited"
        calls = [block["id"] for block in said["content"] if block["type"] == "tool_use"]
        if calls != [block.get("tool_use_id") for block in answered["content"]]:
            yield "each tool_use needs its tool_result in the next turn"
