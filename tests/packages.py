#!/usr/bin/env python3
"""Packs a Linux binary as a release does, installs each package where there is no Rust, and reviews with it.

    tests/packages.py target/debug/quorate

It needs cargo, git, curl, npm, readelf and Python's venv. One server on loopback is the releases page and npm's registry.
"""

import functools
import http.server
import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import tomllib
import unittest
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MANIFEST = tomllib.loads((ROOT / "Cargo.toml").read_text())
PACKAGE = MANIFEST["package"]
VERSION: str = PACKAGE["version"]
TARGET = f"{platform.machine()}-unknown-linux-gnu"
ARCHIVE = f"quorate-{TARGET}.tar.gz"
NOTICES = "THIRD-PARTY-NOTICES"
TOOLS = "bash cat curl cut git grep gzip mkdir mktemp mv node npm openssl rm sed sh sha256sum tar uname".split()
CONFLICT = "total = 1\n" + "<" * 7 + " ours\nrate = 2\n" + "=" * 7 + "\nrate = 3\n" + ">" * 7 + " theirs\n"
# In the notices, the names of some files and then their text each follow this line.
RULE = "\n" + "=" * 100 + "\n"
# A pattern for a file's name there, and words of its text.
BUNDLED = {
    "libgit2/COPYING": "LINKING EXCEPTION",
    "oniguruma/COPYING": "K.Kosako",
    "aws-lc/LICENSE": "BoringSSL",
    "tree-sitter-rust ": "Permission is hereby granted",
    "tree-sitter-ruby ": "Max Brunsfeld",
    "two-face .*: syntaxes/": "Permission is hereby granted",
}


def read_member(package: Path, name: str) -> bytes:
    with tarfile.open(package) as archive:
        file = archive.extractfile(name)
        assert file is not None
        return file.read()


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


class Packages(unittest.TestCase):
    binary: Path
    site: Path
    url: str
    files: Path
    files_url: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.site = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=str(cls.site)))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cls.url = f"http://127.0.0.1:{server.server_port}"
        cls.files = cls.site / f"releases/download/v{VERSION}"
        cls.files_url = f"{cls.url}/releases/download/v{VERSION}"
        pack = [sys.executable, str(ROOT / "release/pack.py"), "--output", str(cls.files), "--compression", "0"]
        subprocess.run([*pack, "platform", cls.binary, TARGET], env=os.environ | {"CARGO_NET_OFFLINE": "true"}, check=True)
        subprocess.run([*pack, "finish", cls.files_url], check=True)
        for package in cls.files.glob("*.tgz"):
            cls.publish_to_npm(package)

    @classmethod
    def publish_to_npm(cls, package: Path) -> None:
        manifest = json.loads(read_member(package, "package/package.json")) | {"dist": {"tarball": f"{cls.files_url}/{package.name}"}}
        listing = {"name": manifest["name"], "dist-tags": {"latest": VERSION}, "versions": {VERSION: manifest}}
        (cls.site / manifest["name"]).write_text(json.dumps(listing))

    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a home ")))
        tools = self.home / "tools"
        tools.mkdir()
        for name in TOOLS:
            (tools / name).symlink_to(shutil.which(name) or sys.exit(f"Install {name}."))
        self.environment = {"HOME": str(self.home), "PATH": str(tools), "GITHUB_API_URL": "http://127.0.0.1:1"}

    def attempt(self, *command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        environment = self.environment | variables
        return subprocess.run(command, cwd=self.home, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def succeed(self, *command: str | Path, **variables: str) -> str:
        run = self.attempt(*command, **variables)
        self.assertEqual(run.returncode, 0, run)
        return run.stdout

    def install_from_npm(self, *options: str) -> Path:
        quiet = ["--no-audit", "--no-update-notifier", "--ignore-scripts"]
        self.succeed("npm", "install", "--prefix", self.home / "npm", "--registry", self.url, *quiet, *options, "quorate")
        return self.home / "npm/node_modules/.bin/quorate"

    def assert_reviews(self, quorate: Path) -> None:
        self.assertEqual(self.succeed(quorate, "--version"), f"quorate {VERSION}\n")
        self.assertTrue(json.loads(self.succeed(quorate, "demo", "--json"))["nodes"])
        (self.home / "cart.py").write_text("total = 1\n")
        self.succeed("git", "init")
        self.succeed("git", "add", "cart.py")
        self.succeed("git", "-c", "user.name=Ann", "-c", "user.email=ann@example.com", "commit", "--message", "Start")
        (self.home / "cart.py").write_text(CONFLICT)
        self.succeed("git", "add", "cart.py")
        review = self.attempt(quorate, "review", "--staged", "--fail-on", "hold")
        self.assertEqual(review.returncode, 1, review)
        self.assertIn("cart.py:2", review.stdout)

    def notices(self) -> str:
        return read_member(self.files / ARCHIVE, f"quorate-{TARGET}/{NOTICES}").decode()

    def test_every_package_with_the_program_has_the_same_notices(self) -> None:
        [npm], [wheel] = self.files.glob("quorate-linux-*.tgz"), self.files.glob("*.whl")
        copies = {self.notices(), read_member(npm, f"package/{NOTICES}").decode()}
        with zipfile.ZipFile(wheel) as archive:
            info = f"quorate-{VERSION}.dist-info"
            copies.add(archive.read(f"{info}/licenses/{NOTICES}").decode())
            self.assertIn(f"\nLicense-File: {NOTICES}\n", archive.read(f"{info}/METADATA").decode().split("\n\n")[0] + "\n")
        self.assertEqual(len(copies), 1)

    def test_the_notices_have_a_text_for_every_dependency_and_none_for_the_tests(self) -> None:
        listing, *sections = self.notices().split(RULE)
        listed = set(re.findall(r"^(\S+) \d\S* \(", listing, re.MULTILINE))
        self.assertEqual({line.split()[0] for sources in sections[::2] for line in sources.splitlines()}, listed)
        self.assertLessEqual({*MANIFEST["dependencies"], "landlock"}, listed)
        # `cc` only builds, and `windows-sys` is for another platform.
        self.assertEqual(listed & {*MANIFEST["dev-dependencies"], "cc", "windows-sys", "quorate"}, set())

    def test_the_notices_cover_what_crates_bundle_and_repeat_no_text(self) -> None:
        _, *sections = self.notices().split(RULE)
        texts = [" ".join(text.split()) for text in sections[1::2]]
        self.assertEqual(len(texts), len(set(texts)))
        for source, words in BUNDLED.items():
            with self.subTest(source):
                self.assertTrue(any(re.search(source, sources) and words in text for sources, text in zip(sections[::2], texts)))

    def test_the_checksums_cover_every_file(self) -> None:
        checked = subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=self.files, text=True)
        self.assertEqual(checked.count(": OK"), len(os.listdir(self.files)) - 1)

    def test_the_script_installs_a_program_that_reviews(self) -> None:
        said = self.succeed("sh", "-c", f"curl -fsSL {self.files_url}/install.sh | sh")
        self.assertIn("Add that folder to your PATH", said)
        self.assertEqual(os.listdir(self.home / ".local/bin"), ["quorate"])
        self.assert_reviews(self.home / ".local/bin/quorate")

    def test_the_script_keeps_the_old_program_if_the_archive_is_missing_or_altered(self) -> None:
        folder = self.home / "bin"
        folder.mkdir()
        (folder / "quorate").write_text("old")
        variables = {"QUORATE_INSTALL_DIR": str(folder), "QUORATE_DOWNLOAD_URL": self.home.as_uri()}
        missing = self.attempt("sh", self.files / "install.sh", **variables)
        # It still unpacks, so only its checksum gives it away.
        (self.home / ARCHIVE).write_bytes((self.files / ARCHIVE).read_bytes() + b"\0")
        altered = self.attempt("sh", self.files / "install.sh", **variables)
        for run, cause in [(missing, "cannot download"), (altered, "checksum")]:
            self.assertEqual(run.returncode, 1, run)
            self.assertIn(cause, run.stderr)
        self.assertEqual({file.name: file.read_text() for file in folder.iterdir()}, {"quorate": "old"})

    def test_the_action_installs_the_archive(self) -> None:
        runner = {"RUNNER_TEMP": str(self.home), "RUNNER_OS": "Linux", "RUNNER_ARCH": "ARM64" if "aarch64" in TARGET else "X64"}
        inputs = {"VERSION": VERSION, "RELEASES": f"{self.url}/releases", "GITHUB_OUTPUT": str(self.home / "output")}
        self.succeed("bash", ROOT / "action/install.sh", **runner, **inputs)
        self.assertEqual(self.succeed(self.home / "quorate-program/bin/quorate", "--version"), f"quorate {VERSION}\n")

    def test_the_metadata_for_binstall_names_the_program_in_the_archive(self) -> None:
        def filled(key: str) -> str:
            template: str = PACKAGE["metadata"]["binstall"][key]
            values = {"repo": self.url, "version": VERSION, "name": "quorate", "bin": "quorate", "target": TARGET, "binary-ext": ""}
            return template.replace("{ ", "{").replace(" }", "}").format_map(values)

        self.succeed("curl", "--fail", "--output", "download", filled("pkg-url"))
        self.succeed("tar", "-xzf", "download")
        self.assertEqual(self.succeed(self.home / filled("bin-dir"), "--version"), f"quorate {VERSION}\n")

    def test_pip_installs_a_program_that_reviews(self) -> None:
        self.succeed(sys.executable, "-m", "venv", "python")
        self.succeed("python/bin/python", "-m", "pip", "install", "--no-index", "--find-links", self.files, "quorate")
        self.assert_reviews(self.home / "python/bin/quorate")

    def test_the_wheel_is_for_no_older_glibc_than_the_program_needs(self) -> None:
        [wheel] = self.files.glob("*.whl")
        floor = int(wheel.name.split("manylinux_2_")[1].split("_")[0])
        needs = subprocess.check_output(["objdump", "--private-headers", self.binary], text=True).split()
        self.assertEqual(floor, max(int(word.split(".")[1]) for word in needs if word.startswith("GLIBC_2.")))

    def test_npm_installs_a_program_that_reviews(self) -> None:
        self.assert_reviews(self.install_from_npm())

    def test_the_npm_launcher_passes_a_signal_on_and_ends_by_it(self) -> None:
        command: list[str | Path] = [self.install_from_npm(), "mcp"]
        self.succeed("git", "init")
        with subprocess.Popen(command, cwd=self.home, env=self.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdin is not None and server.stdout is not None
            os.write(server.stdin.fileno(), b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
            self.assertEqual(json.loads(server.stdout.readline())["id"], 1)
            server.terminate()
            # The pipe ends only when the program itself has gone too.
            self.assertEqual(server.stdout.read(), b"")
            self.assertEqual(server.wait(), -signal.SIGTERM)

    def test_the_npm_launcher_names_a_missing_platform_package(self) -> None:
        run = self.attempt(self.install_from_npm("--omit=optional"), "--version")
        self.assertEqual(run.returncode, 2, run)
        self.assertIn("without --omit=optional", run.stderr)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    Packages.binary = Path(sys.argv.pop(1)).resolve()
    unittest.main()
