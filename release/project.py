"""What Cargo.toml says of the project, and the platforms that it is released for."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
VERSION: str = PACKAGE["version"]
NOTICES = "THIRD-PARTY-NOTICES"


@dataclass(frozen=True)
class Platform:
    # As Node.js names them.
    os: str
    cpu: str
    # On Linux, `{glibc}` stands for the oldest version that the binary starts on.
    wheel_tag: str

    @property
    def program(self) -> str:
        return "quorate.exe" if self.os == "win32" else "quorate"

    @property
    def npm_name(self) -> str:
        return f"quorate-{self.os}-{self.cpu}"


PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("linux", "x64", "manylinux_{glibc}_x86_64"),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64", "manylinux_{glibc}_aarch64"),
    "aarch64-apple-darwin": Platform("darwin", "arm64", "macosx_11_0_arm64"),
    "x86_64-pc-windows-msvc": Platform("win32", "x64", "win_amd64"),
}


def documents() -> dict[str, bytes]:
    """The files that go with every package."""
    return {name: (ROOT / name).read_bytes() for name in ["README.md", "LICENSE"]}
