"""OSV records, and a stand-in for the service on loopback that answers as its API's documentation says."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

HIGH = [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N"}]
MOST_QUERIES = 1000


def record(id, name, *events, ecosystem="PyPI", versions=(), **fields):
    """Each event is written as "introduced 1.0"."""
    kind = "ECOSYSTEM" if ecosystem == "PyPI" else "SEMVER"
    ranges = [{"type": kind, "events": [dict([event.split()]) for event in events]}] if events else []
    affected = {"package": {"ecosystem": ecosystem, "name": name}, "ranges": ranges, "versions": list(versions)}
    return {"id": id, "modified": "2026-01-01T00:00:00Z", "affected": [affected], **fields}


def folder_of(path, records):
    path.mkdir(parents=True, exist_ok=True)
    for each in records:
        (path / f"{each['id']}.json").write_text(json.dumps(each), encoding="utf-8")
    return path


class Service:
    """It matches by each record's list of versions alone, so it shares no logic with the product."""

    def __init__(self, records):
        self.records = {each["id"]: each for each in records}
        self.page_size = 100
        self.faults = []
        """Answers, as status and body, to give before any true one."""
        self.batches, self.fetched, self.url = [], [], ""

    def answer(self, path, body):
        if self.faults:
            return self.faults.pop(0)
        if path == "/v1/querybatch":
            self.batches.append(queries := json.loads(body)["queries"])
            return (200, {"results": list(map(self._page, queries))}) if len(queries) <= MOST_QUERIES else (400, {})
        self.fetched.append(id := unquote(path.removeprefix("/v1/vulns/")))
        return (200, self.records[id]) if id in self.records else (404, {})

    def _page(self, query):
        matches = [
            {"id": id, "modified": each["modified"]}
            for id, each in self.records.items()
            if any(it["package"] == query["package"] and query["version"] in it["versions"] for it in each["affected"])
        ]
        start = int(query.get("page_token", 0))
        end = start + self.page_size
        return ({"vulns": matches[start:end]} if matches else {}) | (
            {"next_page_token": str(end)} if matches[end:] else {}
        )


@contextmanager
def serving(records):
    service = Service(records)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, answer = service.answer(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            if status is None:
                return  # The connection closes without an answer.
            data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        service.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield service
        finally:
            server.shutdown()
