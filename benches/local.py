#!/usr/bin/env python3
"""Times local targets, the hand-over to an agent, and the keys that look beyond the diff, on a real repository.

    benches/local.py REPOSITORY [FOLDER]

The usual size is the latest range of its history that changes about 30 files, with three findings for each; ten times
that is about 300. Each run starts with an empty store. The clones and stores are left in FOLDER, if one is given.
Needs `pip install pyte`, and `jj` on PATH for its row. Linux only.
"""

import bisect
import contextlib
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyte

from analysis import SOURCE_ENDINGS, git
from everything import RUNS, Json
from live import QUORATE, SIZE
from screen import CHANGE, ENTER, ESCAPE, findings_for
from terminal import Terminal

SIZES = (30, 300)
FINDINGS_PER_FILE = 3
TIMEOUT = 60
COMMENT = "Why was this needed?"
DEFINITION = r"\b(?:def|class|module|fn|func|function|struct|interface) (\w{6,})"
# Milliseconds by the clock and of CPU.
Cost = tuple[float, float]
Costs = dict[str, Cost]


@dataclass(frozen=True)
class Line:
    path: str
    number: int
    text: str


def check(is_true: object, expected: str) -> None:
    if not is_true:
        sys.exit(f"Expected {expected}")


def environment(home: Path) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(home), "QUORATE_HOME": str(home)}


def changed_files(repository: Path, *arguments: str) -> list[str]:
    return git(repository, "diff", "--name-only", "-z", *arguments).split("\0")[:-1]


def base_for(repository: Path, files: int) -> str:
    """The ancestor of HEAD that differs from it in about so many files."""
    commits = git(repository, "rev-list", "--first-parent", "--max-count=2000", "HEAD").split()

    def size(commit: str) -> int:
        return len(changed_files(repository, "--no-renames", commit, "HEAD"))

    above = bisect.bisect_left(commits, files, key=size)
    base = min(commits[max(above - 1, 0) : above + 1], key=lambda commit: abs(size(commit) - files))
    check(files / 2 <= size(base) <= files * 2, f"a range that changes about {files} files; try another repository")
    return base


def make_clones(repository: Path, base: str, folder: Path) -> None:
    """The same change as commits, as staged work, as a patch beside its base, and in Jujutsu."""
    folder.mkdir(parents=True)
    head = git(repository, "rev-parse", "HEAD")
    for name in ["commits", "staged", "base", *(["jujutsu"] if shutil.which("jj") else [])]:
        git(folder, "clone", "--quiet", "--shared", "--no-checkout", str(repository), name)
        git(folder / name, "switch", "--quiet", "--force-create", "bench", base if name == "base" else head)
    # A merge into the base makes the range HEAD~1..HEAD and keeps its history.
    merge = git(folder / "commits", "commit-tree", "-p", base, "-p", head, "-m", "The change", "HEAD^{tree}")
    git(folder / "commits", "reset", "--quiet", "--soft", merge)
    git(folder / "staged", "reset", "--quiet", "--soft", base)
    git(repository, "diff", "--binary", f"--output={folder / 'change.patch'}", base, head)
    if shutil.which("jj"):
        subprocess.run(["jj", "--quiet", "git", "init", "--colocate"], cwd=folder / "jujutsu", env=environment(folder), check=True)
    # Git reads a file again for as long as it is no older than the index.
    time.sleep(1)
    git(folder / "staged", "update-index", "--refresh")


def source_lines(clone: Path, commit: str) -> list[Line]:
    command = ["git", "grep", "-I", "-z", "--line-number", "", commit, "--", *(f"*{ending}" for ending in SOURCE_ENDINGS)]
    rows = (row.split("\0", 2) for row in subprocess.check_output(command, cwd=clone).decode(errors="replace").split("\n")[:-1])
    return [Line(name.removeprefix(f"{commit}:"), int(number), text.strip()) for name, number, text in rows]


def is_easy_to_find(line: Line) -> bool:
    """It can be typed, and neither it nor its path is cut on the screen."""
    return 20 <= len(line.text) <= 80 and line.text.isascii() and line.text.isprintable() and len(line.path) <= 70


def deleted_uses(clone: Path) -> Iterator[tuple[Line, str]]:
    """Deleted lines that occur once, each with a name on it that the base seldom defines. The graph may not know it."""
    old, new = source_lines(clone, "HEAD~1"), source_lines(clone, "HEAD")
    changed = set(changed_files(clone, CHANGE))
    text = "\n".join(line.text for line in old + new if line.path in changed).lower()
    definitions = Counter(name for line in old for name in re.findall(DEFINITION, line.text))
    for line in old:
        if line.path in changed and is_easy_to_find(line) and not re.search(DEFINITION, line.text):
            names = [name for name in re.findall(r"\w+", line.text) if 1 <= definitions[name] <= 3]
            if names and text.count(line.text.lower()) == 1:
                yield line, names[0]


def unchanged_line(clone: Path) -> Line:
    """One that occurs once, in a file with a name of its own that the change does not touch."""
    lines, changed = source_lines(clone, "HEAD"), set(changed_files(clone, CHANGE))
    names = Counter(Path(path).name for path in git(clone, "ls-files", "-z").split("\0"))
    text = "\n".join(line.text for line in lines)
    for line in lines[len(lines) // 2 :]:
        if line.path not in changed and is_easy_to_find(line) and names[Path(line.path).name] == 1 and text.count(line.text) == 1:
            return line
    sys.exit("Expected an unchanged source file; try another repository")


def ended_cpu() -> float:
    """Milliseconds used by the processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def running_cpu(pid: int) -> float:
    """Milliseconds used by a process and by its ended children, such as git. The latter come in steps of ten."""
    children = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]))
    # The number that clock_getcpuclockid gives, which Python lacks.
    clock = ~pid << 3 | 2
    return (time.clock_gettime(clock) + children / os.sysconf("SC_CLK_TCK")) * 1000


def run(clone: Path, home: Path, *arguments: str, given: bytes = b"") -> tuple[Cost, str]:
    cpu, started = ended_cpu(), time.perf_counter()
    done = subprocess.run([QUORATE, *arguments], cwd=clone, env=environment(home), input=given, capture_output=True)
    cost = (time.perf_counter() - started) * 1000, ended_cpu() - cpu
    check(done.returncode == 0, f"{arguments[:4]} to succeed: {done.stderr.decode()}")
    return cost, done.stdout.decode()


def reviews(folder: Path, home: Path) -> Costs:
    base, head = git(folder / "commits", "rev-parse", "HEAD^1", "HEAD^2").split()
    files = changed_files(folder / "commits", "--no-renames", CHANGE)
    half = changed_files(folder / "commits", "--diff-filter=M", CHANGE)[::2]

    def review(name: str, clone: str, target: list[str], expected: list[str], given: bytes = b"") -> Cost:
        cost, printed = run(folder / clone, home / name, "review", "--no-model", "--json", *target, given=given)
        result = json.loads(printed)
        paths = {path for file in result["files"] for path in (file["path"], file["old_path"]) if path}
        check(paths == set(expected), f"the {name} review to have the change's files; it differs in {paths ^ set(expected)}")
        check({seat["state"] for seat in result["reviewers"] if seat["name"] == "checks"} == {"done"}, f"the checks of the {name} review to finish")
        return cost

    costs = {
        "`review` of the commits, to compare": review("commits", "commits", [CHANGE], files),
        "`review --staged`": review("staged", "staged", ["--staged"], files),
        "`review --uncommitted`": review("uncommitted", "staged", ["--uncommitted"], files),
        "`review -- PATH...`, half of the edited files": review("paths", "commits", [CHANGE, "--", *half], half),
        "`review -`, a patch": review("patch", "base", ["-"], files, (folder / "change.patch").read_bytes()),
    }
    if shutil.which("jj"):
        costs["`review REVSET`, Jujutsu"] = review("revset", "jujutsu", [f"{base}+::{head}"], files)
    return costs


def at_cursor(pattern: str) -> str:
    return f"›[^│\n]*{pattern}"


class Screen:
    """An open review. A terminal is sent only the cells that change, so an emulator tells what it shows."""

    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.cells = pyte.Screen(*SIZE)
        self.stream = pyte.ByteStream(self.cells)

    def shows(self, pattern: str) -> bool:
        return bool(re.search(pattern, "\n".join(self.cells.display)))

    def press(self, keys: str, pattern: str = "") -> Cost:
        """The time until the pattern shows, and the CPU until the screen is still."""
        check(not pattern or not self.shows(pattern), f"{pattern!r} not to show before {keys!r}")
        cpu = running_cpu(self.terminal.pid)
        pressed = self.terminal.press(keys)
        shown = None if pattern else pressed
        while True:
            # The emulator is slow, so it is fed only in a pause.
            chunks = [(chunk, time.perf_counter()) for chunk in iter(lambda: self.terminal.read(0.3), b"")]
            for chunk, arrived in chunks:
                self.stream.feed(chunk)
                if shown is None and self.shows(pattern):
                    shown = arrived
            if shown is not None:
                return (shown - pressed) * 1000, running_cpu(self.terminal.pid) - cpu
            check(time.perf_counter() < pressed + TIMEOUT, "\n".join([f"{pattern!r} after {keys!r} on", *self.cells.display]))

    def go_to(self, line: Line) -> None:
        self.press("gg")
        self.press(f"/{line.text}{ENTER}", at_cursor(re.escape(line.text)))


@contextlib.contextmanager
def open_screen(clone: Path, home: Path) -> Iterator[Screen]:
    with Terminal([QUORATE, "open", "--no-model", CHANGE], clone, environment(home), SIZE) as terminal:
        screen = Screen(terminal)
        screen.press("", "checks ✓")
        yield screen


def definition_of(name: str) -> str:
    """The cursor is on it, or it is one of several on offer."""
    defined = DEFINITION.replace(r"(\w{6,})", name)
    return rf"{at_cursor(defined)}|Definitions[\s\S]*{defined}"


def resolved_use(clone: Path, home: Path) -> tuple[Line, str]:
    """The first deleted use whose definition the graph finds."""
    with open_screen(clone, home) as screen:
        for line, name in deleted_uses(clone):
            screen.go_to(line)
            screen.press("gd", rf"knows no definition|Definitions|\A(?![\s\S]*{at_cursor(re.escape(line.text))})")
            if screen.shows(definition_of(name)):
                return line, name
            screen.press(ESCAPE)
    sys.exit("Expected a deleted line that uses a definition; try another repository")


def keys(screen: Screen, clone: Path, deleted: Line, name: str, unchanged: Line) -> Costs:
    commit = git(clone, "blame", "--porcelain", "-w", "--no-ignore-revs-file", f"-L{deleted.number},+1", "HEAD~1", "--", deleted.path)[:7]
    screen.go_to(deleted)
    costs = {"Screen: blame": screen.press("gh", commit)}
    screen.press(ESCAPE)
    costs["Screen: definition on a deleted line"] = screen.press("gd", definition_of(name))
    screen.press(ESCAPE)
    screen.go_to(deleted)
    # This message comes once the mark is stored.
    costs["Screen: mark a hunk viewed"] = screen.press(".", "Viewed a hunk of")
    # A list shows only the end of a long path.
    path, end = re.escape(unchanged.path), re.escape(unchanged.path[-20:])
    screen.press(f"g/{unchanged.text}")
    costs["Screen: search in unchanged files"] = screen.press(ENTER, rf"In the repository[\s\S]*{end}:{unchanged.number}\b")
    screen.press(ESCAPE)
    costs["Screen: finder lists an unchanged file"] = screen.press(f"\x10{Path(unchanged.path).name}", rf"file +{path}")
    costs["Screen: finder opens it"] = screen.press(ENTER, f"{path}  unchanged")
    return costs


def hand_over(screen: Screen, clone: Path, home: Path) -> Cost:
    """The CPU is the screen's and that of `wait`, from the key on."""
    command = [QUORATE, "wait", CHANGE, "--timeout", str(TIMEOUT)]
    with subprocess.Popen(command, cwd=clone, env=environment(home), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as agent:
        screen.press("", "an agent waits")
        cpu = ended_cpu() + running_cpu(agent.pid) + running_cpu(screen.terminal.pid)
        pressed = screen.terminal.press("H")
        printed, _ = agent.communicate()
        cost = (time.perf_counter() - pressed) * 1000, ended_cpu() + running_cpu(screen.terminal.pid) - cpu
    check(agent.returncode == 0 and COMMENT in printed, "`wait` to print the comment")
    return cost


def over_mcp(clone: Path, home: Path) -> Costs:
    def stored() -> Json:
        review: Json = json.loads(run(clone, home, "show", CHANGE, "--json")[1])
        return review

    [comment] = [node["id"] for node in stored()["nodes"] if node["reviewer"] == "person"]
    with subprocess.Popen([QUORATE, "mcp"], cwd=clone, env=environment(home), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        def ask(method: str, parameters: Json, expected: str = "") -> Cost:
            assert server.stdin and server.stdout
            cpu, started = running_cpu(server.pid), time.perf_counter()
            print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}), file=server.stdin, flush=True)
            answer = server.stdout.readline()
            cost = (time.perf_counter() - started) * 1000, running_cpu(server.pid) - cpu
            check(expected in answer and not json.loads(answer).get("result", {"isError": True}).get("isError"), f"{parameters} to succeed: {answer[:300]}")
            return cost

        def call(tool: str, arguments: Json, expected: str = "") -> Cost:
            return ask("tools/call", {"name": tool, "arguments": arguments | {"target": CHANGE}}, expected)

        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}})
        costs = {"MCP `get_comments`": call("get_comments", {}, COMMENT)}
        for row, addressed in [("MCP `answer_comment`", False), ("MCP `answer_comment`, addressed", True)]:
            costs[row] = call("answer_comment", {"id": comment, "text": row, "addressed": addressed})
            check((comment, row, addressed) in [(each["node"], each["text"], each["addressed"]) for each in stored()["answers"]], "the answer to be stored")
    return costs


def review_with_agent(clone: Path, home: Path, deleted: Line, name: str, unchanged: Line) -> Costs:
    findings = findings_for(clone, FINDINGS_PER_FILE * len(changed_files(clone, CHANGE)))
    run(clone, home, "import", CHANGE, "-", given=findings.encode())
    with open_screen(clone, home) as screen:
        costs = keys(screen, clone, deleted, name, unchanged)
        screen.go_to(deleted)
        screen.press(f"m{COMMENT}{ENTER}", "Saved")
        costs["`H` until `wait` returns"] = hand_over(screen, clone, home)
    costs["`show --format prompt`"], prompt = run(clone, home, "show", CHANGE, "--format", "prompt")
    check(COMMENT in prompt and "breaks case" in prompt, "the comment and the findings in the prompt")
    return costs | over_mcp(clone, home)


def column(repository: Path, files: int, folder: Path) -> Costs:
    base, clone = base_for(repository, files), folder / "commits"
    make_clones(repository, base, folder)
    deleted, name = resolved_use(clone, folder / "home-trial")
    unchanged = unchanged_line(clone)
    print(f"{base[:12]}..HEAD: {len(changed_files(clone, CHANGE))} files\n  deleted: {deleted}\n  unchanged: {unchanged}", file=sys.stderr)
    homes = [folder / f"home-{number}" for number in range(RUNS)]
    runs = [reviews(folder, home) | review_with_agent(clone, home / "screen", deleted, name, unchanged) for home in homes]
    return {row: (statistics.median(each[row][0] for each in runs), statistics.median(each[row][1] for each in runs)) for row in runs[0]}


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        repository, folder = (Path(name).resolve() for name in [*sys.argv[1:], scratch][:2])
        usual, tenfold = (column(repository, files, folder / str(files)) for files in SIZES)
    print("| Milliseconds | Usual | Its CPU | Ten times | Its CPU | Growth of CPU |\n| --- | --- | --- | --- | --- | --- |")
    for row in usual:
        cells = " | ".join(f"{value:.0f}" for value in usual[row] + tenfold[row])
        print(f"| {row} | {cells} | {tenfold[row][1] / usual[row][1]:.1f}× |")


if __name__ == "__main__":
    main()
