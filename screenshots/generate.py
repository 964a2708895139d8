#!/usr/bin/env python3
"""Makes the pictures in this folder from `quorate demo` and the sample shop, as a terminal emulator sees it.

Usage: screenshots/generate.py [PROGRAM]
Needs `pip install pyte pillow` and the DejaVu fonts; for `verify`, Chromium and axe-core.
"""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent / "examples"
sys.path.insert(0, str(HERE.parent / "benches"))
from terminal import Terminal  # noqa: E402

FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 20, 12, 23, 14
ESCAPE, FIND = "\x1b", "\x10"


@dataclass
class Shot:
    name: str
    keys: list[str]
    theme: str = "dark"
    size: tuple[int, int] = (140, 40)
    command: tuple[str, ...] = ("demo",)
    ready: bytes = b"BLOCK"


SHOTS = [
    Shot("review", ["]", "f"]),
    Shot("side-by-side", ["b", "|", FIND, "cart.py", "\r", "\x04"], "light"),
    Shot("comment", [FIND, "cart.py", "\r", "\x04", "vj", "m", "Should a coupon survive `clear()`?"], "dusk"),
    Shot("finder", [FIND, "coup"], "fjord", (120, 28)),
    Shot("disagreement", ["D"], "ember", (120, 28)),
    Shot("overview", ["o"], "paper"),
    Shot("publish", ["P"], "dark", (120, 36)),
    Shot("80x24", ["]"], "contrast", (80, 24)),
    Shot("verify", [], "dark", (130, 46), ("verify", "shop", "--plan", "shop/plan.md", "--open"), b"muted"),
]


def paint(screen: pyte.Screen) -> Image.Image:
    names = {(False, False): "", (True, False): "-Bold", (False, True): "-Oblique", (True, True): "-BoldOblique"}
    fonts = {style: ImageFont.truetype(f"DejaVuSansMono{name}.ttf", FONT_SIZE) for style, name in names.items()}
    size = (screen.columns * CELL_WIDTH + 2 * MARGIN, screen.lines * CELL_HEIGHT + 2 * MARGIN)
    picture = Image.new("RGB", size, f"#{screen.buffer[0][0].bg}")
    pen = ImageDraw.Draw(picture)
    cells = [
        (MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT, screen.buffer[row][column])
        for row in range(screen.lines)
        for column in range(screen.columns)
    ]
    for x, y, cell in cells:
        pen.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), f"#{cell.fg if cell.reverse else cell.bg}")
    for x, y, cell in cells:
        # The oblique faces lack most symbols.
        font = fonts[cell.bold, cell.italics and cell.data.isascii()]
        pen.text((x, y), cell.data, f"#{cell.bg if cell.reverse else cell.fg}", font)
    return picture


def take(shot: Shot, program: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        Path(home, "config.toml").write_text(f'theme = "{shot.theme}"')
        shutil.copytree(EXAMPLES / "shop", Path(home, "shop"))
        subprocess.run(["patch", "--silent", "-p1", "-i", EXAMPLES / "shop-faults.patch"], cwd=Path(home, "shop"), check=True)
        with Terminal([str(program), *shot.command], Path(home), {"QUORATE_HOME": home}, shot.size) as terminal:
            terminal.wait_for(shot.ready)
            terminal.wait_until_idle()
            for keys in shot.keys:
                terminal.press(keys)
                terminal.settle(0.4)
            screen = pyte.Screen(*shot.size)
            pyte.ByteStream(screen).feed(bytes(terminal.output))
    paint(screen).quantize(256, dither=Image.Dither.NONE).save(HERE / f"{shot.name}.png", optimize=True)


if __name__ == "__main__":
    for each in SHOTS:
        take(each, Path(sys.argv[1] if len(sys.argv) > 1 else HERE.parent / "target/release/quorate").resolve())
