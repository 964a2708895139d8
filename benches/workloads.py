#!/usr/bin/env python3
"""Builds the changes that docs/speed.md is measured on, each as HEAD~1..HEAD of a repository in OUT.

    benches/workloads.py OUT TOKIO_CLONE HUGO_CLONE
"""

import os
import subprocess
import sys
from pathlib import Path

# The program that every benchmark times.
QUORATE = os.environ.get("QUORATE", str(Path(__file__).resolve().parent.parent / "target/release/quorate"))
# Starts every changed file, so that the first frame of any viewer can be recognised, whichever file it shows.
MARKER = "QZ_TOP"


def git(repository: Path, *arguments: str) -> str:
    settings = ["-c", "gc.auto=0", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    return subprocess.check_output(["git", "-C", repository, *settings, *arguments], text=True)


def commit_marked(repository: Path) -> None:
    git(repository, "add", "--all")
    for name in git(repository, "diff", "--cached", "--name-only", "--diff-filter=d", "-z").split("\0")[:-1]:
        file = repository / name
        if file.is_file() and not file.is_symlink() and b"\0" not in (content := file.read_bytes()):
            file.write_bytes(f"{MARKER}\n".encode() + content)
    git(repository, "commit", "--quiet", "--all", "--message", "The change")
    git(repository, "repack", "-dq")


def from_history(repository: Path, clone: Path, base: str, head: str) -> None:
    git(repository.parent, "clone", "--quiet", "--no-checkout", str(clone.resolve()), repository.name)
    git(repository, "switch", "--quiet", "--create", "bench", base)
    git(repository, "restore", "--source", head, "--staged", "--worktree", ".")
    commit_marked(repository)


def one_new_file(repository: Path, name: str, content: str) -> None:
    git(repository.parent, "init", "--quiet", repository.name)
    git(repository, "commit", "--quiet", "--allow-empty", "--message", "Start")
    (repository / name).write_text(content)
    commit_marked(repository)


if __name__ == "__main__":
    out, tokio, hugo = map(Path, sys.argv[1:])
    out.mkdir(parents=True, exist_ok=True)
    from_history(out / "small", tokio, "1fc450aefba4", "eeb55c733ba9")
    from_history(out / "large", tokio, "8182ecf2628d", "556820ff8403")
    from_history(out / "huge", hugo, "e32a493b7826", "666444f0a521")
    function = "pub fn step_{0}(value: u64) -> u64 {{\n    let next = value.wrapping_mul({0});\n    next ^ (next >> 7)\n}}\n\n"
    one_new_file(out / "newfile", "steps.rs", "".join(map(function.format, range(10_000))))
    one_new_file(out / "longline", "data.js", f"const data = {list(range(151_000))};\n")
