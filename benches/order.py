#!/usr/bin/env python3
"""Compares the reading orders of two builds, blind.

    benches/order.py pairs OLD_BINARY NEW_BINARY OUT REPOSITORY... [--each 5] [--seed 1]
    benches/order.py score OUT LABELS

`pairs` draws commits at random from each repository's latest 600: those that are no merge and change 5 to 30 files, of
which at least two are code. Where the two orders differ it writes OUT/pairs/NN.md, with the orders as A and B at
random. Only file names and their grouping are shown, since titles and reasons would give a build away. The key is
OUT/key.json: keep it from whoever labels the pairs.

`score` takes a JSON object such as {"01": "A", "02": "B", "03": "tie"}.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

Order = list[list[str]]

LATEST = 600
FILES = range(5, 31)
CODE = (".py", ".go", ".rs", ".js", ".jsx", ".ts", ".tsx", ".java", ".kt", ".swift", ".rb", ".php", ".cs", ".c", ".cc", ".vue", ".svelte")
MAX_LINES_SHOWN = 24
QUESTION = (
    "You are to review this change, reading its files from top to bottom. Which order, with its grouping, gets you to "
    "understand the change sooner and with less jumping back and forth? Answer A, B or tie."
)


def git(repository: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", repository, *arguments], text=True, errors="replace")


def draw(repository: Path, wanted: int, chance: random.Random) -> list[str]:
    log = git(repository, "log", "--no-merges", "--min-parents=1", f"-{LATEST}", "--name-only", "--format=%x00%H")
    commits = []
    for record in log.split("\0")[1:]:
        commit, *paths = [line for line in record.splitlines() if line]
        if len(paths) in FILES and sum(path.endswith(CODE) for path in paths) >= 2:
            commits.append(commit)
    return chance.sample(commits, min(wanted, len(commits)))


def order_of(binary: Path, repository: Path, commit: str, home: Path) -> Order:
    """An empty home has no model, so nothing is spent."""
    environment = os.environ | {"QUORATE_HOME": str(home)}
    command = [binary.resolve(), "review", commit, "--json"]
    run = subprocess.run(command, cwd=repository, env=environment, capture_output=True, text=True)
    if run.returncode != 0:
        raise SystemExit(f"{binary} could not review {commit}: {run.stderr.strip()}")
    return [cohort["files"] for cohort in json.loads(run.stdout)["cohorts"]]


def short_view(repository: Path, commit: str) -> str:
    """The start of each file's largest hunks, in the order of their paths."""
    views = []
    patch = git(repository, "show", "--format=", "--no-color", "--no-ext-diff", "--find-renames", "--unified=0", commit)
    for section in ("\n" + patch).split("\ndiff --git ")[1:]:
        header, *hunks = section.split("\n@@")
        path = header.splitlines()[0].rpartition(" b/")[2]
        notes = [line for line in header.splitlines() if line.startswith(("new file", "deleted file", "rename from", "Binary"))]
        signs = Counter(line[:1] for hunk in hunks for line in hunk.splitlines()[1:])
        largest = sorted(hunks, key=len, reverse=True)[:3]
        lines = []
        for hunk in sorted(largest, key=hunks.index):
            shown = [line[:140] for line in ("@@" + hunk).splitlines() if line[1:].strip()]
            room = MAX_LINES_SHOWN // len(largest)
            lines += shown[:room] + ["…"] * (len(shown) > room)
        title = ", ".join([f"+{signs['+']} -{signs['-']}", *notes])
        views.append(f"### {path} ({title})\n\n`````diff\n" + "\n".join(lines) + "\n`````")
    return "\n\n".join(views)


def show_order(order: Order) -> str:
    return "\n".join(f"- Group {number}\n" + "\n".join(f"  - {path}" for path in files) for number, files in enumerate(order, 1))


def write_pairs(options: argparse.Namespace) -> None:
    chance = random.Random(options.seed)
    changes = [(repository, commit) for repository in options.repositories for commit in draw(repository, options.each, chance)]
    chance.shuffle(changes)
    (options.out / "pairs").mkdir(parents=True)
    key: dict[str, dict[str, str]] = {}
    with tempfile.TemporaryDirectory() as homes:
        for repository, commit in changes:
            old = order_of(options.old, repository, commit, Path(homes, "old"))
            new = order_of(options.new, repository, commit, Path(homes, "new"))
            if old == new:
                continue
            name = f"{len(key) + 1:02}"
            new_is = random.SystemRandom().choice("AB")
            first, second = (new, old) if new_is == "A" else (old, new)
            message = git(repository, "log", "-1", "--format=%B", commit).strip()
            parts = [f"# Pair {name}", QUESTION, "## Commit message", f"`````\n{message}\n`````", "## Files", short_view(repository, commit)]
            parts += ["## Order A", show_order(first), "## Order B", show_order(second)]
            (options.out / "pairs" / f"{name}.md").write_text("\n\n".join(parts) + "\n")
            key[name] = {"repository": repository.resolve().name, "commit": commit, "new": new_is}
    (options.out / "key.json").write_text(json.dumps(key, indent=1) + "\n")
    print(f"{len(key)} of {len(changes)} changes differ")


def score(options: argparse.Namespace) -> None:
    key = json.loads((options.out / "key.json").read_text())
    labels = json.loads(options.labels.read_text())
    if wrong := [name for name in key if labels.get(name) not in ("A", "B", "tie")]:
        raise SystemExit(f"Label these pairs A, B or tie: {', '.join(wrong)}")
    wins = sum(labels[name] == pair["new"] for name, pair in key.items())
    ties = sum(labels[name] == "tie" for name in key)
    print(f"Of {len(key)} pairs the new order won {wins}, tied {ties} and lost {len(key) - wins - ties}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    pairs = commands.add_parser("pairs")
    for name in ("old", "new", "out"):
        pairs.add_argument(name, type=Path)
    pairs.add_argument("repositories", type=Path, nargs="+")
    pairs.add_argument("--each", type=int, default=5, help="commits from each repository")
    pairs.add_argument("--seed", type=int, default=1, help="decides which commits are drawn")
    pairs.set_defaults(run=write_pairs)
    scoring = commands.add_parser("score")
    for name in ("out", "labels"):
        scoring.add_argument(name, type=Path)
    scoring.set_defaults(run=score)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
