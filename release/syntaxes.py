"""The licences of the syntax definitions in the crate two-face, which ships them only in a packed file."""

import io
import sys
import zlib
from pathlib import Path


def syntax_licences(two_face: Path) -> dict[str, str]:
    """Texts by path. The file is zlib around bincode: a list for the syntaxes, then one for the themes."""
    file = two_face / "generated/acknowledgements_full.bin"
    stream = io.BytesIO(zlib.decompress(file.read_bytes()))

    def number(size: int) -> int:
        return int.from_bytes(stream.read(size), "little")

    def string() -> str:
        return stream.read(number(8)).decode()

    licences = {}
    for _ in range(number(8)):
        _kind, text, path = number(4), string(), string()
        if not path.startswith("syntaxes/"):
            sys.exit(f"{file} has a new format. Update release/syntaxes.py.")
        licences[path] = text
    return licences
