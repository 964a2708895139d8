#!/usr/bin/env python3
"""Makes the files of a release. It needs Python 3.11; `platform` also needs cargo, and on Linux readelf.

    release/pack.py platform target/release/quorate x86_64-unknown-linux-gnu    on each platform
    release/pack.py finish https://example.com/releases/download/v1.2.3         once, with all their files together
"""

import argparse
import hashlib
import shlex
import subprocess
import sys
from pathlib import Path

from archive import write_archive
from notices import third_party_notices
from npm import package_file, write_launcher_package, write_platform_package
from project import PLATFORMS, ROOT, VERSION
from pypi import write_wheel


def pack_platform(binary: Path, target: str, output: Path, compression: int) -> None:
    if not binary.is_file():
        sys.exit(f"There is no {binary}. Build it first.")
    version = subprocess.check_output([binary, "--version"], text=True).strip()
    if version != f"quorate {VERSION}":
        sys.exit(f"{binary} is {version}, but Cargo.toml says {VERSION}. Build it again.")
    notices = third_party_notices(target)
    output.mkdir(parents=True, exist_ok=True)
    write_archive(binary, notices, target, output, compression)
    write_wheel(binary, notices, PLATFORMS[target], output, compression)
    write_platform_package(binary, notices, PLATFORMS[target], output, compression)


def checksums(files: list[Path]) -> str:
    """As `sha256sum ./*` prints them, which is what every version of the Action expects."""
    return "".join(f"{hashlib.sha256(file.read_bytes()).hexdigest()}  ./{file.name}\n" for file in sorted(files))


def finish(url: str, output: Path, compression: int) -> None:
    packed = [platform for platform in PLATFORMS.values() if package_file(platform.npm_name, output).exists()]
    if not packed:
        sys.exit(f"{output} has no files of version {VERSION}. Run `release/pack.py platform` first.")
    write_launcher_package(packed, output, compression)
    script = (ROOT / "release/install.sh").read_text(encoding="utf-8")
    script = script.replace("@RELEASE_URL@", shlex.quote(url.rstrip("/")))
    script = script.replace("@CHECKSUMS@", shlex.quote(checksums(list(output.glob("*.tar.gz"))).strip()))
    (output / "install.sh").write_text(script, encoding="utf-8", newline="\n")
    listed = checksums([file for file in output.iterdir() if file.name != "SHA256SUMS"])
    (output / "SHA256SUMS").write_text(listed, encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", type=Path, default=ROOT / "target/dist", help="by default target/dist")
    parser.add_argument("--compression", type=int, choices=range(10), default=9, help="0 is the fastest")
    steps = parser.add_subparsers(dest="step", required=True)
    platform = steps.add_parser("platform", help="an archive, a wheel and an npm package of one binary")
    platform.add_argument("binary", type=Path, help="it must run on this machine")
    platform.add_argument("target", choices=PLATFORMS)
    last = steps.add_parser("finish", help="the npm package `quorate`, install.sh and SHA256SUMS")
    last.add_argument("url", help="the folder from which users will download the files")
    arguments = parser.parse_args()
    if arguments.step == "platform":
        pack_platform(arguments.binary.resolve(), arguments.target, arguments.output, arguments.compression)
    else:
        finish(arguments.url, arguments.output, arguments.compression)


if __name__ == "__main__":
    main()
