"""A run's message sequence chart as SVG, or as a LaTeX document that needs only TikZ. Both share one layout."""

from __future__ import annotations

from html import escape

from elench.engine.evidence.explain.explanation import Explanation
from elench.engine.evidence.graph.figure import COLUMN, TYPE, Arrow, Figure, Text
from elench.engine.evidence.graph.mathematics import formula, spans
from elench.engine.language.syntax.printer.notation import DOT, XOR

_TEX = {each: rf"\char{ord(each)}{{}}" for each in "\\{}_^~"} | {each: f"\\{each}" for each in "#$%&"}
_TEX |= {XOR: r"$\oplus$", DOT: r"$\cdot$"}
_RED = "#b2182b"


def svg(explanation: Explanation) -> str:
    figure = Figure(explanation)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{COLUMN:g}pt" height="{figure.y:g}pt" '
        f'viewBox="0 0 {COLUMN:g} {figure.y:g}" font-family="serif" font-size="{TYPE:g}" xml:space="preserve">',
        '<rect width="100%" height="100%" fill="white"/>',
        *(
            f'<path d="M{x:.1f},{figure.top:g} V{figure.bottom:g}" stroke="#aaa" stroke-width="0.5"/>'
            for x in figure.lifelines.values()
        ),
        *map(_svg_text, figure.texts),
        *map(_svg_arrow, figure.arrows),
        *(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="1.6"/>' for x, y in figure.dots),
    ]
    return "\n".join([*lines, "</svg>", ""])


def _svg_text(line: Text) -> str:
    x, y, text, width, is_formula = line
    behind = f'<rect x="{x:.1f}" y="{y - TYPE:.1f}" width="{width:.1f}" height="{TYPE + 2:g}" fill="white"/>'
    return f'{behind}<text x="{x:.1f}" y="{y:.1f}">{spans(text, TYPE) if is_formula else escape(text)}</text>'


def _svg_arrow(arrow: Arrow) -> str:
    start, end, y, mark = arrow
    neck, colour = end - (4.5 if end > start else -4.5), _RED if mark == "forged" else "black"
    shafts = " ".join(f"M{start:.1f},{y + off:.1f} H{neck:.1f}" for off in ((-0.7, 0.7) if mark == "forged" else (0,)))
    dashes = ' stroke-dasharray="2.5 1.5"' * (mark == "relayed")
    head = f'<path d="M{neck:.1f},{y - 2:.1f} L{end:.1f},{y:.1f} L{neck:.1f},{y + 2:.1f} z" fill="{colour}"/>'
    return f'<g class="{mark or "sent"}"><path d="{shafts}" stroke="{colour}" stroke-width="0.5"{dashes}/>{head}</g>'


def latex(explanation: Explanation) -> str:
    figure = Figure(explanation)
    lines = [
        r"\documentclass[tikz,border=2pt]{standalone}",
        r"\usepackage[T1]{fontenc}",
        r"\usetikzlibrary{arrows.meta}",
        r"\begin{document}",
        r"\begin{tikzpicture}[x=1pt, y=-1pt, font=\scriptsize, >={Latex[length=4.5pt, width=4pt]},",
        r"    every node/.style={anchor=base west, inner sep=0.5pt, fill=white},",
        r"    sent/.style={->}, relayed/.style={->, dashed}, forged/.style={->, double, red!70!black}]",
        *(
            rf"\draw[gray!60] ({x:.1f}, {figure.top:g}) -- ({x:.1f}, {figure.bottom:g});"
            for x in figure.lifelines.values()
        ),
        *(rf"\node at ({each.x:.1f}, {each.y:.1f}) {{{_tex_text(each)}}};" for each in figure.texts),
        *(
            rf"\draw[{mark or 'sent'}] ({start:.1f}, {y:.1f}) -- ({end:.1f}, {y:.1f});"
            for start, end, y, mark in figure.arrows
        ),
        *(rf"\fill ({x:.1f}, {y:.1f}) circle (1.6pt);" for x, y in figure.dots),
    ]
    return "\n".join([*lines, r"\end{tikzpicture}", r"\end{document}", ""])


def _tex_text(line: Text) -> str:
    if line.is_formula:
        return f"${formula(line.text)}$"
    return "".join(_TEX.get(each, each if ord(each) < 256 else "?") for each in line.text)
