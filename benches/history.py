#!/usr/bin/env python3
"""Lists what the built-in checks report on each of a repository's latest commits, for judging their precision.

    cargo build --release && benches/history.py REPOSITORY [COMMITS]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from workloads import QUORATE


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    repository, wanted = Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "200"
    commits = subprocess.check_output(["git", "rev-list", "--no-merges", f"-{wanted}", "HEAD"], cwd=repository, text=True).split()
    reviewed = found = 0
    with tempfile.TemporaryDirectory() as home:
        for commit in commits:
            environment = os.environ | {"QUORATE_HOME": home}
            run = subprocess.run([QUORATE, "review", commit, "--json"], cwd=repository, env=environment, capture_output=True, text=True)
            if run.returncode != 0:
                print(f"{commit[:10]} not reviewed: {run.stderr.strip()}")
                continue
            reviewed += 1
            for node in json.loads(run.stdout)["nodes"]:
                found += 1
                print(f"{commit[:10]} {node['priority']} {node['rule']} {node['path']}:{node['start_line']} {node['title']}")
    print(f"{repository.name}: {found} findings in {reviewed} commits up to {commits[0][:10]}")


if __name__ == "__main__":
    main()
