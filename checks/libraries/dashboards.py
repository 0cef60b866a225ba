"""Input from whoever drives a Gradio or Streamlit app, or calls a tool of a Model Context Protocol server."""

from __future__ import annotations

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Frame,
    Handler,
    InputPart,
    Library,
    Value,
    facts,
    knowing,
    remote,
)

from .workers import elsewhere

_TEXT_BOXES = ("Textbox", "TextArea", "Text", "Code", "MultimodalTextbox")
_UPLOADS = ("File", "Files", "UploadButton")
_OTHERS = ("Button", "Dropdown", "Radio", "Checkbox", "Slider", "Number", "Chatbot", "Image", "Audio", "Blocks")
_COMPONENTS = "gradio.{" + ",".join((*_TEXT_BOXES, *_UPLOADS, *_OTHERS)) + "}"
_EVENTS = "{click,submit,change,input,upload,select,blur,load,then,success}"
_FOR_A_TOOL = frozenset({facts.FOR_A_TOOL})
_WIDGETS = "streamlit.{text_input,text_area,chat_input,file_uploader}"
_IN_THE_ADDRESS = "streamlit.{query_params,experimental_get_query_params}"


def _entered(frame: Frame, call: Call, component: Value, position: int) -> Value:
    """Gradio holds choices and numbers to what was declared, and keeps an upload in a folder of its own."""
    kind = component.name.rpartition(".")[2] if component.name.startswith("gradio.") else component.text.title()
    if kind not in (*_TEXT_BOXES, *_UPLOADS):
        return NOTHING
    given = remote(frame, "gradio.input", call.node, str(position))
    return Value(knowing(given.origins, _FOR_A_TOOL | {"path"} if kind in _UPLOADS else _FOR_A_TOOL))


def _listen(frame: Frame, call: Call) -> Value:
    function = call.argument(int(call.name == "gradio.on"), "fn") or NOTHING
    inputs = call.argument(1 + (call.name == "gradio.on"), "inputs") or NOTHING
    components = [Value(type="gradio.Textbox"), NOTHING] if call.method == "ChatInterface" else inputs.contents()
    entered = [_entered(frame, call, it, position) for position, it in enumerate(components or [inputs])]
    if inputs.type != "set":
        elsewhere(frame, call, function, entered)
    return Value(type="gradio.Button")  # It has `then`, as a component has its events.


GRADIO = Library(
    modules="gradio",
    aliases={"gradio.{components,inputs}": "gradio"},
    calls={f"{_COMPONENTS}.{_EVENTS} gradio.{{Interface,ChatInterface,on}}": _listen},
)

STREAMLIT = Library(
    modules="streamlit",
    aliases={"streamlit.sidebar": "streamlit"},
    sources=f"{_WIDGETS} {_IN_THE_ADDRESS}",
    providers=(InputPart(_WIDGETS, facts.FOR_A_TOOL),),
)

MODEL_TOOLS = Library(
    modules="mcp fastmcp",
    aliases={"mcp.server.{FastMCP,fastmcp.FastMCP}": "fastmcp.FastMCP"},
    handlers=(
        Handler(
            decorators="fastmcp.FastMCP.{tool,resource} mcp.server.{Server,lowlevel.Server}.call_tool",
            parameters="typed",
            converts=True,
            supplied="ctx context",
            assures=_FOR_A_TOOL,
        ),
    ),
)
