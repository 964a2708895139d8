"""A wheel that holds no Python: its installer puts the binary itself on the PATH."""

import base64
import hashlib
import os
import re
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

from project import NOTICES, PACKAGE, VERSION, Platform, documents

# Besides the loader, these are the libraries of ours that a manylinux system is sure to have.
SYSTEM_LIBRARIES = {"libc.so.6", "libdl.so.2", "libgcc_s.so.1", "libm.so.6", "libpthread.so.0", "librt.so.1", "libz.so.1"}


def oldest_glibc(binary: Path) -> str:
    """Such as `2_34`. With that in the tag, pip refuses a system on which the binary would not start."""
    command = ["readelf", "--wide", "--dynamic", "--version-info", str(binary)]
    listing = subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})
    for library in re.findall(r"Shared library: \[(.+)\]", listing):
        if library not in SYSTEM_LIBRARIES and not library.startswith("ld-linux"):
            sys.exit(f"{binary} needs {library}, which not every Linux has. Link it statically.")
    major, minor = max((int(major), int(minor)) for major, minor in re.findall(r"GLIBC_(\d+)\.(\d+)", listing))
    return f"{major}_{minor}"


def headers(fields: dict[str, str]) -> bytes:
    return "".join(f"{name}: {value}\n" for name, value in fields.items()).encode()


def metadata() -> bytes:
    fields = {
        "Metadata-Version": "2.4",
        "Name": "quorate",
        "Version": VERSION,
        "Summary": PACKAGE["description"],
        "Keywords": ",".join(PACKAGE["keywords"]),
        "License-Expression": PACKAGE["license"],
        "Description-Content-Type": "text/markdown",
    }
    licence_files = b"".join(headers({"License-File": name}) for name in ["LICENSE", NOTICES])
    return headers(fields) + licence_files + b"\n" + documents()["README.md"]


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(binary: Path, notices: bytes, platform: Platform, output: Path, compression: int) -> None:
    tag = f"py3-none-{platform.wheel_tag}"
    if platform.os == "linux":
        tag = tag.format(glibc=oldest_glibc(binary))
    info = f"quorate-{VERSION}.dist-info"
    program = f"quorate-{VERSION}.data/scripts/{platform.program}"
    files = {
        program: binary.read_bytes(),
        f"{info}/METADATA": metadata(),
        f"{info}/WHEEL": headers({"Wheel-Version": "1.0", "Generator": "quorate", "Root-Is-Purelib": "false", "Tag": tag}),
        f"{info}/licenses/LICENSE": documents()["LICENSE"],
        f"{info}/licenses/{NOTICES}": notices,
    }
    record = "".join(record_line(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(output / f"quorate-{VERSION}-{tag}.whl", "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if name == program else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED, compression)
