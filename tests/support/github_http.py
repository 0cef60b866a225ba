"""The HTTP side of the GitHub stand-in: Enterprise Server's addresses on loopback, and git's own protocol."""

import base64
import gzip
import json
import os
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from support.github_objects import REPOSITORY


@dataclass
class Call:
    method: str
    path: str
    query: dict
    body: object
    token: str
    status: int = 0
    answer: object = None
    headers: dict = field(default_factory=dict)
    scripted: bool = False


class Refusal(Exception):
    def __init__(self, status, message, *errors):
        self.status = status
        self.answer = {"message": message, "documentation_url": "about:blank"} | ({"errors": errors} if errors else {})


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        hub, address = self.server.hub, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        credentials = self.headers.get("Authorization", "").partition(" ")[2]
        if address.path.startswith(f"/{REPOSITORY}.git/"):
            self.serve_git(hub, body, base64.b64decode(credentials).decode().partition(":")[2])
            return
        call = Call(self.command, address.path, dict(parse_qsl(address.query)), json.loads(body or "null"), credentials)
        hub.answer(call)
        if call.status:
            text = call.answer if isinstance(call.answer, str) else json.dumps(call.answer)
            self.reply(call.status, b"" if call.status == 204 else text.encode(), "application/json", call.headers)

    do_GET = do_POST = do_PATCH = do_DELETE = handle_any

    def serve_git(self, hub, body, token):
        hub.git_requests += 1
        if not hub.may_read(token) or hub.git_is_down:
            self.reply(500 if hub.git_is_down else 401, b"", "text/plain", {"WWW-Authenticate": 'Basic realm="git"'})
            return
        advertising = self.command == "GET"
        command = ["git", "upload-pack", "--stateless-rpc", *["--advertise-refs"] * advertising, str(hub.repo.path)]
        done = subprocess.run(
            command,
            input=gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body,
            env=os.environ | {"GIT_PROTOCOL": self.headers.get("Git-Protocol", "")},
            capture_output=True,
        )
        self.reply(
            200, done.stdout, f"application/x-git-upload-pack-{'advertisement' if advertising else 'result'}", {}
        )

    def reply(self, status, data, kind, headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def serve(hub):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.hub = hub
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    return server
