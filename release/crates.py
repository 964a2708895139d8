"""The crates that go into the binary for a target, and where cargo keeps their sources."""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from project import PACKAGE, ROOT

DEPENDENT = """
[workspace]
[package]
name = "dependent"
edition = "2024"
[lib]
path = "lib.rs"
[dependencies]
{name} = {{ path = {path} }}
"""


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    # An SPDX expression, unless the crate has a licence of its own in `licence_file`.
    licence: str | None
    licence_file: str | None
    authors: list[str]
    folder: Path


def cargo(*arguments: str) -> str:
    if not shutil.which("cargo"):
        sys.exit("The licence notices need cargo. Put it on the PATH.")
    run = subprocess.run(["cargo", *arguments], cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8")
    if run.returncode != 0:
        sys.exit("cargo cannot list the dependencies. Build for this target first, or run `cargo fetch --locked`.")
    return run.stdout


def known_crates(target: str) -> list[Crate]:
    """Asked of the project itself, cargo would download the tests' dependencies. So it is asked of a dependent."""
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder) / "Cargo.toml"
        manifest.write_text(DEPENDENT.format(name=PACKAGE["name"], path=json.dumps(str(ROOT), ensure_ascii=False)), encoding="utf-8")
        shutil.copyfile(ROOT / "Cargo.lock", manifest.with_name("Cargo.lock"))
        listing = cargo("metadata", "--quiet", "--offline", "--format-version=1", f"--filter-platform={target}", f"--manifest-path={manifest}")
    return [
        Crate(each["name"], each["version"], each["license"], each["license_file"], each["authors"], Path(each["manifest_path"]).parent)
        for each in json.loads(listing)["packages"]
    ]


def linked_crates(target: str) -> list[Crate]:
    """`cargo metadata` also lists optional dependencies that no feature turns on, which `cargo tree` does not."""
    tree = cargo("tree", "--locked", "--color=never", "--edges=normal", "--prefix=none", f"--target={target}")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    known = {(crate.name, f"v{crate.version}"): crate for crate in known_crates(target)}
    return [known[name, version] for name, version in sorted(linked)]
