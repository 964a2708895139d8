"""Has a model label the pooled findings of one pull request, without knowing whose they are, and scores the labels."""

import random
from collections import Counter

from endpoint import Endpoint, Json
from reviews import PullRequest, json_in

LABEL_PROMPT = """Several reviewers commented on the change below. Check each comment against the code, and ignore its
length, tone and confidence. Then group the comments by the fault that they describe: two belong together if one fix ends
both, or if they are one mistake made in several places. A comment that makes several points counts for its best one.

Give each fault one label:
- "serious": a true defect that real use will meet, with a wrong result, a crash, lost data or a security hole.
- "defect": the code that this change adds or edits truly misbehaves in a case that can be named, but less often or less badly.
- "minor": true or arguable, but nothing misbehaves: style, naming, dead code, a missing test, advice, a case that cannot occur in practice, or a fault in code that the change does not touch.
- "wrong": the code does not do what the comment says.

Last, for each known issue, list the comments that report it.

Answer with only JSON, in which every comment is in exactly one fault:
{"faults": [{"label": "defect", "comments": [3, 17]}], "known": {"K1": [3], "K2": []}}"""


def key(finding: Json) -> str:
    return f"{finding['place']}\n{finding['text']}"


def label(pull: PullRequest, reviews: list[Json], endpoint: Endpoint, model: str) -> Json:
    pool = sorted({key(finding) for review in reviews for finding in review["findings"]})
    random.Random(pull.head).shuffle(pool)
    comments = "\n\n".join(f"[{number}] {text}" for number, text in enumerate(pool, 1))
    known = "\n\n".join(f"[K{number}] {text}" for number, text in enumerate(pull.known, 1))
    about = f"Repository {pull.clone}, from {pull.base} to {pull.head}."
    content = f"{LABEL_PROMPT}\n\n# The change\n{about}\n{pull.diff(20)}\n# Comments\n{comments}\n\n# Known issues\n{known}"
    answer = endpoint.ask({"model": model.format(role="labeller"), "messages": [{"role": "user", "content": content}]})
    labels = json_in(answer, "{", "}")
    numbers = sorted(number for fault in labels["faults"] for number in fault["comments"])
    if numbers != list(range(1, len(pool) + 1)):
        raise ValueError(f"{pull.name}: the labeller did not put each comment in exactly one fault")
    faults = [{"label": fault["label"], "comments": [pool[n - 1] for n in fault["comments"]]} for fault in labels["faults"]]
    return {"faults": faults, "known": [[pool[n - 1] for n in found] for found in labels["known"].values()]}


def score(review: Json, labels: Json) -> Counter[str]:
    counts: Counter[str] = Counter(review["usage"])
    own = {key(finding): finding for finding in review["findings"]}
    counts["findings"] = len(own)
    for fault in labels["faults"]:
        found = [own[comment] for comment in fault["comments"] if comment in own]
        unfolded = [finding for finding in found if not finding["folded"]]
        is_true = fault["label"] in ("serious", "defect")
        counts["true"] += bool(found) and is_true
        counts["unfolded"] += len(unfolded)
        counts["unfolded true"] += bool(unfolded) and is_true
        counts["unfolded wrong"] += len(unfolded) if fault["label"] == "wrong" else 0
        counts["unfolded repeats"] += max(len(unfolded) - 1, 0)
        if fault["label"] == "serious":
            counts["serious"] += 1
            counts["serious missed"] += not found
            counts["serious folded"] += bool(found) and not unfolded
    counts["known"] = len(labels["known"])
    counts["known found"] = sum(any(comment in own for comment in comments) for comments in labels["known"])
    return counts


def table(scores: dict[str, Counter[str]]) -> str:
    plain = scores["plain"]

    def share(counts: Counter[str], name: str) -> str:
        return f"{100 * counts[name] / max(counts['unfolded'], 1):.0f}%"

    def column(counts: Counter[str]) -> dict[str, str]:
        return {
            "Findings; unfolded": f"{counts['findings']}; {counts['unfolded']}",
            "Distinct true defects": f"{counts['true']} ({counts['true'] / max(plain['true'], 1):.2f}×)",
            f"Serious ones missed, of {plain['serious']}; folded": f"{counts['serious missed']}; {counts['serious folded']}",
            f"Known defects found, of {plain['known']}": str(counts["known found"]),
            "Unfolded: true; wrong; repeats": "; ".join(share(counts, f"unfolded {name}") for name in ("true", "wrong", "repeats")),
            "Tokens: fresh; cached; out": "; ".join(f"{counts[name] / 1000:.0f}k" for name in ("fresh", "cached", "output")),
            "Cost": f"{counts['cost'] / plain['cost']:.1f}×",
        }

    columns = [column(counts) for counts in scores.values()]
    rows = [["", *scores], ["---"] * (len(scores) + 1), *([name, *(each[name] for each in columns)] for name in columns[0])]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
