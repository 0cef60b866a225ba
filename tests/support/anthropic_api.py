"""A strict stand-in for the Messages API on loopback, which the real SDK talks to."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from support.anthropic_rules import THINKING, faults, thinks_past_its_limit

KEY = "made-up-key-for-the-stand-in"
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 20, 7
_CLOUD_PATH = r"/model/([^/]+)/invoke|/projects/[^/]+/locations/[^/]+/publishers/anthropic/models/([^/]+):rawPredict"


@dataclass
class Call:
    path: str
    raw: str
    body: dict

    @property
    def material(self):
        return self.body["messages"][0]["content"]

    @property
    def kind(self):
        if "tools" in self.body:
            return "react"
        return "plan" if "summary" in self.schema["properties"] else "explain"

    @property
    def schema(self):
        """The one that the service is to enforce, or else the one that ends the instructions."""
        if enforced := self.body.get("output_config", {}).get("format"):
            return enforced["schema"]
        return json.loads(self.body["system"].splitlines()[-1])


@dataclass
class Response:
    data: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    manner: str = "whole"
    """Or `hang`, `trickle` or `drop`."""


def message(*blocks, stop_reason="end_turn"):
    usage = {"input_tokens": INPUT_TOKENS, "cache_read_input_tokens": CACHED_TOKENS, "output_tokens": OUTPUT_TOKENS}
    document = {"id": "msg_1", "type": "message", "role": "assistant", "model": "stand-in", "usage": usage}
    return Response(json.dumps(document | {"content": [THINKING, *blocks], "stop_reason": stop_reason}).encode())


def says(value, stop_reason="end_turn"):
    text = value if isinstance(value, str) else json.dumps(value)
    return message({"type": "text", "text": text}, stop_reason=stop_reason)


def uses(*calls):
    """Each call is a tool's name and its input."""
    blocks = [
        {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": arguments}
        for number, (name, arguments) in enumerate(calls)
    ]
    return message(*blocks, stop_reason="tool_use")


def error(status, text="It went wrong.", headers=None, code=None):
    details = {"details": {"error_code": code}} if code else {}
    document = {"type": "error", "error": {"type": "api_error", "message": text, **details}}
    return Response(json.dumps(document).encode(), status, {"retry-after": "0"} if headers is None else headers)


def bedrock_error(status, text, field="message"):
    return Response(json.dumps({field: text}).encode(), status)


class StandIn(ThreadingHTTPServer):
    def __init__(self, model):
        """`model` makes a `Response` of a `Call`, and a test may replace it."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.refused = []
        self.closing = threading.Event()

    def of_kind(self, kind):
        return [call for call in self.calls if call.kind == kind]

    def respond(self, path, headers, raw):
        call = Call(path, raw, json.loads(raw))
        if cloud := re.fullmatch(_CLOUD_PATH, path):
            call.body["model"] = unquote(cloud[1] or cloud[2])
            version = call.body.pop("anthropic_version", None)
        else:
            version = path == "/v1/messages" and headers["anthropic-version"]
        self.calls.append(call)
        if headers["authorization"] != f"Bearer {KEY}":
            return error(401, "The key is not valid.")
        if path.startswith("/model/") and "format" in call.body.get("output_config", {}):
            return bedrock_error(400, "output_config.format: Extra inputs are not permitted")
        if reasons := [*faults(call.body), *([] if version else ["unknown path, or no version"])]:
            self.refused += reasons
            return error(400, reasons[0])
        if thinks_past_its_limit(call.body):
            return message(stop_reason="max_tokens")
        return self.model(call)

    def handle_error(self, request, client_address):
        self.refused.append("the stand-in or its model raised an error")
        super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"])).decode("utf-8")
        response = self.server.respond(self.path, self.headers, raw)
        if response.manner == "hang":
            self.server.closing.wait()
        elif response.manner != "drop":
            with suppress(OSError):
                self._send(response)

    def _send(self, response):
        self.send_response(response.status)
        for name, value in {"content-type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        while response.manner == "trickle" and not self.server.closing.wait(0.02):
            self.wfile.write(b" ")
        self.wfile.write(response.data)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(model):
    """The stand-in, with the environment pointing at it. It must have had no request to refuse."""
    with StandIn(model) as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        patch.setenv("ANTHROPIC_API_KEY", KEY)
        for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"):
            patch.setenv(name, server.url)
        for name in ("no_proxy", "NO_PROXY"):
            patch.setenv(name, "127.0.0.1")
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
    assert server.refused == []
