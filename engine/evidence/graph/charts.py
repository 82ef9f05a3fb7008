"""An attack's message sequence chart as SVG, or as a LaTeX document that needs only TikZ. Both share one layout."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from elench.engine.evidence.explain.explanation import Explanation
from elench.engine.evidence.graph.formats import printable
from elench.engine.evidence.graph.mathematics import GLUE, formula, unbroken

_LANE = 40  # the layout counts characters across, and lines down
_TALLER = 1.25  # lines for one with exponents
_PIXELS = 7.3, 16
_CENTIMETRES = 0.151, 0.36
_TEX = {
    "\\": r"\char92{}",
    "{": r"\char123{}",
    "}": r"\char125{}",
    "_": r"\char95{}",
    "^": r"\char94{}",
    "~": r"\char126{}",
}
_TEX |= {each: f"\\{each}" for each in "#$%&"}


class _Text(NamedTuple):
    x: float
    y: float
    text: str
    is_formula: bool = False


class _Layout(NamedTuple):
    width: float
    height: float
    lifelines: list[float]
    arrows: list[tuple[float, float, float]]  # from, to, and how far down
    texts: list[_Text]


def lanes_of(actors: Sequence[str], intruder: str) -> tuple[str, ...]:
    """A chart's lanes. The attacker's is in the middle, since most messages go to it or come from it."""
    middle = (len(actors) + 1) // 2
    return (*actors[:middle], *filter(None, [intruder]), *actors[middle:])


def _lines(text: str, width: int, is_formula: bool, indent: str = "") -> list[str]:
    if not is_formula:
        return textwrap.wrap(text, width, subsequent_indent=indent)
    lines = textwrap.wrap(unbroken(text), width, subsequent_indent=indent, break_long_words=False)
    return [" ".join(each.split(GLUE)) for each in lines]


def _layout(explanation: Explanation, formulas: bool = False) -> _Layout:
    lanes = lanes_of(explanation.trace.actors, explanation.trace.intruder) or ("",)
    margin = 2 + len(lanes[0]) / 2
    columns = {name: margin + index * _LANE for index, name in enumerate(lanes)}
    texts = [_Text(x - len(name) / 2, 1, name) for name, x in columns.items()]
    arrows, y = [], 2.0
    for step in explanation.steps:
        entry = step.entry
        start, end = (columns.get(each or entry.actor, margin) for each in (entry.sender, entry.receiver))
        label = f"{entry.number}. " + (f"on {step.channel}: " if step.channel else "") + step.label
        for line in _lines(label, _LANE - 3, formulas):
            texts.append(_Text(min(start, end) + 1, y := y + (_TALLER if formulas else 1), line, formulas))
        if start != end:
            arrows.append((start, end, y + 0.5))
        y += 1
    height = y + 0.5
    y += 1
    captions = [f"{name} = {text}" for name, text, _ in explanation.definitions]
    if explanation.world:  # one world's run shows no attack without the test that tells it from the other
        captions += [f"The run {explanation.world}.", *explanation.violation]
    captions += explanation.violation if explanation.is_honest else ()
    for at, caption in enumerate(captions):
        is_formula = formulas and at < len(explanation.definitions)
        for line in _lines(caption, _LANE * max(2, len(lanes) - 1), is_formula, "    "):
            texts.append(_Text(1, y := y + (_TALLER if is_formula else 1), line, is_formula))
    width = max(max(each.x + len(each.text) for each in texts), *columns.values()) + 2
    return _Layout(
        width, height, list(columns.values()), arrows, [each._replace(text=printable(each.text)) for each in texts]
    )


def svg(explanation: Explanation) -> str:
    layout, (across, down) = _layout(explanation), _PIXELS
    width, height = layout.width * across, (max(layout.height, layout.texts[-1].y) + 1) * down

    def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
        return (
            f'<line x1="{x1 * across:.1f}" y1="{y1 * down:.1f}" x2="{x2 * across:.1f}" y2="{y2 * down:.1f}" {style}/>'
        )

    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        'font-family="monospace" font-size="12" xml:space="preserve">',
        '<defs><marker id="head" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto">'
        '<path d="M0,0 L8,4 L0,8 z"/></marker></defs>',
        '<rect width="100%" height="100%" fill="white"/>',
        *(line(x, 1.5, x, layout.height, 'stroke="#aaa"') for x in layout.lifelines),
        *(line(start, y, end, y, 'stroke="black" marker-end="url(#head)"') for start, end, y in layout.arrows),
        *(f'<text x="{x * across:.1f}" y="{y * down:.1f}">{escape(text)}</text>' for x, y, text, _ in layout.texts),
    ]
    return "\n".join([*lines, "</svg>", ""])


def latex(explanation: Explanation) -> str:
    layout = _layout(explanation, explanation.is_arithmetic)

    def escaped(text: str, is_formula: bool) -> str:
        if is_formula:
            return f"${formula(text)}$"
        return "".join(_TEX.get(each, each) if ord(each) < 256 else "?" for each in text)

    lines = [
        r"\documentclass[tikz,border=4pt]{standalone}",
        r"\usepackage[T1]{fontenc}",
        r"\begin{document}",
        rf"\begin{{tikzpicture}}[x={_CENTIMETRES[0]}cm, y=-{_CENTIMETRES[1]}cm, font=\ttfamily\footnotesize,",
        r"    every node/.style={anchor=base west, inner sep=0}]",
        *(rf"\draw[gray] ({x:g}, 1.5) -- ({x:g}, {layout.height:g});" for x in layout.lifelines),
        *(rf"\draw[-latex] ({start:g}, {y:g}) -- ({end:g}, {y:g});" for start, end, y in layout.arrows),
        *(rf"\node at ({x:g}, {y:g}) {{{escaped(text, is_formula)}}};" for x, y, text, is_formula in layout.texts),
    ]
    return "\n".join([*lines, r"\end{tikzpicture}", r"\end{document}", ""])
