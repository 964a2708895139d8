"""Reviews one pull request with a plain prompt, or with Quorate."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from endpoint import Endpoint, Json, Meter, metered_proxy

PLAIN_PROMPT = """Review this pull request. Report every bug and other problem that you find.
Answer with only a JSON list of objects, each with "path", "line" and "comment"."""
ROLES = ("engineer", "qa", "architect", "security", "performance", "lead", "top")


@dataclass
class PullRequest:
    name: str
    clone: Path
    base: str
    head: str
    known: list[str]

    def git(self, *arguments: str) -> str:
        return subprocess.check_output(["git", "-C", self.clone, *arguments]).decode(errors="replace")

    def diff(self, context: int = 3) -> str:
        return self.git("diff", f"--unified={context}", f"{self.base}...{self.head}")


def json_in(answer: Json, opening: str, closing: str) -> Any:
    """Models often put a fence or a sentence around their JSON."""
    text = answer["choices"][0]["message"]["content"]
    return json.loads(text[text.index(opening) : text.rindex(closing) + 1])


def plain_review(pull: PullRequest, endpoint: Endpoint, model: str) -> Json:
    commits = pull.git("log", "--format=%s", f"{pull.base}..{pull.head}")
    message = {"role": "user", "content": f"{PLAIN_PROMPT}\n\nCommits:\n{commits}\n{pull.diff()}"}
    request = {"model": model.format(role="plain"), "messages": [message]}
    answer = endpoint.ask(request)
    meter = Meter()
    meter.add(request, answer)
    findings = [
        {"place": f"{row.get('path')}:{row.get('line')}", "text": row["comment"], "folded": False}
        for row in json_in(answer, "[", "]")
    ]
    return {"findings": findings, "usage": meter.totals()}


def as_finding(node: Json, nodes: list[Json]) -> Json:
    """A group of duplicates is one finding, as the person sees it."""
    members = [node, *(other for other in nodes if other["duplicate_of"] == node["id"])]
    places = [place for member in members for place in [member, *member.get("also_at", [])]]
    names = dict.fromkeys(f"{place['path']}:{place['start_line']}" for place in places)
    text = f"{node['title']}. {node['body']}"
    return {"place": ", ".join(names), "text": text, "folded": node["demoted"], "priority": node["priority"]}


def quorate_review(pull: PullRequest, endpoint: Endpoint, model: str, program: Path, level: str) -> Json:
    meter = Meter()
    proxy = metered_proxy(endpoint, meter)
    with tempfile.TemporaryDirectory() as home:
        tables = [
            f'[models.{role}]\nprovider = "openai-compatible"\nmodel = "{model.format(role=role)}"\n'
            f'base_url = "http://127.0.0.1:{proxy.server_port}/v1"\ntimeout_seconds = 3600\n'
            for role in ROLES
        ]
        (Path(home) / "config.toml").write_text("".join(tables))
        command = [str(program), "review", f"{pull.base}..{pull.head}", "--level", level, "--json"]
        environment = os.environ | {"QUORATE_HOME": home}
        review = json.loads(subprocess.check_output(command, cwd=pull.clone, env=environment, stderr=subprocess.DEVNULL))
    proxy.shutdown()
    unfinished = [seat for seat in review["reviewers"] if seat["state"] != "done"]
    leads = [node for node in review["nodes"] if node["duplicate_of"] is None]
    findings = [as_finding(node, review["nodes"]) for node in leads]
    return {"findings": findings, "usage": meter.totals(), "unfinished": unfinished, "review": review}
