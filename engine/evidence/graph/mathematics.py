"""A line in the usual notation of a group, as a formula of LaTeX."""

from __future__ import annotations

import re

from elench.engine.language.syntax.printer.notation import DOT

_TOKEN = re.compile(r"(?P<name>[^\W\d][\w']*)|(?P<number>\d+)|(?P<space>\s+)|.")
_OPERAND = re.compile(r"[\w']*")
_SIGNS = {DOT: r" \cdot ", "\\": r"\backslash{}", "~": r"\sim{}"} | {each: f"\\{each}" for each in "#$%&{}"}
_WORDS = re.compile(r"(on|event|insert|get|knows|sends|to|itself|chooses|phase|sync|finds|no|matching|row|in) ")
GLUE = "\N{NO-BREAK SPACE}"


def _exponent_end(text: str, start: int) -> int:
    """Where the exponent that begins here ends: after a name, or after the brackets that follow one."""
    found = _OPERAND.match(text, start)
    end, depth = found.end() if found else start, 0
    while end < len(text) and (depth or text[end] == "("):
        depth += (text[end] == "(") - (text[end] == ")")
        end += 1
    return end


def unbroken(text: str) -> str:
    """The text, with no place to break a line within an exponent."""
    for found in re.finditer(r"\^", text):
        start, end = found.end(), _exponent_end(text, found.end())
        text = text[:start] + text[start:end].replace(" ", GLUE) + text[end:]
    return text


def formula(text: str) -> str:
    """What goes between the dollars."""
    pieces, at = [], 0
    while found := _TOKEN.match(text, at):
        word, at = found[0], found.end()
        if word == "^":
            exponent, at = text[at : (end := _exponent_end(text, at))], end
            is_bracketed = exponent.startswith("(") and exponent.endswith(")")
            pieces.append(f"^{{{formula(exponent[1:-1] if is_bracketed else exponent)}}}")
        elif found["name"]:
            pieces.append(_name(word, text[at : at + 1]))
        elif found["space"]:
            is_set = text[at : at + 1] in ("+", "-", "=") or text[found.start() - 1 : found.start()] in (*"+-=,",)
            pieces.append(" " if is_set else r"\ ")  # TeX spaces the signs by itself
        else:
            pieces.append(_SIGNS.get(word, word if word.isascii() else "?"))
    return "".join(pieces)


def _name(word: str, following: str) -> str:
    """A function is sans serif, a word of the sentence upright, and a value italic with its digits as an index."""
    is_function, is_prose = following.startswith("("), _WORDS.fullmatch(word + following)
    stem = word if is_function else word.rstrip("0123456789")
    index, stem = word[len(stem) :], (stem.rstrip("_") or stem) if stem != word else stem
    letters = "".join(r"\_" if each == "_" else each if each.isascii() else "?" for each in stem)
    font = "mathsf" if is_function else "mathrm" if is_prose else "mathit"
    return (letters if len(letters) == 1 and not is_function else rf"\{font}{{{letters}}}") + f"_{{{index}}}" * bool(
        index
    )
