"""THIRD-PARTY-NOTICES: every crate in the binary, and the licence files that they ship."""

import os
import re
import sys
from pathlib import Path

from crates import Crate, linked_crates
from project import ROOT, VERSION
from syntaxes import syntax_licences

LICENCE_FILE = re.compile(r"(^|[-_.])((un)?licen[cs]es?|copying|copyright|notices?|patents)($|[-_.])", re.IGNORECASE)
LICENCE_FOLDER = re.compile(r"\.?licen[cs]es", re.IGNORECASE)
CODE_ENDINGS = {".c", ".cc", ".h", ".html", ".js", ".json", ".py", ".rs", ".sh", ".toml", ".yml"}
# Nothing in these is compiled into the binary.
UNUSED_FOLDERS = {".github", "benches", "contrib", "docs", "examples", "node_modules", "test_data", "tests"}
RULE = "=" * 100

INTRODUCTION = """\
Third-party notices for Quorate {version} on {target}

The program is built from the crates below, and from the libraries, grammars and data that they bundle. Each one's
source, unchanged, is at https://crates.io/api/v1/crates/NAME/VERSION/download.

After the list come their licence files. Each text is given once, below the names of all the files that hold it.
"""


def licence_files(crate: Crate) -> list[Path]:
    """At any depth, because a bundled C library keeps its own."""
    files = {crate.folder / crate.licence_file} if crate.licence_file else set()
    for parent, folders, names in os.walk(crate.folder):
        folders[:] = [name for name in folders if name not in UNUSED_FOLDERS]
        takes_all = LICENCE_FOLDER.fullmatch(os.path.basename(parent))
        files.update(Path(parent, name) for name in names if takes_all or LICENCE_FILE.search(name))
    return sorted((file for file in files if file.suffix not in CODE_ENDINGS), key=Path.as_posix)


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        return file.read_text(encoding="latin-1")


def standard_text(crate: Crate) -> str:
    """For a crate that names its licence and ships no file of it."""
    names = [word for word in re.findall(r"[\w.+-]+", crate.licence or "") if word not in ("AND", "OR", "WITH")]
    if not names:
        sys.exit(f"{crate.name} {crate.version} has no licence, so it cannot be distributed. Replace it.")
    if "MIT" in names and "AND" not in str(crate.licence):
        own = read_text(ROOT / "LICENSE")
        holders = ", ".join(crate.authors) or f"the authors of {crate.name}"
        return f"MIT License\n\nCopyright (c) {holders}\n\n{own[own.index('Permission is hereby granted'):]}"
    return "\n".join(f"The terms of {name} are at https://spdx.org/licenses/{name}.html" for name in names)


def licence_texts(crate: Crate) -> dict[str, str]:
    texts = {file.relative_to(crate.folder).as_posix(): read_text(file) for file in licence_files(crate)}
    if crate.name == "two-face":
        texts |= syntax_licences(crate.folder)
    return texts or {"(ships no licence file; this follows from its manifest)": standard_text(crate)}


def third_party_notices(target: str) -> bytes:
    crates = linked_crates(target)
    # Texts that differ only in white space count as one.
    sections: dict[str, tuple[str, list[str]]] = {}
    for crate in crates:
        for path, text in licence_texts(crate).items():
            _, sources = sections.setdefault(" ".join(text.split()), (text, []))
            sources.append(f"{crate.name} {crate.version}: {path}")
    parts = [INTRODUCTION.format(version=VERSION, target=target)]
    parts += [f"{crate.name} {crate.version} ({crate.licence or crate.licence_file})" for crate in crates]
    for text, sources in sections.values():
        parts += ["", RULE, *sources, RULE, "", *text.strip("\r\n").splitlines()]
    return "\n".join([*parts, ""]).encode()
