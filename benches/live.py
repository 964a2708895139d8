#!/usr/bin/env python3
"""Times how soon an open screen shows an edit of the working tree, and what watching costs meanwhile.

    benches/live.py REPOSITORY...

Each repository is copied, and its HEAD~1..HEAD is made uncommitted work there. Linux only.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from terminal import Terminal
from workloads import QUORATE, git

SIZE = (200, 50)
EDITS = 20
IDLE_SECONDS = 5
CONFLICT = "<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n"


def uncommitted_copy(repository: Path, copy: Path) -> None:
    git(copy.parent, "clone", "--quiet", str(repository), copy.name)
    git(copy, "reset", "--quiet", "HEAD~1")
    (copy / ".git/info/exclude").write_text("ignored/\n")
    (copy / "ignored").mkdir()


def milliseconds_until(terminal: Terminal, file: Path, content: str, shown: bytes) -> float:
    terminal.wait_until_idle()
    start = len(terminal.output)
    written = time.perf_counter()
    file.write_text(content)
    return (terminal.wait_for(shown, start) - written) * 1000


def idle_percent(terminal: Terminal, busy_file: Path | None) -> float:
    terminal.wait_until_idle()
    before = terminal.cpu_ticks()
    for step in range(IDLE_SECONDS * 100):
        if busy_file:
            busy_file.write_text(str(step))
        terminal.read(0.01)
    return (terminal.cpu_ticks() - before) * 100 / os.sysconf("SC_CLK_TCK") / IDLE_SECONDS


def summary(samples: list[float]) -> str:
    return f"{statistics.median(samples):.0f} ms ({max(samples):.0f})"


def measure(repository: Path, folder: Path) -> list[str]:
    copy = folder / "copy"
    uncommitted_copy(repository, copy)
    name = max(git(copy, "diff", "--name-only", "--diff-filter=M", "*.rs", "*.go").split(), key=lambda name: (copy / name).stat().st_size)
    file = copy / name
    original = file.read_text()
    with Terminal([QUORATE, "open", "--uncommitted"], copy, {"QUORATE_HOME": str(folder / "home")}, SIZE) as terminal:
        terminal.wait_until_idle()
        for keys in ["\x10", name, "\r"]:
            terminal.press(keys)
            terminal.settle(0.3)
        # A terminal is sent only the cells that change, so each edit differs from the last in every one.
        words = [chr(ord("A") + number) * 12 for number in range(EDITS)]
        diff = [milliseconds_until(terminal, file, f"// {word}\n{original}", word.encode()) for word in words]
        checks = []
        for _ in range(EDITS):
            checks.append(milliseconds_until(terminal, file, CONFLICT + original, b"BLOCK"))
            milliseconds_until(terminal, file, f"// {words[0]}\n{original}", words[0].encode())
        idle = [idle_percent(terminal, None), idle_percent(terminal, copy / "ignored/build.log")]
    return [summary(diff), summary(checks), *(f"{percent:.1f}%" for percent in idle)]


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print("| Change | Edit in the diff, median (slowest) | A check's finding in the verdict | Idle CPU | While an ignored folder is written |")
    for each in (Path(name).resolve() for name in sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            print(f"| {each.name} | {' | '.join(measure(each, Path(scratch)))} |", flush=True)
