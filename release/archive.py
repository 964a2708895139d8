"""Archives for the install script, the Action and `cargo binstall`."""

import io
import subprocess
import tarfile
import time
from pathlib import Path, PurePosixPath

from project import NOTICES, PLATFORMS, documents

SHELLS = ["bash", "zsh", "fish", "powershell"]


def write_tar(path: Path, folder: str, files: dict[str, bytes], compression: int) -> None:
    """Packs `files` below `folder`. Those in `bin` are executable."""
    with tarfile.open(path, "w:gz", compresslevel=compression) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size = len(content)
            entry.mtime = int(time.time())
            entry.mode = 0o755 if PurePosixPath(name).parent.name == "bin" else 0o644
            archive.addfile(entry, io.BytesIO(content))


def write_archive(binary: Path, notices: bytes, target: str, output: Path, compression: int) -> None:
    files = documents() | {NOTICES: notices}
    files[f"bin/{PLATFORMS[target].program}"] = binary.read_bytes()
    files["quorate.1"] = subprocess.check_output([binary, "man"])
    for shell in SHELLS:
        files[f"completions.{shell}"] = subprocess.check_output([binary, "completions", shell])
    write_tar(output / f"quorate-{target}.tar.gz", f"quorate-{target}", files, compression)
