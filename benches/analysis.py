#!/usr/bin/env python3
"""Times `quorate review` with no model against `git diff` of the same range, in turns.

    cargo build --release && benches/analysis.py [REPOSITORY...]

The change is each repository's HEAD~1..HEAD. Generated ones are always added: two in Python, one ten times the other, and
a change to three of 5,000 TypeScript files.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workloads import QUORATE

SOURCE_ENDINGS = (".rs", ".go", ".py", ".ts", ".js", ".java", ".c", ".cc", ".cs", ".rb", ".php")
RUNS = 5


def git(repository: Path, *arguments: str) -> str:
    settings = ["-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    return subprocess.check_output(["git", "-C", repository, *settings, *arguments], text=True).strip()


def measure(repository: Path, home: Path, *command: str | Path) -> tuple[float, float, float]:
    """Milliseconds by the clock and of CPU, and peak memory in megabytes."""
    environment = os.environ | {"QUORATE_HOME": str(home)}
    started = time.perf_counter()
    child = subprocess.Popen(command, cwd=repository, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed in {repository}")
    return (time.perf_counter() - started) * 1000, (usage.ru_utime + usage.ru_stime) * 1000, usage.ru_maxrss / 1024


def generate(repository: Path, files: int) -> None:
    """Packages of twenty modules that call each other and one hub. The change edits every other file."""
    git(repository.parent, "init", "--quiet", repository.name)
    for version in (0, 1):
        for number in range(files):
            package, before = number // 20, max(number - 2, 0)
            lines = ["from p0.m0 import f0_0", f"from p{before // 20}.m{before} import f{before}_1 as earlier"]
            for index in range(20):
                value = version if number % 2 == 0 and index < 3 else 0
                lines += [f"def f{number}_{index}(rows, limit):", f"    return [earlier(f0_0(row, {value}), limit) for row in rows]"]
            file = repository / f"p{package}/m{number}.py"
            file.parent.mkdir(exist_ok=True)
            file.write_text("\n".join(lines) + "\n")
        git(repository, "add", "--all")
        git(repository, "commit", "--quiet", "--message", f"Version {version}")
    git(repository, "gc", "--quiet")


def generate_typescript(repository: Path, files: int) -> None:
    """Packages of twenty modules behind a barrel, which all have a `get` and a `run`. The change edits three."""
    git(repository.parent, "init", "--quiet", repository.name)
    for edited in ((), (files // 5, files // 2, files // 2 + 1)):
        for number in edited or range(files):
            package, before, far = number // 20, max(number - 1, 0), number * 7 // 11
            lines = [f"import {{ get as near }} from '../p{before // 20}/m{before}'", f"import {{ Store{far} }} from '../p{far // 20}'"]
            lines += [f"export function get(key: string{', limit: number' if edited else ''}) {{", f"  return new Store{far}().run(near(key))", "}"]
            lines += [f"export class Store{number} {{", "  run(key: string) {", "    return get(key)", "  }", "}"]
            for index in range(10):
                lines += [f"export function step{number}_{index}(rows: string[], limit: number) {{", "  return rows.slice(0, limit).map((row) => get(row))", "}"]
            folder = repository / f"p{package}"
            folder.mkdir(exist_ok=True)
            (folder / f"m{number}.ts").write_text("\n".join(lines) + "\n")
            (folder / "index.ts").write_text("".join(f"export * from './m{package * 20 + member}'\n" for member in range(20)))
        git(repository, "add", "--all")
        git(repository, "commit", "--quiet", "--message", "Take a limit" if edited else "Start")
    git(repository, "gc", "--quiet")


def compare(source: Path, scratch: Path) -> None:
    clone = scratch / f"clone-{source.name}"
    git(scratch, "clone", "--quiet", "--shared", str(source), str(clone))
    base, head = git(clone, "rev-parse", "HEAD~1", "HEAD").split()
    changed = git(clone, "diff", "--name-only", "--no-renames", "--diff-filter=d", base, head).splitlines()
    pushed = clone / next((name for name in changed if name.endswith(SOURCE_ENDINGS)), changed[0])
    rows = []
    for run in range(RUNS):
        home, review = scratch / f"home-{source.name}-{run}", (QUORATE, "review", f"{base}..bench", "--json")
        git(clone, "switch", "--quiet", "--force-create", "bench", head)
        diff, _, _ = measure(clone, home, "git", "diff", base, head)
        first, cpu, memory = measure(clone, home, *review)
        pushed.write_bytes(pushed.read_bytes() + b"\n")
        git(clone, "commit", "--quiet", "--all", "--message", "Push")
        rows.append((diff, first, cpu, measure(clone, home, *review)[0], memory))
    diff, first, cpu, again, memory = (statistics.median(column) for column in zip(*rows))
    print(f"| {source.name} | {diff:.0f} ms | {first:.0f} ms, {first / diff:.1f}× | {cpu:.0f} ms | {again:.0f} ms, {again / diff:.1f}× | {memory:.0f} MB |")


def main() -> None:
    print("| Change | `git diff` | Empty store | Its CPU | After a one-file push | Peak memory |\n| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        generated = [Path(folder) / f"generated-{files}" for files in (500, 5000)]
        for repository in generated:
            generate(repository, int(repository.name.split("-")[1]))
        generated.append(Path(folder) / "three-of-5000")
        generate_typescript(generated[-1], 5000)
        for repository in [*(Path(name).resolve() for name in sys.argv[1:]), *generated]:
            compare(repository, Path(folder))


if __name__ == "__main__":
    main()
