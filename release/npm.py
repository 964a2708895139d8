"""A package for each platform, and `quorate`, which depends on all of them and starts the one that npm chose.

None has an install script or downloads anything.
"""

import json
from pathlib import Path

from archive import write_tar
from project import NOTICES, PACKAGE, ROOT, VERSION, Platform, documents


def package_file(name: str, output: Path) -> Path:
    return output / f"{name}-{VERSION}.tgz"


def write_package(name: str, fields: dict[str, object], files: dict[str, bytes], output: Path, compression: int) -> None:
    shared = {key: PACKAGE[key] for key in ["version", "description", "license", "keywords"]}
    manifest = json.dumps({"name": name} | shared | fields, indent=2).encode()
    write_tar(package_file(name, output), "package", {"package.json": manifest} | documents() | files, compression)


def write_platform_package(binary: Path, notices: bytes, platform: Platform, output: Path, compression: int) -> None:
    fields: dict[str, object] = {"os": [platform.os], "cpu": [platform.cpu], "preferUnplugged": True}
    if platform.os == "linux":
        fields["libc"] = ["glibc"]
    files = {f"bin/{platform.program}": binary.read_bytes(), NOTICES: notices}
    write_package(platform.npm_name, fields, files, output, compression)


def write_launcher_package(platforms: list[Platform], output: Path, compression: int) -> None:
    fields: dict[str, object] = {
        "bin": {"quorate": "bin/quorate.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {platform.npm_name: VERSION for platform in platforms},
    }
    write_package("quorate", fields, {"bin/quorate.js": (ROOT / "release/launcher.js").read_bytes()}, output, compression)
