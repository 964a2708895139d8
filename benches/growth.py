#!/usr/bin/env python3
"""Shows whether CPU time follows the size of the job, on inputs that invite comparing everything with everything.

    cargo build --release && benches/growth.py [PROGRAM]

Each job runs at one size and at six times that. A ratio near or under six is linear; thirty-six is quadratic.
"""

import json
import os
import random
import resource
import string
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

QUORATE = sys.argv[1] if sys.argv[1:] else str(Path(__file__).resolve().parents[1] / "target/release/quorate")
CHANGE = "main..topic"
Json = dict[str, Any]


class Clone:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / "clone"
        self.home = folder / "home"
        self.folder.mkdir()
        self.home.mkdir()
        self.git("init", "--initial-branch=main")
        self.commit("README", "")
        self.git("switch", "--create", "topic")

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=self.folder, check=True, capture_output=True)

    def commit(self, path: str, text: str) -> None:
        (self.folder / path).write_text(text)
        self.git("add", path)
        self.git("commit", "--message=Edit")

    def quorate(self, *arguments: str) -> str:
        environment = os.environ | {"QUORATE_HOME": str(self.home)}
        return subprocess.check_output([QUORATE, *arguments], cwd=self.folder, env=environment, text=True, stderr=subprocess.DEVNULL)

    def cpu_seconds(self, *arguments: str) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.quorate(*arguments)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def import_findings(self, count: int) -> None:
        self.commit("code.py", code(count))
        self.quorate("review", CHANGE)
        (self.home / "rows").write_text("".join(json.dumps(row | {"reviewer": "tool"}) + "\n" for row in findings(count)))
        self.quorate("import", CHANGE, str(self.home / "rows"))


def word(length: int = 7) -> str:
    return "".join(random.choices(string.ascii_letters + string.digits, k=length))


def code(count: int) -> str:
    return "".join(f"value_{line} = {line}\n" for line in range(count * 10))


def findings(count: int) -> list[Json]:
    common = {"kind": "bug", "priority": "P2", "confidence": 0.9, "path": "code.py", "body": "It fails on empty input."}
    return [common | {"title": f"The {word()} loses its {word()}", "start_line": number * 10 + 1} for number in range(count)]


def seats_file(clone: Clone, count: int) -> float:
    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            is_seat = self.headers["x-quorate-role"] in ("engineer", "qa", "architect", None)
            calls = [("add_review_node", finding) for finding in findings(count) if is_seat] + [("finish_review", {})]
            tool_calls = [
                {"id": str(number), "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
                for number, (name, arguments) in enumerate(calls)
            ]
            choice = {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": tool_calls}}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/v1"
    (clone.home / "config.toml").write_text(f"[models.default]\nprovider = 'openai-compatible'\nmodel = 'm'\nbase_url = '{address}'\n")
    clone.commit("code.py", code(count))
    return clone.cpu_seconds("review", CHANGE)


def tokens(clone: Clone, count: int) -> float:
    clone.commit("keys.py", "".join(f'key_{number} = "ghp_{word(36)}"\n' for number in range(count)))
    return clone.cpu_seconds("review", CHANGE)


def push(clone: Clone, count: int) -> float:
    clone.import_findings(count)
    clone.commit("code.py", "import os\n" + code(count))
    return clone.cpu_seconds("review", CHANGE)


def dismissals(clone: Clone, count: int) -> float:
    clone.import_findings(count)
    for node in json.loads(clone.quorate("show", CHANGE, "--json"))["nodes"]:
        clone.quorate("node", "dismiss", node["id"])
    return clone.cpu_seconds("show", CHANGE)


def chained_imports(clone: Clone, count: int) -> float:
    chain = "".join(f"use name{number} as name{number + 1};\n" for number in range(count))
    clone.commit("lib.rs", f"fn name0() {{}}\n{chain}fn main() {{ name{count}(); }}\n")
    return clone.cpu_seconds("review", CHANGE)


def nested_markdown(clone: Clone, count: int) -> float:
    clone.commit("notes.md", f"{'>' * count} quoted\n\n[link]({'a/' * count * 10}b.md)\n")
    return clone.cpu_seconds("review", CHANGE)


JOBS: list[tuple[str, Callable[[Clone, int], float], int]] = [
    ("20 findings from each seat", seats_file, 20),
    ("400 tokens in one file", tokens, 400),
    ("150 findings in one file, through a push", push, 150),
    ("`show` after 100 dismissals", dismissals, 100),
    ("4,000 chained `use … as …` lines", chained_imports, 4000),
    ("4,000 nested quotes and a link of 40,000 folders", nested_markdown, 4000),
]


def measure(job: Callable[[Clone, int], float], size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return job(Clone(Path(folder)), size)


if __name__ == "__main__":
    random.seed(1)
    print("| Job | CPU | Six times the size |\n| --- | --- | --- |")
    for name, job, size in JOBS:
        usual, sixfold = measure(job, size), measure(job, 6 * size)
        print(f"| {name} | {usual * 1000:.0f} ms | {sixfold * 1000:.0f} ms, {sixfold / usual:.1f}× |", flush=True)
