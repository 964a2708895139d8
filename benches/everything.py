#!/usr/bin/env python3
"""Times each feature through the command line, MCP and the screen, at a usual size and at ten times that.

    cargo build --release && benches/everything.py

The usual size is a change to 100 of 200 files with 500 findings, and a site of 10 pages. The model is a stand-in on
loopback that answers at once, so what is timed is Quorate. `verify` needs Chromium, and axe-core or a way to fetch it.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from analysis import generate
from screen import ACTIONS, CHANGE, PROGRAMS, QUORATE, SIZE, findings_for, slowest, time_actions
from terminal import Terminal

RUNS = 3
Times = dict[str, float]
Json = dict[str, Any]


class InstantModel(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        call = {"id": "1", "type": "function", "function": {"name": "finish_review", "arguments": "{}"}}
        choice = {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [call]}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_: object) -> None:
        pass


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def quorate(folder: Path, home: Path, *arguments: str) -> str:
    run = subprocess.run([QUORATE, *arguments], cwd=folder, env=os.environ | {"QUORATE_HOME": str(home)}, capture_output=True, text=True)
    if run.returncode > 1:
        sys.exit(f"{arguments}: {run.stderr}")
    return run.stdout


def command_line(repository: Path, home: Path, findings: int, model: str) -> Times:
    def run(*arguments: str) -> float:
        return timed(lambda: quorate(repository, home, *arguments))

    times = {"`review`, checks only": run("review", CHANGE)}
    (home / "config.toml").write_text(f"[commands]\nbuild = 'true'\n[models.default]\nprovider = 'openai-compatible'\nmodel = 'm'\nbase_url = '{model}'\n")
    times["`review`, the panel"] = run("review", CHANGE)
    (home / "rows").write_text(findings_for(repository, findings))
    times["`import`"] = run("import", CHANGE, str(home / "rows"))
    times |= {f"`show {form}`": run("show", CHANGE, form) for form in ("--json", "--format=md", "--format=sarif")}
    times["`node dismiss`"] = run("node", "dismiss", json.loads(quorate(repository, home, "show", CHANGE, "--json"))["nodes"][0]["id"])
    times["`export`"] = run("export", CHANGE, "-")
    times["`log`"] = run("log", CHANGE)
    times["`publish --dry-run`"] = run("publish", CHANGE, "--dry-run", "--selection", "all-open")
    times["`audit`"] = run("audit", "--yes")
    times["`audit status`"] = run("audit", "status")
    times["`audit --estimate`, empty store"] = timed(lambda: quorate(repository, home / "empty", "audit", "--estimate"))
    return times


def over_mcp(repository: Path, home: Path) -> Times:
    environment = os.environ | {"QUORATE_HOME": str(home)}
    with subprocess.Popen([QUORATE, "mcp"], cwd=repository, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        def ask(method: str, parameters: Json) -> None:
            assert server.stdin and server.stdout
            print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}), file=server.stdin, flush=True)
            answer = server.stdout.readline()
            if '"isError":true' in answer[-200:] or '"result"' not in answer[:60]:
                sys.exit(f"{parameters}: {answer[:300]}")

        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}})
        finding = {"kind": "bug", "priority": "P2", "confidence": 0.9, "title": "Wrong", "body": "It fails.", "path": "p0/m2.py", "start_line": 3}
        calls: dict[str, Json] = {
            "get_review": {}, "get_diff": {"path": "p0/m2.py"}, "read_file": {"path": "p0/m2.py"}, "search": {"query": "f2_1("},
            "find_symbol": {"name": "f2_1"}, "add_review_node": finding, "finalize_review": {},
        }
        return {f"MCP `{name}`": timed(lambda: ask("tools/call", {"name": name, "arguments": more | {"target": CHANGE}})) for name, more in calls.items()}


def first_frame(repository: Path, home: Path) -> Times:
    with Terminal(PROGRAMS["quorate"], repository, {"QUORATE_HOME": str(home)}, SIZE) as terminal:
        times = {"Screen: first frame": terminal.wait_for(b"earlier(") - terminal.started}
        times["Screen: findings shown"] = terminal.wait_for(b"breaks") - terminal.started
    return {name: seconds * 1000 for name, seconds in times.items()}


def verify(site: Path, home: Path, pages: int) -> float:
    site.mkdir(exist_ok=True)
    menu = "".join(f'<li><a href="{number}.html">Page {number}</a></li>' for number in range(1, pages))
    controls = "<label>Name <input></label>" + "".join(f"<button onclick=\"this.append('!')\">{name}</button>" for name in ("Add", "Save", "More"))
    for number in range(pages):
        (site / f"{number or 'index'}.html").write_text(f'<!doctype html><html lang="en"><title>Page {number}</title><ul>{menu}</ul>{controls}</html>')

    def run() -> None:
        layers = json.loads(quorate(site, home, "verify", "--json"))["layers"]
        if lacking := [layer for layer in layers if layer["name"] in ("browser", "accessibility") and layer["result"] != "pass"]:
            sys.exit(str(lacking))

    return timed(run)


def column(scratch: Path, scale: int, model: str) -> dict[str, str]:
    repository, findings = scratch / f"repository-{scale}", 500 * scale
    generate(repository, 200 * scale)
    runs = []
    for run in range(RUNS):
        home = scratch / f"home-{scale}-{run}"
        runs.append(command_line(repository, home, findings, model) | over_mcp(repository, home) | first_frame(repository, home))
    cells = {name: f"{statistics.median(run[name] for run in runs):.0f}" for name in runs[0]}
    cells["`verify`, no model (one run)"] = f"{verify(scratch / f'site-{scale}', scratch / 'verify-home', 10 * scale):.0f}"
    actions = [time_actions(repository, findings) for _ in range(RUNS)]
    return cells | {f"Screen: {name.lower()}": slowest(actions, name) for name in ACTIONS}


if __name__ == "__main__":
    stand_in = ThreadingHTTPServer(("127.0.0.1", 0), InstantModel)
    threading.Thread(target=stand_in.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        usual, tenfold = (column(Path(folder), scale, f"http://127.0.0.1:{stand_in.server_port}/v1") for scale in (1, 10))
    print("| Milliseconds | Usual | Ten times |\n| --- | --- | --- |")
    for name in usual:
        print(f"| {name} | {usual[name]} | {tenfold[name]} |")
