"""A line about messages in mathematical type: as a formula of LaTeX, or as runs of SVG text.

A function is sans serif, a word of the sentence upright, and a value italic with its last digits as an index.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import escape
from typing import Literal, NamedTuple

from elench.engine.language.syntax.printer.notation import DOT, XOR

_TOKEN = re.compile(r"(?P<name>[^\W\d][\w']*)|(?P<number>\d+)|(?P<space>\s+)|.")
_OPERAND = re.compile(r"[\w']*")
_WORDS = re.compile(r"(on|event|insert|get|knows|sends|to|itself|chooses|phase|sync|finds|no|matching|row|in) ")
_SIGNS = {DOT: r" \cdot ", XOR: r" \oplus ", "\\": r"\backslash{}", "~": r"\sim{}", ":": r"\colon"}
_SIGNS |= {each: f"\\{each}" for each in "#$%&{}"}
_SPACED = "+", "-", "=", XOR  # TeX puts space round these by itself
_UNDERSCORE = r"\kern.05em\rule{.3em}{.3pt}"  # that of the T1 fonts is wider than a capital
_FONTS = {"function": "mathsf", "word": "mathrm", "value": "mathit"}
_STYLES = {"function": ' font-family="sans-serif"', "value": ' font-style="italic"'}
_EMS = dict.fromkeys(" ,.:;'()[]iljtf", 0.36) | dict.fromkeys("mwMW+-=" + XOR, 0.88)  # other characters have 0.58
SCRIPT = 0.75  # the size of an index or an exponent
_LEAST = 0.85  # TeX sets nothing below 5 points, and its smallest letters are wide


class _Piece(NamedTuple):
    """A token, or with `parts` an exponent or an index."""

    kind: Literal["function", "word", "value", "sign", "space", "^", "_"]
    text: str = ""
    parts: tuple[_Piece, ...] = ()


def _exponent_end(text: str, start: int) -> int:
    """Where the exponent that begins here ends: after a name, or after the brackets that follow one."""
    found = _OPERAND.match(text, start)
    end, depth = found.end() if found else start, 0
    while end < len(text) and (depth or text[end] == "("):
        depth += (text[end] == "(") - (text[end] == ")")
        end += 1
    return end


def _pieces(text: str) -> Iterator[_Piece]:
    at = 0
    while found := _TOKEN.match(text, at):
        word, at = found[0], found.end()
        if word == "^":
            exponent, at = text[at : (end := _exponent_end(text, at))], end
            is_bracketed = exponent.startswith("(") and exponent.endswith(")")
            yield _Piece("^", "", tuple(_pieces(exponent[1:-1] if is_bracketed else exponent)))
        elif found["name"] and (text[at : at + 1] == "(" or _WORDS.fullmatch(text[found.start() : at + 1])):
            yield _Piece("function" if text[at] == "(" else "word", word)
        elif found["name"]:
            stem = word.rstrip("0123456789")
            yield _Piece("value", (stem.rstrip("_") or stem) if stem != word else stem)
            yield from [_Piece("_", "", (_Piece("sign", word[len(stem) :]),))] * (stem != word)
        else:
            is_set = found["space"] and (
                text.startswith(_SPACED, at) or text.endswith((*_SPACED, ","), 0, found.start())
            )
            yield _Piece("space" if found["space"] and not is_set else "sign", " " if found["space"] else word)


def words_of(text: str) -> list[str]:
    """The text in pieces, each with the space after it. A line may end after any, which is never within an exponent."""
    unbroken = {at for each in re.finditer(r"\^", text) for at in range(each.end(), _exponent_end(text, each.end()))}
    cuts = [each.end() for each in re.finditer(" +", text) if each.start() not in unbroken]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def _runs(pieces: tuple[_Piece, ...], size: float, rise: float) -> Iterator[tuple[_Piece, float, float]]:
    """Each token with its size and its height above the line, in ems."""
    for piece in pieces:
        lift = size * (0.4 if piece.kind == "^" else -0.2)
        yield from _runs(piece.parts, size * SCRIPT, rise + lift) if piece.parts else [(piece, size, rise)]


def ems(text: str) -> float:
    """About how wide it is when set, and rather more than less."""
    runs = ((piece.text, max(size, _LEAST)) for piece, size, _ in _runs(tuple(_pieces(text)), 1, 0))
    return sum(size * _EMS.get(each, 0.8 if each.isupper() else 0.58) for word, size in runs for each in word)


def spans(text: str, points: float) -> str:
    """The content of an SVG text element whose type has this size."""
    found, height = [], 0.0
    for piece, size, rise in _runs(tuple(_pieces(text)), 1, 0):
        style = _STYLES.get(piece.kind, "") + f' font-size="{size * points:.1f}"' * (size != 1)
        style += f' dy="{(height - rise) * points:.1f}"' * (rise != height)
        found.append(f"<tspan{style}>{escape(piece.text)}</tspan>" if style else escape(piece.text))
        height = rise
    return "".join(found)


def formula(text: str) -> str:
    """What goes between the dollars."""
    return "".join(map(_in_tex, _pieces(text)))


def _in_tex(piece: _Piece) -> str:
    if piece.kind in ("^", "_"):
        return f"{piece.kind}{{{''.join(map(_in_tex, piece.parts))}}}"
    if piece.kind in ("sign", "space"):
        return r"\ " if piece.kind == "space" else _SIGNS.get(piece.text, piece.text if piece.text.isascii() else "?")
    letters = "".join(_UNDERSCORE if each == "_" else each if each.isascii() else "?" for each in piece.text)
    return letters if len(letters) == 1 and piece.kind == "value" else rf"\{_FONTS[piece.kind]}{{{letters}}}"
