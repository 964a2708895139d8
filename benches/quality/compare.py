#!/usr/bin/env python3
"""Compares Quorate's panel with one plain prompt on the same model, by pooled and blind labels.

    cargo build --release
    benches/quality/compare.py PULLS.jsonl CLONES OUT --base-url http://127.0.0.1:8080/v1 --model NAME

Each line of PULLS.jsonl has "repo" (owner/name, cloned at CLONES/owner/name), the commits "base" and "head", and
optionally "issues": the known ones, each with "path", "text" and a "category". Everything is kept in OUT, and a second
run goes on where the first stopped.
"""

import argparse
import json
import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from endpoint import Endpoint, Json
from labels import label, score, table
from reviews import PullRequest, plain_review, quorate_review

QUORATE = Path(__file__).resolve().parents[2] / "target/release/quorate"
DEFECT_CATEGORIES = ("Code Defect", "Security Vulnerability", "Curated", None)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("pulls", "clones", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--base-url", required=True, help="a chat completions endpoint")
    parser.add_argument("--model", required=True, help="{role} in it stands for plain, labeller or a seat's name")
    parser.add_argument("--api-key-env", help="the variable that holds the key")
    parser.add_argument("--reviewers", nargs="+", default=["light", "balanced"], help="levels, each with any :SUFFIX")
    parser.add_argument("--program", type=Path, default=QUORATE)
    parser.add_argument("--jobs", type=int, default=4, help="pull requests at once")
    parser.add_argument("--no-labels", action="store_true", help="only run the reviews")
    return parser.parse_args()


def read_pulls(file: Path, clones: Path) -> list[PullRequest]:
    pulls = []
    for row in map(json.loads, file.read_text().splitlines()):
        defects = [issue for issue in row.get("issues", []) if issue.get("category") in DEFECT_CATEGORIES]
        known = [f"{issue.get('path') or ''} {issue['text']}" for issue in defects]
        name = f"{row['repo'].split('/')[-1]}-{row['head'][:7]}"
        pulls.append(PullRequest(name, (clones / row["repo"]).resolve(), row["base"], row["head"], known))
    return pulls


def stored(file: Path, make: Callable[[], Json]) -> Json:
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(make(), indent=1))
    return dict(json.loads(file.read_text()))


def compare(options: argparse.Namespace, endpoint: Endpoint, pull: PullRequest) -> dict[str, Counter[str]]:
    folder = options.out / pull.name
    reviews = {"plain": stored(folder / "plain.json", partial(plain_review, pull, endpoint, options.model))}
    for name in options.reviewers:
        review = partial(quorate_review, pull, endpoint, options.model, options.program.resolve(), name.split(":")[0])
        reviews[name] = stored(folder / f"{name}.json", review)
        for seat in reviews[name]["unfinished"]:
            print(f"{pull.name}, {name}: {seat['name']} is {seat['state']}: {seat['detail']}")
    if options.no_labels:
        return {}
    labels = label(pull, list(reviews.values()), endpoint, options.model)
    (folder / "labels.json").write_text(json.dumps(labels, indent=1))
    return {name: score(review, labels) for name, review in reviews.items()}


def main() -> None:
    options = parse_arguments()
    key = os.environ[options.api_key_env] if options.api_key_env else None
    endpoint = Endpoint(options.base_url, key, options.out / "answers")
    totals: dict[str, Counter[str]] = {}
    with ThreadPoolExecutor(options.jobs) as pool:
        for scores in pool.map(partial(compare, options, endpoint), read_pulls(options.pulls, options.clones)):
            for name, counts in scores.items():
                totals.setdefault(name, Counter()).update(counts)
    if totals:
        print(table(totals))


if __name__ == "__main__":
    main()
