#!/usr/bin/env python3
"""Reviews a repository's latest commits twice, parsing on demand and with a full index, and compares the results.

    cargo build --release && benches/on_demand.py COMMITS REPOSITORY...

Each review on demand starts from an empty store. The status is 1 if any two differ.
"""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from workloads import QUORATE

SOURCES = [f"*.{ending}" for ending in "rs go py ts tsx js vue java kt swift c cc cs rb php".split()]


@dataclass
class Review:
    result: dict[str, object]
    share_parsed: float
    cpu_seconds: float


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def review(repository: Path, commit: str, home: str, is_full: bool) -> Review:
    log = Path(home) / f"{commit}.log"
    environment = os.environ | {"QUORATE_HOME": home, "QUORATE_LOG": str(log), "QUORATE_FULL_INDEX": str(int(is_full))}
    started = cpu_seconds()
    output = json.loads(subprocess.check_output([QUORATE, "review", commit, "--json"], cwd=repository, env=environment, stderr=subprocess.DEVNULL))
    spent = cpu_seconds() - started
    findings = sorted(json.dumps([node[key] for key in ("rule", "path", "start_line", "title", "body")]) for node in output["nodes"])
    parsed, files = re.findall(r"parsed (\d+) of (\d+) files", log.read_text())[0]
    return Review({"cohorts": output["cohorts"], "axes": output["axes"], "findings": findings}, int(parsed) / max(int(files), 1), spent)


def compare(repository: Path, wanted: int) -> bool:
    listing = ["git", "rev-list", "--no-merges", f"-{wanted}", "HEAD", "--", *SOURCES]
    commits = subprocess.check_output(listing, cwd=repository, text=True).split()
    reviews = []
    same = 0
    with tempfile.TemporaryDirectory() as full_home:
        for commit in commits:
            with tempfile.TemporaryDirectory() as home:
                reviews.append(review(repository, commit, home, is_full=False))
            full = review(repository, commit, full_home, is_full=True)
            different = [key for key, value in full.result.items() if reviews[-1].result[key] != value]
            if different:
                print(f"{repository.name} {commit} differs in {', '.join(different)}", file=sys.stderr)
            else:
                same += 1
    shares = [each.share_parsed for each in reviews]
    cpu = statistics.median(each.cpu_seconds for each in reviews)
    print(f"| {repository.name} | {same} of {len(commits)} | {statistics.median(shares):.0%} | {max(shares):.0%} | {cpu:.2f} s |", flush=True)
    return same == len(commits)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    print("| Repository | The same | Files parsed, median | At most | CPU, median |\n| --- | --- | --- | --- | --- |")
    results = [compare(Path(name).resolve(), int(sys.argv[1])) for name in sys.argv[2:]]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
