#!/usr/bin/env python3
"""Times keys in an inbox of 200 pull requests and in a review with 500 threads, and counts the requests for each.

    cargo build --release && benches/forge.py

GitHub is a stand-in on loopback that answers at once, so what is timed is Quorate.
"""

import json
import os
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from screen import ENTER, ESCAPE, QUORATE, SIZE, KeyTimes, slowest, time_keys
from terminal import Terminal
from workloads import git

RUNS, PULLS, THREADS, FILES, LINES = 3, 200, 500, 10, 200
PULL = "acme/shop#1"
WHEN = "2026-01-02T03:04:05Z"
PROSE = "The `total` here is **stale** after a change of quantity, as [the report](https://example.invalid/r) says. " * 3
Json = dict[str, Any]

INBOX_ACTIONS = {
    "Inbox: line, page, end": ["j", "j", "k", "\x04", "\x15", "G", "gg"],
    "Inbox: filter": ["/", *"change", ENTER, ESCAPE],
    "Inbox: pick": [" ", "*", ESCAPE],
    "Inbox: refresh, help": ["r", "?", ESCAPE],
}
REVIEW_ACTIONS = {
    "Threads: line, page, file": ["j", "j", "\x04", "\x04", "}", "{", "G", "gg"],
    "Threads: next, previous": ["]", "]", "]", "["],
    "Threads: side by side, whole thread": ["|", "|", "gg", "]", ENTER, ESCAPE],
    "Threads: reply": ["m", *"why?", ESCAPE],
    "Threads: viewed, undo": [" ", "u"],
    "Threads: conversation, checks, commits": ["o", "\t", "G", "\t", "\t", ESCAPE],
}


class GitHub(ThreadingHTTPServer):
    def __init__(self, repository: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.repository = repository
        self.base, self.head = git(repository, "rev-parse", "HEAD~1", "HEAD").split()
        self.paths: list[str] = []
        # Each thread has three comments.
        self.comments = [comment(number) for number in range(3 * THREADS)]

    def listed(self, number: int) -> Json:
        mine = {"state": "CHANGES_REQUESTED", "body": "No.", "submittedAt": WHEN, "commit": {"oid": self.base}}
        return {
            "number": number, "title": f"Change number {number} of the shop", "additions": number, "deletions": 3, "changedFiles": FILES,
            "updatedAt": WHEN, "headRefOid": self.head, "author": {"login": "author"}, "repository": {"nameWithOwner": "acme/shop"},
            "viewerLatestReview": mine if number > PULLS // 2 else None,
        }

    def graphql(self, query: str, variables: Json) -> Json:
        def page(nodes: list[Json], size: int) -> Json:
            start = int(variables.get("after", 0))
            return {"nodes": nodes[start : start + size], "pageInfo": {"hasNextPage": start + size < len(nodes), "endCursor": str(start + size)}}

        if "search(" in query:
            found = {"review-requested": range(1, PULLS // 2 + 1), "reviewed-by": range(PULLS // 2 + 1, PULLS + 1)}
            return {"search": page([self.listed(number) for word in found if word in variables["query"] for number in found[word]], 40)}
        pull: Json = {"id": "pull", "headRefOid": self.head}
        if query.startswith("mutation"):
            return {"markFileAsViewed": {"pullRequest": pull}, "unmarkFileAsViewed": {"pullRequest": pull}}
        threads = [{"id": f"t{first}", "isResolved": first % 4 == 3, "comments": {"nodes": [{"id": f"c{first}"}]}} for first in range(THREADS)]
        files = [{"path": f"m{number}.py", "viewerViewedState": "UNVIEWED"} for number in range(FILES)]
        return {"repository": {"pullRequest": pull | {"reviewThreads": page(threads, 100), "files": page(files, 100)}}}

    def rest(self, path: str) -> Json | list[Json]:
        repo = {"clone_url": str(self.repository), "default_branch": "main"}
        failed = {"name": "tests", "conclusion": "failure", "output": {"summary": PROSE}}
        answers: dict[str, Json | list[Json]] = {
            "/user": {"login": "me"},
            "/pulls/1": {
                "title": "Change number 1", "body": f"## Why\n\n- {PROSE}\n- {PROSE}\n\n" * 20, "state": "open", "user": {"login": "author"},
                "base": {"sha": self.base, "ref": "main", "repo": repo}, "head": {"sha": self.head, "ref": "topic", "repo": repo},
            },
            "/pulls/1/comments": self.comments,
            "/check-runs": {"total_count": 1, "check_runs": [failed]},
            "/artifacts": {"artifacts": []},
        }
        return next((answer for ending, answer in answers.items() if path.endswith(ending)), [])


def comment(number: int) -> Json:
    first = number % THREADS
    return {
        "id": number + 1, "node_id": f"c{number}", "in_reply_to_id": first + 1 if number >= THREADS else None, "body": PROSE,
        "path": f"m{first % FILES}.py", "line": None if first % 7 == 6 else 1 + first // FILES * 4, "side": "RIGHT",
        "diff_hunk": "@@ -0,0 +1,20 @@" + "\n+earlier = 1" * 20, "user": {"login": "alice"}, "created_at": WHEN,
    }


class Handler(BaseHTTPRequestHandler):
    server: GitHub

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        answer = self.server.rest(url.path)
        end = int(parse_qs(url.query).get("page", ["1"])[0]) * 100
        if isinstance(answer, list):
            self.answer(answer[end - 100 : end], has_more=len(answer) > end)
        else:
            self.answer(answer)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer({"data": self.server.graphql(request["query"], request["variables"])})

    def answer(self, body: object, has_more: bool = False) -> None:
        self.server.paths.append(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        if has_more:
            self.send_header("Link", f'<http://127.0.0.1:{self.server.server_port}/next>; rel="next"')
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        pass


def make_repository(repository: Path) -> None:
    git(repository.parent, "init", "--quiet", "--initial-branch=main", repository.name)
    for factor in (1, 2):
        for number in range(FILES):
            lines = (f"price_{line} = {line * factor if line % 4 == 0 else 0}\n" for line in range(LINES))
            (repository / f"m{number}.py").write_text("".join(lines))
        git(repository, "add", "--all")
        git(repository, "commit", "--quiet", "--message", f"Version {factor}\n\n{PROSE}")
    git(repository, "update-ref", "refs/pull/1/head", "HEAD")


def one_screen(github: GitHub, arguments: list[str], ready: bytes, actions: dict[str, list[str]]) -> tuple[KeyTimes, int]:
    """The keys' times, and how many requests it took to open the screen."""
    with tempfile.TemporaryDirectory() as home:
        variables = {"QUORATE_HOME": home, "GH_TOKEN": "bench-token", "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}"}
        # With a stored review, the inbox has a verdict to show.
        subprocess.run([QUORATE, "review", PULL], cwd=home, env=variables | {"PATH": os.environ["PATH"]}, check=True, capture_output=True)
        github.paths.clear()
        with Terminal([QUORATE, *arguments], Path(home), variables, SIZE) as terminal:
            terminal.wait_for(ready)
            terminal.wait_until_idle()
            requests = len(github.paths)
            return time_keys(terminal, actions), requests


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        repository = Path(folder) / "shop"
        make_repository(repository)
        github = GitHub(repository)
        threading.Thread(target=github.serve_forever, daemon=True).start()
        print("| Action | Slowest key, ms | Requests to open |\n| --- | --- | --- |")
        for arguments, ready, actions in [([], b"acme/shop#9", INBOX_ACTIONS), (["open", PULL], b"alice", REVIEW_ACTIONS)]:
            runs = [one_screen(github, arguments, ready, actions) for _ in range(RUNS)]
            for action in actions:
                print(f"| {action} | {slowest([times for times, _ in runs], action)} | {runs[0][1]} |", flush=True)


if __name__ == "__main__":
    main()
