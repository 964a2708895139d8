#!/usr/bin/env python3
"""Times the screen in a pseudo-terminal of 200 by 50, always with an empty store.

    benches/screen.py peer REPOSITORY...      opening and scrolling, in turns with `tuicr` from PATH
    benches/screen.py actions REPOSITORY...   every other action, with 5,000 findings imported

The change is each repository's HEAD~1..HEAD; `peer` needs the marker that workloads.py puts in.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from terminal import Terminal, set_size
from workloads import MARKER, QUORATE, git

CHANGE = "HEAD~1..HEAD"
PROGRAMS = {"quorate": [QUORATE, "open", CHANGE], "tuicr": ["tuicr", "--no-update-check", "-r", CHANGE]}
SIZE, RUNS, FINDINGS = (200, 50), 7, 5000
ESCAPE, ENTER = "\x1b", "\r"
RESIZES = {"narrower": (120, 40), "wider": SIZE}
# For each action and each of its keys, the milliseconds until the screen first changed, and until it last did.
KeyTimes = dict[str, list[tuple[float, float]]]

# Each ends where the next can start.
ACTIONS = {
    "Page, file, changed lines": ["\x04", "\x04", "}", "}", ")", ")", "{", "G", "gg"],
    "Next finding": ["]", "]", "]", "["],
    "Side by side": ["|", "\x04", "|"],
    "Wrap, whitespace": ["w", "w", "gw", "gw"],
    "Context, whole file": ["+", "E", "E"],
    "Search": ["/", *"err", ENTER, "n", "n", "N", "/", *"zzqx", ENTER, ESCAPE],
    "Finder": ["\x10", *"test", ENTER],
    "Definition, callers": [")", "gd", ESCAPE, "gr", ESCAPE],
    "Commit picker": ["L", "\x0e", ENTER, ESCAPE],
    "Triage, undo": ["]", "c", "]", "d", "u", ">", "u", " ", "u"],
    "Filter, act on many": ["&", *"p2", ENTER, "*", "d", "u", ESCAPE],
    "Comment": [")", "m", *"why?", ENTER],
    "Fix preview, finding, copy": ["]", "f", "f", ENTER, ESCAPE, "y", "Y"],
    "Disagreement": ["D", ESCAPE],
    "Overview, streams, help": ["o", "\t", "\t", "\t", "\t", "\t", "\t", ESCAPE, "?", ESCAPE],
    "Publish dialog": ["P", "j", " ", "e", "G", ESCAPE],
    "Resize": list(RESIZES),
}


def open_and_scroll(command: list[str], repository: Path) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as home, Terminal(command, repository, {"HOME": home}, SIZE) as terminal:
        first = terminal.wait_for(MARKER.encode()) - terminal.started
        # No pause: these keys arrive while Quorate is still indexing.
        terminal.settle(0.02)
        lines = []
        for _ in range(100):
            pressed = terminal.press("j")
            if not terminal.read(0.5):
                break
            lines.append(time.perf_counter() - pressed)
            terminal.settle(0.005)
        terminal.wait_until_idle()
        pressed = terminal.press("G")
        end = terminal.settle(0.4) - pressed
        terminal.wait_until_idle()
        ticks = terminal.cpu_ticks()
        terminal.settle(1)
        idle = terminal.cpu_ticks() - ticks
        return {"first": [first * 1000], "line": [s * 1000 for s in lines], "end": [end * 1000], "memory": [terminal.peak_megabytes()], "idle": [idle]}


def against_peer(repository: Path) -> None:
    runs = [{name: open_and_scroll(command, repository) for name, command in PROGRAMS.items()} for _ in range(RUNS)]
    cells = []
    for measure, unit in [("first", " ms"), ("line", " ms"), ("end", " ms"), ("memory", " MB"), ("idle", "%")]:
        samples = [sorted(sample for run in runs for sample in run[name][measure]) for name in PROGRAMS]
        own, peer = (each[len(each) * 99 // 100] if measure == "line" else statistics.median(each) for each in samples)
        cells.append(f"{own:.3g} / {peer:.4g}{unit}")
    print(f"| {repository.name} | {' | '.join(cells)} |", flush=True)


def findings_for(repository: Path, count: int) -> str:
    files = git(repository, "diff", "--name-only", "--diff-filter=d", "-z", CHANGE).split("\0")[:-1]
    rows = (
        {
            "reviewer": f"tool{number % 3}", "kind": "bug", "priority": f"P{number % 7 // 2}", "confidence": 0.8,
            "path": files[number % len(files)], "start_line": 1 + number // len(files) // 2 * 7, "replacement": "fixed()",
            "title": f"defect{number} breaks case{number}", "body": f"input{number} gives result{number}. " * 8,
        }
        for number in range(count)
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


def import_findings(repository: Path, home: str, count: int) -> None:
    text = findings_for(repository, count)
    command = ["env", f"QUORATE_HOME={home}", QUORATE, "import", CHANGE, "-"]
    subprocess.run(command, cwd=repository, input=text, text=True, check=True, stdout=subprocess.DEVNULL)


def time_keys(terminal: Terminal, actions: dict[str, list[str]]) -> KeyTimes:
    times: KeyTimes = {}
    for action, steps in actions.items():
        times[action] = []
        for keys in steps:
            pressed = time.perf_counter()
            set_size(terminal.fd, RESIZES[keys]) if keys in RESIZES else terminal.press(keys)
            if not terminal.read(5):
                sys.exit(f"{keys!r} in “{action}” drew nothing")
            first = time.perf_counter() - pressed
            times[action].append((first * 1000, (terminal.settle(0.3) - pressed) * 1000))
    return times


def time_actions(repository: Path, findings: int = FINDINGS) -> KeyTimes:
    with tempfile.TemporaryDirectory() as home:
        import_findings(repository, home, findings)
        with Terminal(PROGRAMS["quorate"], repository, {"QUORATE_HOME": home}, SIZE) as terminal:
            terminal.wait_until_idle()
            return time_keys(terminal, ACTIONS)


def slowest(runs: list[KeyTimes], action: str) -> str:
    keys = list(zip(*(run[action] for run in runs)))
    first, last = (max(statistics.median(sample[part] for sample in key) for key in keys) for part in (0, 1))
    return f"{first:.1f} ({last:.0f})"


if __name__ == "__main__":
    repositories = [Path(name).resolve() for name in sys.argv[2:]]
    if sys.argv[1:2] == ["peer"]:
        print("| Change | First frame | Line down, p99 | To the end, coloured | Peak memory | Idle CPU |")
        for each in repositories:
            against_peer(each)
    elif sys.argv[1:2] == ["actions"]:
        measured = [[time_actions(each) for _ in range(3)] for each in repositories]
        print(f"| Action | {' | '.join(each.name for each in repositories)} |")
        for name in ACTIONS:
            print(f"| {name} | {' | '.join(slowest(runs, name) for runs in measured)} |")
    else:
        sys.exit(__doc__)
