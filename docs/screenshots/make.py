"""Take the screenshots in this folder: run the interface on the examples, press keys, and paint what it draws.

    ./run python docs/screenshots/make.py [NAME...]

It needs the font DejaVu Sans Mono. The cross-check shows whichever external provers are found.
"""

from __future__ import annotations

import asyncio
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont
from rich.style import Style
from textual.strip import Strip

from elench.engine.analyses.suite.cases import Plan
from elench.tui.app.analysis.messages import Request
from elench.tui.app.application import Interface
from elench.tui.app.simulate.screen import PlayableScreen
from elench.tui.app.themes import rich_style_of

FOLDER = Path(__file__).resolve().parent
POINTS, CELL, MARGIN = 20, (12, 24), 14
_FACES = {(False, False): "", (True, False): "-Bold", (False, True): "-Oblique", (True, True): "-BoldOblique"}


class Shot(NamedTuple):
    name: str
    request: Request
    keys: str
    size: tuple[int, int] = (140, 40)
    theme: str = "dark"
    edits: tuple[tuple[str, str, str], ...] = ()  # made to a copy of some examples, in the folder `models`


CH07 = Request("examples/rfid/ch07.pv", backends=("asp",))
NEEDHAM_SCHROEDER = Request("examples/key-exchange/needham-schroeder.pv")
REGRESSIONS = (
    ("rfid/ch07.pv", "expect: attack", "expect: proved"),
    ("rfid/sm08.pv", "expect: attack", "expect: unknown"),
    ("wireless/wep-reuse.pv", "query attacker(payload).", ""),
)
SHOTS = (
    Shot("attack", CH07, "enter m", (140, 43)),
    Shot("attack-80x24", CH07, "enter m", (80, 24)),
    Shot("attack-light", NEEDHAM_SCHROEDER, "enter m m t", theme="light"),
    Shot("graph", CH07, "enter m enter up", (140, 42)),
    Shot("queries", NEEDHAM_SCHROEDER, "", (140, 36)),
    Shot("proof", Request("examples/rfid/ch07-repaired.pv", backends=("z3",)), "enter"),
    Shot("crosscheck", NEEDHAM_SCHROEDER._replace(timeout=10), "5 a left", (140, 30)),
    Shot("simulate", CH07, "6 space down down space m enter left i enter enter enter", (140, 40)),
    Shot("simulate-80x24", CH07, "6 space down down space i", (80, 24)),
    Shot("privacy", Request("examples/privacy/bac.pi"), "down down down", (140, 36)),
    Shot("suite", Request("models", suite=Plan(("models",))), "", (140, 30), edits=REGRESSIONS),
    Shot("worlds", Request("examples/privacy/bac.pi"), "enter G", (140, 40)),
    Shot("timeline", Request("examples/cgc"), "enter i shift+tab shift+tab up enter", (160, 46)),
    Shot("timeline-leak", Request("examples/recorded/heartbleed"), "v", (160, 46)),
    Shot("timeline-80x24", Request("examples/cgc"), "enter i", (80, 24)),
)


async def drawn(shot: Shot) -> list[Strip]:
    app = Interface(shot.request, shot.theme)
    async with app.run_test(size=shot.size) as pilot:
        for key in (None, *shot.keys.split()):
            await pilot.press(*[key] if key else [])
            calm = 0
            while calm < 3:  # one job may be followed by another
                await pilot.pause(0.1)
                top = app.document_screens[-1]
                is_playing = isinstance(top, PlayableScreen) and top.simulation.is_working
                calm = 0 if top.document.is_working or is_playing else calm + 1
        if app.failure:
            raise app.failure
        update = app.screen._compositor.render_full_update()  # `export_screenshot` offers only SVG
        return [Strip.join(line) for line in update.strips]


@cache
def font(bold: bool, italic: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"DejaVuSansMono{_FACES[bold, italic]}.ttf", POINTS)


def colours(style: Style) -> tuple[str, str]:
    assert style.bgcolor
    pair = (style.color or style.bgcolor).get_truecolor().hex, style.bgcolor.get_truecolor().hex
    return pair[::-1] if style.reverse else pair


def painted(strips: list[Strip], background: str) -> Image.Image:
    across, down = CELL
    size = strips[0].cell_length * across + 2 * MARGIN, len(strips) * down + 2 * MARGIN
    image = Image.new("RGB", size, background)
    pen = ImageDraw.Draw(image)
    for row, strip in enumerate(strips):
        x, y = MARGIN, MARGIN + row * down
        for text, style, _ in strip:
            assert style
            ink, paper = colours(style)
            pen.rectangle((x, y, x + len(text) * across, y + down - 1), paper)
            for character in text:
                is_line = "─" <= character <= "▟"  # only the regular face joins these up
                face = font(bool(style.bold) and not is_line, bool(style.italic) and not is_line)
                pen.text((x, y), character, ink, face)
                x += across
    return image.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


@contextmanager
def edited_examples(shot: Shot) -> Iterator[None]:
    if not shot.edits:
        yield
        return
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name, old, new in shot.edits:
            path = Path("models", name)
            if not path.exists():
                shutil.copytree(FOLDER.parent.parent / "examples" / Path(name).parent, path.parent)
            path.write_text(path.read_text().replace(old, new))
        yield


def main() -> None:
    os.chdir(FOLDER.parent.parent)
    for shot in SHOTS:
        if shot.name in sys.argv[1:] or not sys.argv[1:]:
            background = colours(rich_style_of("", shot.theme))[1]
            with edited_examples(shot):
                strips = asyncio.run(drawn(shot))
            painted(strips, background).save(FOLDER / f"{shot.name}.png", optimize=True)
            print(f"docs/screenshots/{shot.name}.png")


if __name__ == "__main__":
    main()
