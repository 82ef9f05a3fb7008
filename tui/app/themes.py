"""The four themes, the styles that text is marked with, and the stand-ins for a terminal that has only ASCII."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from functools import cache

from rich.cells import get_character_cell_size
from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.color import Color
from textual.content import Content
from textual.filter import LineFilter
from textual.style import Style
from textual.theme import Theme

from elench.tui.app.text.lines import Line, safe

_HUES = "red", "green", "yellow", "blue", "magenta", "cyan", "orange", "grey", "faint"
_SURFACES = "foreground", "background", "bar", "selected"
# The greys are nearly neutral, so that a terminal of 256 colours still shows them as greys.
_COLOURS = {
    "dark": "#ff7a85 #8fd694 #ecc977 #7fb4ff #c9a0f5 #6fd3dc #ffa666 #8f949f #4d525b #d9dce3 #17191d #24272d #30353e",
    "light": "#c4202f #1a7a35 #8a6200 #1559c7 #8139c4 #08727f #b04a00 #676b73 #b4b7bc #22252a #fbfbfb #e9eaec #e0e3e8",
    "16": "ansi_red ansi_green ansi_yellow ansi_bright_blue ansi_magenta ansi_cyan ansi_yellow" + " ansi_default" * 6,
    "none": "ansi_default " * 13,
}
# A style is named for what it means.
_STYLES = {hue: f"{{{hue}}}" for hue in _HUES} | {
    "": "{foreground} on {background}",
    "bar": "on {bar}",
    "selected": "on {selected}",
    "tab": "bold {background} on {blue}",
    "bold": "bold",
    "dim": "{grey}",
    "frame": "{faint}",
    "accent": "{blue}",
    "key": "bold {blue}",
    "heading": "bold {blue}",
    "attack": "bold {red}",
    "proved": "bold {green}",
    "bounded": "bold {yellow}",
    "unknown": "bold {magenta}",
    "error": "bold {red}",
    "warning": "{yellow}",
    "intruder": "{red}",
    "honest": "{green}",
    "function": "{blue}",
    "keyword": "{magenta}",
    "fresh": "{orange}",
    "defined": "{cyan}",
    "type": "{cyan}",
    "comment": "italic {grey}",
    "tag": "bold {yellow}",
    "found": "reverse",
}
# Where the terminal's own background is kept, no grey or shade is known to be legible on it.
_ANSI_STYLES = {"selected": "bold", "tab": "bold reverse", "comment": "italic dim"}
_ANSI_STYLES |= dict.fromkeys(("dim", "frame", "grey", "faint"), "dim")
_STAND_INS = {"-": "─", "=": "━═", "|": "│", "#": "┃┏┓┗┛┳", "+": "╭╮╰╯├┤┬┴┼✓⊕", ">": "▶▸▌→", "<": "◀←", "v": "▼▾↓"}
_STAND_INS |= {"^": "▲↑", "o": "●", "*": "•", ".": "·╌", "~": "…◐", "x": "✗"}
_ASCII = {ord(glyph): stand_in for stand_in, glyphs in _STAND_INS.items() for glyph in glyphs}


def _theme(name: str) -> Theme:
    colours = dict(zip((*_HUES, *_SURFACES), _COLOURS[name].split(), strict=True))
    is_ansi = name in ("16", "none")
    variables = colours | {
        "ansi-background": colours["background"],
        "ansi-foreground": colours["foreground"],
        "veil": "transparent" if is_ansi else f"{colours['background']} 60%",
    }
    text, paper = colours["foreground"], colours["background"]
    return Theme(name, colours["blue"], foreground=text, background=paper, variables=variables, ansi=is_ansi)


THEMES = [_theme(each) for each in _COLOURS]


def theme_for(environment: Mapping[str, str]) -> str:
    if environment.get("NO_COLOR"):
        return "none"
    if "256" not in environment.get("TERM", "") and environment.get("COLORTERM") not in ("truecolor", "24bit"):
        return "16"
    return "light" if environment.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15") else "dark"


@cache
def style_of(names: str, theme: str) -> Style:
    """The named styles, one over the other, on the theme's own text and background."""
    chosen = next(each for each in THEMES if each.name == theme)
    styles = _STYLES | _ANSI_STYLES if chosen.ansi else _STYLES
    return Style.combine(Style.parse(styles[each].format(**chosen.variables), {}) for each in ("", *names.split()))


@cache
def rich_style_of(names: str, theme: str) -> RichStyle:
    return style_of(names, theme).rich_style


def segments_of(line: Line, theme: str) -> list[Segment]:
    """A line for Textual's line API. Neighbours that look the same are joined, which saves escape codes."""
    joined: list[Segment] = []
    run, last = "", rich_style_of("", theme)
    for text, names in line:
        style = rich_style_of(names, theme)
        if style is last or (text.isspace() and style.bgcolor == last.bgcolor and not (style.reverse or last.reverse)):
            run += text
        else:
            joined += [Segment(run, last)] if run else []
            run, last = text, style
    return [*joined, Segment(run, last)] if run else joined


def content_of(line: Line, theme: str) -> Content:
    """A line for a title or a `Static`. Unlike a string, it is never read as markup."""
    return Content.assemble(*((safe(text), style_of(names, theme)) for text, names in line))


class AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(in_ascii(text), style) for text, style, _ in segments]


def in_ascii(text: str) -> str:
    """The text in ASCII, at the same width."""
    if text.isascii() or (text := text.translate(_ASCII)).isascii():
        return text
    bare = (unicodedata.normalize("NFD", each)[0] for each in text)
    return "".join(each if each.isascii() else "?" * get_character_cell_size(each) for each in bare)
