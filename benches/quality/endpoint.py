"""Asks a chat completions endpoint, remembers its answers on disk, and weighs what they cost."""

import hashlib
import json
import os
import threading
import urllib.request
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

BYTES_PER_TOKEN = 4
CACHED_WEIGHT = 0.1
OUTPUT_WEIGHT = 5


@dataclass
class Endpoint:
    base_url: str
    key: str | None
    answers: Path

    def ask(self, request: Json) -> Json:
        """The same request is paid for once, so a run can be stopped, resumed or repeated with one part changed."""
        request = {name: value for name, value in request.items() if name not in ("stream", "stream_options")}
        body = json.dumps(request).encode()
        stored = self.answers / f"{hashlib.sha256(body).hexdigest()}.json"
        if not stored.exists():
            headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self.key}"} if self.key else {})
            post = urllib.request.Request(f"{self.base_url.rstrip('/')}/chat/completions", body, headers)
            with urllib.request.urlopen(post, timeout=3600) as response:
                answer = response.read()
            self.answers.mkdir(parents=True, exist_ok=True)
            stored.write_bytes(answer)
        return dict(json.loads(stored.read_bytes()))


@dataclass
class Meter:
    """Counts one review's tokens. Input is estimated from bytes, as if every repeated prefix were cached."""

    fresh: int = 0
    cached: int = 0
    output: int = 0
    prompts: list[str] = field(default_factory=list)

    def add(self, request: Json, answer: Json) -> None:
        prompt = json.dumps([request.get("tools", []), request["messages"]], ensure_ascii=False)
        shared = max((len(os.path.commonprefix([prompt, earlier])) for earlier in self.prompts), default=0)
        self.prompts.append(prompt)
        self.cached += shared // BYTES_PER_TOKEN
        self.fresh += (len(prompt) - shared) // BYTES_PER_TOKEN
        self.output += answer["usage"]["completion_tokens"]

    def totals(self) -> Json:
        cost = self.fresh + CACHED_WEIGHT * self.cached + OUTPUT_WEIGHT * self.output
        return {"requests": len(self.prompts), "fresh": self.fresh, "cached": self.cached, "output": self.output, "cost": cost}


def metered_proxy(endpoint: Endpoint, meter: Meter) -> ThreadingHTTPServer:
    """A server on loopback that passes Quorate's requests on, and counts them."""
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answer = endpoint.ask(request)
            with lock:
                meter.add(request, answer)
            body = json.dumps(answer).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
